"""Brings a warehouse of format 1 up to format 2, in one commit. It needs no raw logs."""

from contextlib import suppress
from functools import partial

import polars as pl

from etl.derive.networks import NETWORK
from etl.engine.base import Engine
from etl.events import EVENTS, LOGGED
from etl.load.days import recount
from etl.load.derivation import Derivation, deriver
from etl.load.records import without_addresses
from etl.load.rewriting import rewrite
from etl.progress import Progress
from etl.storage.commit import Commit
from etl.storage.state import put_ledger, read_ledger
from etl.storage.warehouse import FORMAT_FILE, FORMAT_MARKER, FORMAT_VERSION, Warehouse

RETIRED = ("key_sets", "tally")


def migrate(warehouse: Warehouse, engine: Engine, progress: Progress) -> None:
    """Events gain columns and change in none. Reports stay until they are counted again."""
    if warehouse.format_version == FORMAT_VERSION:
        return
    progress.notice(f"Upgrading the warehouse to format {FORMAT_VERSION}. This happens once.")
    commit = Commit(warehouse)
    manifest, stored = commit.manifest, commit.data_files(EVENTS)
    # Keys do not depend on places, and the geo file that the rules name may be gone.
    rules = manifest.rules.model_copy(update={"geo": None, "asn": None})
    add_columns = partial(
        _with_new_columns, Derivation(rules.model_dump_json(), manifest.site_domain, "")
    )
    doing, size = f"Upgrading {manifest.events:,} stored events", sum(f.size for f in stored)
    with progress.step("migrate", doing, size) as advance:
        commit.add(EVENTS, rewrite(engine, commit, stored, add_columns, advance))
        commit.remove(EVENTS, stored)
        if manifest.events:
            keys = {"visitor_key": "visitor_id", "ip_key": "ip", "session_id_key": "session_id"}
            filled = [key for key, column in keys.items() if column in manifest.filled_columns]
            filled += ["content_key", "agent_key", "site_key", "site", "page", "resource"]
            filled += ["agent_type", *NETWORK]
            manifest.filled_columns = sorted([*manifest.filled_columns, *filled])
        recount(engine, commit, list(manifest.days))
        put_ledger(commit, read_ledger(warehouse))
        for name in RETIRED:
            commit.drop(f"_state/{name}")
            manifest.tables.pop(name, None)
        _mask_records(commit)
        commit.put(FORMAT_FILE, FORMAT_MARKER)
        commit.apply()
    warehouse.format_version = FORMAT_VERSION


def _mask_records(commit: Commit) -> None:
    warehouse = commit.warehouse
    names = [
        f"runs/{each.name}" for each in warehouse.files.children(warehouse.path("_state/runs"))
    ]
    for name in [*names, "last-run.json"]:
        record = warehouse.read_state(name) or b""
        with suppress(ValueError, KeyError):  # It is not a record.
            if (masked := without_addresses(record)) != record:
                commit.put(f"_state/{name}", masked)


def _with_new_columns(derivation: Derivation, stored: pl.DataFrame) -> pl.DataFrame:
    schema = EVENTS.polars_schema
    stored = stored.cast({name: schema[name] for name in stored.columns})
    derived = deriver(derivation)(stored.select(c.name for c in LOGGED if c.name in stored))
    new = [name for name in EVENTS.names if name not in stored and name != "day"]
    return stored.with_columns(derived[name].cast(schema[name]) for name in new)
