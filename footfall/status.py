"""`footfall status` and `footfall verify`: does the warehouse need a person? Neither changes it."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from aggregates.core.catalog import reports_with
from etl.errors import Failure
from etl.load.repair import ACCEPT_LOSS
from etl.progress import counted, harmless
from etl.run import RUNNING
from etl.storage.inspection import inspect
from etl.storage.lock import is_held
from etl.storage.state import read_ledger, read_secrets
from etl.storage.warehouse import Warehouse

RECENT_DAYS = 60
"""Days with no log are listed this far back from the latest one."""


PROBLEMS = {
    "killed": "The run that began at {started} was killed, or could not write its record.",
    "killedEarly": "The run that began was killed, or could not write its record.",
    "noRun": "No run has finished.",
    "failed": "The last run failed: {problem}",
    "stale": "The latest line is {hours:,.0f} hours old. Are logs still arriving?",
    "empty": "No line has been loaded.",
    "damaged": "{fault} `footfall rebuild` sees to it.",
    "lost": "Events of {day} are lost. Put their logs back, or run {command}.",
    "behind": "Some reports are behind the events. `footfall run` brings them up to date.",
    "other": "{problem}",
}


class Problem(NamedTuple):
    """Kept in parts, so that a digest can say it in another language."""

    kind: str
    blanks: dict[str, object]

    @property
    def text(self) -> str:
        return PROBLEMS[self.kind].format(**self.blanks)


def status(warehouse: Warehouse, oldest_hours: float) -> dict[str, Any]:
    state, problems = look_over(warehouse, oldest_hours)
    return {"healthy": not problems, "problems": [each.text for each in problems], **state}


def look_over(warehouse: Warehouse, oldest_hours: float) -> tuple[dict[str, Any], list[Problem]]:
    manifest, now = warehouse.manifest, datetime.now(UTC)
    logged = sorted(
        when for when, day in manifest.days.items() if day.events or day.lost or day.is_expired
    )
    # One line with a clock that is years ahead must not make a dead feed look alive.
    seconds = [extent.last for day in manifest.days.values() for extent in day.logs.values()]
    second = max((each for each in seconds if each <= now.timestamp() + 86_400), default=None)
    latest = None if second is None else datetime.fromtimestamp(second, UTC)
    age = None if latest is None else round((now - latest) / timedelta(hours=1), 1)
    until = max((day for day in logged if day <= now.date()), default=None)
    recent = [until - timedelta(back) for back in range(RECENT_DAYS, 0, -1)] if until else []
    last_run, is_running = _last_run(warehouse), is_held(warehouse.root)

    problems = []
    if not is_running and (started := warehouse.read_state(RUNNING)) is not None:
        problems.append(
            Problem("killed" if started else "killedEarly", {"started": started.decode()})
        )
    elif last_run is None and not is_running:
        problems.append(Problem("noRun", {}))
    elif last_run and last_run["exit_status"]:
        problems += [Problem("failed", {"problem": each}) for each in last_run["problems"]]
    if age is not None and age > oldest_hours:
        problems.append(Problem("stale", {"hours": age}))
    elif latest is None and warehouse.format_version > 1:
        problems.append(Problem("empty", {}))
    if not is_running:
        problems += _faults(warehouse, thorough=False)[0]
    state = {
        "running": is_running,
        "last_run": last_run
        and {key: last_run[key] for key in ("command", "started", "exit_status")},
        "latest_line": latest and latest.isoformat(),
        "latest_line_age_hours": age,
        "first_day": str(logged[0]) if logged else None,
        "last_day": str(logged[-1]) if logged else None,
        "days_with_no_log": [str(day) for day in recent if day > logged[0] and day not in logged],
        "logs": len({log for day in manifest.days.values() for log in day.logs}),
        "events": manifest.events,
        "rejects": manifest.rejects,
    }
    return state, problems


def _last_run(warehouse: Warehouse) -> dict[str, Any] | None:
    try:
        return dict(json.loads(warehouse.read_state("last-run.json") or b""))
    except ValueError:
        return None


def _faults(warehouse: Warehouse, thorough: bool) -> tuple[list[Problem], int]:
    """What is wrong, and how many files were looked at."""
    manifest, findings = warehouse.manifest, inspect(warehouse, thorough)
    faults = [Problem("damaged", {"fault": fault}) for fault in findings]
    faults += [
        Problem("lost", {"day": when, "command": ACCEPT_LOSS})
        for when, day in sorted(manifest.days.items())
        if day.needs_a_person
    ]
    try:
        read_ledger(warehouse)
        read_secrets(warehouse)
    except Failure as error:
        faults.append(Problem("other", {"problem": error}))
    newest = max((day.revision for day in manifest.days.values()), default=None)
    built = [manifest.tables.get(name) for name in reports_with(manifest.reports)]
    if newest is not None and any(each is None or each.revision < newest for each in built):
        faults.append(Problem("behind", {}))
    return faults, findings.files


def as_text(found: dict[str, Any]) -> str:
    run, none = found["last_run"], "none"
    events, rejects, logs = (
        counted(found[f"{noun}s"], noun) for noun in ("event", "reject", "log")
    )
    rows = {
        "Last run": f"{run['command']} at {run['started']}, exit {run['exit_status']}"
        if run
        else none,
        "Running now": "yes" if found["running"] else "no",
        "Latest line": found["latest_line"]
        and f"{found['latest_line']}, {found['latest_line_age_hours']:,g} hours ago",
        "Days": found["first_day"] and f"{found['first_day']} to {found['last_day']}",
        "With no log": ", ".join(found["days_with_no_log"]),
        "Loaded": f"{events} and {rejects}, from {logs}",
    }
    lines = [f"{name + ':':<14}{value or none}" for name, value in rows.items()]
    return harmless("\n".join([*lines, "", *(found["problems"] or ["All is well."])]))


def verify(warehouse: Warehouse) -> None:
    if is_held(warehouse.root):
        raise Failure(f"A run is changing {warehouse.root}. Try again when it ends.")
    faults, files = _faults(warehouse, thorough=True)
    print(
        harmless(
            "\n".join(
                [each.text for each in faults] or [f"All {counted(files, 'file')} are whole."]
            )
        )
    )
    if faults:
        raise Failure(f"The warehouse has {counted(len(faults), 'fault')}, named above.")
