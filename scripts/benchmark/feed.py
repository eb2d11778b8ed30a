"""Writes a seeded feed of order files, and counts what a correct load must reach.

Usage: python3 feed.py FOLDER FILES ORDERS_PER_FILE
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

NAMES = ["Müller & Söhne", "Acme Ltd", "東京商事", "O'Neil Supply", "Nordvik AS", "Café Léon"]
CITIES = ["Lyon", "Kraków", "Austin", "Pune", "São Paulo", "Leeds"]
GOODS = ["hex bolt M8", "gasket 40 mm", "copper pipe <1 m>", "ball valve", "pump seal kit"]


@dataclass
class Totals:
    files: int
    orders: int = 0
    lines: int = 0
    quantity: int = 0
    size: int = 0


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def order_xml(rng: random.Random, number: int, totals: Totals) -> str:
    lines = []
    for position in range(1, rng.randint(1, 7) + 1):
        quantity = rng.randint(1, 40)
        totals.lines += 1
        totals.quantity += quantity
        lines.append(
            f'      <line no="{position}">\n'
            f"        <sku>{rng.randrange(10**6):08d}</sku>\n"
            f"        <description>{escaped(rng.choice(GOODS))}</description>\n"
            f"        <quantity>{quantity}</quantity>\n"
            f'        <price currency="EUR">'
            f'{rng.randint(1, 900)}.{rng.randrange(100):02d}</price>\n'
            f"      </line>\n"
        )
    totals.orders += 1
    return (
        f'  <order id="{number}">\n'
        f"    <placed>2026-{rng.randint(1, 12):02d}-{rng.randint(1, 28):02d}</placed>\n"
        f"    <customer>\n"
        f"      <name>{escaped(rng.choice(NAMES))}</name>\n"
        f"      <city>{rng.choice(CITIES)}</city>\n"
        f"      <postcode>{rng.randrange(10**5):05d}</postcode>\n"
        f"    </customer>\n"
        f"    <lines>\n{''.join(lines)}    </lines>\n"
        f"  </order>\n"
    )


def make_feed(folder: Path, files: int, orders_per_file: int, seed: int = 1) -> Totals:
    rng = random.Random(seed)
    totals = Totals(files)
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(files):
        path = folder / f"orders_{seed}_{index:07d}.xml"
        with path.open("w", encoding="utf-8") as out:
            out.write('<?xml version="1.0" encoding="UTF-8"?>\n')
            out.write(f'<orders xmlns="urn:example:orders" batch="{seed}-{index}">\n')
            for _ in range(orders_per_file):
                out.write(order_xml(rng, seed * 10**9 + totals.orders, totals))
            out.write("</orders>\n")
        totals.size += path.stat().st_size
    return totals


if __name__ == "__main__":
    make_feed(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
