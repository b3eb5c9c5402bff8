"""Runs a module of `aggregates` as a job, for spark-submit."""

from collections.abc import Callable, Sequence

from aggregates.core.refresh import refresh
from aggregates.core.report import Report
from etl import command
from etl.run import Run
from etl.tables import Table


def run_job(target: Report | Table) -> None:
    """`page_views` and `sessions` are always brought up to date too, as reports count them."""

    def update(run: Run) -> list[Table]:
        reports = [target] if isinstance(target, Report) else []
        run.record["aggregated_days"] = refresh(run.warehouse, run.engine, run.progress, reports)
        return [target.table if isinstance(target, Report) else target]

    command.run_job(job_of(update))


def job_of(update: Callable[[Run], Sequence[Table]]) -> Callable[..., None]:
    def job(
        warehouse: command.WarehouseFolder = None,
        config: command.ConfigFile = None,
        engine: command.EngineName = None,
    ) -> None:
        """Bring aggregated tables up to date with the warehouse's events."""
        run = Run.of(config, warehouse=warehouse, engine=engine)
        run.warehouse.require()
        with run.recorded("aggregate"):
            for table in update(run):
                state = "written" if run.record["aggregated_days"] else "already up to date"
                print(f"{table.name}: {state}, in {run.warehouse.path(table.folder)}")

    return job
