"""Slow writers, bursts that overflow inotify and random kills, all aimed at one daemon.

Every file must end up loaded once. Then one daemon takes a steady feed, to show whether its
memory and descriptors grow.
"""

import os
import random
import signal
import threading
import time
from pathlib import Path

from .daemon import is_drained, pmcmd, resident_mib, serving, site, wait_until
from .feed import Totals, make_feed
from .harness import Options, expect
from .throughput import check_load

NAMES = ("soak",)
HEADINGS: tuple[str, ...] = ("Benchmark", "Files, each loaded once", "Kills", "Overflows",
                             "Runs of one daemon", "MiB early, late", "Descriptors early, late")


def write_slowly(files: list[Path], staging: Path, rng: random.Random) -> None:
    """In pieces and under the final name, closing the file in between."""
    for file in files:
        content = file.read_bytes()
        cuts = [0, *sorted(rng.sample(range(1, len(content) - 2), 3)), len(content)]
        for start, end in zip(cuts, cuts[1:]):
            with (staging / file.name).open("ab") as out:
                out.write(content[start:end])
            time.sleep(rng.uniform(0, 0.03))


def overflow(pid: int, files: list[Path], staging: Path) -> None:
    """Fills the stopped daemon's event queue, so that the files' own events are lost."""
    os.kill(pid, signal.SIGSTOP)
    noise = [staging / "a.tmp", staging / "b.tmp"]  # two, since repeats of one event are merged
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 10):
        noise[number % 2].touch()
    for file in files:
        file.rename(staging / file.name)
    os.kill(pid, signal.SIGCONT)


def settled_usage(pid: int, folder: Path, options: Options) -> tuple[float, int]:
    pmcmd(folder, options, "waitworkflow", "wf_orders")
    time.sleep(1)
    return resident_mib(pid), len(os.listdir(f"/proc/{pid}/fd"))


def steady_feed(folder: Path, files: list[Path], options: Options) -> list[tuple[float, int]]:
    usage = []
    with serving(folder, options) as daemon:
        wait_until("the last files", lambda: is_drained(folder), 0.05)
        for part in files[:len(files) // 4], files[len(files) // 4:]:
            for file in part:
                staged = file.rename(folder / "staging" / file.name)
                wait_until("a file to load", lambda: not staged.exists(), 0.002)
            usage.append(settled_usage(daemon.pid, folder, options))
    return usage


def endure(folder: Path, kills: int, burst: int, options: Options) -> tuple[Totals, int, int]:
    """Returns the feed's totals, the overflows, and how many files are left for later."""
    rng = random.Random(1)
    later = options.scaled(1000)
    totals = make_feed(folder / "feed", later + kills * (burst + 4), 4)
    files = sorted((folder / "feed").iterdir())[later:]
    slow, files = files[:kills * 4], files[kills * 4:]
    writer = threading.Thread(target=write_slowly,
                              args=(slow, folder / "staging", random.Random(2)))
    writer.start()
    for kill in range(kills):
        with serving(folder, options) as daemon:
            arriving = files[kill * burst:(kill + 1) * burst]
            if kill % 4 == 0:
                overflow(daemon.pid, arriving, folder / "staging")
            else:
                for file in arriving:
                    file.rename(folder / "staging" / file.name)
            time.sleep(rng.uniform(0, 0.2))
            daemon.kill()
    writer.join()
    return totals, (kills + 3) // 4, later


def measure(name: str, options: Options) -> list[str]:
    kills = options.scaled(60)
    with site() as folder:
        totals, overflows, later = endure(folder, kills, options.scaled(1000), options)
        early, late = steady_feed(folder, sorted((folder / "feed").iterdir())[:later], options)
        check_load(folder, totals)
        expect("quarantined files", list(folder.glob("quarantine/*")), [])
    return [name, f"{totals.files:,}", str(kills), str(overflows), f"{later:,}",
            f"{early[0]:.1f}, {late[0]:.1f}", f"{early[1]}, {late[1]}"]
