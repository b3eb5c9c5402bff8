"""Small `events` frames for testing reports: one ordinary page view, plus overrides."""

from datetime import UTC, datetime

from aggregates.core.facts import Facts
from etl.events import EVENTS

PAGE_VIEW = {
    "kind": "page_view",
    "visitor_id": "ann",
    "ip": "192.0.2.1",
    "path": "/a",
    "channel": "direct",
    "status": 200,
}


def instant(text):
    """From "10 12:00", a time in March 2026, or from a whole ISO time."""
    return datetime.fromisoformat(text if "-" in text else f"2026-03-{text}+08:00")


def event(at="10 12:00", **overrides):
    time = instant(at)
    clock = {"time": time.astimezone(UTC), "day": time.date(), "hour": time.hour}
    return {
        **PAGE_VIEW,
        **clock,
        "hour_start": time.replace(minute=0, second=0).astimezone(UTC),
        **overrides,
    }


def facts_of(spark, events, in_one_task=True, **options):
    rows = [tuple(map(each.get, EVENTS.names)) for each in events]
    frame = spark.createDataFrame(rows, EVENTS.spark_schema)
    frame = frame.coalesce(1) if in_one_task else frame
    filled = {name for each in events for name, value in each.items() if value is not None}
    return Facts(frame, {each["day"] for each in events}, filled, **options)
