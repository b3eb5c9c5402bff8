"""Drives the page in a browser, and reads what is on it."""

import base64
import gzip
import json
import re
from pathlib import Path


class Screen:
    def __init__(self, browser, path, view="", **options):
        options = {"locale": "en-US", "reduced_motion": "reduce"} | options
        self.context = browser.new_context(**options)
        self.page = self.context.new_page()
        self.page.set_default_timeout(20_000)
        self.url = path if str(path).startswith("http") else Path(path).as_uri()
        self.problems = []
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.stack))
        self.page.on("request", self._note_request)
        self.page.goto(f"{self.url}#{view}")
        self.settle()

    def _note_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.problems.append(f"requested {request.url}")

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]", state="attached")

    def go(self, view):
        """As a link to another view does."""
        self.page.evaluate("(view) => { location.hash = view }", view)
        self.settle()

    def back(self):
        self.page.evaluate(
            "new Promise((go) => { addEventListener('popstate', go); history.back() })"
        )
        self.settle()

    def select(self, selector, value):
        self.page.select_option(selector, value)
        self.settle()

    def type(self, selector, text):
        """Key by key, in place of what the field holds."""
        self.page.fill(selector, "")
        self.page.type(selector, text)
        self.settle()

    def changes(self):
        """The headline's changes, by measure."""
        marks = self.page.eval_on_selector_all(
            ".change", "all => all.map(e => [e.parentNode.id, e.textContent])"
        )
        return {name.removeprefix("change-"): text for name, text in marks}

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def preset(self, name):
        self.select("#preset", name)

    def choose(self, first, last):
        self.page.fill("#from", str(first))
        self.page.fill("#to", str(last))
        self.page.keyboard.press("Enter")
        self.settle()

    def range(self):
        return self.page.input_value("#from"), self.page.input_value("#to")

    def text(self, selector):
        return self.page.inner_text(selector)

    def figure(self, name):
        return self.text(f"#figure-{name} .value")

    def trend(self, trace=1):
        return self.page.eval_on_selector("#trend", "(chart, i) => chart.data[i].y", trace)

    def rows(self, selector):
        """A table's rows, each with its `label`, any `detail`, and its cells by measure."""
        return self.page.eval_on_selector_all(
            f"{selector} tr:has(td)",
            """rows => rows.map(row => Object.fromEntries(
                [...row.querySelectorAll("th bdi, td")]
                    .map(part => [part.dataset.measure ?? part.className, part.textContent])
            ))""",
        )

    def all_rows(self):
        """Those of the open table."""
        while self.page.locator("#more-rows").count():
            self.page.dispatch_event("#more-rows", "click")
            self.settle()
        return self.rows("#details")

    def details(self, panel, tab=None):
        """Every row of a list, then the total if it has one."""
        if tab:
            self.click(f"#tab-{tab}")
        self.click(f"#details-{panel}")
        rows = self.all_rows()
        self.page.keyboard.press("Escape")
        self.page.wait_for_selector("#details", state="hidden")
        self.settle()
        return rows


def number(text):
    return int(re.sub("[^0-9]", "", text))


def unpacked(path):
    """The data in a page, by the id of the element that holds it."""
    blocks = re.findall(r'id="(site|day-[-0-9]+)">([^<]+)<', Path(path).read_text("utf-8"))
    return {name: json.loads(gzip.decompress(base64.b64decode(text))) for name, text in blocks}
