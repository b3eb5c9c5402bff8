"""Deletes files that were set aside, when people's rows must go. Nothing else reads them."""

import re
from datetime import date

from etl.files import Entry
from etl.run import Run
from etl.storage.warehouse import STRAYS


def discard_strays(run: Run, through: date | None = None) -> None:
    """Those that can hold rows of that day or before, or else all."""
    files, folder = run.warehouse.files, run.warehouse.path(STRAYS)

    def due(entry: Entry) -> list[str]:
        """A folder is named after its day, or after the time at which it was set aside."""
        day = entry.is_folder and re.match(r"(?:day=)?([0-9]{4}-?[0-9]{2}-?[0-9]{2})", entry.name)
        if not through or (day and date.fromisoformat(day[1]) <= through):
            return [entry.path]
        inside = files.children(entry.path) if entry.is_folder else []
        return [path for each in inside for path in due(each)]

    found = [path for entry in files.children(folder) for path in due(entry)]
    for path in found:
        files.delete(path)
    if found:
        run.progress.notice(f"Deleted files that had been set aside in {folder}.")
