"""A daemon with a monitor, and an operator who works its page in Chromium."""
import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

BINARY = os.path.abspath("build/millrace")


def open_browser(profile, more_flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "no-proxy-server",
                 "disable-background-networking", "disable-component-update", "disable-sync",
                 "disable-dev-shm-usage", f"user-data-dir={profile}", "window-size=1200,800",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *more_flags):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Operator:
    """Has only a keyboard."""

    def __init__(self, browser, site, home, shots):
        self.browser, self.site, self.home, self.shots = browser, site, home, shots

    def text(self):
        return self.browser.execute_script("return document.body.innerText")

    def waits_until(self, is_true, what):
        deadline = time.monotonic() + 60
        while not is_true():
            assert time.monotonic() < deadline, f"never saw {what} in:\n{self.text()}"
            time.sleep(0.05)

    def sees(self, *texts):
        self.waits_until(lambda: all(text in self.text() for text in texts), texts)

    def sees_no(self, text):
        self.waits_until(lambda: text not in self.text(), f"the end of {text!r}")

    def confirms(self, label, beside=""):
        self.chooses(label, beside)
        self.chooses(label, beside="Cancel")

    def types(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def chooses(self, label, beside=""):
        for _ in range(200):
            if self.browser.execute_script(
                    "const at = document.activeElement; return at.textContent === arguments[0] && "
                    "(at.closest('li.workflow, section, dialog') || at)"
                    ".textContent.includes(arguments[1])",
                    label, beside):
                return self.types(Keys.ENTER)
            self.types(Keys.TAB)
        raise AssertionError(f"Tab never reached {label!r} in:\n{self.text()}")

    def link(self, *options):
        return subprocess.check_output([BINARY, "link", *options, "--home", self.home],
                                       text=True).strip()

    def defines(self, name, workflow):
        self.site.define(name, workflow)

    def delivers(self, name, text):
        self.site.deliver(name, text)

    def downloads(self, pattern):
        folder = self.site.folder.parent
        self.browser.execute_cdp_cmd("Page.setDownloadBehavior",
                                     {"behavior": "allow", "downloadPath": str(folder)})
        self.chooses("Download")
        self.waits_until(lambda: any(log.stat().st_size for log in folder.glob(pattern)), pattern)
        return next(folder.glob(pattern)).read_text()

    def looks(self, name):
        """Nothing may be wider than a phone's screen."""
        for scheme, width in (("light", 1200), ("dark", 1200), ("light", 380)):
            self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
                "features": [{"name": "prefers-color-scheme", "value": scheme}]})
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": width, "height": 860, "deviceScaleFactor": 1, "mobile": False})
            assert self.browser.execute_script(
                "return document.documentElement.scrollWidth <= innerWidth"), (name, width)
            if self.shots:
                self.photograph(f"{self.shots}/{self.site.name}-{name}-{scheme}-{width}.png", width)
        self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def photograph(self, path, width):
        height = self.browser.execute_script("return document.documentElement.scrollHeight")
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.browser.save_screenshot(path)


@contextlib.contextmanager
def running_daemon(site, home):
    """Its zone is one that the browser does not have."""
    command = [BINARY, "daemon", "-q", site.folder, "--home", home, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command + site.daemon_options, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "TZ": "Asia/Kathmandu"}) as daemon:
        try:
            assert daemon.stdout.readline().startswith("Monitor: ")
            yield
        finally:
            daemon.terminate()
    assert daemon.returncode == 0


@contextlib.contextmanager
def operator_at(kind_of_site, shots):
    """The daemon serves an empty folder."""
    with tempfile.TemporaryDirectory() as name:
        root = pathlib.Path(name)
        site = kind_of_site(root)
        with (running_daemon(site, root / "home"),
              open_browser(root / "profile", site.browser_flags) as browser):
            browser.execute_cdp_cmd("Emulation.setTimezoneOverride",
                                    {"timezoneId": "America/Phoenix"})
            yield Operator(browser, site, root / "home", shots)
            problems = [line for line in browser.get_log("browser")
                        if "401" not in line["message"] and "409" not in line["message"]]
            assert not problems, problems
