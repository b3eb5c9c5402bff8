"""The whole run: clean, aggregate and publish whatever is new."""

from aggregates.core.catalog import EVERYTHING
from aggregates.core.refresh import refresh
from etl.clean import clean
from etl.errors import Failure
from etl.load import choosing, history
from etl.run import Run
from footfall.dashboard import page
from footfall.export import database
from footfall.summary import print_summary


def run_all(run: Run, inputs: list[str], accept_damaged: bool = False) -> None:
    found = choosing.find_files(run.settings, inputs, run.warehouse.root)
    _check_database(run)
    with run.recorded("run"):
        clean(run, found, accept_damaged)
        print_summary(run, _aggregate_and_publish(run))


def rebuild(run: Run) -> None:
    run.warehouse.require()
    _check_database(run)
    with run.recorded("rebuild"):
        history.follow_rules(run.warehouse, run.rules(), run.progress, force=True)
        print_summary(run, _aggregate_and_publish(run), read_logs=False)


def _check_database(run: Run) -> None:
    """A misspelt URL is better found before the work than after it."""
    if run.settings.database:
        database.describe(run.settings.database)


def _aggregate_and_publish(run: Run) -> dict[str, str]:
    """Returns where the results are."""
    warehouse, progress = run.warehouse, run.progress
    run.details["aggregated_days"] = refresh(warehouse, [*EVERYTHING.values()], progress)
    places = {"Tables": warehouse.root}
    with progress.step("dashboard", "Writing the dashboard"):
        places["Dashboard"] = page.write(warehouse)
    if run.settings.database or warehouse.is_local:
        with progress.step("export", "Updating the database"):
            try:
                exported = database.export(warehouse, run.settings.database)
            except Failure as error:
                progress.problem(f"{error}\nThe warehouse is whole, and the next run catches up.")
            else:
                places["Database"] = exported.target
                run.details["exported_rows"] = exported.rows
    return places
