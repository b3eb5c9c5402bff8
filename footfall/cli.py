"""The `footfall` command. Each command imports what it needs, so that the quick ones stay quick."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from etl import command, turns
from etl.command import (
    ConfigFile,
    EngineName,
    FormatName,
    Inputs,
    LogFormat,
    Timezone,
    WarehouseFolder,
)
from etl.errors import UsageError
from etl.files import is_local
from etl.settings import load_settings
from etl.storage.locations import locate
from etl.storage.warehouse import Warehouse
from etl.version import own_version
from footfall import api
from footfall.output import Output, print_rows

app = command.new_app("Exact web analytics from raw access logs.")
geo_app = command.new_app("Geo data.")
app.add_typer(geo_app, name="geo")

OutputOption = Annotated[
    Output, typer.Option("--output", case_sensitive=False, help="How to print rows.")
]
MaxAge = Annotated[float, typer.Option(metavar="HOURS", help="How old the latest line may be.")]


def _open(warehouse: str | None, config: Path | None) -> Warehouse:
    return Warehouse.open(load_settings(config, warehouse=warehouse).warehouse)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"footfall {own_version()}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    inputs: Inputs = None,
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    format: FormatName = None,
    log_format: LogFormat = None,
    timezone: Timezone = None,
    accept_damaged: command.AcceptDamaged = False,
    reload: command.Reload = False,
    overlap: command.Overlap = None,
    engine: EngineName = None,
) -> None:
    """Clean, aggregate and publish whatever is new."""
    from etl.load.plan import Wishes
    from etl.run import Run
    from footfall.nightly import run_all
    from footfall.summary import print_summary

    reading = {"format": format, "log_format": log_format, "timezone": timezone, "overlap": overlap}
    this = Run.of(config, inputs or (), None, warehouse=warehouse, engine=engine, **reading)
    run_all(this, Wishes(inputs or (), accept_damaged, reload), print_summary)


@app.command()
def demo(
    warehouse: Annotated[
        str, typer.Option(metavar="DIR", help="Where results are kept.")
    ] = "demo-warehouse",
    logs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the generated logs here.")
    ] = None,
    engine: EngineName = None,
) -> None:
    """Run on five weeks of generated shop traffic."""
    from footfall.demo.tour import run_demo

    run_demo(warehouse, logs, engine)


@app.command()
def check(
    inputs: Inputs = None,
    config: ConfigFile = None,
    format: FormatName = None,
    log_format: LogFormat = None,
    timezone: Timezone = None,
) -> None:
    """Show how files would be read, without loading them."""
    from footfall import check

    check.check(
        load_settings(config, format=format, log_format=log_format, timezone=timezone), inputs or []
    )


@app.command()
def show(
    report: Annotated[
        str, typer.Argument(help="Such as pv, provinces, hourly, browsers or pages.")
    ],
    first: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day, or `yesterday`.")
    ] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last day.")] = None,
    total: Annotated[
        bool, typer.Option("--total", help="One exact figure per row for the range.")
    ] = False,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=VALUE", help="A filter, such as device=mobile. It may repeat."
        ),
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="The first N rows only.")] = None,
    output: OutputOption = Output.table,
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    engine: EngineName = None,
) -> None:
    """Print a report."""
    site = api.open(warehouse, config=config, engine=engine)
    rows = site.report_batches(report, where, first, last, total, limit, ("--from", "--to"))
    print_rows(rows, output)


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="Spark SQL. Every table is there under its name.")],
    output: OutputOption = Output.table,
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    engine: EngineName = None,
) -> None:
    """Query events, page views, sessions and reports."""
    print_rows(api.open(warehouse, config=config, engine=engine).sql_batches(query), output)


@app.command()
def export(
    target: Annotated[str, typer.Argument(help="A database URL, or a folder for CSV files.")],
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
) -> None:
    """Send the reports to a database, or write them as CSV."""
    from footfall.export import database, spreadsheets

    source = _open(warehouse, config)
    with turns.after_follower(source, source.reading):
        if database.is_database_url(target):
            exported = database.export(source, target)
            print(f"Sent {exported.rows:,} rows to {exported.target}")
        else:
            print(f"Wrote {len(spreadsheets.export(source, Path(target)))} CSV files to {target}")


@app.command()
def dashboard(warehouse: WarehouseFolder = None, config: ConfigFile = None) -> None:
    """Write the dashboard again."""
    from footfall.dashboard import page

    source = _open(warehouse, config)
    with turns.after_follower(source, source.writing):
        print(page.write(source))


@app.command()
def serve(
    inputs: Inputs = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8742,
    follow: Annotated[
        bool, typer.Option("--follow", help="Load the inputs' new lines as they come.")
    ] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Beyond loopback needs a token.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another Host name to answer to.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="FOOTFALL_TOKEN", help="The password for every request.")
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.01, help="When to stop a query.")
    ] = 30,
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    format: FormatName = None,
    log_format: LogFormat = None,
    engine: EngineName = None,
) -> None:
    """Serve the dashboard with every filter, and its API."""
    from footfall.serve import server
    from footfall.serve.access import Access

    if inputs and not follow:
        raise UsageError("Logs are read only with --follow. --warehouse names what to serve.")
    access = Access(host, allow_host or (), token)
    reading = {"format": format, "log_format": log_format}
    settings = load_settings(config, warehouse=warehouse, engine=engine, **reading)
    server.serve(settings, access, port, time_limit, (inputs or []) if follow else None)


@app.command()
def digest(
    day: Annotated[str | None, typer.Option(metavar="DATE", help="Default: yesterday.")] = None,
    output: Annotated[
        Literal["text", "markdown", "html"], typer.Option(case_sensitive=False)
    ] = "text",
    language: Annotated[Literal["en", "zh"], typer.Option(case_sensitive=False)] = "en",
    max_age: MaxAge = 48,
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    engine: EngineName = None,
) -> None:
    """Print yesterday against the same weekday before, what changed, and any trouble."""
    from footfall.digest.command import digest

    settings = load_settings(config, warehouse=warehouse, engine=engine)
    print(digest(settings, day, output, language, max_age))


@app.command()
def ddl(
    database: Annotated[str | None, typer.Option(metavar="NAME", help="The Hive database.")] = None,
    dialect: Annotated[
        Literal["spark", "hive3", "trino"],
        typer.Option(case_sensitive=False, help="The engine that will run them."),
    ] = "spark",
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
) -> None:
    """Print table definitions for Spark, Hive or Trino."""
    from footfall.ddl import definitions

    settings = load_settings(config, warehouse=warehouse)
    root = locate(settings.warehouse)
    # The settings alone must do for a cluster's warehouse, which this machine may not reach.
    is_at_hand = is_local(root) and Warehouse(root).exists()
    stored = Warehouse.open(root).manifest.reports if is_at_hand else {}
    print(definitions(root, database, settings.own_reports(stored), dialect))


@app.command()
def rebuild(
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    timezone: Timezone = None,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on without the events that are lost.")
    ] = False,
    engine: EngineName = None,
) -> None:
    """Derive and aggregate again from stored events. Needs no raw logs."""
    from etl.run import Run
    from footfall import nightly
    from footfall.summary import print_results

    nightly.rebuild(
        Run.of(config, warehouse=warehouse, timezone=timezone, engine=engine),
        accept_loss,
        print_results,
    )


@app.command()
def unload(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="As they were loaded. They may be gone.")
    ],
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    engine: EngineName = None,
) -> None:
    """Take those logs' rows out. Later runs leave them out."""
    from etl.run import Run
    from footfall import nightly

    nightly.unload(Run.of(config, warehouse=warehouse, engine=engine), files)


