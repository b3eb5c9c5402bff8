"""Builds the page: `dashboard.html` with all its data inside, or the one that the server fills."""

import base64
import hashlib
import json
from datetime import timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from etl.storage.locations import replace_file
from etl.storage.manifest import Manifest
from etl.storage.warehouse import Warehouse
from footfall.dashboard.breakdowns import BREAKDOWNS
from footfall.dashboard.cache import DETAILED_DAYS, day_tokens, packed_days
from footfall.dashboard.facts import EPOCH, facts, site_name
from footfall.dashboard.packing import pack
from footfall.dashboard.periods import read_periods

LANGUAGES = ("en", "zh")
STYLES = ("theme", "frame", "overview", "panels", "map", "table", "journeys", "print")
# They become one module and share its scope, so each may use those before it.
BASICS = ("dom", "calendar", "source")
FILE_SOURCE = ("file/unpacking", "file/figures", "file/ranking", "file/source")
SERVER_SOURCE = ("server/source",)
VIEWS = (
    *("words", "ranges", "comparison", "filters", "state", "measures", "lists", "drawing"),
    *("table", "saving", "details", "charts", "headline", "trend", "changes", "panels", "map"),
    *(
        "heatmap",
        "lines",
        "funnel",
        "paths",
        "retention",
        "visits",
        "filterbar",
        "controls",
        "main",
    ),
)


def write(warehouse: Warehouse) -> str:
    """Write the offline page and return its path. The caller holds the warehouse's lock."""
    site, tokens = facts(warehouse), day_tokens(warehouse)
    last = (EPOCH + timedelta(site["span"]["last"])).isoformat()
    recent = [day for day in tokens if day <= last][-DETAILED_DAYS:]
    site["periods"] = read_periods(warehouse)
    site["breakdowns"] = {
        name: {"report": each.report, "keys": each.keys, "sums": each.sums, "others": each.others}
        for name, each in BREAKDOWNS.items()
    }
    page = _render(
        warehouse.manifest,
        FILE_SOURCE,
        site=pack(site),
        days=packed_days(warehouse, tokens, recent),
        plotly=plotly(),
    )
    path = warehouse.path("dashboard.html")
    replace_file(path, page.encode())
    return path


def served(manifest: Manifest) -> str:
    return _render(manifest, SERVER_SOURCE, site=None)


def _render(manifest: Manifest, source: tuple[str, ...], **data: Any) -> str:
    script = "\n".join(_web(f"scripts/{name}.js") for name in (*BASICS, *source, *VIEWS))
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    return environment.from_string(_web("page.html")).render(
        name=site_name(manifest),
        uses_dbip=manifest.uses_dbip,
        style="\n".join(_web(f"styles/{name}.css") for name in STYLES),
        words={language: words(language) for language in LANGUAGES},
        script=script,
        script_hashes=[_hash(plotly()), _hash(script)],
        **data,
    )


def words(language: str) -> dict[str, Any]:
    return dict(json.loads(_web(f"words/{language}.json")))


@cache
def plotly() -> str:
    return files("plotly").joinpath("package_data", "plotly.min.js").read_text(encoding="utf-8")


def _web(path: str) -> str:
    return files(__package__).joinpath("web", *path.split("/")).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """How a Content-Security-Policy names an inline script that may run."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
