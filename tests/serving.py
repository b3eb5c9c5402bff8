"""A real `footfall serve`, in a process of its own, on a free port of loopback."""

import json
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from tests.nights import FOOTFALL


class Server:
    def __init__(self, url):
        self.url = url

    def request(self, path, headers=(), method="GET", **parameters):
        """The response, whatever its status. `start` and `end` are sent as `from` and `to`."""
        named = {{"start": "from", "end": "to"}.get(k, k): v for k, v in parameters.items()}
        address = f"{self.url}{path}?{urlencode(named, doseq=True)}"
        try:
            return build_opener(ProxyHandler({})).open(
                Request(address, None, dict(headers), method=method)
            )
        except HTTPError as error:
            return error

    def get(self, name, status=200, **parameters):
        with self.request(f"api/{name}", **parameters) as response:
            body = json.load(response)
        assert response.status == status, body
        return body


@contextmanager
def serving(warehouse, *options):
    command = [*FOOTFALL, "serve", "--port", "0", "--warehouse", warehouse, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            announcement = process.stdout.readline()
            assert announcement.startswith("Serving")
            yield Server(announcement.split()[-1])
        finally:
            process.terminate()
    assert process.returncode == 0
