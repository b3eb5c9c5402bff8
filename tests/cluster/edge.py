"""Asks `footfall serve` one question about a warehouse elsewhere, and checks the answer."""

import json
import re
import urllib.request

from tests.cluster.processes import Started
from tests.equality import query
from tests.nights import FOOTFALL

QUESTION = "api/query?measures=pv,uv&by=path&where=device=mobile"
RECOUNT = """
    SELECT path, count(*), count(DISTINCT visitor_id) FROM page_views
    WHERE device = 'mobile' GROUP BY path
"""


def assert_serves(url, local_copy, folder, **environment):
    command = [*FOOTFALL, "serve", "--port", 0, "--time-limit", 600, "--warehouse", url]
    with Started(command, folder, **environment) as server:
        address = server.until(lambda: re.search(r"(http://[\w.]+:\d+)\S*\s", server.said))[1]
        with urllib.request.urlopen(f"{address}/{QUESTION}") as response:
            rows = {(row["path"], row["pv"], row["uv"]) for row in json.load(response)}
        with urllib.request.urlopen(address) as response:
            assert b"<html" in response.read()
        server.process.terminate()
        server.process.wait(60)
    assert rows
    assert rows == set(query(local_copy, RECOUNT))
