"""The script a careful engineer would write instead: lxml into SQLite, a durable commit per file.

Usage: baseline_lxml.py STAGING ARCHIVE DATABASE    (needs Debian's python3-lxml)
"""

import os
import sqlite3
import sys

from lxml import etree  # type: ignore[import]  # lxml ships no type information

NS = "{urn:example:orders}"
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER, placed TEXT, name TEXT, city TEXT, postcode TEXT, _file TEXT);
CREATE TABLE IF NOT EXISTS order_lines (
    order_id INTEGER, no INTEGER, sku TEXT, description TEXT, quantity INTEGER,
    price TEXT, currency TEXT, _file TEXT);
"""


def load(db: sqlite3.Connection, path: str, name: str) -> None:
    orders: list[tuple[object, ...]] = []
    lines: list[tuple[object, ...]] = []

    def flush() -> None:
        db.executemany("INSERT INTO orders VALUES (?,?,?,?,?,?)", orders)
        db.executemany("INSERT INTO order_lines VALUES (?,?,?,?,?,?,?,?)", lines)
        orders.clear()
        lines.clear()

    for _, order in etree.iterparse(path, tag=NS + "order"):
        placed, customer, items = order
        order_id = int(order.get("id"))
        orders.append((order_id, placed.text, *(field.text for field in customer), name))
        for line in items:
            sku, description, quantity, price = line
            lines.append((order_id, int(line.get("no")), sku.text, description.text,
                          int(quantity.text), price.text, price.get("currency"), name))
        order.clear()
        while order.getprevious() is not None:
            del order.getparent()[0]
        if len(lines) > 10_000:
            flush()
    flush()


def main(staging: str, archive: str, database: str) -> None:
    os.makedirs(archive, exist_ok=True)
    db = sqlite3.connect(database)
    db.executescript(SCHEMA)
    for name in sorted(os.listdir(staging)):
        with db:
            load(db, os.path.join(staging, name), name)
        os.rename(os.path.join(staging, name), os.path.join(archive, name))
    db.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
