"""Three workers drain a feed while they are killed, paused and cut off, and PostgreSQL crashes.

It runs as root in a network namespace of its own, where it starts the servers.
Usage: python3 -m tests.workers.drill [FILES [local|keyed|sftp|s3]...]
"""
import collections
import contextlib
import os
import pathlib
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time

from tests.support import bucket

NEAR, FAR = "10.77.0.1", "10.77.0.2"
BINARY = os.path.abspath(os.environ.get("MILLRACE", "build/millrace"))
KEYED = """
        tables:
          line: {rows: /r/line, parent: none, columns: {v: .}}
          account: {rows: /r/account, parent: none, key: [name], columns: {name: "@name", n: ../@n}}
          pair: {rows: /r, key: [k], columns: {k: "@pair", n: "@n"}}
          card: {rows: /r/account/card, columns: {n: ../../@n}}"""


def shell(line):
    return subprocess.run(line, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def sql(query):
    return shell("psql -XAtqc " + shlex.quote(query)).strip()


def until(condition, what):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline, "never true: " + what
        time.sleep(0.02)


def is_bad(n):
    return n % 997 == 500


def document(n):
    """A new element comes now and then, and one starts to repeat, so that the layout drifts."""
    if is_bad(n):
        return b"<r><line></r>"
    extra = f"<e{n // 3000}>x</e{n // 3000}>" + "<part>p</part>" * (2 if n % 1000 == 999 else 1)
    account = f'<account name="a{n % 701}"><card/></account>'
    return (f'<r n="{n}" pair="{n // 2}"><line>1</line><line>2</line>{account}{extra}</r>'
            .encode())


class Worker:
    """Runs the workflow again and again, as a service manager would have it."""

    def __init__(self, folder, name, prefix=()):
        self.name, self.process, self.thread, self.wanted = name, None, None, False
        self.command = [*prefix, BINARY, "run", "-q", f"{folder}/wf.yaml", "--home", folder / name]
        self.log = folder / f"{name}.log"
        self.codes = collections.Counter()

    def start(self):
        self.wanted = True
        self.thread = threading.Thread(target=self.supervise, daemon=True)
        self.thread.start()

    def supervise(self):
        while self.wanted:
            with self.log.open("a") as log:
                self.process = subprocess.Popen(self.command, stdout=log, stderr=log,
                                                env=os.environ | {"PGAPPNAME": self.name})
                self.codes[self.process.wait()] += 1
            time.sleep(0.1)

    def send(self, number):
        if self.process:
            self.process.send_signal(number)

    def finish(self):
        self.wanted = False
        self.thread.join()

    def has_claim(self):
        return sql(f"""SELECT count(*) > 0 FROM _millrace_claims c JOIN pg_locks ON objid = worker
                       JOIN pg_stat_activity USING (pid)
                       WHERE c.state <> 'done' AND application_name = '{self.name}'""") == "t"

    def freeze_at_work(self):
        def caught():
            self.send(signal.SIGCONT)
            time.sleep(random.uniform(0.002, 0.03))
            self.send(signal.SIGSTOP)
            return self.has_claim()
        until(caught, self.name + " has a claim")


class Drill:
    def __init__(self, scratch, kind, files, far):
        self.scratch, self.kind, self.files, self.far = scratch, kind, files, far
        self.folder = scratch / kind
        self.staging = self.folder / "staging"
        self.staging.mkdir(parents=True)
        self.delivered = 0
        place = {"sftp": os.environ["SFTP_SERVER"].replace("127.0.0.1", NEAR) + str(self.staging),
                 "s3": "s3://feeds/drill"}.get(kind, self.staging)
        os.environ["PGOPTIONS"] = f"-c search_path=drill_{kind}"
        (self.folder / "wf.yaml").write_text(f"""
staging:
  path: {place}
  batch: 100
  takeover_after: 3s
  sftp: {{key: {os.environ["SFTP_KEY"]}, known_hosts: {os.environ["SFTP_KNOWN_HOSTS"]}}}
tasks:
  - name: s
    type: session
    into: postgresql://{NEAR}/postgres?schema=drill_{kind}
    steps:
      - name: feed
        type: read_xml{KEYED if kind == "keyed" else ""}
""")
        self.workers = [Worker(self.folder, "first"), Worker(self.folder, "second"),
                        Worker(self.folder, "far", ["nsenter", f"--net=/proc/{far}/ns/net"])]
        subprocess.run(self.workers[0].command, check=True)

    def deliver(self, share):
        numbers = range(self.delivered, min(self.files, self.delivered + int(self.files * share)))
        self.delivered = numbers.stop
        if self.kind == "s3":
            return bucket.put_all({f"drill/{n:06}.xml": document(n) for n in numbers})
        for n in numbers:
            (self.staging / f"{n:06}.xml").write_bytes(document(n))
            os.utime(self.staging / f"{n:06}.xml", (1, 1))

    def stored(self, prefix=""):
        if self.kind == "s3":
            return [key.removeprefix("drill/") for key in bucket.keys("drill/" + prefix)]
        if prefix:
            return [name for name in os.listdir(self.staging) if name.startswith(prefix)]
        return [str(path.relative_to(self.staging)) for path in self.staging.rglob("*")
                if path.is_file()]

    def is_drained(self):
        time.sleep(0.2)
        if self.kind == "s3":
            return next(bucket.keys("drill/0"), None) is None
        return not self.stored("0")

    @contextlib.contextmanager
    def wave(self, share, victim):
        """Freezes `victim` with files in its hands, and then lets the others start."""
        self.deliver(share)
        victim.start()
        victim.freeze_at_work()
        for worker in self.workers:
            if worker is not victim:
                worker.start()
        yield
        until(self.is_drained, "staging is empty")
        for worker in self.workers:
            worker.finish()

    def run(self):
        first, second, far = self.workers
        with self.wave(0.15, first):
            first.send(signal.SIGKILL)
        with self.wave(0.15, second):
            until(self.is_drained, "the others take over from a paused worker")
            second.send(signal.SIGCONT)
        with self.wave(0.15, far):
            shell("ip link set near down")
            far.send(signal.SIGCONT)
            until(self.is_drained, "the others take over from a worker that is cut off")
            shell("ip link set near up")
        with self.wave(0.15, first):
            first.send(signal.SIGCONT)
            shell(f"scripts/servers/postgres.sh crash {self.scratch}/postgres")
        with self.wave(1, second):
            second.send(signal.SIGCONT)
            for _ in range(40):
                victim = random.choice(self.workers)
                victim.send(signal.SIGSTOP)
                time.sleep(random.uniform(0.02, 0.2))
                victim.send(random.choice([signal.SIGKILL, signal.SIGCONT]))
                if self.is_drained():
                    break
        subprocess.run(first.command, check=True)

    def verify_manifest(self, lines, found):
        """What the workers wrote beside the archive agrees with the ledger, and makes it again."""
        feed = ["-q", f"{self.folder}/wf.yaml", "--home", self.folder / "another"]
        subprocess.run([BINARY, "verify", *feed], check=True)
        if self.kind == "local":
            sql("DROP SCHEMA drill_local CASCADE")
            subprocess.run([BINARY, "rebuild", *feed], check=True)
            rebuilt = sql(f"SELECT _file, count(*) FROM {lines} GROUP BY 1 ORDER BY 1").split()
            assert rebuilt == found, "the rebuild lost or doubled rows"

    def verify(self):
        good = [n for n in range(self.files) if not is_bad(n)]
        lines = "line" if self.kind == "keyed" else "r_line"
        found = sql(f"SELECT _file, count(*) FROM {lines} GROUP BY 1 ORDER BY 1").split()
        assert found == [f"{n:06}.xml|2" for n in good], "rows were lost or doubled"
        assert sql("SELECT count(*) FROM _millrace_files") == str(len(good))
        if self.kind == "keyed":
            latest = [f"{n}|{n}" for n in sorted({n % 701: n for n in good}.values())]
            assert latest == sql("SELECT a.n, c.n FROM account a FULL JOIN card c "
                                 "ON a._id = c._parent_id ORDER BY a.n::integer").split()
            # Neighbours share this key, so it shows any two passes that ran out of turn.
            assert sql("SELECT n FROM pair ORDER BY n::integer").split() == [
                str(n) for n in {n // 2: n for n in good}.values()], "an older value won"
        else:
            assert sql("SELECT count(*) FROM r_part p JOIN r ON r._id = p._parent_id") == str(
                sum(2 if n % 1000 == 999 else 1 for n in good))
        expected = [f"archive/{n:06}.xml" for n in good] + [
            f"quarantine/{n:06}.xml{note}" for n in range(self.files) if is_bad(n)
            for note in ("", ".error.txt")]
        stored = ["/".join([name.split("/")[0], name.split("/")[-1]]) for name in self.stored()
                  if "/.manifest/" not in name
                  and (not name.startswith(".millrace/") or "held" in name or "moves" in name)]
        surplus = collections.Counter(stored)
        surplus.subtract(expected)
        assert not any(surplus.values()), [entry for entry in surplus.items() if entry[1]][:20]
        if self.kind in ("local", "keyed"):
            self.verify_manifest(lines, found)
        codes = sum((worker.codes for worker in self.workers), collections.Counter())
        assert set(codes) <= {0, 1, 3, -signal.SIGKILL}, codes
        return dict(codes)


def main(files="20000", *kinds):
    assert shell("ip -o link").count(": lo:") == 1 and not shell("ip route"), "needs unshare --net"
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as undo:
        scratch = pathlib.Path(name)
        scratch.chmod(0o711)
        far = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        undo.callback(far.kill)
        until(lambda: os.readlink(f"/proc/{far.pid}/ns/net") != os.readlink("/proc/self/ns/net"),
              "the far host exists")
        shell(f"""ip link set lo up && ip link add near type veth peer name far netns {far.pid} &&
                  ip addr add {NEAR}/30 dev near && ip link set near up &&
                  nsenter --net=/proc/{far.pid}/ns/net sh -c \\
                    'ip addr add {FAR}/30 dev far && ip link set far up'""")
        for variable in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            os.environ.pop(variable, None)
        os.environ["TMPDIR"] = name
        for server in ("postgres", "sshd", "s3"):
            undo.callback(shell, f"scripts/servers/{server}.sh stop {scratch}/{server}")
            exports = shell(f"scripts/servers/{server}.sh start {scratch}/{server} {NEAR}")
            os.environ.update(word.split("=", 1) for word in shlex.split(exports)[1:])
        for kind in kinds or ("local", "keyed", "sftp", "s3"):
            started = time.monotonic()
            drill = Drill(scratch, kind, int(files), far.pid)
            try:
                drill.run()
                codes = drill.verify()
            except BaseException:
                for worker in drill.workers:
                    worker.wanted = False
                    worker.send(signal.SIGKILL)
                    print(shell(f"touch {worker.log}; tail -n 15 {worker.log}"))
                raise
            print(f"{kind}: {files} files, each loaded and moved once, in "
                  f"{time.monotonic() - started:.0f} s; exit codes: {codes}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
