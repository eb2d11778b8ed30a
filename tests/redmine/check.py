"""Holds workflows/redmine_delta.yaml and web_service to a real Redmine's own database.

`scripts/test redmine` starts the server and runs this. The tests build on each other, in order.
"""

import json
import os
import random
import sqlite3
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.request
from contextlib import closing
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
REDMINE = Path(os.environ["REDMINE_DIR"])
URL = (REDMINE / "url").read_text()
KEY = (REDMINE / "api_key").read_text()
SCRATCH = tempfile.TemporaryDirectory()
SITE = Path(SCRATCH.name)


def moment(column):
    return f"strftime('%Y-%m-%dT%H:%M:%SZ', substr({column}, 1, 19))"


ISSUE = ("id, project_id, tracker_id, status_id, priority_id, author_id, subject, description, "
         "start_date, due_date, done_ratio, is_private, estimated_hours")
# By table: our query and Redmine's. Each row starts with its issue.
QUERIES = {
    "issues": (f"SELECT {ISSUE}, created_on, updated_on, closed_on FROM issues",
               f"SELECT {ISSUE}, {moment('created_on')}, {moment('updated_on')}, "
               f"{moment('closed_on')} FROM issues"),
    "journals": ("SELECT issues_id, id, user_id, notes, private_notes, created_on FROM journals",
                 f"SELECT journalized_id, id, user_id, notes, private_notes, {moment('created_on')}"
                 " FROM journals"),
    "details": ("SELECT j.issues_id, journals_id, property, name, old_value, new_value "
                "FROM journals__details d LEFT JOIN journals j ON j._id = d._parent_id",
                "SELECT journalized_id, journal_id, property, prop_key, old_value, value "
                "FROM journal_details JOIN journals ON journals.id = journal_id"),
}


def query(database, sql):
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return sorted(connection.execute(sql), key=repr)


def ours(sql):
    return query(SITE / "warehouse.db", sql)


def theirs(sql):
    return query(REDMINE / "redmine.sqlite3", sql)


def call(method, path, **issue):
    request = urllib.request.Request(
        URL + path, json.dumps({"issue": issue}).encode(),
        {"X-Redmine-API-Key": KEY, "Content-Type": "application/json"}, method=method)
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


def start(*more, workflow=PROJECT / "workflows/redmine_delta.yaml", key=KEY):
    return subprocess.Popen(
        [PROJECT / "build/millrace", "run", workflow, "--json", "-p", f"base_url={URL}",
         "-p", f"into={SITE}/warehouse.db", *more], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        text=True, env=os.environ | {"REDMINE_API_KEY": key, "MILLRACE_HOME": str(SITE / "home")})


class Redmine(unittest.TestCase):
    def load(self, *more, code=0, **options):
        run = start(*more, **options)
        out, err = run.communicate()
        self.assertEqual(run.returncode, code, err)
        return json.loads(out)

    def assert_equal_to_redmine(self, surviving_only=False):
        alive = {row[0] for row in theirs("SELECT id FROM issues")}
        for table, (our_sql, their_sql) in QUERIES.items():
            found = [row for row in ours(our_sql) if not surviving_only or row[0] in alive]
            self.assertEqual(found, theirs(their_sql), table)

    def test_1_first_load(self):
        self.load()
        self.assertEqual([len(ours(sql)) for sql, _ in QUERIES.values()], [250, 356, 496])
        self.assert_equal_to_redmine()

    def test_2_delta_reads_only_the_overlap(self):
        call("PUT", "/issues/7.json", subject="Edited", notes="One")
        # The first load's cursor lies at the last seeded issue.
        for expected in ([(250,), (7,)], [(7,)]):
            run = self.load()["run"]
            self.assertEqual(ours(f"SELECT id FROM issues WHERE _run_id = {run}"), expected)
            self.assert_equal_to_redmine()

    def test_3_two_edits_in_one_second(self):
        call("PUT", "/issues/8.json", subject="First", notes="First")
        self.load()
        call("PUT", "/issues/8.json", subject="Second", notes="Second")
        (seen,), = ours("SELECT updated_on FROM issues WHERE id = 8")
        # However slow the machine is, the second edit gets the first one's time.
        with closing(sqlite3.connect(REDMINE / "redmine.sqlite3", timeout=60)) as redmine, redmine:
            redmine.execute("UPDATE issues SET updated_on = datetime(?) WHERE id = 8", [seen])
        self.load()
        self.assertEqual(ours("SELECT subject FROM issues WHERE id = 8"), [("Second",)])
        self.assert_equal_to_redmine()

    def test_4_wrong_key_changes_nothing(self):
        self.assertIn("401", self.load("--full-load", key="not-the-key", code=1)["error"])
        self.assert_equal_to_redmine()

    def test_5_web_service(self):
        (SITE / "ids.csv").write_text("id\n" + "".join(f"{n}\n" for n in range(211, 261)))
        (SITE / "batch.yaml").write_text("""
parameters: {base_url: ~, into: ~}
tasks:
  - name: s
    type: session
    into: ${into}
    steps:
      - {name: ids, type: read_csv, file: ids.csv, columns: {id: integer}}
      - name: named
        type: web_service
        base_url: ${base_url}
        path: /issues.json
        auth: {type: api_key, query: key, key: "${env.REDMINE_API_KEY}"}
        parameters: {status_id: "*"}
        batch: {field: id, parameter: issue_id, key: id, size: 30}
        paging: {by: offset, parameter: offset}
        records: issues
        fields: {subject: subject}
""")
        self.load(workflow=SITE / "batch.yaml", code=3)
        self.assertEqual(ours("SELECT id, subject FROM named"),
                         theirs("SELECT id, subject FROM issues WHERE id > 210"))
        self.assertEqual(ours("SELECT count(*), min(id) FROM named_faults"), [(10, 251)])

    def test_6_changes_during_walks_and_kills(self):
        done = threading.Event()
        changes = []

        def churn():
            rng = random.Random(1)
            alive = list(range(1, 251))
            while not done.wait(0.1):
                if len(changes) % 4 == 0 and len(alive) > 200:
                    call("DELETE", f"/issues/{alive.pop(rng.randrange(len(alive)))}.json")
                elif len(changes) % 4 == 1:
                    call("POST", "/issues.json", project_id=1, subject="New", description="")
                else:
                    call("PUT", f"/issues/{rng.choice(alive)}.json", notes="More",
                         done_ratio=rng.randrange(10) * 10)
                changes.append(True)

        editor = threading.Thread(target=churn)
        editor.start()
        try:
            self.load("--full-load")
            rng = random.Random(2)
            for _ in range(8):
                with start() as run:
                    time.sleep(rng.random() * 2)
                    run.kill()
            self.load()
        finally:
            done.set()
            editor.join()
        self.assertGreater(len(changes), 8)
        self.load()
        self.assert_equal_to_redmine(surviving_only=True)
        self.load("--full-load")
        self.assert_equal_to_redmine()


unittest.main(verbosity=2, failfast=True)
