"""Time and memory at a usual size, and at ten times that, in one direction at a time."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from .feed import make_feed
from .harness import HERE, Options, Usage, expect, timed
from .throughput import AUTOMATIC, MAPPED, check_load


def count(site: Path, query: str) -> int:
    with closing(sqlite3.connect(site / "warehouse.db")) as database:
        return int(database.execute(query).fetchone()[0])


def many_files(site: Path, size: int, options: Options) -> Usage:
    totals = make_feed(site / "staging", size, 4)
    usage = timed([options.binary, *MAPPED], site)
    check_load(site, totals)
    return usage


def large_file(site: Path, size: int, options: Options) -> Usage:
    totals = make_feed(site / "staging", 1, 1000)
    [path] = (site / "staging").iterdir()
    head, tag, *orders, end = path.read_bytes().splitlines(keepends=True)
    with path.open("wb") as out:
        out.writelines([head, tag, *[b"".join(orders)] * size, end])
    usage = timed([options.binary, *MAPPED], site)
    expect("lines", count(site, "SELECT count(*) FROM order_lines"), totals.lines * size)
    return usage


def load_copies(site: Path, record: str, options: Options) -> Usage:
    (site / "staging").mkdir()
    for number in range(20):
        (site / f"staging/{number}.xml").write_text(f"<feed>{record * 100}</feed>")
    usage = timed([options.binary, *AUTOMATIC], site)
    expect("records", count(site, "SELECT count(*) FROM feed_record"), 2000)
    return usage


def many_columns(site: Path, size: int, options: Options) -> Usage:
    values = "".join(f"<c{n}>value {n}</c{n}>" for n in range(size))
    return load_copies(site, f"<record>{values}</record>", options)


def many_tables(site: Path, size: int, options: Options) -> Usage:
    lists = "".join(f'<t{n} id="1"><name>value {n}</name></t{n}>' * 2 for n in range(size))
    return load_copies(site, f"<record>{lists}</record>", options)


def long_ledger(site: Path, size: int, options: Options) -> Usage:
    make_feed(site / "staging", 1, 4, seed=2)
    timed([options.binary, *MAPPED], site)
    with closing(sqlite3.connect(site / "warehouse.db")) as database, database:
        own = {"id": "i", "name": "printf('orders_1_%07d_%d.xml', i % 20000, i)",
               "delivery": "delivery || i"}
        columns = database.execute("SELECT name FROM pragma_table_info('_millrace_files')")
        values = ", ".join(own.get(name, name) for (name,) in columns)
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            f"INSERT INTO _millrace_files SELECT {values} FROM n, _millrace_files WHERE id = 1",
            [size])
    totals = make_feed(site / "staging", options.scaled(20_000), 4)
    usage = timed([options.binary, *MAPPED], site)
    expect("orders", count(site, "SELECT count(*) FROM orders"), totals.orders + 4)
    return usage


DIRECTIONS: dict[str, tuple[Callable[[Path, int, Options], Usage], int, str]] = {
    "files": (many_files, 20_000, "files"),
    "size": (large_file, 1000, "MB in one file"),
    "columns": (many_columns, 500, "columns"),
    "tables": (many_tables, 90, "tables"),
    "ledger": (long_ledger, 1_000_000, "ledger rows"),
}
NAMES = tuple(DIRECTIONS)
HEADINGS: tuple[str, ...] = ("Direction", "Usual size", "s", "Peak MiB", "Ten times: s", "Peak MiB")


def measure(name: str, options: Options) -> list[str]:
    run, usual, unit = DIRECTIONS[name]
    row = [name, f"{options.scaled(usual):,} {unit}"]
    for factor in (1, 10):
        with TemporaryDirectory() as folder:
            shutil.copy(HERE / "orders.yaml", folder)
            usage = run(Path(folder), options.scaled(usual) * factor, options)
        row += [f"{usage.seconds:.2f}", f"{usage.peak_mib:.0f}"]
    return row
