"""Calls to the stand-in Person API, and REST extraction from a server of generated records."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from .harness import HERE, Options, Usage, expect, timed

NAMES: tuple[str, ...] = ("batched", "unbatched", "rate-limit", "rest")
HEADINGS: tuple[str, ...] = ("Benchmark", "Rows", "Millrace s", "Peak MiB", "Beside")

PROJECT = HERE.parents[1]
LATENCY = 0.05
CONNECTIONS = 8
REST_WORKFLOW = """\
tasks:
  - name: s
    type: session
    into: warehouse.db
    steps:
      - name: api
        type: read_rest
        base_url: http://127.0.0.1:%d
        endpoints: {records: {path: /%d, key: id, paging: {by: key, path: id, parameter: after}}}
"""


def run(options: Options, workflow: str, table: str, rows: int, *more: str) -> Usage:
    with TemporaryDirectory() as folder:
        site = Path(folder)
        (site / "wf.yaml").write_text(workflow)
        usage = timed([options.binary, "run", "wf.yaml", *more], site)
        with closing(sqlite3.connect(site / "warehouse.db")) as database:
            expect(table, database.execute(f"SELECT count(*) FROM {table}").fetchone(), (rows,))
        return usage


@contextmanager
def person_api(folder: Path, quota: int) -> Iterator[str]:
    url = folder / "url"
    with subprocess.Popen([sys.executable, PROJECT / "scripts/servers/person_api.py", url,
                           f"--latency={LATENCY}", f"--quota={quota}", "--period=1"]) as server:
        try:
            while server.poll() is None and not (url.exists() and url.read_text()):
                time.sleep(0.01)
            yield url.read_text()
        finally:
            server.kill()


def measure_calls(name: str, options: Options) -> list[str]:
    os.environ.update(PERSON_CLIENT_ID="demo", PERSON_CLIENT_SECRET="benchmark")
    size = 1 if name == "unbatched" else 10
    rows = options.scaled(10_000)
    per_second = 100 if name == "rate-limit" else 100_000
    workflow = ((PROJECT / "workflows/person_batching.yaml").read_text()
                .replace("openapi: ", f"openapi: {PROJECT}/workflows/")
                .replace("1000/m", f"{per_second}/s")
                .replace("field: pvi", f"field: pvi\n          size: {size}"))
    with TemporaryDirectory() as folder, person_api(Path(folder), per_second) as url:
        ids = Path(folder) / "ids.csv"
        ids.write_text("pvi\n" + "".join(f"UW{n:06d}\n" for n in range(rows)))
        usages = []
        for _ in range(options.pairs):
            usages.append(run(options, workflow, "people", rows, f"-pbase_url={url}",
                              f"-pids={ids}", "-pinto=warehouse.db"))
            time.sleep(1)  # so that the next run has the whole quota
        with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
            connection.request("GET", "/counts")
            expect("replies of 429", json.load(connection.getresponse()).get("429", 0), 0)
    ideal = max(rows / size * LATENCY / CONNECTIONS, rows / size / per_second)
    return [name, f"{rows:,}", f"{median(usage.seconds for usage in usages):.2f}",
            f"{max(usage.peak_mib for usage in usages):.0f}", f"the ideal {ideal:.2f} s; no 429"]


class Records(BaseHTTPRequestHandler):
    """GET /COUNT?after=ID gives the next thousand records."""

    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        count, _, after = self.path[1:].partition("?after=")
        first = int(after or 0) + 1
        body = "[" + ",".join(
            f'{{"id":{n},"subject":"Record {n}","owner":{{"id":{n % 97}}},"tags":["a","b"]}}'
            for n in range(first, min(first + 1000, int(count) + 1))) + "]"
        self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


def measure(name: str, options: Options) -> list[str]:
    if name != "rest":
        return measure_calls(name, options)
    with ThreadingHTTPServer(("127.0.0.1", 0), Records) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        counts = [options.scaled(100_000), options.scaled(1_000_000)]
        small, large = (run(options, REST_WORKFLOW % (server.server_port, count), "records", count)
                        for count in counts)
        server.shutdown()
    return [name, f"{counts[1]:,}", f"{large.seconds:.2f}", f"{large.peak_mib:.0f}",
            f"{counts[0]:,} records: {small.seconds:.2f} s, {small.peak_mib:.0f} MiB"]
