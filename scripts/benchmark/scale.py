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
from .transforms import CSV_SESSION, JOIN, write_csv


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


def growing_layout(text: str, suffix: str = "xml") -> Callable[[Path, int, Options], Usage]:
    """Each file has `text`, and one record. {n} is its number, which brings something new."""
    def load(site: Path, size: int, options: Options) -> Usage:
        (site / "staging").mkdir()
        for n in range(size):
            (site / f"staging/feed_{n}.{suffix}").write_text(text.format(n=n))
        usage = timed([options.binary, *AUTOMATIC, "--settle", "0s"], site)
        expect("records", count(site, "SELECT count(*) FROM records"), size)
        return usage
    return load


def run_steps(site: Path, session: str, rows: int, options: Options) -> Usage:
    """The session has a.csv and b.csv, each of `rows` rows, and writes as many to the table t."""
    (site / "staging").mkdir()
    write_csv(site / "staging/a.csv", rows, 15_485_863)
    write_csv(site / "staging/b.csv", rows, 32_452_843)
    (site / "wf.yaml").write_text(session)
    usage = timed([options.binary, "run", "wf.yaml"], site)
    expect("rows", count(site, "SELECT count(*) FROM t"), rows)
    return usage


def lookup_by_range(site: Path, size: int, options: Options) -> Usage:
    return run_steps(site, CSV_SESSION + """\
      - {name: b, type: read_csv, file: staging/b.csv, columns: {id: integer, city: text}}
      - {name: t, type: lookup, from: records, source: b, on_missing: drop,
         where: b.id <= id AND id < b.id + 1}
""", size, options)


def past_memory(site: Path, size: int, options: Options) -> Usage:
    session = CSV_SESSION.replace("    steps:", "    memory: 32MiB\n    steps:") + JOIN
    return run_steps(site, session + """\
      - {name: t, type: aggregator, group_by: id, fields: {total: SUM(amount)}}
""", size, options)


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
    "new-columns": (growing_layout("<records><id>{n}</id><c{n}>v</c{n}></records>"), 90,
                    "files that each add a column"),
    "new-headers": (growing_layout("id,name,day,c{n}\n{n},Ada,2026-01-02,v\n", "csv"), 90,
                    "CSV files that each add a column"),
    "new-tables": (growing_layout('<records><id>{n}</id><t{n} a="1"/><t{n} a="2"/></records>'),
                   90, "files that each add a table"),
    "ranges": (lookup_by_range, 50_000, "rows looked up in as many ranges"),
    "past-memory": (past_memory, 300_000, "rows joined and grouped in 32 MiB"),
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
