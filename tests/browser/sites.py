"""Where a story takes place. Stories name folders and SQLite files, and a site may move them."""
import base64
import hashlib
import re
import ssl
import subprocess
import sys
import uuid

BUCKET_TOOL = "tests/support/bucket.py"


class LocalSite:
    """Local folders, SQLite and plain HTTP."""

    name = "local"

    def __init__(self, root):
        self.folder = root / "etl"
        self.folder.mkdir()
        self.daemon_options, self.browser_flags, self.tls = [], [], None

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        (self.folder / "part").write_text(text)
        (self.folder / "part").rename(path)

    def define(self, name, workflow):
        for staging in re.findall(r"staging: \{path: (\w+)", workflow):
            (self.folder / staging).mkdir(exist_ok=True)
        self.write(name, workflow)

    def deliver(self, name, text):
        self.write(name, text)

    def change(self, database, sql):
        subprocess.run(["sqlite3", "-cmd", ".timeout 10000", self.folder / f"{database}.db", sql],
                       check=True)


class ServerSite(LocalSite):
    """S3, PostgreSQL and TLS. The environment says where the servers are."""

    name = "servers"

    def __init__(self, root):
        super().__init__(root)
        self.prefix = "b" + uuid.uuid4().hex[:8]
        key, certificate = root / "key.pem", root / "certificate.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=monitor", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        public_key = subprocess.check_output(
            ["openssl", "pkey", "-in", key, "-pubout", "-outform", "der"])
        pin = base64.b64encode(hashlib.sha256(public_key).digest()).decode()
        self.daemon_options = ["--tls-cert", certificate, "--tls-key", key]
        # Chromium then trusts this one key, and still refuses any other.
        self.browser_flags = [f"ignore-certificate-errors-spki-list={pin}"]
        self.tls = ssl.create_default_context(cafile=certificate)

    def define(self, name, workflow):
        staging = rf'staging: {{rescan: 300ms, path: "s3://feeds/{self.prefix}/\1"'
        into = rf'into: "postgresql:///postgres?schema={self.prefix}_\1"'
        workflow = re.sub(r"staging: \{path: (\w+)", staging, workflow)
        self.write(name, re.sub(r"into: (\w+)\.db", into, workflow))

    def deliver(self, name, text):
        subprocess.run([sys.executable, "-B", BUCKET_TOOL, self.prefix + "/", "put", name, text],
                       check=True)

    def change(self, database, sql):
        subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-c",
                        f"SET search_path = {self.prefix}_{database}; {sql}"], check=True)
