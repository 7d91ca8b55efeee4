"""Opens profile pages in headless Chromium, reads what they show and clicks on their headings.

Usage: browser.py KILN [SCREENSHOT.png]
"""

import base64
import fcntl
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
AWKWARD_NAME = "<img src=x onerror=\"throw 1\"> &amp; 'модель' @PROFILE@.pb"
TABLES = """[...document.querySelectorAll("table")].map((table) =>
    [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent)))"""


class Browser:
    """The DevTools protocol, over the pipes that Chromium takes as its files 3 and 4."""

    def __init__(self, folder):
        its_input, self.requests = os.pipe()
        replies, its_output = os.pipe()
        self.replies = os.fdopen(replies, "rb")

        def connect():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        flags = [
            "--headless",
            "--remote-debugging-pipe",
            f"--user-data-dir={folder}/chromium",
            "--window-size=1300,1100",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root without it.
        self.process = subprocess.Popen(
            ["chromium", *flags], preexec_fn=connect, close_fds=False, stderr=subprocess.DEVNULL
        )
        os.close(its_input)
        os.close(its_output)
        self.session, self.events = {}, []

    def receive(self):
        message = bytearray()
        while (byte := self.replies.read(1)) != b"\0":
            assert byte, "Chromium has ended"
            message += byte
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": len(self.events), "method": method, "params": params, **self.session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def start(self):
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def open(self, page):
        self.call("Page.navigate", url=page.as_uri())
        while self.evaluate("[location.href, document.readyState]") != [page.as_uri(), "complete"]:
            pass

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"]["value"]

    def click(self, element):
        box = self.evaluate(f"""{element}.scrollIntoView({{block: "center", inline: "center"}});
            {element}.getBoundingClientRect().toJSON()""")
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def close(self):
        self.process.terminate()
        self.process.wait()


def number(cell):
    return float(cell.replace(",", "") or 0)


def check_sorting(browser, table):
    """Each heading sorts by its column, reverses that on a second click, and loses no row."""
    headings, *rows = browser.evaluate(TABLES)[table]
    times = [number(row[headings.index("µs a run")]) for row in rows]
    assert times == sorted(times, reverse=True) and times[0] > 0, times
    for column, heading in enumerate(headings):
        cell = f'document.querySelectorAll("table")[{table}].rows[0].cells[{column}]'
        is_number = browser.evaluate(f'{cell}.classList.contains("number")')
        for descends in (is_number, not is_number):
            browser.click(f"{cell}.firstChild")
            _, *now = browser.evaluate(TABLES)[table]
            assert sorted(now) == sorted(rows), heading
            values = [number(row[column]) if is_number else row[column] for row in now]
            ascending = values[::-1] if descends else values
            collated = f"{json.dumps(values)}.sort(new Intl.Collator().compare)"
            assert ascending == (sorted(values) if is_number else browser.evaluate(collated)), now
            marks = f'[...{cell}.parentNode.cells].map((cell) => cell.getAttribute("aria-sort"))'
            expected = [None] * len(headings)
            expected[column] = "descending" if descends else "ascending"
            assert browser.evaluate(marks) == expected, heading


def check_model(browser, kiln, folder):
    digits = ROOT / "examples/digits/digits"
    (folder / AWKWARD_NAME).symlink_to(f"{digits}.pb")
    flags = [f"--graph={AWKWARD_NAME}", f"--config={digits}.config.pbtxt", "--runs=100"]
    subprocess.run(
        [kiln, "profile", *flags, "--format=html", "--out=a.html"], cwd=folder, check=True
    )
    browser.open(folder / "a.html")
    assert browser.evaluate("document.title") == f"{AWKWARD_NAME} - kiln profile"
    assert (
        browser.evaluate('document.querySelector("h1").innerText') == f"Profile of {AWKWARD_NAME}"
    )
    assert "µs a run, the mean of 100," in browser.evaluate("document.body.innerText")
    assert "sequential/conv2d_1/convolution" in browser.evaluate("document.body.innerText")
    assert browser.evaluate('document.querySelectorAll("circle").length') >= 4
    if len(sys.argv) > 2:
        Path(sys.argv[2]).write_bytes(
            base64.b64decode(browser.call("Page.captureScreenshot")["data"])
        )
    check_sorting(browser, 0)


def check_saved_loop(browser, kiln, folder):
    saved = ROOT / "tests/profile/version_1.profile"
    subprocess.run([kiln, "profile", saved, "--format=html", f"--out={folder}/b.html"], check=True)
    browser.open(folder / "b.html")
    assert str(saved) in browser.evaluate("document.title")
    assert len(browser.evaluate(TABLES)) == 3
    assert '</script><b>"tanh"' in browser.evaluate("document.body.innerText")
    assert browser.evaluate('document.querySelectorAll("b, img").length') == 0
    check_sorting(browser, 1)


def main():
    kiln = Path(sys.argv[1]).resolve()
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("Chromium does not answer"))
    signal.alarm(300)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        browser = Browser(folder)
        try:
            browser.start()
            check_model(browser, kiln, folder)
            check_saved_loop(browser, kiln, folder)
        finally:
            browser.close()
    assert not browser.seen("Runtime.exceptionThrown"), browser.seen("Runtime.exceptionThrown")
    fetched = [
        Path(sent["request"]["url"]).name for sent in browser.seen("Network.requestWillBeSent")
    ]
    assert fetched == ["a.html", "b.html"], fetched
    print("The pages name their models, sort by every column and fetch nothing.")


if __name__ == "__main__":
    main()
