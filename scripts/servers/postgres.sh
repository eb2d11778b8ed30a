#!/bin/bash
# A throwaway PostgreSQL on loopback, in the folder DIR.
#
# Usage: postgres.sh start DIR [ADDRESS]   prints libpq's variables; ADDRESS is one more to listen on
#        postgres.sh crash DIR             ends it without a checkpoint, and starts it again
#        postgres.sh stop DIR
# shellcheck source=scripts/lib/servers.sh
. "$(dirname "$0")/../lib/servers.sh"

folder=$(realpath -m "$2")
programs=$(pg_config --bindir)
as_owner=()
if ((EUID == 0)); then as_owner=(setpriv --reuid postgres --regid postgres --clear-groups); fi
cd /
control() { "${as_owner[@]}" "$programs/pg_ctl" -s -D "$folder/data" -l "$folder/log" "$@"; }

case $1 in
  start)
    port=$(free_ports 1)
    password=$(openssl rand -hex 12)
    mkdir -p "$folder" && chmod 700 "$folder"
    echo "$password" >"$folder/password"
    if ((EUID == 0)); then chown -R postgres: "$folder"; fi
    "${as_owner[@]}" "$programs/initdb" -D "$folder/data" -U millrace --pwfile "$folder/password" \
      -A scram-sha-256 -E UTF8 --locale C.UTF-8 --no-sync >/dev/null
    echo "host all all samenet scram-sha-256" >>"$folder/data/pg_hba.conf"
    printf '%s\n' "port = $port" "listen_addresses = '127.0.0.1${3:+,$3}'" \
      "unix_socket_directories = ''" >>"$folder/data/postgresql.conf"
    control start
    echo "export PGHOST=127.0.0.1 PGPORT=$port PGUSER=millrace PGPASSWORD=$password" \
      "PGDATABASE=postgres"
    ;;
  crash) control restart -m immediate ;;
  stop) if [[ -e $folder/data/postmaster.pid ]]; then control stop -m immediate; fi ;;
esac
