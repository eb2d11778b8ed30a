"""Millrace and the lxml script drain the same folder of orders, in turn."""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .feed import Totals, make_feed
from .harness import HERE, Options, Usage, expect, timed

MAPPED = ("run", "orders.yaml")
AUTOMATIC = ("load", "staging", "--into", "warehouse.db", "--archive", "archive")
BASELINE = (sys.executable, str(HERE / "baseline_lxml.py"), "staging", "archive", "warehouse.db")


@dataclass(frozen=True)
class Shape:
    files: int
    orders_per_file: int
    arguments: tuple[str, ...]


SHAPES = {
    "small": Shape(20_000, 4, MAPPED),
    "medium": Shape(200, 1000, MAPPED),
    "huge": Shape(1, 1_000_000, MAPPED),
    "automatic": Shape(200, 1000, AUTOMATIC),
}
NAMES = tuple(SHAPES)
HEADINGS: tuple[str, ...] = ("Shape", "Files", "MB", "Millrace s", "lxml s", "Millrace MB/s",
                             "Ratio", "Millrace peak MiB", "lxml peak MiB",
                             "SQLite alone s", "Times that")


def check_load(site: Path, totals: Totals) -> None:
    with closing(sqlite3.connect(site / "warehouse.db")) as database:
        # An automatic layout chooses its own table names, so tables are found by a column.
        def count_and_sum(column: str) -> list[tuple[int, int]]:
            tables = database.execute(
                "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c "
                "WHERE t.type = 'table' AND c.name = ?", [column]).fetchall()
            return [database.execute(f'SELECT count(*), sum({column}) FROM "{table}"').fetchone()
                    for (table,) in tables]

        expect("orders", [count for count, _ in count_and_sum("placed")], [totals.orders])
        expect("lines and quantity", count_and_sum("quantity"), [(totals.lines, totals.quantity)])
    expect("archived files", len(list((site / "archive").rglob("*.xml"))), totals.files)


def sqlite_alone(site: Path, options: Options) -> float:
    """The seconds that SQLite needs to insert the rows that have been loaded there."""
    floor = Path(options.binary).with_name("sqlite_floor")
    return float(subprocess.check_output([floor, "warehouse.db", "floor.db"], cwd=site))


def drain(command: Sequence[str], feed: Path, totals: Totals,
          afterwards: Callable[[Path], None] = lambda site: None) -> Usage:
    with TemporaryDirectory() as folder:
        site = Path(folder)
        shutil.copytree(feed, site / "staging", copy_function=os.link)
        shutil.copy(HERE / "orders.yaml", site)
        usage = timed(command, site)
        check_load(site, totals)
        afterwards(site)
        return usage


def measure(name: str, options: Options) -> list[str]:
    shape = SHAPES[name]
    with TemporaryDirectory() as folder:
        feed = Path(folder)
        if shape.files == 1:
            totals = make_feed(feed, 1, options.scaled(shape.orders_per_file))
        else:
            totals = make_feed(feed, options.scaled(shape.files), shape.orders_per_file)
        ours, theirs = [], []
        floors: list[float] = []
        for _ in range(options.pairs):
            ours.append(drain([options.binary, *shape.arguments], feed, totals,
                              lambda site: floors.append(sqlite_alone(site, options))))
            theirs.append(drain(BASELINE, feed, totals))

    megabytes = totals.size / 1e6
    seconds = median(run.seconds for run in ours)
    ratio = median(script.seconds / run.seconds for run, script in zip(ours, theirs))
    return [name, f"{totals.files:,}", f"{megabytes:,.1f}", f"{seconds:.2f}",
            f"{median(run.seconds for run in theirs):.2f}", f"{megabytes / seconds:.0f}",
            f"{ratio:.1f}x", f"{max(run.peak_mib for run in ours):.0f}",
            f"{max(run.peak_mib for run in theirs):.0f}", f"{median(floors):.2f}",
            f"{median(run.seconds / floor for run, floor in zip(ours, floors)):.2f}"]
