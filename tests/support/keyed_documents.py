"""Loads random JSON whose objects are keyed by words, ids and both. Its argument is how many seeds.

Every value must be stored once, also in a second database that is pinned to the first one's layout
and gets the files in reverse.
"""

import json
import random
import sqlite3
import subprocess
import sys
from pathlib import Path

KEYS = [["a", "b", "key", "*"], ["a", "b"], ["x1", "x2", "x3", "x4"], ["x1", "x2", "x3"],
        ["1", "2", "3", "4", "a"]]


def random_value(dice, depth, made):
    kind = dice.random()
    if depth == 0 or kind < 0.25:
        made.append(f"V{len(made)}")
        return made[-1]
    if kind < 0.3:
        return dice.choice([None, {}, []])
    if kind < 0.42:
        return [random_value(dice, depth - 1, made) for _ in range(dice.randint(1, 2))]
    return random_object(dice, depth, made)


def random_object(dice, depth, made):
    keys = dice.choice(KEYS)
    return {key: random_value(dice, depth - 1, made)
            for key in dice.sample(keys, dice.randint(1, len(keys)))}


def millrace(*arguments):
    return subprocess.run(["millrace", *arguments], check=True, stdout=subprocess.PIPE).stdout


def stored_values(path):
    database = sqlite3.connect(path)
    tables = database.execute(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_*'").fetchall()
    return sorted(value for (table,) in tables for row in database.execute(f"SELECT * FROM {table}")
                  for value in row if str(value).startswith("V"))


def load(name, documents, made, *options):
    Path(name).mkdir()
    for number, document in enumerate(documents):
        Path(name, f"{number}.json").write_text(json.dumps(document))
    millrace("load", "-q", name, "--into", f"{name}.db", "--settle", "0s", *options)
    assert stored_values(f"{name}.db") == sorted(made), name


for seed in range(int(sys.argv[1])):
    dice = random.Random(seed)
    made = []
    documents = [{"a": random_object(dice, 3, made)} for _ in range(4)]
    load(f"free{seed}", documents, made)
    millrace("verify", f"free{seed}", "--into", f"free{seed}.db")
    Path("layout.yaml").write_bytes(millrace("layout", f"free{seed}.db"))
    load(f"pinned{seed}", documents[::-1], made, "--layout", "layout.yaml")
