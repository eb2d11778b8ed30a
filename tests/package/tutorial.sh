#!/bin/bash
# Does the tutorial with the installed program, examples and manual, in one shell as a reader would.
# The steps are those of its scenario. Beside this file lie `docs` and `tests`.
set -euo pipefail

PROJECT=$(dirname "$0") SITE=$PWD
export PROJECT SITE
steps=$(sed -n '/^\$ \. reader\.sh$/,$ { /reader\.sh$/d; s/^[$>] //p }' \
  "$PROJECT/tests/scenarios/manual/tutorial.txt")
# A daemon that a failed step leaves behind must not outlive the test.
trap 'jobs -p | xargs -r kill' EXIT
# shellcheck source=tests/scenarios/prelude.sh
. "$PROJECT/tests/scenarios/prelude.sh"
eval "$(example tutorial 1)"
eval "$(example tutorial 3)"
eval "$steps"
[ "$(sqlite3 shop.db 'SELECT count(*) FROM orders')" = 7 ]
echo "The tutorial passed."
