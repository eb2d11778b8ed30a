#!/bin/sh
# Archives the listed files, and starts the first workflow again if more are there.
#
# Usage: archive_and_restart.sh STAGING LIST
set -eu

mkdir -p "$1/archive"
while IFS= read -r name; do mv --backup=numbered -- "$1/$name" "$1/archive/"; done <"$2"

if [ -n "$(find "$1" -maxdepth 1 -name '*.xml')" ]; then
  # The run that started this one may not have ended. It waits for nothing, so this cannot deadlock.
  pmcmd waitworkflow -f Sales wf_list_files
  pmcmd startworkflow -f Sales -nowait wf_list_files
fi
