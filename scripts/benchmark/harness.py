"""What all benchmarks share: options, timing a command, and the report's parts."""

import os
import platform
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


class BenchmarkError(Exception):
    """A program failed or did not do the work, so its time means nothing."""


@dataclass(frozen=True)
class Options:
    pairs: int
    scale: float
    binary: str = str(HERE.parents[1] / "build/millrace")

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_mib: float
    messages: str


def timed(command: Sequence[str], folder: Path, exit_code: int = 0) -> Usage:
    """Runs a command in `folder`, which also holds its Millrace home."""
    os.sync()  # or it would pay for the writing of its input
    start = time.monotonic()
    # A direct child's peak memory would include this process's own.
    done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", "peak", *command], cwd=folder,
                          env=os.environ | {"MILLRACE_HOME": str(folder / "home")},
                          capture_output=True, text=True)
    seconds = time.monotonic() - start
    if done.returncode != exit_code:
        raise BenchmarkError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return Usage(seconds, int((folder / "peak").read_text().split()[-1]) / 1024, done.stderr)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise BenchmarkError(f"{what}: expected {wanted}, found {found}")


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def hardware() -> str:
    models = [line.partition(":")[2].strip()
              for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = subprocess.check_output(
        ["df", "--output=fstype", tempfile.gettempdir()], text=True).split()[-1]
    return (f"Hardware: {models[0] if models else platform.machine()}, "
            f"{len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, {file_system} file system.")
