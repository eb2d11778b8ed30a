"""A day on which things go wrong, and the page has to tell the truth about each."""
import datetime
import re
import signal
import subprocess

from driving import BINARY
from selenium.webdriver.common.keys import Keys

FEED = """
name: feed
folder: {folder}
staging: {{path: {folder}, settle: 0s, batch: 1}}
tasks:
  - name: load
    type: session
    into: {folder}.db
    steps:
      - {{name: read, type: read_xml, tables: {{t: {{rows: /r/v, columns: {{v: .}}}}}}}}
  - name: check
    type: command
    shell: test ! -e {folder}.broken; while [ -e {folder}.slow ]; do sleep 0.05; done
"""
EXPORT = """
parameters: {region: EU, api_token: none}
tasks: [{name: send, type: command, shell: 'test "$MILLRACE_REGION $MILLRACE_API_TOKEN" = "US b"'}]
"""
LATE = """
staging: {path: late}
deadline: {every: 2s}
tasks: [{name: take, type: command, run: ["true"]}]
"""
LONG_FOLDER = "Group_Finance_Regulatory_Reporting"
LONG_NAME = "wf_load_customer_account_balances_from_the_mainframe_daily"
NIGHTLY = """
tasks: [{name: work, type: command, shell: 'until [ -e night_is_over ]; do sleep 0.05; done'}]
"""


def row_of(operator, title):
    return operator.browser.execute_script(
        "const row = [...document.querySelectorAll('li.workflow')]"
        ".find((each) => each.firstChild.textContent === arguments[0]);"
        "return row ? row.innerText : ''", title)


def sees_in_row(operator, title, *texts):
    operator.waits_until(lambda: all(text in row_of(operator, title) for text in texts),
                         (title, texts))


def get_in(operator):
    url, token = operator.link().split("/#token=")
    operator.browser.get(url + "/#token=" + "0" * 48)
    operator.sees("needs the token", "The token in that link is wrong")
    for wrong in ("wrong", "“wrong” – ☃"):
        operator.browser.refresh()
        operator.sees("needs the token")
        operator.browser.find_element("css selector", "main input").send_keys(wrong, Keys.ENTER)
        operator.sees("That is not this daemon's token")
    operator.looks("wrong-token")
    operator.types(f" “{token}” ", Keys.ENTER)
    operator.sees("No workflows yet")
    operator.browser.get(url + "/#token=stale")
    operator.sees("The token in that link is wrong", "No workflows yet")
    operator.browser.refresh()
    operator.sees("No workflows yet")


def keep_the_focus(operator):
    """West comes second until it fails."""
    for folder in ("East", "West"):
        operator.defines(folder + ".yaml", FEED.format(folder=folder))
    operator.sees("East / feed", "West / feed")
    operator.delivers("West/a.xml", "<r><v>1</v></r>")
    sees_in_row(operator, "West / feed", "succeeded")
    operator.chooses("Pause", beside="East / feed")
    operator.chooses("Cancel")
    (operator.site.folder / "West.broken").touch()
    operator.delivers("West/b.xml", "<r><v>2</v><v>3</v></r>")
    operator.waits_until(lambda: operator.text().index("West /") < operator.text().index("East /"),
                         "West come first")
    operator.types(Keys.ENTER)
    operator.sees("Pause East / feed?")
    operator.chooses("Cancel")


def see_every_problem(operator):
    operator.chooses("Runs")
    operator.sees("more like it", "Run 1\t")
    operator.chooses("failed")
    operator.sees_no("Run 1\t")
    operator.chooses("Overview")
    sees_in_row(operator, "West / feed", "failing")
    operator.confirms("Pause", beside="West / feed")
    sees_in_row(operator, "West / feed", "failing", "paused", "1 file waiting", "Start")
    operator.chooses("1 file waiting")
    operator.sees("Waiting files of West / feed", "b.xml", "the workflow is paused")
    operator.looks("waiting")
    operator.chooses("On record")
    operator.sees("Files of West / feed", "unfinished", "its rows are committed")
    operator.chooses("a.xml")
    operator.sees("Hash")
    operator.chooses("Replay")
    operator.types("Only")
    operator.chooses("Replay", beside="Cancel")
    operator.sees("run succeeded: 1 file loaded")

    operator.defines("West.yaml", FEED.format(folder="West").replace("batch", "bacth"))
    operator.chooses("Overview")
    sees_in_row(operator, "West / feed", "failing", "task check: the command exited with code 1",
                "invalid", "has no setting 'bacth'", "paused")
    operator.chooses("West / feed")
    operator.sees("Open problems", "It does not start by itself")
    operator.looks("workflow")
    operator.chooses("Run 1")
    operator.sees("Run 1 of West / feed")
    operator.chooses("Replay")
    operator.sees("a replay is refused until then")
    operator.chooses("Cancel")

    operator.defines("West.yaml", FEED.format(folder="West"))
    (operator.site.folder / "West.broken").unlink()
    operator.chooses("Overview")
    operator.waits_until(lambda: row_of(operator, "West / feed").count("valid") == 0
                         and row_of(operator, "West / feed"), "the edit mended")
    operator.confirms("Resume", beside="West / feed")
    sees_in_row(operator, "West / feed", "watching")
    operator.sees("3 files and 4 rows loaded")


