"""The page-view rule, and what every other request is called."""

import polars as pl

from etl.derive.urls import ORIGIN
from etl.rules import PageViewRule


def lacks(field: str) -> pl.Expr:
    """The row's format does not log the field, so that its absence says nothing."""
    return pl.col("not_logged").str.contains(field, literal=True).fill_null(False)


def kind(rule: PageViewRule) -> pl.Expr:
    status = pl.col("status")
    is_bot = pl.col("bot").is_not_null()
    is_asset, is_call = pl.col("is_asset"), pl.col("is_call")

    conditions = [rule.bots | ~is_bot, rule.assets | ~is_asset, rule.calls | ~is_call]
    if rule.methods != "any":
        conditions.append(pl.col("method").is_in(rule.methods) | lacks("method"))
    if rule.statuses != "any":
        conditions.append(status.is_in(rule.statuses) | lacks("status"))
    is_page_view = _is_admitted(rule) & (pl.col("tracked") | pl.all_horizontal(conditions))
    return (
        pl.when("is_ignored")
        .then(pl.lit("ignored"))
        .when(is_page_view)
        .then(pl.lit("page_view"))
        .when(is_bot)
        .then(pl.lit("bot"))
        .when(status >= 400)
        .then(pl.lit("error"))
        .when(status.is_between(300, 399) & (status != 304))
        .then(pl.lit("redirect"))
        .when(is_asset)
        .then(pl.lit("asset"))
        .otherwise(pl.lit("other"))
    )


def _is_admitted(rule: PageViewRule) -> pl.Expr:
    """A pattern may fit the URL as logged, or its path and query with or without the host."""
    url = pl.col("url")
    target = url.str.replace(ORIGIN, "/")
    spellings = [url, target, pl.col("host") + target]

    def fits(patterns: tuple[str, ...]) -> pl.Expr:
        fitting = (spelling.str.contains(pattern) for pattern in patterns for spelling in spellings)
        return pl.any_horizontal(False, *fitting).fill_null(False)

    return (fits(rule.include) if rule.include else pl.lit(True)) & ~fits(rule.exclude)


def reached_goals() -> pl.Expr:
    """A goal takes any method, but a bot or a failed request reaches none."""
    succeeded = pl.col("status").is_between(200, 399) | lacks("status")
    return pl.when(succeeded & ~pl.col("kind").is_in(["bot", "ignored"])).then("goals")
