"""What one machine can do with no Spark: combined logs to Parquet and seven reports, in DuckDB.

Usage: python -m scripts.benchmark.duckdb_script OUTPUT LOGS
"""

import sys
from pathlib import Path

import duckdb
import polars as pl

from etl.derive import agents
from etl.derive.geo import Geo
from etl.derive.places import Place
from etl.derive.resources import ASSET_PATH, CALL_PATH
from scripts.benchmark.plain_spark import FIELDS, LINE

REPORTS = ["hour", "country, province", "browser", "os", "device", "path", "referrer_host"]

PARSE = f"""
    CREATE TABLE lines AS
    SELECT unnest(regexp_extract(line, $pattern, {FIELDS}))
    FROM read_csv($logs, columns = {{line: 'text'}}, delim = '\x01', quote = '', header = false)
"""
DERIVE = """
    CREATE TABLE events AS
    WITH parts AS (
        SELECT * REPLACE (status::int AS status, try_cast(bytes AS bigint) AS bytes),
            strptime(stamp[:20], '%d/%b/%Y:%H:%M:%S') AS time,
            url_decode(split_part(url, '?', 1)) AS path,
            split_part(referrer, '/', 3) AS referrer_host,
            hash(peer, user_agent) AS visitor_id
        FROM lines
    )
    SELECT * EXCLUDE (stamp), time::date AS day, hour(time) AS hour,
        if(method = 'GET' AND status IN (200, 304) AND bot IS NULL AND user_agent != '-'
            AND NOT regexp_matches(path, $asset) AND NOT regexp_matches(path, $call),
            'page_view', 'other') AS kind
    FROM parts JOIN places USING (peer) JOIN described USING (user_agent)
"""


def main(output: Path, logs: Path) -> None:
    output.mkdir()
    database = duckdb.connect(config={"temp_directory": str(output / "spill")})
    database.execute(PARSE, {"pattern": LINE, "logs": f"{logs}/**/*.log"})
    lookups = {
        "places": ("peer", Geo(None).locate, Place._fields),
        "described": ("user_agent", agents.describe, agents.Agent._fields),
    }
    for table, (column, describe, names) in lookups.items():
        values = database.sql(f"SELECT DISTINCT {column} FROM lines").pl()[column]
        rows = [(value, *describe(value)) for value in values]
        schema = dict.fromkeys([column, *names], pl.String)
        database.register(table, pl.DataFrame(rows, schema, orient="row"))
    database.execute(DERIVE, {"asset": ASSET_PATH, "call": CALL_PATH})
    database.execute("DROP TABLE lines")
    database.table("events").write_parquet(str(output / "events.parquet"))
    for number, by in enumerate(REPORTS):
        report = database.sql(
            f"SELECT day, {by}, count(*) pv, count(DISTINCT visitor_id) uv, "
            "count(DISTINCT peer) ips FROM events WHERE kind = 'page_view' GROUP BY ALL"
        )
        report.write_parquet(str(output / f"report-{number}.parquet"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
