"""The job that brings every table up to date, doing their shared work once."""

from aggregates.core.catalog import reports_with
from aggregates.core.job import job_of
from aggregates.core.refresh import refresh
from aggregates.core.retention import keep_days
from etl import command
from etl.run import Run
from etl.tables import Table


def refresh_everything(run: Run) -> list[Table]:
    own = run.settings.own_reports(run.warehouse.manifest.reports)
    reports = list(reports_with(own).values())
    run.record["aggregated_days"] = refresh(run.warehouse, run.engine, run.progress, reports, own)
    keep_days(run)
    return [each.table for each in reports]


job = job_of(refresh_everything)

if __name__ == "__main__":
    command.run_job(job)
