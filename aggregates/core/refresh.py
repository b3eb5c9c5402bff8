"""Brings stored reports up to date, computing only the days whose events have changed."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from aggregates.core.facts import Facts, History, is_on
from aggregates.core.report import Report
from aggregates.core.staleness import definition, stale_days, with_neighbours
from aggregates.core.state import key_sets, tally
from etl import command, spark
from etl.events import EVENTS
from etl.progress import Progress
from etl.run import Run
from etl.storage.commit import Commit
from etl.storage.frames import read_table
from etl.storage.manifest import Built
from etl.storage.warehouse import Warehouse
from etl.tables import WHOLE

JOBS_AT_ONCE = 4
DAYS_IN_A_NIGHT = 4


def facts_for(warehouse: Warehouse, days: Collection[date], as_one_day: bool = False) -> Facts:
    manifest = warehouse.manifest
    read = [day for day in with_neighbours(days, manifest) if manifest.days[day].events]
    rows = sum(manifest.days[day].events for day in read)
    # The key sets of later days are counted again too, and are about an eighth of their events.
    rows += sum(state.events for day, state in manifest.days.items() if day > max(days)) // 8
    spark.expect(events=rows)
    spark.tune(rows)
    events = read_table(warehouse, EVENTS, map(str, read))
    if rows < spark.FEW_ROWS:
        events = events.coalesce(1)  # Spark then plans no shuffles.

    def history() -> History | None:
        if manifest.days.keys() <= set(days):
            return None
        tables = (key_sets.table, tally.table)
        return History(
            *(read_table(warehouse, table, warehouse.versions(table)) for table in tables)
        )

    goals = sorted(manifest.rules.goals)
    return Facts(events, days, manifest.filled_columns, goals, history, as_one_day)


def refresh(warehouse: Warehouse, reports: Sequence[Report], progress: Progress) -> list[str]:
    """Returns the days that were aggregated."""
    if any(not each.table.daily for each in reports):
        reports = [*reports, key_sets, tally]
    manifest = warehouse.manifest
    stale = {each: stale_days(each, manifest) for each in reports}
    stale = {each: days for each, days in stale.items() if days or each.name not in manifest.tables}
    if not stale:
        return []
    days = set[date]().union(*stale.values())
    commit = Commit(warehouse)
    if days:
        with progress.step("aggregate", f"Aggregating {len(days):,} day{'s' * (len(days) > 1)}"):
            facts = facts_for(warehouse, days)
            try:
                _stage(commit, facts, {each: some for each, some in stale.items() if some})
            finally:
                facts.release()
    for each in stale:
        built = commit.manifest.tables.setdefault(each.name, Built())
        built.revision, built.definition = commit.manifest.revision, definition(each)
        commit.keep_readable(each.table, is_empty=not built.versions)
    commit.apply()
    return sorted(map(str, days))


def _stage(commit: Commit, facts: Facts, stale: dict[Report, set[date]]) -> None:
    """Several jobs run at once, so that planning one overlaps with computing the others."""
    has_shuffles = spark.session().conf.get("spark.sql.shuffle.partitions") != "1"
    is_backfill = has_shuffles and max(map(len, stale.values())) > DAYS_IN_A_NIGHT
    with ThreadPoolExecutor(JOBS_AT_ONCE) as threads:
        writes = {}
        for each, days in stale.items():
            rows = each(facts)
            if each.table.daily:
                rows = rows.where(is_on(days))
            if is_backfill and each.table.daily and each.table.folder.startswith("reports/"):
                rows = rows.repartition("day")  # Or each task leaves a small file in each day.
            writes[each] = threads.submit(commit.stage, each.table, rows)
        for each, write in writes.items():
            partitions = list(map(str, stale[each])) if each.table.daily else [WHOLE]
            staged = write.result()
            commit.replace(each.table, partitions, staged)
            versions = commit.manifest.tables.setdefault(each.name, Built()).versions
            for partition in partitions:
                versions.pop(partition, None)
            versions |= dict.fromkeys(staged.files, commit.name)


def total(warehouse: Warehouse, each: Report, days: Collection[date]) -> DataFrame:
    """A report over several days as if they were one, so its uniques are exact for the range."""
    rows = each(facts_for(warehouse, days, as_one_day=True))
    if not each.table.daily:
        rows = rows.where((F.col("period") == "day") & (F.col("start") == min(days)))
    return rows.drop("day", "period", "start", "hour_start")


def job(reports: Sequence[Report]) -> None:
    def aggregate(
        warehouse: command.WarehouseFolder = None, config: command.ConfigFile = None
    ) -> None:
        """Bring reports up to date with the warehouse's events."""
        run = Run.of(config, warehouse=warehouse)
        run.warehouse.require()
        with run.recorded("aggregate"):
            days = run.details["aggregated_days"] = refresh(run.warehouse, reports, run.progress)
            for each in reports:
                state = "written" if days else "already up to date"
                print(f"{each.name}: {state}, in {run.warehouse.path(each.table.folder)}")

    command.run_job(aggregate)
