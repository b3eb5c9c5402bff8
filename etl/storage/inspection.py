"""Compares the files in a warehouse with its manifest. It changes nothing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from etl.engine.machine import embedded_capacity
from etl.files import Entry
from etl.storage.commit import EMPTY_FILE
from etl.storage.parquet import read_batches
from etl.storage.warehouse import Warehouse
from etl.tables import WHOLE, DataFile, place

RECENT_DAYS = 4
"""On a remote file system each listing is a request, so a quick look is at these days only."""


@dataclass
class Findings:
    damaged: dict[tuple[str, str, str], str] = field(default_factory=dict)
    """What is wrong with each listed file, by its table's folder, its partition and its name."""
    strays: dict[str, Entry] = field(default_factory=dict)
    """Parquet files that other readers would take for a table's, by their path in the warehouse."""
    files: int = 0

    def __iter__(self) -> Iterator[str]:
        for (folder, partition, name), fault in self.damaged.items():
            yield f"{place(folder, partition)}/{name} {fault}."
        yield from (f"{path} is not one of the warehouse's files." for path in self.strays)


def inspect(warehouse: Warehouse, thorough: bool = False) -> Findings:
    """A quick look compares names and sizes. A thorough one also reads every file."""
    findings, manifest = Findings(), warehouse.manifest
    recent = {WHOLE, *map(str, sorted(manifest.days)[-RECENT_DAYS:])}
    to_read: dict[tuple[str, str, str], Entry] = {}
    for folder, listed in manifest.files.items():
        top = warehouse.files.children(warehouse.path(folder))
        days = {each.name.removeprefix("day=") for each in top if each.name.startswith("day=")}
        for partition in sorted({WHOLE, *days, *listed}):
            if not (
                warehouse.is_local or thorough or partition in recent or partition not in listed
            ):
                continue
            where = place(folder, partition)
            entries = top if partition == WHOLE else warehouse.files.children(warehouse.path(where))
            found = {each.name: each for each in entries if _is_data(each)}
            for name, size in listed.get(partition, {}).items():
                findings.files += 1
                entry = found.pop(name, None)
                if fault := _fault(entry, size):
                    findings.damaged[folder, partition, name] = fault
                elif entry and thorough:
                    to_read[folder, partition, name] = entry
            is_placeholder = partition == WHOLE and not listed
            findings.strays |= {
                f"{where}/{name}": each
                for name, each in found.items()
                if not (is_placeholder and name == EMPTY_FILE)
            }
    with ThreadPoolExecutor(embedded_capacity()[0]) as threads:
        faults = zip(to_read, threads.map(_fault_in_reading, to_read.values()), strict=True)
        findings.damaged |= {file: fault for file, fault in faults if fault}
    return findings


def _is_data(entry: Entry) -> bool:
    """Readers of Parquet folders pass over names that begin with a dot or an underscore."""
    return not entry.is_folder and entry.name.endswith(".parquet") and entry.name[0] not in "._"


def _fault(entry: Entry | None, size: int) -> str | None:
    if entry is None:
        return "is missing"
    if entry.size != size:
        return f"has {entry.size:,} bytes, and should have {size:,}"
    return None


def _fault_in_reading(entry: Entry) -> str | None:
    try:
        for _ in read_batches(DataFile(entry.path, WHOLE, entry.size)):
            pass
    except (OSError, ValueError) as error:
        return f"cannot be read: {str(error).splitlines()[0].rstrip('.')}"
    return None
