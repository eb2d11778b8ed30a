"""PostgreSQL beside psql's \\copy, and four workers beside one behind a slow store."""

import asyncio
import os
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from .feed import make_feed
from .harness import HERE, BenchmarkError, Options, expect, timed

NAMES = ("postgres", "workers")
HEADINGS: tuple[str, ...] = ("Shape", "Millrace", "s", "Beside", "s", "Ratio")
TABLES = ("orders", "order_lines")
LATENCY = 0.05


@contextmanager
def server(name: str) -> Iterator[None]:
    script = HERE.parent / "servers" / f"{name}.sh"
    with TemporaryDirectory() as folder:
        exports = subprocess.check_output([script, "start", folder], text=True)
        os.environ.update(word.partition("=")[::2] for word in shlex.split(exports)[1:])
        try:
            yield
        finally:
            subprocess.run([script, "stop", folder], check=True)


def psql(*statements: str) -> list[str]:
    return ["psql", "-XAtq1", "-v", "ON_ERROR_STOP=1", *(f"--command={sql}" for sql in statements)]


def ask(sql: str) -> str:
    return subprocess.check_output(psql(sql), text=True).strip()


def workflow(staging: str) -> str:
    text = (HERE / "orders.yaml").read_text().replace("warehouse.db", "postgresql:///?schema=feed")
    return text.replace("path: staging", f"path: {staging}").replace(
        "archive: archive", f"archive: {staging}-archive")


def beside_copy(site: Path, options: Options) -> list[str]:
    totals = make_feed(site / "feed", options.scaled(200), 1000)
    (site / "orders.yaml").write_text(workflow("staging"))
    ours, theirs = [], []
    for _ in range(options.pairs):
        shutil.rmtree(site / "staging", ignore_errors=True)
        shutil.copytree(site / "feed", site / "staging", copy_function=os.link)
        ask("CHECKPOINT")
        ours.append(timed([options.binary, "run", "orders.yaml"], site).seconds)
        expect("lines", ask("SELECT count(*), sum(quantity) FROM feed.order_lines"),
               f"{totals.lines}|{totals.quantity}")
        for table in TABLES:
            ask(f"\\copy feed.{table} to '{site}/{table}.csv' csv")
            ask(f"TRUNCATE feed.{table}")
        ask("CHECKPOINT")
        theirs.append(timed(psql(*(f"\\copy feed.{table} from {table}.csv csv"
                                   for table in TABLES)), site).seconds)
        ask("SET client_min_messages = warning; DROP SCHEMA feed CASCADE")
    return ["postgres", "`medium` feed", f"{median(ours):.2f}", "`\\copy` of its rows",
            f"{median(theirs):.2f}", f"{median(ours) / median(theirs):.2f}x the time"]


def start_slow_link(port: int) -> int:
    """Returns a port that leads to `port`, and holds everything on its way there for a while."""
    async def relay(reader: asyncio.StreamReader, to: asyncio.StreamWriter, delay: float) -> None:
        while data := await reader.read(1 << 20):
            await asyncio.sleep(delay)
            to.write(data)
        to.close()

    async def serve(client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        store, to_store = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(relay(client, to_store, LATENCY), relay(store, to_client, 0),
                             return_exceptions=True)

    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return int(listener.sockets[0].getsockname()[1])


def drain_bucket(site: Path, options: Options, workers: int, slow_port: int) -> float:
    bucket = f"s3://feeds/{time.monotonic_ns()}"
    totals = make_feed(site / "upload", options.scaled(1000), 4)
    timed([options.binary, "load", "upload", "--into", "upload.db", "--archive", bucket], site)
    shutil.rmtree(site / "upload")
    (site / "orders.yaml").write_text(workflow(f"{bucket}/{time.strftime('%Y-%m-%d')}"))
    slow = os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{slow_port}"}
    start = time.monotonic()
    running = [subprocess.Popen([options.binary, "run", "-q", "orders.yaml", f"--home=home{n}"],
                                cwd=site, env=slow) for n in range(workers)]
    if any([worker.wait() for worker in running]):
        raise BenchmarkError("a worker failed")
    seconds = time.monotonic() - start
    expect("lines", ask("SELECT count(*) FROM feed.order_lines"), str(totals.lines))
    ask("SET client_min_messages = warning; DROP SCHEMA feed CASCADE")
    return seconds


def beside_one_worker(site: Path, options: Options) -> list[str]:
    with server("s3"):
        port = start_slow_link(urlsplit(os.environ["AWS_ENDPOINT_URL"]).port or 80)
        pairs = [[drain_bucket(site, options, workers, port) for workers in (4, 1)]
                 for _ in range(options.pairs)]
    four, one = (median(times) for times in zip(*pairs))
    return ["workers", "4 workers", f"{four:.1f}", "1 worker", f"{one:.1f}",
            f"{one / four:.2f}x as fast"]


def measure(name: str, options: Options) -> list[str]:
    with server("postgres"), TemporaryDirectory() as folder:
        return (beside_copy if name == "postgres" else beside_one_worker)(Path(folder), options)
