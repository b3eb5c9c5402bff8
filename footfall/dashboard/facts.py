"""What the page must know about a warehouse, whatever the range and the source."""

from dataclasses import asdict
from datetime import date
from typing import Any

from aggregates.core.catalog import REPORTS
from aggregates.model.dimensions import DIMENSIONS
from aggregates.model.measures import MEASURES
from etl.derive.places import DIVISIONS, chinese_cities
from etl.events import DEVICES, KINDS
from etl.rules import AS_LOGGED
from etl.storage.manifest import Manifest
from etl.storage.warehouse import Warehouse
from footfall.dashboard.labels import ADDRESS, label
from footfall.dashboard.span import Span, main_span
from footfall.partial_days import partial_days
from footfall.questions.changes import MOST_MOVERS, SMALLEST_SHARE
from footfall.questions.listing import FEWEST_FOR_A_RATE, base_of

EPOCH = date(1970, 1, 1)


def facts(warehouse: Warehouse) -> dict[str, Any]:
    """Dates in it are days since 1970."""
    manifest = warehouse.manifest
    views = daily_views(warehouse)
    today = manifest.today()
    span = main_span(views, today) if views else Span(today, today, today)
    return {
        "name": site_name(manifest),
        "span": {edge: (day - EPOCH).days for edge, day in asdict(span).items()},
        "days": sorted((day - EPOCH).days for day in views),
        "partialDays": {(d - EPOCH).days: hours for d, hours in partial_days(warehouse).items()},
        "hasPageViews": any(views.values()),
        "timezone": None if manifest.rules.timezone == AS_LOGGED else manifest.rules.timezone,
        "lines": {
            "read": manifest.lines,
            "blank": manifest.blank_lines,
            "rejects": manifest.rejects,
            "events": manifest.reported_events,
        },
        "kinds": KINDS,
        "devices": DEVICES,
        "filled": manifest.filled_columns,
        "goals": list(manifest.rules.goals),
        "groups": list(manifest.rules.page_groups),
        "pageParameters": manifest.rules.page_parameters,
        "topicParameter": manifest.rules.page_id_parameter,
        "divisions": [division._asdict() for division in DIVISIONS],
        "chineseCities": chinese_cities(),
        "dimensions": {name: list(dimension.sql) for name, dimension in DIMENSIONS.items()},
        "measures": {
            name: {
                "table": measure.table.name,
                "addsUp": measure.adds_up,
                "parts": [part.column.name for part in measure.parts],
                "base": base_of(name),
            }
            for name, measure in MEASURES.items()
        },
        "fewestForARate": FEWEST_FOR_A_RATE,
        "movers": {"most": MOST_MOVERS, "smallestShare": SMALLEST_SHARE},
    }


def site_name(manifest: Manifest) -> str | None:
    names = (label(name) for name in (*manifest.rules.hosts, manifest.site_domain) if name)
    return next((name for name in names if ADDRESS not in name), None)


def daily_views(warehouse: Warehouse) -> dict[date, int]:
    """The page views of every day that any report has rows for."""
    daily = [each.table for each in REPORTS.values() if each.table.daily]
    reported = {day for table in daily for day in warehouse.manifest.files.get(table.folder, ())}
    views = warehouse.scan(REPORTS["pv"].table).filter(period="day").select("start", "pv").collect()
    return dict.fromkeys(map(date.fromisoformat, reported), 0) | dict(views.iter_rows())
