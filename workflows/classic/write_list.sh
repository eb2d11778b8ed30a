#!/bin/sh
# Lists the next two files, and starts the workflow that loads them.
#
# Usage: write_list.sh STAGING LIST
set -eu

# Its last run started this one and may not have ended, and starting a running workflow gives
# code 3. Code 3 from the wait only says that the last run failed.
pmcmd waitworkflow -f Sales wf_load_list || [ $? -eq 3 ]

find "$1" -maxdepth 1 -name '*.xml' -printf '%f\n' | sort | head -n 2 >"$2"
if [ -s "$2" ]; then pmcmd startworkflow -f Sales -nowait wf_load_list; fi
