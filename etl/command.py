"""What the `footfall` command and the spark-submit jobs share: their options and their exits."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from etl.errors import Failure, is_debugging
from etl.progress import console, harmless

Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[INPUT]...", help="Log files, folders or globs. Default: the settings' inputs."
    ),
]
WarehouseFolder = Annotated[
    str | None,
    typer.Option("--warehouse", metavar="DIR", help="Where results are kept. Default: warehouse."),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        help="The settings. Default: conf/footfall.toml, if there is one.",
    ),
]
FormatName = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="The logs' format. Default: recognise it."),
]
LogFormat = Annotated[
    str | None,
    typer.Option(
        "--log-format", metavar="TEXT", help="An nginx log_format or Apache LogFormat, as pasted."
    ),
]
Timezone = Annotated[
    str | None,
    typer.Option(
        "--timezone",
        metavar="ZONE",
        help="Report days and hours in this zone, such as Asia/Shanghai.",
    ),
]
EngineName = Annotated[
    str | None,
    typer.Option(
        "--engine",
        metavar="embedded|spark",
        help="Default: spark under spark-submit and for Hadoop's URLs, else embedded (no Java).",
    ),
]
AcceptDamaged = Annotated[
    bool,
    typer.Option(
        "--accept-damaged",
        help="Load what can be read of the named files, which will never be whole.",
    ),
]
Reload = Annotated[
    bool, typer.Option("--reload", help="Read the inputs again, in place of their stored rows.")
]
Overlap = Annotated[
    str | None,
    typer.Option(
        "--overlap",
        metavar="copy|separate",
        help="What to take two logs for when it is not clear whether one repeats the other.",
    ),
]


def new_app(description: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=description,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def describe(error: BaseException) -> str | None:
    """A message for anything that a user or a machine can cause. None for a fault of ours."""
    if isinstance(error, Failure):
        return str(error)
    is_from_spark = type(error).__module__.startswith(("py4j", "pyspark"))
    if is_from_spark or isinstance(error, ConnectionError):
        from etl.engine import jvm  # Most commands never load Spark.

        if ending := jvm.ending():
            return f"Spark's JVM {ending}. Nothing stored was harmed."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Nothing stored was harmed."
    if is_from_spark:
        causes = re.findall(
            r"^(?:Caused by: |: )?([\w.]*(?:Error|Exception)\b.*)", str(error), re.M
        )
        cause = causes[-1] if causes else str(error).strip().partition("\n")[0]
        return (
            f"Spark failed: {cause[:600]}\nNothing stored was harmed. FOOTFALL_DEBUG=1 shows more."
        )
    return None


def run_app(app: typer.Typer) -> None:
    try:
        app()
    except Exception as error:
        message = describe(error)
        if message is None or is_debugging():
            raise
        console.print(harmless(message), style="red")
        sys.exit(getattr(error, "exit_status", 1))


def run_job(job: Callable[..., None]) -> None:
    app = new_app()
    app.command()(job)
    run_app(app)
