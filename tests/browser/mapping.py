"""An operator reads a mapping that someone else wrote, and deals with what it has turned away."""
from driving import running_daemon
from selenium.webdriver.common.keys import Keys

SESSION = "s_m_load_card_payments_from_the_acquirer_into_the_warehouse"
PAYMENTS = f"""
# <b>Ask Finance</b> before changing this.
staging: {{path: payments, settle: 0s, watch: true}}
schedule: {{cron: "30 6 29 2 *", zone: Europe/Paris}}
parameters: {{db_password: hunter2}}
tasks:
  - name: {SESSION}
    type: session
    into: cards.db
    on_error: reject
    steps:
      - name: feed
        type: read_xml
        tables:
          payments:
            rows: /r/p
            columns: {{card: "@card", note: "@note", amount: {{path: ., type: "decimal(9,2)"}}}}
      - {{name: is_positive, type: check, condition: amount > 0}}
      - {{name: is_usual, type: check, condition: amount < 100, severity: warn}}
      - {{name: exp_mask_the_card_number_for_everyone, type: expression, fields: {{card: "'x'"}}}}
      - {{name: stored, type: write_table, table: payments}}
      - {{name: sums, type: aggregator, from: exp_mask_the_card_number_for_everyone, scope: file,
         fields: {{total: SUM(amount)}}}}
      - {{name: within_limit, type: check, condition: total < 1000}}
"""
PARENT = """
tasks:
  - {name: greet, type: command, shell: 'echo "<b>hello</b>"; seq 9000; echo goodbye'}
  - {name: inner, type: workflow, file: parts/child.yaml}
"""
CHILD = """
tasks: [{name: work, type: command, run: ["true"]}]
"""
TROUBLED = ('<r><p card="4111">5</p><p card="4222">500</p>'
            '<p card="4333" note="&lt;b>refund">-1</p></r>')


def has_no_markup(operator):
    return not operator.browser.find_elements("css selector", "main b, dialog b")


def open_payments(operator):
    operator.chooses("Overview")
    operator.sees("Files by hour", "payments")
    operator.chooses("payments")
    operator.sees("Latest runs")


def read_the_workflow(operator):
    operator.defines("payments.yaml", PAYMENTS)
    operator.delivers("payments/a.xml", TROUBLED)
    operator.sees("1 rejected row of a.xml")
    operator.delivers("payments/huge.xml", '<r><p card="4444">5000</p></r>')
    operator.sees("Its quarantine has 1 file")
    open_payments(operator)
    operator.sees("at 06:30 on day 29 of the month in February, in Europe/Paris",
                  "# <b>Ask Finance</b>", "db_password: ********", f"Steps of {SESSION}",
                  "is_positive\ncheck\n3 → 2, 1 rejected", "is_usual\ncheck\n2, 1 warned",
                  "sums\naggregator\n2 → 1 row")
    assert "hunter2" not in operator.browser.page_source and has_no_markup(operator)
    stored, sums = (operator.browser.find_element("css selector", f".node[title={name}]").location
                    for name in ("stored", "sums"))
    assert stored["x"] == sums["x"], "both read the same step"
    operator.looks("mapping")
    operator.chooses("Tables")
    operator.sees("payments 2 rows")
    operator.browser.find_element("css selector", "summary").send_keys(Keys.ENTER)
    operator.sees("(9,2)", "note text")
    operator.looks("column-types")


def read_the_rejects(operator):
    open_payments(operator)
    operator.chooses("Rejects and checks")
    operator.sees("\t3\t1\t0", "\t2\t0\t1", "In quarantine for a failed check",
                  "huge.xml", "the check `amount > 0` fails", "card (withheld)", "<b>refund")
    assert "4333" not in operator.browser.page_source and has_no_markup(operator)
    operator.looks("rejects")
    operator.chooses("is_usual")
    operator.sees("at step is_usual", "It has no such row")
    operator.types("/", "a.xml", Keys.ENTER)
    operator.sees("Files with")
    operator.chooses("a.xml")
    operator.sees("Its rejected rows")
    operator.chooses("Its rejected rows")
    operator.sees("from a.xml", "<b>refund")


def only_read(operator):
    operator.browser.get(operator.link("--read-only"))
    operator.sees("Files by hour")
    operator.sees_no("Dismiss")
    open_payments(operator)
    operator.sees("db_password: ********")
    assert not operator.browser.find_elements("css selector", "main button")
    operator.chooses("Run 1")
    operator.sees("Run 1 of payments", "Timeline")
    assert "Unload" not in operator.text()
    operator.browser.get(operator.link())
    operator.sees("Dismiss")


