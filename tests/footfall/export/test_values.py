"""What is in Parquet arrives unchanged, in typed and indexed columns."""

from datetime import UTC, date, datetime

import polars as pl
import sqlalchemy as sa

from aggregates.core.catalog import REPORTS
from footfall.export.database import export
from tests.stored import store

DAY = date(2026, 3, 10)


def test_awkward_text_stays_whole_and_distinct(database, tmp_path):
    paths = [
        *("/😀", "/😁", "/a%00b", "/%FF", "/A", "/a", "/a ", "/á", "/日志", "/" + "x" * 7999),
        *("/</script><b id=probe>", "/it's", '/"q",', "/back\\", "\\.", "\\N", "NULL", "/%s ? :x"),
        *("/line\nbreak\r\n\ttab", "007", "", None, "/" + "é" * (2**19 - 1)),
    ]
    rows = [{"day": DAY, "path": path, "pv": number} for number, path in enumerate(paths)]
    export(store(tmp_path / "w", {"pages": rows}), database.url)

    assert [path for (path,) in database("SELECT path FROM pages ORDER BY pv")] == paths
    assert database("SELECT count(*) FROM pages GROUP BY path") == [(1,)] * len(paths)
    assert database("SELECT pv FROM pages WHERE path = '/a'") == [(5,)]


def test_a_formula_is_unchanged(database, tmp_path):
    export(store(tmp_path / "w", {"search_terms": [{"day": DAY, "term": "=1+1"}]}), database.url)
    assert database("SELECT term FROM search_terms") == [("=1+1",)]


def test_numbers_are_exact(database, tmp_path):
    numbers = [(2**53 + 1, 0.1 + 0.2), (0, 1e-7), (1, 1e22), (None, None), (2, float("nan"))]
    rows = [
        {"day": DAY, "path": str(index), "requests": whole, "p50_ms": real}
        for index, (whole, real) in enumerate(numbers)
    ]
    export(store(tmp_path / "w", {"latency": rows}), database.url)
    stored = database("SELECT requests, p50_ms FROM latency ORDER BY path")
    assert stored == [*numbers[:-1], (2, None)]


def test_a_repeated_hour_and_a_far_year_keep_their_instants(database, tmp_path):
    hours = [
        (date(2026, 10, 25), 2, datetime(2026, 10, 25, 0, tzinfo=UTC)),
        (date(2026, 10, 25), 2, datetime(2026, 10, 25, 1, tzinfo=UTC)),
        (date(2099, 1, 2), 0, datetime(2099, 1, 1, 16, tzinfo=UTC)),
    ]
    rows = pl.DataFrame(hours, ["day", "hour", "hour_start"], orient="row")
    export(store(tmp_path / "w", {"hourly": rows}), database.url)

    expected = {
        "postgresql": hours,
        "mysql": [(day, hour, start.replace(tzinfo=None)) for day, hour, start in hours],
        "sqlite": [
            ("2026-10-25", 2, "2026-10-25 00:00:00"),
            ("2026-10-25", 2, "2026-10-25 01:00:00"),
            ("2099-01-02", 0, "2099-01-01 16:00:00"),
        ],
    }
    stored = database("SELECT day, hour, hour_start FROM hourly ORDER BY hour_start")
    assert stored == expected[database.kind]


def test_a_day_larger_than_a_batch_arrives_whole(database, tmp_path):
    numbers = pl.DataFrame({"pv": range(1, 60_002)})
    rows = numbers.with_columns(day=DAY, page_id=pl.col("pv").cast(pl.String))
    assert export(store(tmp_path / "w", {"topics": rows}), database.url).rows == 60_001
    totals = database("SELECT count(DISTINCT page_id), sum(pv) FROM topics")
    assert totals == [(60_001, 60_001 * 60_002 // 2)]


def test_every_report_has_a_typed_indexed_table_and_sessions_has_none(database, tmp_path):
    export(store(tmp_path / "w", {"sessions": [{"day": DAY, "visitor_id": "v"}]}), database.url)

    assert database.tables() == {*REPORTS, "footfall_sent", "footfall_source"}
    with database.connect() as connection:
        inspector = sa.inspect(connection)
        columns = {column["name"]: column for column in inspector.get_columns("hourly")}
        indexes = [inspector.get_indexes(name)[0]["column_names"] for name in ("hourly", "pv")]
    columns.pop("footfall_row", None)  # Where a primary key is required. See test_mysql.py.
    assert list(columns) == ["day", "hour", "hour_start", "pv", "uv", "ips"]
    types = [column["type"].python_type for column in columns.values()]
    assert types == [date, int, datetime, int, int, int]
    assert indexes == [["day"], ["period", "start"]]
    assert columns["pv"].get("comment") == (None if database.kind == "sqlite" else "Page views.")
