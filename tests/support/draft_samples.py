"""Drafts workflows from seeded random samples, and checks that each loads its own samples whole.

    draft_samples.py FIRST_SEED COUNT

Every value in the samples is unique, and must be in the tables exactly once. Prints each failure.
"""

import collections
import contextlib
import csv
import gzip
import io
import itertools
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HEADERS = ["Amount", "Amount", "amount", "Amount (+)", "Amount (-)", "Order #", "Order", "काम",
           "कम", "கடன்", "VAT %", "Price €", "Price $", "no", "null", "_id", "sqlite_x", "${x}",
           "$$x", "a: b", "it's", 'say "x"', "Größe", "#"]
KEYS = ["a", "b", "item", "id", "amount", "", " ", "a b", "it's", '"', "@x", "*", ".", "..", "a/b",
        "text()", "${x}", "$$x", "_id", "null", "é", "A", "a\nb", "\u2028", "\x85", "\ufeff", "#"]
TAGS = ["a", "b", "item", "items", "id", "amount", "Order", "order"]


class Samples:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.counter = itertools.count(1)
        self.values = []

    def value(self, kind):
        number = next(self.counter)
        value = [f"v{number}", number + 0.25, number * 37, f"00{number}", -number - 0.125][kind]
        self.values.append(value)
        return value

    def any_value(self):
        return self.value(self.dice.randrange(5))

    def csv_files(self):
        headers = ["Name"] + self.dice.sample(HEADERS, self.dice.randint(2, 5))
        kinds = [0] + [self.dice.randrange(5) for _ in headers[1:]]
        files = []
        for _ in range(2):
            text = io.StringIO()
            writer = csv.writer(text, delimiter=self.dice.choice(",;\t"))
            writer.writerow(headers)
            writer.writerows([self.value(kind) for kind in kinds] for _ in range(3))
            files.append(text.getvalue())
            headers, kinds = headers + ["Later"], kinds + [0]
        return "csv", files

    def json_value(self, keys, depth):
        shape = self.dice.random() if depth < 4 else 1
        if shape < 0.25:
            return self.json_object(keys, depth + 1)
        if shape < 0.45:
            return [self.json_value(keys, depth + 1) for _ in range(self.dice.randrange(3))]
        if shape < 0.5:
            ids = self.dice.sample(range(10**5, 10**6), 6 if depth else 30)
            return {f"{id}": self.json_value(keys[:2], 3) for id in ids}
        return None if shape < 0.55 else self.any_value()

    def json_object(self, keys, depth):
        chosen = self.dice.sample(keys, self.dice.randrange(len(keys)))
        return {key: self.json_value(keys, depth) for key in chosen}

    def json_files(self):
        keys = self.dice.sample(KEYS, 4)
        records = [{**self.json_object(keys, 0), "name": self.value(0)} for _ in range(4)]
        return "json", [json.dumps(records[0]), json.dumps(records[1:])]

    def element(self, tag, depth):
        attribute = f' id="{self.any_value()}"' if self.dice.random() < 0.3 else ""
        if depth == 4 or (depth > 0 and self.dice.random() < 0.5):
            return f"<{tag}{attribute}><leaf>{self.any_value()}</leaf></{tag}>"
        tags = self.dice.choices(TAGS, k=self.dice.randint(1, 3))
        children = "".join(self.element(child, depth + 1) for child in tags)
        return f"<{tag}{attribute}>{children}</{tag}>"

    def xml_files(self):
        return "xml", [self.element("root", 0) for _ in range(2)]


def write(path, text, dice):
    packing = dice.choice(["none", "gz", "zip"])
    if packing == "zip":
        with zipfile.ZipFile(f"{path}.zip", "w") as archive:
            archive.writestr(path.name, text)
    elif packing == "gz":
        Path(f"{path}.gz").write_bytes(gzip.compress(text.encode()))
    else:
        path.write_bytes(text.encode())


def as_stored(value):
    """A number is the same value in a typed column and in a text one."""
    text = str(value)
    return text.removesuffix(".0")


def stored_values(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'"
        for (table,) in database.execute(tables).fetchall():
            rows = database.execute(f'SELECT * FROM "{table}"')
            for row in rows:
                yield from (as_stored(value) for value, column in zip(row, rows.description)
                            if not column[0].startswith("_"))


def failure(seed, folder):
    samples = Samples(seed)
    extension, files = [samples.csv_files, samples.json_files, samples.xml_files][seed % 3]()
    (folder / "in").mkdir()
    for number, text in enumerate(files):
        write(folder / "in" / f"sample_{number}.{extension}", text, samples.dice)

    def millrace(*arguments):
        return subprocess.run(["millrace", *arguments], cwd=folder, capture_output=True)

    draft = millrace("init", "in")
    if draft.returncode != 0 or draft.stderr:
        return f"init ended with {draft.returncode}: {draft.stderr.decode()}", files
    (folder / "draft.yaml").write_bytes(draft.stdout)
    run = millrace("run", "draft.yaml", "--settle", "0s", "--json")
    if run.returncode != 0:
        return run.stderr.decode(), files
    stored = collections.Counter(stored_values(folder / "warehouse.db"))
    wanted = collections.Counter(map(as_stored, samples.values))
    wrong = [value for value, count in wanted.items() if stored[value] != count]
    left_out = json.loads(run.stdout)["left_out"]
    return (f"not stored once: {wrong}; left out: {left_out}", files) if wrong or left_out else None


def main():
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory(dir=".") as folder:
            if found := failure(seed, Path(folder)):
                print(f"seed {seed}: {found[0]}", *found[1], sep="\n")


main()
