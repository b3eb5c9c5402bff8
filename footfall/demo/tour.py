"""`footfall demo`: the ordinary run, on generated logs, in a warehouse of its own."""

import tempfile
from importlib.resources import as_file
from pathlib import Path

from etl.errors import UsageError
from etl.load.plan import Wishes
from etl.run import Run
from etl.storage.warehouse import Warehouse
from footfall.demo import SETTINGS, write_logs
from footfall.nightly import run_all
from footfall.summary import print_summary

# The usual `main` format with the time taken, which fills the latency report.
LOG_FORMAT = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent" "$http_x_forwarded_for" $request_time'
)


def run_demo(warehouse: str, keep_logs_in: Path | None, engine: str | None) -> None:
    with as_file(SETTINGS) as settings:
        run = Run.of(settings, warehouse=warehouse, engine=engine, log_format=LOG_FORMAT)
    if run.warehouse.exists():
        stored = Warehouse.open(warehouse).manifest
        if stored.days and stored.rules != run.settings.rules(stored.rules):
            raise UsageError(f"{run.warehouse.root} holds real data. Give the demo another folder.")
    if keep_logs_in and keep_logs_in.exists() and any(keep_logs_in.iterdir()):
        raise UsageError(f"{keep_logs_in} is not empty. Give --logs a new folder.")
    with tempfile.TemporaryDirectory(prefix="footfall-demo-") as scratch:
        logs = keep_logs_in or Path(scratch)
        with run.progress.step("generate", "Making up five weeks of a shop's traffic"):
            write_logs(logs)
        run_all(run, Wishes([str(logs)]), summary=print_summary)
