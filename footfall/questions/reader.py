"""One state of a warehouse, with an engine to ask about it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

import polars as pl

from aggregates.model.filters import Filter
from aggregates.model.query import Query
from aggregates.model.scope import Scope
from etl.engine.base import Engine
from etl.storage.warehouse import Warehouse


class Reader:
    def __init__(self, warehouse: Warehouse, engine: Engine) -> None:
        self.warehouse, self.manifest, self.engine = warehouse, warehouse.manifest, engine
        self._root = Scope(engine, warehouse, ())

    def scope(self, days: Collection[date], filters: Sequence[Filter] = ()) -> Scope:
        """All of a reader's scopes share their views of the files."""
        logged = self.manifest.days
        self.engine.expect(sum(logged[day].events for day in days if day in logged))
        return replace(self._root, days=days, filters=filters)

    def fetch(self, sql: str) -> pl.DataFrame:
        return pl.concat(self.engine.fetch(sql))

    def count(self, query: Query, scope: Scope) -> pl.DataFrame:
        return self.fetch(query.sql(scope))

    def keep(self, sql: str) -> str:
        return self.engine.keep(sql)