@app.command()
def forget(
    ip: Annotated[
        list[str] | None, typer.Option(metavar="ADDRESS", help="A client address.")
    ] = None,
    visitor: Annotated[list[str] | None, typer.Option(metavar="ID", help="A visitor_id.")] = None,
    user: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A user_id.")] = None,
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
    engine: EngineName = None,
) -> None:
    """Erase a person's requests. Later runs do not bring them back."""
    from etl.run import Run
    from footfall import nightly

    this = Run.of(config, warehouse=warehouse, engine=engine)
    nightly.forget(this, ip or [], visitor or [], user or [])


@app.command()
def status(
    max_age: MaxAge = 48,
    output: Annotated[Literal["text", "json"], typer.Option(case_sensitive=False)] = "text",
    warehouse: WarehouseFolder = None,
    config: ConfigFile = None,
) -> None:
    """Show the last run and what is loaded. Exits with 1 if something needs a person."""
    from footfall.status import as_text, status

    found = status(_open(warehouse, config), max_age)
    print(json.dumps(found, indent=2) if output == "json" else as_text(found))
    if not found["healthy"]:
        raise typer.Exit(1)


@app.command()
def verify(warehouse: WarehouseFolder = None, config: ConfigFile = None) -> None:
    """Read every stored file and compare it with the manifest. Changes nothing."""
    from footfall.status import verify

    verify(_open(warehouse, config))


@geo_app.command()
def update(
    to: Annotated[Path, typer.Option(metavar="FILE", help="Where to save it.")] = Path(
        "dbip-city-lite.mmdb"
    ),
    url: Annotated[str | None, typer.Option(help="Another address to get it from.")] = None,
) -> None:
    """Download the full DB-IP City Lite file, which has cities worldwide."""
    from footfall.geo_update import describe, download

    saved = download(to, url).resolve()
    print(f"Saved {describe(saved)} as {saved}")
    print(f"To use it, put this in your settings file: geo = '{saved}'")


def main() -> None:
    command.run_app(app)
