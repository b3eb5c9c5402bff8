"""Drives a stock Firefox over WebDriver BiDi. Playwright needs a build of its own."""

import json
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

SETTLED = """new Promise((done) => {
    const look = () => (document.body.ariaBusy === "false" ? done() : setTimeout(look, 20));
    setTimeout(look, 50);
})"""


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        answer = json.loads(self._socket.recv(timeout=60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(self, expression):
        """A text, number or boolean. A promise is waited for."""
        target = {"context": self._context}
        found = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert found["type"] == "success", found
        return found["result"].get("value")

    def open(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")
        self.evaluate(SETTLED)

    def _act(self, kind, actions):
        sources = [{"type": kind, "id": kind, "actions": actions}]
        self._send("input.performActions", context=self._context, actions=sources)
        self.evaluate(SETTLED)

    def click(self, selector):
        """Near its left edge, where a date field has its first part."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center', behavior: 'instant'}})")
        box = json.loads(self.evaluate(f"JSON.stringify({element}.getBoundingClientRect())"))
        move = {
            "type": "pointerMove",
            "x": int(box["x"] + 8),
            "y": int(box["y"] + box["height"] / 2),
        }
        self._act(
            "pointer", [move, *({"type": t, "button": 0} for t in ("pointerDown", "pointerUp"))]
        )

    def type(self, keys):
        self._act("key", [{"type": t, "value": key} for key in keys for t in ("keyDown", "keyUp")])

    def back(self):
        self._send("browsingContext.traverseHistory", context=self._context, delta=-1)
        self.evaluate(SETTLED)

    def figure(self, name):
        return self.evaluate(f"document.querySelector('#value-{name}').textContent")

    def trend(self):
        return json.loads(
            self.evaluate("JSON.stringify(document.querySelector('#trend').data[1].y)")
        )


@contextmanager
def running(program, profile):
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(
                found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line))
            )
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
