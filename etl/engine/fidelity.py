"""Translates a user's Spark SQL for DuckDB, but only as far as the answer is sure to be Spark's.

sqlglot translates most things without complaint, also where the two mean something different. So
each kind of expression is either listed here, or refused. The tests ask both engines about each.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import OptimizeError, SqlglotError, UnsupportedError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify

from etl.engine.base import NOT_A_QUERY, NoSuchTable
from etl.engine.translation import in_duckdb
from etl.errors import UsageError
from etl.tables import Table

ON_SPARK = "To have Spark itself run it, give --engine spark."

THE_SAME = """
    Select From Where Group Having Order Ordered Limit Offset Join With CTE Subquery Union Except
    Intersect Distinct Table TableAlias Alias Column Identifier Star Values Tuple Paren Hint Lateral
    JoinHint Rollup Cube GroupingSets Window WindowSpec Filter IgnoreNulls
    Null Boolean Literal RawString DataType Var Interval Array Explode
    And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Exists Case If Coalesce
    Nullif Neg Abs Greatest Least Pow
    Count CountIf Sum Avg Min Max ArgMax ArgMin LogicalAnd LogicalOr Median Quantile Stddev
    StddevPop StddevSamp ArrayAgg ArrayUniqueAgg ArraySort ArrayContains
    RowNumber Rank DenseRank PercentRank CumeDist Ntile Lag Lead FirstValue LastValue
    Lower Upper Length Trim StartsWith EndsWith Contains StrPosition Replace Left Right
    RegexpLike RegexpExtract
    Year Quarter Month Day DayOfMonth DayOfYear WeekOfYear Hour Minute CurrentDate
