"""The whole run: clean, aggregate and publish whatever is new."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from aggregates.core.catalog import reports_with
from aggregates.everything import refresh_everything
from etl.clean import clean
from etl.errors import Failure
from etl.load import history, repair, unloading
from etl.load.inputs import find_files
from etl.load.plan import Wishes
from etl.progress import counted
from etl.run import Run
from footfall import forget as erasure
from footfall.dashboard import page
from footfall.explaining import disguised_views, explain_no_page_views
from footfall.export import database

Summary = Callable[[Run, dict[str, str]], None]
"""Called with where the results are, also when the run is about to fail for a file or database."""


def run_all(run: Run, wishes: Wishes, summary: Summary = lambda *_: None) -> None:
    found = find_files(run.settings, list(wishes.inputs), run.warehouse.root)
    _check_settings(run)
    with run.recorded("run"):
        run.accounting = clean(run, found, wishes)
        explain_no_page_views(run)
        before = sum(disguised_views(run).values())
        places = _aggregate_and_publish(run)
        run.accounting.disguised = disguised_views(run)
        run.accounting.newly_disguised = sum(run.accounting.disguised.values()) - before
        summary(run, places)


def rebuild(run: Run, accept_loss: bool, summary: Summary) -> None:
    run.warehouse.require()
    _check_settings(run)
    with run.recorded("rebuild"):
        repair.repair(run, thorough=True)
        if accept_loss:
            repair.accept_losses(run)
        history.follow_rules(run, run.rules(), force=True)
        for loss in repair.losses(run):
            run.progress.problem(loss)
        summary(run, _aggregate_and_publish(run))


def unload(run: Run, locations: list[str]) -> None:
    run.warehouse.require()
    _check_settings(run)
    with run.recorded("unload"):
        repair.repair(run)
        events, rejects = unloading.unload(run, locations)
        print(f"Took out {counted(events, 'event')} and {counted(rejects, 'reject')}.")
        _aggregate_and_publish(run)


def forget(run: Run, addresses: list[str], visitors: list[str], users: list[str]) -> None:
    keys = erasure.keys_of(addresses, visitors, users)
    run.warehouse.require()
    _check_settings(run)
    with run.recorded("forget"):
        repair.repair(run)
        erasure.forget(run, keys)
        _aggregate_and_publish(run)


def _check_settings(run: Run) -> None:
    """A misspelt name is better found before the work than after it."""
    reports_with(run.settings.reports)
    if run.settings.database:
        database.check(run.settings.database)


def _aggregate_and_publish(run: Run) -> dict[str, str]:
    """Returns where the results are."""
    warehouse, progress = run.warehouse, run.progress
    refresh_everything(run)
    # Each of the two keeps one core busy.
    with ThreadPoolExecutor(1) as beside:
        dashboard = beside.submit(page.write, warehouse)
        exported = _export(run) if run.settings.database or warehouse.is_local else {}
        with progress.step("dashboard", "Writing the dashboard"):
            return {"Tables": warehouse.root, "Dashboard": dashboard.result(), **exported}


def _export(run: Run) -> dict[str, str]:
    with run.progress.step("export", "Updating the database"):
        try:
            exported = database.export(run.warehouse, run.settings.database)
        except Failure as error:
            run.progress.problem(f"{error}\nThe warehouse is whole, and the next run catches up.")
            return {}
    run.record["exported_rows"] = exported.rows
    return {"Database": exported.target}
