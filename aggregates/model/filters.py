"""Reads filters, such as `device=mobile`, and spells them in SQL."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from aggregates.model.dimensions import OF_BOTS, Dimension
from aggregates.model.steps import literal
from etl.errors import UsageError
from etl.values import as_list, known, read_value

Where = Mapping[str, Any] | Iterable[str]
"""Texts such as `status>=500`, or values by name. A name may end in an operator."""

NAME_AND_OPERATOR = r"\s*(\w[\w-]*)\s*(!=|!~|>=|<=|[=~<>])"


class Filter(NamedTuple):
    dimension: Dimension
    operator: str
    values: list[object]
    """Any of them will do. None stands for unknown."""

    @property
    def keeps_only_bots(self) -> bool:
        has_a_value = (None in self.values) == self.operator.startswith("!")
        return self.dimension in OF_BOTS and has_a_value

    def sql(self, column: str) -> str:
        if self.dimension.is_list:
            test = f"size({column}) = 0" if None in self.values else "false"
            test += f" OR size(filter({column}, each -> {self._any_of('each')})) > 0"
        else:
            test = self._any_of(column)
        # Unknown is not mobile, so `device!=mobile` keeps it.
        return f"NOT coalesce({test}, false)" if self.operator.startswith("!") else f"({test})"

    def _any_of(self, column: str) -> str:
        tests = []
        for value in self.values:
            if value is None:
                tests.append(f"{column} IS NULL")
            elif self.operator.endswith("~"):
                tests.append(f"instr(lower({column}), lower({literal(value)})) > 0")
            else:
                tests.append(f"{column} {self.operator.lstrip('!')} {literal(value)}")
        return " OR ".join(tests) or "false"


def read_filters(where: Where, dimensions: Mapping[str, Dimension]) -> list[Filter]:
    """All must hold, except that `device=mobile` and `device=tablet` take both."""
    pairs = list(where.items()) if isinstance(where, Mapping) else [*map(_split, as_list(where))]
    filters: dict[object, Filter] = {}
    for number, (key, given) in enumerate(pairs):
        found = re.fullmatch(NAME_AND_OPERATOR, key)
        name, operator = found.groups() if found else (key, "=")
        dimension = known(name, dimensions, "column")
        if operator.endswith("~") and dimension.column.type != "string":
            raise UsageError(f"{name} is not text, so {operator} cannot look inside it.")
        values = [read_value(value, dimension.column) for value in as_list(given)]
        group = dimension if operator == "=" else number
        filters.setdefault(group, Filter(dimension, operator, [])).values.extend(values)
    return list(filters.values())


def _split(text: str) -> tuple[str, str]:
    if found := re.match(NAME_AND_OPERATOR, text):
        return found[0], text[found.end() :].strip()
    raise UsageError(f"A filter is COLUMN=VALUE, such as device=mobile, and '{text}' is not one.")
