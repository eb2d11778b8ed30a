# shellcheck shell=bash
# Functions for the commands of every scenario.
set -o pipefail

# sql QUERY [DATABASE]
sql() { sqlite3 -cmd '.timeout 10000' -nullvalue NULL "${2:-warehouse.db}" "$1"; }

# files FOLDER...: the files below them, without hidden ones, and with dates as DATE.
files() {
  local folder
  for folder; do
    if [ -e "$folder" ]; then find "$folder" -not -path '*/.*' -not -type d; fi
  done | sed -E 's/[0-9]{4}-[0-9]{2}-[0-9]{2}/DATE/' | LC_ALL=C sort
}

# age FILE...: dates files an hour ago, so that they count as settled.
age() { touch -d '1 hour ago' -- "$@"; }

# eventually COMMAND...: tries a command until it succeeds, for up to a minute.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then echo "never true: $*" && return 1; fi
    sleep 0.02
  done
}
