"""Runs benchmarks and prints their results as Markdown."""

import argparse
import os
import sys
from pathlib import Path
from typing import Protocol

from . import (chart, commands, daemon, encrypted, excel, interfaces, limits, mend, monitor, odbc,
               parquet, peers, scale, servers, soak, throughput, transforms, web)
from .harness import BenchmarkError, Options, hardware, markdown_table


class Suite(Protocol):
    """A module of benchmarks that share one table."""

    @property
    def NAMES(self) -> tuple[str, ...]: ...

    @property
    def HEADINGS(self) -> tuple[str, ...]: ...

    def measure(self, name: str, options: Options) -> list[str]:
        """Runs one benchmark and returns its row of the table."""


SUITES: list[Suite] = [throughput, peers, mend, scale, limits, transforms, excel, parquet, web,
                       commands, interfaces, daemon, soak, monitor, encrypted, odbc, servers]


def main() -> None:
    known = [name for suite in SUITES for name in suite.NAMES]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__,
                                     epilog="Files are written under TMPDIR; `size` needs 25 GB.")
    parser.add_argument("shapes", nargs="*", metavar="SHAPE",
                        help=f"{', '.join(known)} (default: all but the last four)")
    parser.add_argument("--pairs", type=int, default=3, metavar="N",
                        help="how often each program is run (default: 3)")
    parser.add_argument("--scale", type=float, default=1.0, metavar="F",
                        help="multiplies the amount of data (default: 1)")
    parser.add_argument("--binary", default=Options.binary, metavar="FILE",
                        help="the Millrace to measure (default: build/millrace)")
    parser.add_argument("--chart", type=Path, metavar="FILE",
                        help="draws the results of the peer-* shapes there, as SVG")
    arguments = parser.parse_args()
    for name in arguments.shapes:
        if name not in known:
            parser.error(f"there is no shape '{name}'; choose from: {', '.join(known)}")
    if arguments.pairs < 1 or not arguments.scale > 0:
        parser.error("--pairs and --scale must be above 0")

    options = Options(arguments.pairs, arguments.scale, os.path.abspath(arguments.binary))
    for suite in SUITES:
        rows = []
        for name in arguments.shapes or known[:-len(odbc.NAMES + servers.NAMES)]:
            if name in suite.NAMES:
                print(f"measuring {name}", file=sys.stderr)
                rows.append(suite.measure(name, options))
        if rows:
            print(markdown_table(suite.HEADINGS, rows), end="\n\n", flush=True)
        if rows and suite is peers and arguments.chart:
            arguments.chart.write_text(chart.draw(rows))
    print(f"Medians, with {options.pairs} run(s) of each program. {hardware()}")


try:
    main()
except BenchmarkError as error:
    sys.exit(f"error: {error}")
