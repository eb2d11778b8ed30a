"""Input past each stated limit must be refused by name, quickly, and under a memory cap."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .harness import Options, expect, timed

MIB = 2**20
LOAD = ("load", "staging", "--into", "w.db", "--settle", "0s")


@dataclass(frozen=True)
class Case:
    file: str
    content: Callable[[], bytes]
    words: str  # of the refusal
    cap_mib: int = 256
    arguments: tuple[str, ...] = LOAD
    exit_code: int = 3


def repeated(pattern: str, times: int) -> bytes:
    return "".join(pattern.format(n) for n in range(times)).encode()


def long_value(before: bytes, after: bytes) -> Callable[[], bytes]:
    return lambda: before + b"x" * (300 * MIB) + after


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12))
MAPPING = (b"staging: {path: staging}\ntasks: [{name: s, type: session, into: w.db, steps: [{name: "
           b"x, type: read_xml, tables: {t: {rows: /r, columns: {%b}}}}]}]")
CASES = {
    "XML nesting": Case("staging/a.xml", lambda: b"<a>" * 500_000 + b"</a>" * 500_000, "256"),
    "JSON nesting": Case("staging/a.json", lambda: b'{"a":' * 10**6 + b"1" + b"}" * 10**6, "256"),
    "XML text": Case("staging/a.xml", long_value(b"<r><a>", b"</a></r>"), "256 MiB", 1024),
    "XML attribute": Case("staging/a.xml", long_value(b'<r a="', b'"/>'), "256 MiB", 1024),
    "JSON value": Case("staging/a.json", long_value(b'{"a": "', b'"}'), "256 MiB", 1024),
    "CSV value": Case("staging/a.csv", long_value(b"a,b\n1,", b"\n"), "256 MiB", 1024),
    "CSV values": Case("staging/a.csv", lambda: repeated("c{},", 10**6) + b"z\n", "20,000"),
    "Entities": Case("staging/a.xml", f'<!DOCTYPE r [<!ENTITY e0 "ha">{ENTITIES}]><r>&e12;</r>'
                     .encode, "entities expand"),
    "Archive": Case("staging/a.xml.gz",
                    lambda: gzip.compress(b"<r>" + b"<a>1</a>" * (32 * MIB) + b"</r>"), "200"),
    "Paths": Case("staging/a.xml", lambda: b"<r>%b</r>" % repeated("<a{}/>", 10**6), "20,000"),
    "Tables": Case("staging/a.xml", lambda: b"<r>%b</r>" % repeated("<a{0}>1</a{0}>" * 2, 5000),
                   "1,000"),
    "Mapped columns": Case("a.yaml", lambda: MAPPING % repeated("c{0}: c{0},", 5000), "1,990",
                           arguments=("run", "a.yaml"), exit_code=1),
    "Workflow file": Case("a.yaml", long_value(b"name: ", b""), "16 MiB",
                          arguments=("validate", "a.yaml"), exit_code=2),
    "YAML aliases": Case("a.yaml", f"a0: &a0 x\n{ALIASES}".encode, "500,000",
                         arguments=("validate", "a.yaml"), exit_code=2),
    "A cap too low for a legal value": Case(
        "staging/a.xml", lambda: b"<r><a>" + b"x" * (200 * MIB) + b"</a></r>", "memory",
        exit_code=1),
}
NAMES = ("limits",)
HEADINGS: tuple[str, ...] = ("Past the limit of", "Cap MiB", "Refused in s", "Peak MiB")


def measure(name: str, options: Options) -> list[str]:
    rows = []
    for title, case in CASES.items():
        with TemporaryDirectory() as folder:
            site = Path(folder)
            (site / "staging").mkdir()
            (site / case.file).write_bytes(case.content())
            if case.arguments != LOAD:
                (site / "staging/a.xml").write_text("<r/>")
            usage = timed(["prlimit", f"--data={case.cap_mib * MIB}", options.binary,
                           *case.arguments], site, case.exit_code)
        expect(f"{title}: {usage.messages[:500]}", case.words in usage.messages, True)
        rows.append(f"{title} | {case.cap_mib} | {usage.seconds:.2f} | {usage.peak_mib:.0f}")
    return [" |\n| ".join(rows)]