""".split()  # noqa: SIM905
FAMILIES = {
    "integer": exp.DataType.INTEGER_TYPES,
    "real": exp.DataType.REAL_TYPES,
    "text": exp.DataType.TEXT_TYPES,
    "date": {exp.DType.DATE},
    "instant": {exp.DType.TIMESTAMP, exp.DType.TIMESTAMPTZ},
    "boolean": {exp.DType.BOOLEAN},
}
ISO_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"

Node = Any
Rule = Callable[[Node], exp.Expr | None]
"""Gives what means the same in DuckDB, or None if nothing does."""


def translate_faithfully(sql: str, tables: Sequence[Table]) -> str:
    tree = _parse(sql)
    names = _name_columns(tree)
    schema: dict[str, object] = {t.name: {c.name: c.type for c in t.columns} for t in tables}
    known = schema.keys() | {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for table in tree.find_all(exp.Table):
        if not isinstance(table.this, exp.Identifier) or table.db:
            raise _unfaithful(table)
        if table.name.lower() not in known:
            raise NoSuchTable(f"The query is not valid: there is no table {table.name}.")
    try:
        tree = annotate_types(
            qualify(tree, schema=schema, dialect="spark"), schema, dialect="spark"
        )
        for node in reversed(list(tree.dfs())):  # Children first.
            if type(node).__name__ not in THE_SAME:
                _translate_node(node)
        for column in tree.selects:
            if isinstance(column, exp.Alias) and column.alias in names:
                column.set("alias", exp.to_identifier(names[column.alias], quoted=True))
        return in_duckdb(tree)
    except OptimizeError as error:
        raise UsageError(f"The query is not valid: {error}. {ON_SPARK}") from error
    except UnsupportedError as error:
        raise _unfaithful(tree) from error


def _parse(sql: str) -> exp.Query:
    try:
        parsed = sqlglot.parse(sql, read="spark")
    except SqlglotError as error:
        if re.search(r"(?i)\bINSERT\s+(INTO|OVERWRITE)\b", sql):
            raise UsageError(NOT_A_QUERY) from error
        cause = str(error).splitlines()[0].rstrip(".")
        raise UsageError(f"The query is not valid: {cause}. {ON_SPARK}") from error
    statements = [each for each in parsed if each and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1 or statements[0].find(exp.DML, exp.DDL, exp.Into):
        raise UsageError(NOT_A_QUERY)
    [tree] = statements
    if isinstance(tree, exp.Query):
        return tree
    if re.match(r"(?i)\s*(EXPLAIN|VALUES|TABLE)\b", sql):
        raise _unfaithful(tree)
    raise UsageError(NOT_A_QUERY)


def _name_columns(tree: exp.Query) -> dict[str, str]:
    """Call each column much as Spark would. Returns the names as typed, by their lower case."""
    for column in tree.selects:
        if not isinstance(column, exp.Alias | exp.Column | exp.Star):
            name = column.sql("spark", normalize_functions="lower").replace("count(*)", "count(1)")
            column.replace(exp.alias_(column.copy(), name, quoted=True))
    return {name.lower(): name for name in tree.named_selects}


def _unfaithful(node: exp.Expr) -> UsageError:
    text = re.sub(r"`\w+`\.|`", "", node.sql("spark", comments=False))[:80]
    return UsageError(f"The embedded engine might not answer {text} as Spark does. {ON_SPARK}")


def _translate_node(node: exp.Expr) -> None:
    rule = RULES.get(type(node).__name__)
    if not rule or (same := rule(node.copy())) is None:
        raise _unfaithful(node)
    same.type = same.type or node.type
    node.replace(same)


def _family(node: Node) -> str | None:
    kind = node if isinstance(node, exp.DataType) else node.type
    return next((name for name, types in FAMILIES.items() if kind and kind.this in types), None)


def _in_duckdb_terms(template: str, *parts: exp.Expr) -> exp.Expr:
    return exp.replace_placeholders(sqlglot.parse_one(template, read="duckdb"), *parts)


def _is_text_like(node: Node, pattern: str) -> bool:
    return bool(node and node.is_string and re.fullmatch(pattern, node.name, re.DOTALL))


def _if(condition: Callable[[Node], object]) -> Rule:
    return lambda node: node if condition(node) else None


def _are_numbers(node: Node) -> bool:
    return {_family(node.left), _family(node.right)} <= {"integer", "real"}


def _cast(node: Node) -> exp.Expr | None:
    value, source, target = node.this, _family(node.this), _family(node.to)
    if node.to.is_type("decimal", "float") or not source or not target:
        return None
    if (source, target) == ("real", "integer"):  # Spark cuts the decimals off. DuckDB rounds.
        value = _in_duckdb_terms("trunc(?)", value)
    elif (source, target) == ("text", "integer"):
        digits = r"TRY_CAST(regexp_extract(?, '^\s*([-+]?\d+)(\.\d*)?\s*$', 1) AS BIGINT)"
        value = _in_duckdb_terms(digits, value)
    elif (source, target) == ("text", "real"):
        value = _in_duckdb_terms("TRY_CAST(? AS DOUBLE)", value)
    elif source == "text" and target in ("date", "instant"):
        if not _is_text_like(value, ISO_TIME):
            return None
    elif source != target and (source, target) not in {
        *(("integer", "real"), ("boolean", "integer"), ("boolean", "real"), ("integer", "boolean")),
        *(("integer", "text"), ("boolean", "text"), ("date", "text")),
        *(("instant", "date"), ("date", "instant")),
    }:
        return None
    return exp.Cast(this=value, to=node.to)


def _is_a_time(value: Node) -> bool:
    return _family(value) in ("date", "instant") or _is_text_like(value, ISO_TIME)


def _add(node: Node) -> exp.Expr | None:
    left = _family(node.left)
    if isinstance(node.right, exp.Interval) and left in ("date", "instant"):
        is_whole_days = node.right.text("unit").upper().startswith(("DAY", "WEEK", "MONTH", "YEAR"))
        return exp.cast(node, "date") if left == "date" and is_whole_days else node
    return (
        node if _are_numbers(node) or (left, _family(node.right)) == ("date", "integer") else None
    )


def _divide(node: exp.Binary) -> exp.Expr | None:
    is_whole = {_family(node.left), _family(node.right)} == {"integer"}
    if not (is_whole if isinstance(node, exp.IntDiv) else _are_numbers(node)):
        return None
    return type(node)(this=node.left, expression=_in_duckdb_terms("nullif(?, 0)", node.right))


def _round(node: exp.Round) -> exp.Expr | None:
    if _family(node.this) == "integer":
        return node
    # Spark rounds the number as it is written, and not its binary value.
    rounded = "CAST(round(CAST(? AS DECIMAL(38, 14)), ?) AS DOUBLE)"
    return _in_duckdb_terms(rounded, node.this, node.args.get("decimals") or exp.Literal.number(0))


def _joins_text(node: Node) -> bool:
    return all(_family(part) in ("text", "integer", "date") for part in node.iter_expressions())


def _starts_at_one_or_later(node: Node) -> bool:
    bounds = [bound for key in ("start", "length") if (bound := node.args.get(key))]
    return all(isinstance(b, exp.Literal) and b.is_int and int(b.name) > 0 for b in bounds)


RULES: dict[str, Rule] = {
    **dict.fromkeys(["Cast", "TryCast"], _cast),
    **dict.fromkeys(["Add", "Sub"], _add),
    **dict.fromkeys(["Div", "IntDiv", "Mod"], _divide),
    **dict.fromkeys(["Floor", "Ceil"], lambda node: exp.cast(node, "bigint")),
    **dict.fromkeys(["Concat", "ConcatWs", "DPipe"], _if(_joins_text)),
    **dict.fromkeys(["Like", "ILike"], _if(lambda node: _is_text_like(node.right, r"[^\\]*"))),
    **dict.fromkeys(["TsOrDsToDate", "TimeStrToTime"], _if(lambda node: _is_a_time(node.this))),
    **dict.fromkeys(
        ["TsOrDsAdd", "DateTrunc", "TimestampTrunc"], _if(lambda n: _is_a_time(n.this))
    ),
    "DateDiff": _if(lambda node: node.text("unit").upper() in ("", "DAY")),
    "DayOfWeek": lambda node: _in_duckdb_terms("(dayofweek(?) + 1)", node.this),
    "TimeToStr": _if(
        lambda node: _is_text_like(node.args["format"], r"(?:%[YmdHMS](?:strict)?|[-/: ])+")
    ),
    "Mul": _if(_are_numbers),
    "Round": _round,
    "Substring": _if(_starts_at_one_or_later),
    "RegexpReplace": _if(lambda node: _is_text_like(node.args.get("replacement"), r"[^$\\]*")),
    "ArraySize": lambda node: _in_duckdb_terms("coalesce(?, -1)", node),
}
