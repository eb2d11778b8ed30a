# shellcheck shell=bash
# What the scripts that start throwaway servers share.
set -euo pipefail

# free_ports COUNT: ports below the range that the kernel hands to clients, which could take one
# before its server has started, or while it restarts.
free_ports() {
  /usr/bin/python3 - "$1" <<'PYTHON'
import random, socket, sys
ports = set()
while len(ports) < int(sys.argv[1]):
    with socket.socket() as probe:
        port = random.randrange(20000, 32000)
        if probe.connect_ex(("127.0.0.1", port)) != 0:
            ports.add(port)
print(*ports)
PYTHON
}

# await LOG COMMAND...: tries a command for two minutes, and then shows the server's log.
await() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then tail -n 20 "$1" >&2 && return 1; fi
    sleep 0.1
  done
}
