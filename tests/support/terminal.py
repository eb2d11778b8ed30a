"""Runs a command on a pseudo-terminal, as a person would, and prints what stays on the screen.

    terminal.py [STEP...] -- COMMAND...

The steps are taken in order. `see:TEXT` waits until the text has been shown, `key:enter` and
`key:ctrl-c` press a key, and `do:COMMAND` runs a shell command beside it. The exit code is the
command's.
"""

import os
import pty
import subprocess
import sys

KEYS = {"enter": b"\r", "ctrl-c": b"\x03"}
WIPE_LINE = "\r\033[K"


def read(terminal):
    """The next bytes, or none once the command has ended."""
    try:
        return os.read(terminal, 4096)
    except OSError:
        return b""


def main():
    dashes = sys.argv.index("--")
    steps, command = sys.argv[1:dashes], sys.argv[dashes + 1:]
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(command[0], command)

    shown = b""
    for action, _, text in (step.partition(":") for step in steps):
        if action == "key":
            os.write(terminal, KEYS[text])
        elif action == "do":
            subprocess.run(text, shell=True, check=True)
        start = len(shown)
        while action == "see" and text.encode() not in shown[start:]:
            more = read(terminal)
            if not more:
                sys.exit(f"it ended without showing {text!r}: {shown!r}")
            shown += more
    while more := read(terminal):
        shown += more

    for line in shown.decode().split("\r\n"):
        print(line.rpartition(WIPE_LINE)[2])
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


main()
