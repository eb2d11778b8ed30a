"""The monitor's requests with a million files in the history, and a load with a page open."""

import os
import shutil
import sqlite3
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .feed import make_feed
from .harness import HERE, Options, expect, timed

NAMES = ("monitor",)
HEADINGS: tuple[str, ...] = ("Shape", "View", "ms")
VIEWS = {
    "overview": ["workflows", "throughput"],
    "runs": ["runs"],
    "a run": ["runs/2", "runs/2/log", "files?run=2&status=quarantined", "runs?parent=2",
              "workflows"],
    "failed runs": ["runs?status=failed"],
    "files": ["files"],
    "a workflow's files": ["files?workflow=wf_orders"],
    "quarantined files": ["quarantine?workflow=wf_orders", "workflows"],
    "waiting files": ["waiting"],
    "a file": ["files?name=acme_emea_current_accounts_statement_0000777.xml", "workflows"],
    "search, one old match": ["files?search=t_0000777."],
    "search, many old matches": ["files?search=statement_00"],
    "search, matches far apart": ["files?search=7777"],
    "search, no match": ["files?search=absent"],
    "search, with an accent": ["files?search=m%C3%BCller"],
    "a file that is not on record": ["files?name=batch.zip/absent.xml", "workflows"],
    "a workflow": ["workflows", "runs?workflow=wf_orders&limit=20", "workflows/wf_orders/graph",
                   "workflows/wf_orders/steps", "workflows/wf_orders/definition", "runs/1"],
    "a task": ["runs/1", "runs/1/log?task=s_orders&search=absent", "workflows/wf_orders/steps"],
    "rejects": ["workflows/wf_orders/rejects", "workflows/wf_orders/steps"],
    "tables": ["workflows/wf_orders/tables"],
}


@contextmanager
def listening(site: Path, options: Options) -> Iterator[Callable[[str, bytes | None], bytes]]:
    """Serves the site, and gives a function that asks its API for a path: with a body, by POST."""
    command = [options.binary, "daemon", "-q", ".", "--home=home", "--listen=127.0.0.1:0"]
    with subprocess.Popen(command, cwd=site, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            assert daemon.stdout
            url = daemon.stdout.readline().split()[1].split("/#token=")[0]
            token = (site / "home/token").read_text().strip()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.addheaders = [("Authorization", f"Bearer {token}")]
            yield lambda path, body: bytes(opener.open(f"{url}/api/{path}", body).read())
        finally:
            daemon.terminate()


def fill_history(state: Path, files: int) -> None:
    """Ten files to a run, and a run every minute until now."""
    with closing(sqlite3.connect(state)) as history, history:
        history.execute("""
            WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
            INSERT INTO runs (workflow, folder, staging, status, started_at, ended_at, files_loaded,
              row_count, started_by, user, instance, parameter_path, had_overrides, parameter_hash,
              chosen_task, and_later)
            SELECT workflow, folder, staging, status, at, at, 10, 200, 'watch', '', '', '', 0, '',
              '', 0 FROM runs, (SELECT strftime('%Y-%m-%dT%H:%M:%fZ', 'now', (i - ?1) || ' minutes')
              AS at FROM n) WHERE id = 1""", [files // 10 + 1])
        history.execute("""
            WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)
            INSERT INTO files (run_id, pass_token, name, fate, size, hash, file_id, row_counts,
              location, recorded_at)
            SELECT 2 + i / 10, printf('%016x', i / 10),
              printf('acme_emea_current_accounts_statement_%07d.xml', i),
              iif(i % 1000, 'loaded', 'quarantined'), size, hash, i, row_counts, location,
              recorded_at FROM n, files WHERE id = 1""", [files])


def drain_seconds(site: Path, files: int, meanwhile: Callable[[], None]) -> float:
    shutil.copytree(site / "feed", site / "next", copy_function=os.link)
    stamp = str(time.monotonic_ns())
    for path in list((site / "next").iterdir()):
        path.rename(path.with_name(stamp + path.name))
    os.sync()
    start = time.monotonic()
    (site / "staging").rename(site / stamp)
    (site / "next").rename(site / "staging")
    last = max((site / "staging").glob("*.xml"))
    done = threading.Event()

    def look() -> None:
        while not done.is_set():
            meanwhile()
            done.wait(1)

    page = threading.Thread(target=look)
    page.start()
    while last.exists():
        time.sleep(0.005)
    seconds = time.monotonic() - start
    done.set()
    page.join()
    time.sleep(0.5)
    expect("archived files", len(list(site.glob(f"archive/*/{stamp}*"))), files)
    return seconds


def measure(name: str, options: Options) -> list[str]:
    with TemporaryDirectory() as folder:
        site = Path(folder)
        make_feed(site / "staging", options.scaled(30), 1000)
        files = make_feed(site / "feed", options.scaled(20_000), 4).files
        shutil.copy(HERE / "orders.yaml", site)
        timed([options.binary, "run", "orders.yaml"], site)
        fill_history(site / "home/state.db", options.scaled(1_000_000))
        # The next load brings the blocks of names up to date, as each load does.
        shutil.copy(min((site / "feed").glob("*.xml")), site / "staging/one_more.xml")
        timed([options.binary, "run", "orders.yaml"], site)
        for number in range(49):
            (site / f"other_{number}.yaml").write_text(
                "tasks: [{name: t, type: command, shell: date}]")
        with listening(site, options) as ask:
            def milliseconds(view: str) -> float:
                start = time.monotonic()
                for path in VIEWS[view]:
                    ask(path, None)
                return (time.monotonic() - start) * 1000

            def overview() -> None:
                milliseconds("overview")

            rows = [(view, median(milliseconds(view) for _ in range(5))) for view in VIEWS]
            pairs = [[drain_seconds(site, files, page) for page in (overview, lambda: None)]
                     for _ in range(options.pairs)]
    watched, alone = (median(times) * 1000 for times in zip(*pairs))
    rows += [("`small` feed, overview open", watched), ("`small` feed, no page", alone)]
    return [name, "<br>".join(view for view, _ in rows), "<br>".join(f"{ms:.0f}" for _, ms in rows)]
