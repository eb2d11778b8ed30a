# shellcheck shell=bash
# One job in the background, which gets only the processor time that the script itself leaves.
# However the script ends, the job ends with it. This takes the script's EXIT trap.

background_log=$(mktemp)
background_job=
trap 'stop_background; rm -f "$background_log"' EXIT

# start_background COMMAND...
start_background() {
  # Job control gives it a process group, through which all of its processes can be stopped.
  set -m
  (renice --priority 19 --pid "$BASHPID" >/dev/null && "$@") </dev/null >"$background_log" 2>&1 &
  background_job=$!
  set +m
}

# Waits for the job, shows its output, and returns its exit code.
finish_background() {
  local code=0
  wait "$background_job" || code=$?
  background_job=
  echo "== From the background, with exit code $code:"
  cat "$background_log"
  return "$code"
}

stop_background() {
  [[ $background_job ]] || return 0
  kill -- "-$background_job" 2>/dev/null || true
  wait "$background_job" || true
}
