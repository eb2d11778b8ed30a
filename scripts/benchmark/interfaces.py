"""A run that the API starts, a replay, and an import: each with a small input and a large one."""

import json
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from .daemon import site, wait_until
from .feed import make_feed
from .harness import HERE, Options, expect, timed
from .monitor import listening
from .throughput import MAPPED, check_load

EXPORT = HERE.parents[1] / "sample_data/powercenter/file_list_loop.xml"


def api_start(folder: Path, files: int, options: Options) -> float:
    """From the request until the API tells that the run has succeeded."""
    totals = make_feed(folder / "feed", files, 1000)
    with listening(folder, options) as ask:
        ask("workflows/wf_orders/unschedule", b"")
        shutil.copytree(folder / "feed", folder / "staging", dirs_exist_ok=True)
        time.sleep(0.05)
        start = time.monotonic()
        run = json.loads(ask("workflows/wf_orders/start", b""))["run"]["run"]
        wait_until("the run's end", lambda: bool(json.loads(ask(f"runs/{run}", None))["ended_at"]),
                   0.002)
        seconds = time.monotonic() - start
    check_load(folder, totals)
    return seconds


def replay(folder: Path, files: int, options: Options) -> float:
    totals = make_feed(folder / "staging", files, 1000)
    timed([options.binary, *MAPPED], folder)
    usage = timed([options.binary, "replay", "orders.yaml", "*.xml"], folder)
    check_load(folder, totals)
    return usage.seconds


def import_export(folder: Path, mappings: int, options: Options) -> float:
    """The sample's mapping and its two workflows are repeated under other names."""
    text = EXPORT.read_text(encoding="latin-1")
    first, end = text.index("<MAPPING "), text.index("</FOLDER>")
    copies = "".join(re.sub(r"\b(m|s|wf)_(load|list)_", rf"\1_{n}_\2_", text[first:end])
                     for n in range(mappings))
    (folder / "export.xml").write_text(text[:first] + copies + text[end:], encoding="latin-1")
    usage = timed([options.binary, "import", "export.xml", "--to", "imported", "--source-dir", "in",
                   "--target-dir", "out", "--connection", "*=warehouse.db"], folder)
    expect("workflows", len(list(folder.glob("imported/*.yaml"))), 2 * mappings)
    return usage.seconds


WORK: dict[str, tuple[Callable[[Path, int, Options], float], int, str]] = {
    "api-start": (api_start, 200, "files of 1 MB"),
    "replay": (replay, 200, "files of 1 MB"),
    "import": (import_export, 1000, "mappings, each with two workflows"),
}
NAMES = tuple(WORK)
HEADINGS: tuple[str, ...] = ("Benchmark", "Large input", "One of them: ms", "A tenth: s", "All: s")


def measure(name: str, options: Options) -> list[str]:
    run, large, unit = WORK[name]

    def seconds(size: int) -> float:
        with site() as folder:
            return run(folder, size, options)

    one, tenth, whole = (median(seconds(size) for _ in range(options.pairs))
                         for size in (1, options.scaled(large // 10), options.scaled(large)))
    return [name, f"{options.scaled(large):,} {unit}", f"{one * 1000:.0f}", f"{tenth:.2f}",
            f"{whole:.2f}"]