def verify(operator, finding):
    open_payments(operator)
    operator.confirms("Verify")
    operator.sees(finding)
    operator.looks("verify")
    operator.chooses("Cancel")


def unload_and_verify(operator):
    verify(operator, "the ledger, the tables and the archive agree")
    operator.chooses("Run 1")
    operator.sees("Run 1 of payments")
    operator.chooses(SESSION)
    operator.sees(f"Task {SESSION} in run 1", "3 → 2, 1 rejected", f"task {SESSION} succeeded")
    operator.looks("session")
    operator.chooses("run 1")
    operator.sees("Timeline")
    operator.chooses("Unload")
    operator.chooses("Dry run")
    operator.sees("Nothing was changed. 1 file would be unloaded", "payments\t2\t0\t0")
    operator.looks("dry-run")
    operator.chooses("Unload", beside="Cancel")
    operator.sees("By\nunload", "run succeeded")
    operator.delivers("payments/b.xml", '<r><p card="4555">7</p></r>')
    operator.chooses("Overview")
    operator.sees("2 files and")
    assert "rejected row" not in operator.text()
    operator.site.change("cards", "DELETE FROM payments")
    verify(operator, "1 disagreement")


def follow_a_child(operator):
    operator.defines("parts/child.yaml", CHILD)
    operator.defines("parent.yaml", PARENT)
    operator.chooses("Overview")
    operator.sees("parent")
    operator.chooses("Start", beside="parent")
    operator.chooses("Start", beside="Cancel")
    operator.sees("Workflows that it ran", "run succeeded", "The end of the log")
    number = int(operator.browser.current_url.split("/")[-1])
    operator.chooses(f"Run {number + 1}")
    operator.sees(f"Run {number + 1} of child", f"By\nRun {number}")
    operator.chooses(f"Run {number}")
    operator.sees("Workflows that it ran")
    operator.chooses("greet")
    operator.sees("Task greet in run", "greet: goodbye")
    assert "task inner" not in operator.text() and "hello" not in operator.text()
    operator.browser.find_element("css selector", "input.filter").send_keys("HELLO")
    operator.sees("greet: <b>hello</b>")
    operator.sees_no("goodbye")
    assert has_no_markup(operator)
    operator.looks("task")
    log = operator.downloads(f"run-{number}-greet.log")
    assert "hello" in log and "goodbye" in log and "task inner" not in log


def strange_mapping(operator):
    operator.browser.get(operator.link())
    read_the_workflow(operator)
    read_the_rejects(operator)
    only_read(operator)
    unload_and_verify(operator)
    follow_a_child(operator)


def two_workers(operator):
    """The page is one worker's, and has to show what the other has done to the same feed."""
    operator.browser.get(operator.link())
    operator.defines("payments.yaml", PAYMENTS.replace("watch: true", "watch: true, batch: 1"))
    operator.sees("Pause")
    operator.confirms("Pause")
    operator.sees("paused")
    with running_daemon(operator.site, operator.site.folder.parent / "other"):
        operator.delivers("payments/a.xml", TROUBLED)
        operator.delivers("payments/bad.xml", "<r><p></r>\n")
        operator.sees("Its quarantine has 1 file", "No run yet")
        operator.chooses("Show them")
        operator.sees("bad.xml", "this home has no record of it")
        operator.types("/", "a.xml", Keys.ENTER)
        operator.sees("Files with", "loaded")
        operator.chooses("a.xml")
        operator.sees("in a run that this home has no record of", "Its rejected rows")
        operator.chooses("Its rejected rows")
        operator.sees("<b>refund", "card (withheld)")

        operator.chooses("Overview")
        operator.sees("Resume")
        operator.confirms("Resume")
        operator.sees_no("paused")
        for number in range(10):
            operator.delivers(f"payments/{number}.xml", f'<r><p card="1">{number + 1}</p></r>')
        open_payments(operator)
        operator.sees("In staging\nNo file")
        verify(operator, "11 files and 24 rows checked: the ledger, the tables and the archive")

    operator.delivers("payments/last.xml", '<r><p card="1">1</p></r>')
    operator.chooses("Tables")
    operator.sees("payments 13 rows")
