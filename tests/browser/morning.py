"""An operator's morning, and promtool's word on the metrics."""
import subprocess
import urllib.request

from selenium.webdriver.common.keys import Keys

BAD = '<img src=x onerror="document.title=1"> & <b>shop.xml'
ORDERS = """
staging: {path: orders}
tasks:
  - name: load
    type: session
    into: warehouse.db
    steps:
      - name: feed
        type: read_xml
        tables:
          orders: {rows: /r/order, columns: {id: "@id", quantity: {path: n, type: integer}}}
          notes: {rows: /r/order/note, columns: {note: .}}
"""
REPORT = """
folder: Finance
parameters: {region: EU}
schedule: {cron: "30 6 1 1 *"}
tasks:
  - {name: fetch_rates, type: command, needs: [], shell: 'echo "rates for $MILLRACE_REGION"'}
  - name: fetch_ledger
    type: command
    shell: echo waiting; until [ -e go ]; do sleep 0.05; done; echo arrived
  - {name: merge, type: command, needs: [fetch_rates, fetch_ledger], shell: test -e mended}
  - {name: publish, type: command, needs: [merge], shell: "true"}
"""
SHIPMENTS = """
staging: {path: shipments}
tasks: [{name: load, type: session, into: shipments.db, steps: [{name: feed, type: read_xml}]}]
"""


def open_tables(operator, workflow):
    operator.chooses(workflow)
    operator.sees("Latest runs")
    operator.chooses("Tables")


def mend_a_bad_file(operator):
    operator.delivers("orders/shop_2026-03-02.xml", '<r><order id="1"><n>2</n><note/></order></r>')
    operator.sees("Run 1 succeeded")
    operator.delivers("orders/" + BAD, '<r>\n<order id="2"><n>1.5</n></order>\n</r>')
    operator.sees("Run 2 loaded nothing", "1 quarantined")
    open_tables(operator, "orders")
    operator.sees("orders 1 row")
    operator.chooses("Overview")
    operator.sees("Run 2")
    operator.chooses("Run 2")
    operator.sees("Quarantined", BAD, "is not a 64-bit integer", "task load succeeded")
    operator.looks("run")
    operator.chooses(BAD)
    operator.sees(BAD, '2 | <order id="2"><n>1.5</n></order>')
    operator.looks("file")
    assert operator.browser.execute_script("return !document.querySelector('main img, main b')")

    operator.defines("orders.yaml", ORDERS.replace("quantity: {path: n, type: integer}", "kg: n"))
    operator.chooses("Replay")
    operator.looks("dialog")
    operator.chooses("Replay", beside="Cancel")
    operator.sees("Run 3 of orders", "run succeeded: 1 file loaded")
    operator.chooses("Overview")
    operator.sees("Run 3")
    open_tables(operator, "orders")
    operator.sees("orders 2 rows")
    operator.types("/", "<B>SHOP", Keys.ENTER)
    operator.sees("Files with", BAD, "loaded", "quarantined")
    assert "shop_2026" not in operator.text()
    operator.looks("files")


def start_stop_and_recover(operator):
    operator.chooses("Overview")
    operator.sees("Finance / report")
    operator.chooses("Start", beside="report")
    operator.types("<i>US</i>", Keys.ENTER)
    operator.sees("Run 4 of Finance / report", "rates for <i>US</i>", "waiting", "running",
                  "not run")
    operator.looks("run-busy")
    operator.chooses("Stop")
    operator.chooses("Stop", beside="Cancel")
    operator.sees("run stopped", "Recover")
    operator.chooses("Overview")
    operator.sees("Run 4 stopped")
    operator.chooses("Start", beside="report")
    operator.chooses("Start", beside="Cancel")
    operator.sees("Run 5 of Finance / report", "waiting")
    (operator.site.folder / "go").touch()
    operator.sees("arrived", "task merge: the command exited with code 1", "Recover")
    operator.looks("run-failed")


def survey(operator):
    operator.delivers("shipments/a.xml", "<r><s><box>1</box></s><s/></r>")
    operator.delivers("shipments/b.xml", "<r><s><box>1</box><box>2</box><to>x</to></s></r>")
    operator.delivers("orders/shop_2026-03-03.xml", "<r><order></r>\n")
    operator.delivers("orders/shop_2026-03-04.xml", "<r><order>")
    operator.chooses("Overview")
    operator.sees("1 file waiting", "4 files and", "2 quarantined")
    operator.looks("overview")
    open_tables(operator, "shipments")
    operator.sees("s_box 3 rows", "Layout changes", "b.xml")
    operator.looks("tables")
    operator.chooses("Runs")
    operator.sees("Run 5")
    operator.looks("runs")
    (operator.site.folder / "mended").touch()
    operator.chooses("Run 5")
    operator.sees("Recover")
    operator.chooses("Recover")
    operator.chooses("Recover", beside="Cancel")
    operator.sees("task publish succeeded")


def morning(operator):
    link = operator.link()
    url, token = link.split("/#token=")
    operator.browser.get(url)
    operator.sees("needs the token")
    operator.looks("locked")
    operator.browser.get(link)
    operator.sees("No workflows yet")
    assert token not in operator.browser.current_url
    operator.looks("empty")
    for name, text in (("orders", ORDERS), ("report", REPORT), ("shipments", SHIPMENTS)):
        operator.defines(name + ".yaml", text)
    mend_a_bad_file(operator)
    start_stop_and_recover(operator)
    survey(operator)

    metrics = urllib.request.urlopen(urllib.request.Request(
        url + "/metrics", headers={"Authorization": "Bearer " + token}),
        context=operator.site.tls).read()
    assert b'millrace_quarantined_files{folder="default",workflow="orders"} 1\n' in metrics
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
