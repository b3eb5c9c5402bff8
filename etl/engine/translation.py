"""Turns the pipeline's Spark SQL into DuckDB's. The tests compare every result with Spark's."""

from functools import lru_cache

from sqlglot import ErrorLevel, exp, parse_one

# sqlglot leaves these with the type that DuckDB gives them, which is not Spark's.
RESULT_TYPES: dict[type[exp.Expr], str] = {
    exp.DateTrunc: "date",
    exp.TsOrDsAdd: "date",
    exp.TimestampTrunc: "timestamptz",
}
UNITS = {"YYYY": "YEAR", "YY": "YEAR", "MON": "MONTH", "MM": "MONTH", "DD": "DAY"}


@lru_cache(maxsize=512)
def translate(sql: str) -> str:
    return in_duckdb(parse_one(sql, read="spark"))


def in_duckdb(tree: exp.Expr) -> str:
    """Raises UnsupportedError, where sqlglot would only warn."""
    for node in reversed(list(tree.find_all(exp.Hint, exp.CountIf, exp.Quantile, *RESULT_TYPES))):
        if isinstance(node, exp.Hint):  # Advice to Spark's planner changes no result.
            node.pop()
        elif isinstance(node, exp.CountIf) and not isinstance(node.this, exp.Distinct):
            # DuckDB's `count_if` of nothing but NULLs is NULL, and Spark's is 0.
            node.replace(exp.Count(this=exp.case().when(node.this, "1")))
        elif isinstance(node, exp.Quantile):
            # sqlglot would give DuckDB's `quantile`, which picks a value where Spark interpolates.
            arguments = [node.this, node.args["quantile"]]
            node.replace(exp.Anonymous(this="quantile_cont", expressions=arguments))
        else:
            if unit := UNITS.get(node.text("unit").upper()):
                node.set("unit", exp.var(unit))
            node.replace(
                exp.Cast(this=node.copy(), to=exp.DataType.build(RESULT_TYPES[type(node)]))
            )
    return tree.sql("duckdb", copy=False, comments=False, unsupported_level=ErrorLevel.RAISE)