def stop_for_good(operator):
    (operator.site.folder / "East.slow").touch()
    operator.delivers("East/bad.xml", "<r><v></r>\n")
    sees_in_row(operator, "East / feed", "Its quarantine has 1 file", "loaded nothing")
    operator.chooses("Show them")
    operator.sees("Quarantine of East / feed", "bad.xml")
    operator.looks("quarantine")
    operator.chooses("Replay the quarantine")
    operator.types("Only")
    operator.chooses("Replay", beside="Cancel")
    operator.sees("loaded nothing", "Refused")
    operator.chooses("Overview")
    operator.delivers("East/c.xml", "<r><v>1</v></r>")
    sees_in_row(operator, "East / feed", "running", "Stop", "1 file waiting")
    operator.chooses("Stop", beside="East / feed")
    operator.sees("Pause the workflow too")
    operator.chooses("Stop", beside="Cancel")
    operator.sees("run stopped")
    operator.chooses("Overview")
    sees_in_row(operator, "East / feed", "paused", "stopped", "Resume")


def recover_with_a_secret(operator):
    operator.defines("export.yaml", EXPORT)
    sees_in_row(operator, "export", "idle")
    operator.chooses("Start", beside="export")
    operator.types("US", Keys.TAB, "a-secret", Keys.ENTER)
    operator.sees("region", "US", "not kept, since it may be secret", "Recover")
    assert "a-secret" not in operator.browser.page_source
    operator.looks("parameters")
    operator.chooses("Recover")
    operator.sees("region = US", "Give it again")
    operator.types("b", Keys.ENTER)
    operator.sees("task send succeeded")

    # The daemon writes its log in another zone, and the page has to move each line into its own.
    started, logged = operator.browser.execute_script(
        "return [document.querySelector('main time').dateTime,"
        " document.querySelector('pre.log').textContent.slice(0, 23)]")
    in_phoenix = datetime.datetime.fromisoformat(started[:-1]) - datetime.timedelta(hours=7)
    assert abs(datetime.datetime.fromisoformat(logged) - in_phoenix).total_seconds() < 450, logged
    operator.sees("America/Phoenix")
    operator.browser.find_element("css selector", "input.filter").send_keys("SUCCEEDED")
    operator.sees_no("task send started")
    operator.sees("task send succeeded")
    assert "task send started" in operator.downloads("run-*.log")


def find_a_killed_run_and_a_late_feed(operator):
    operator.defines("nightly.yaml", NIGHTLY)
    operator.chooses("Overview")
    by_hand = [BINARY, "run", "-q", operator.site.folder / "nightly.yaml", "--home", operator.home]
    with subprocess.Popen(by_hand) as run:
        sees_in_row(operator, "nightly", "running")
        run.send_signal(signal.SIGKILL)
    (operator.site.folder / "night_is_over").touch()
    sees_in_row(operator, "nightly", "killed", "was cut short", "Recover")

    operator.delivers("late/a.xml", "<r/>")
    operator.defines("late.yaml", LATE)
    sees_in_row(operator, "late", "No new file was loaded by its deadline")
    operator.chooses("late")
    operator.sees("no file has been loaded since")
    assert not re.search(r"\dT\d", operator.text())


def survey_fifty(operator):
    for number in range(45):
        operator.defines(f"wf_{number:02}_load_customer_account_balances_from_the_mainframe.yaml",
                         'schedule: {cron: "0 0 29 2 *"}' + NIGHTLY)
    operator.defines("draft.yaml", "tasks: 7")
    operator.chooses("Overview")
    operator.sees("45 scheduled", "1 killed", "draft.yaml is not in use")
    operator.looks("fifty")
    # The window has just had a phone's width, and the page may not have followed it back yet.
    operator.waits_until(lambda: operator.browser.execute_script(
        "return document.querySelector('ul.tiles').offsetHeight") < 600, "tiles that fit a screen")
    operator.browser.find_element("css selector", "input.filter").send_keys("killed")
    operator.sees_no("wf_00")
    assert row_of(operator, "nightly")


def read_long_names(operator):
    title = f"{LONG_FOLDER} / {LONG_NAME}"
    file = "ACME_Holdings_EMEA_customer_account_balances_20260302_063000_part_00001_of_00012.xml"
    operator.defines("long.yaml", FEED.format(folder=LONG_FOLDER).replace("feed", LONG_NAME))
    operator.delivers(f"{LONG_FOLDER}/{file}", "<r><v></r>\n")
    operator.types(Keys.ESCAPE)
    sees_in_row(operator, title, "Its quarantine has 1 file")
    operator.looks("long-overview")
    operator.chooses("Show them", beside=title)
    operator.sees("Quarantine of", file)
    operator.looks("long-quarantine")
    for label, text in (("Files", "unfinished"), (file, "Hash"), ("Runs", "more like it"),
                        (title, "Its file")):
        operator.chooses(label)
        operator.sees(text, title)
        operator.looks("long-" + label[:5].lower())
    operator.chooses("Overview")
    operator.sees("45 scheduled")


def only_look(operator):
    operator.browser.get(operator.link("--read-only"))
    operator.sees_no("Recover")
    operator.sees("nightly")
    assert not operator.browser.find_elements("css selector", "main button")


def troubled_day(operator):
    get_in(operator)
    keep_the_focus(operator)
    see_every_problem(operator)
    stop_for_good(operator)
    recover_with_a_secret(operator)
    find_a_killed_run_and_a_late_feed(operator)
    survey_fifty(operator)
    read_long_names(operator)
    only_look(operator)
