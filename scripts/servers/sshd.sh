#!/bin/bash
# A throwaway OpenSSH server on loopback that serves only SFTP, to this account, by a new key.
#
# Usage: sshd.sh start DIR [ADDRESS]   prints SFTP_SERVER, SFTP_KEY and SFTP_KNOWN_HOSTS
#        sshd.sh stop DIR
# shellcheck source=scripts/lib/servers.sh
. "$(dirname "$0")/../lib/servers.sh"

folder=$(realpath -m "$2")
case $1 in
  start)
    port=$(free_ports 1)
    mkdir -p "$folder/home" && chmod 700 "$folder"
    if ((EUID == 0)); then mkdir -p /run/sshd; fi
    for key in host client; do ssh-keygen -q -t ed25519 -N '' -f "$folder/$key"; done
    for address in 127.0.0.1 ${3:-}; do
      echo "ListenAddress $address:$port" >>"$folder/config"
      echo "[$address]:$port $(cut -d' ' -f1,2 "$folder/host.pub")" >>"$folder/known_hosts"
    done
    printf '%s\n' "HostKey $folder/host" "AuthorizedKeysFile $folder/client.pub" \
      "PidFile $folder/pid" "StrictModes no" "PasswordAuthentication no" "UsePAM no" \
      "KbdInteractiveAuthentication no" "DisableForwarding yes" "MaxStartups 100" \
      "Subsystem sftp internal-sftp" "ForceCommand internal-sftp -d $folder/home" \
      >>"$folder/config"
    /usr/sbin/sshd -f "$folder/config" -E "$folder/log"
    await "$folder/log" test -s "$folder/pid"
    echo "export SFTP_SERVER=sftp://$(id -un)@127.0.0.1:$port SFTP_KEY='$folder/client'" \
      "SFTP_KNOWN_HOSTS='$folder/known_hosts'"
    ;;
  stop) if [[ -s $folder/pid ]]; then kill "$(cat "$folder/pid")"; fi ;;
esac
