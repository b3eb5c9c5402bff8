"""The ranked lists that the offline page carries for each day, and the tables they are cut from."""

from dataclasses import dataclass, field

import polars as pl

from aggregates.core.catalog import REPORTS
from aggregates.core.source_goals import SOURCE_GOALS
from etl.derive.places import DIVISIONS
from etl.tables import Table
from footfall.questions.listing import FEWEST_FOR_A_RATE


@dataclass(frozen=True, eq=False)
class Breakdown:
    table: Table
    keys: tuple[str, ...]
    """Named as the query model names them."""
    sums: tuple[str, ...]
    """Measures that add up across rows. The first one ranks them."""
    others: tuple[str, ...] = ()
    """Uniques and percentiles, which the row for all the rest cannot have."""
    report: str | None = None
    """The report that a question must name, if the rows are not those of all traffic."""
    columns: dict[str, pl.Expr] = field(default_factory=dict)
    """Those that the table lacks, or has under another name."""
    where: pl.Expr | None = None
    merges: bool = False
    """Several of the table's rows can have the same keys."""
    also_by: pl.Expr | None = None
    """A second ranking, whose top rows are kept too."""
    share: int = 1
    """How many rows it keeps for each one that an ordinary list keeps."""

    @property
    def measures(self) -> tuple[str, ...]:
        return self.sums + self.others


def _table(report: str) -> Table:
    return REPORTS[report].table


def _traffic(report: str, *keys: str) -> Breakdown:
    return Breakdown(_table(report), keys, ("pv",), ("uv",))


def _own(report: str, keys: tuple[str, ...], *sums: str) -> Breakdown:
    return Breakdown(_table(report), keys, sums, report=report)


def _outcomes(report: str, *keys: str) -> Breakdown:
    sums = ("pv", "sessions", "bounces")
    return Breakdown(_table(report), keys, sums, ("uv",), merges=report == "campaigns")


def _goals_by(dimension: str, **key: pl.Expr) -> Breakdown:
    where = pl.col("dimension") == dimension
    keys, sums = ("goal", *key), ("conversions",)
    return Breakdown(_table("goals"), keys, sums, columns=key, where=where, merges=True, share=4)


def _source_goals(*keys: str) -> Breakdown:
    columns, reached = {"conversions": pl.col("sessions")}, pl.col("goal").is_not_null()
    return Breakdown(
        SOURCE_GOALS, ("goal", *keys), ("conversions",), columns=columns, where=reached, merges=True
    )


def _searches(where: pl.Expr) -> Breakdown:
    keys = ("term", "engine")
    return Breakdown(_table("search_terms"), keys, ("pv",), ("uv",), "search_terms", where=where)


def _if_enough(rate: pl.Expr, base: str) -> pl.Expr:
    return pl.when(pl.col(base) >= FEWEST_FOR_A_RATE).then(rate)


_VALUE, _CHINESE = pl.col("value"), [division.name for division in DIVISIONS]
_ON_SITE = pl.col("engine").eq_missing("on-site")
_PAGE = ("page", "host")
# A day that an older release counted has only paths.
_OR_PATH = {"page": pl.coalesce("page", "path")}

# The page takes the first that has a question's keys and measure, so narrower ones come first.
# China's provinces, devices and channels are not here: `segments` has them, with exact uniques.
BREAKDOWNS = {
    "hosts": _traffic("hosts", "host"),
    "pages": Breakdown(
        _table("pages"),
        _PAGE,
        ("pv", "timed_views", "total_time_s"),
        ("uv",),
        columns=_OR_PATH,
        also_by=_if_enough(pl.col("total_time_s") / pl.col("timed_views"), "timed_views"),
        share=3,
    ),
    "entries": Breakdown(_table("pages"), _PAGE, ("entries",), columns=_OR_PATH),
    "exits": Breakdown(_table("pages"), _PAGE, ("exits",), columns=_OR_PATH),
    "topics": _traffic("topics", "page_id"),
    "page_groups": _traffic("page_groups", "page_group"),
    "sources": _outcomes("sources", "source", "channel"),
    "campaigns": _outcomes("campaigns", "utm_campaign"),
    "media": _outcomes("campaigns", "utm_medium"),
    "referrers": Breakdown(_table("referrers"), ("referrer_host",), ("pv",), ("uv",), merges=True),
    "referred_sessions": Breakdown(
        SOURCE_GOALS, ("referrer_host",), ("sessions",), where=pl.col("goal").is_null(), merges=True
    ),
    "search_terms": _searches(~_ON_SITE),
    "site_search": _searches(_ON_SITE),
    "countries": _traffic("countries", "country"),
    "provinces": Breakdown(_table("provinces"), ("province", "country"), ("pv",), ("uv",)),
    "cities": _traffic("cities", "city", "province", "country"),
    "networks": _traffic("networks", "network", "network_type"),
    "browsers": _traffic("browsers", "browser"),
    "systems": _traffic("systems", "os"),
    "goals": _goals_by("all"),
    "channel_goals": _goals_by("channel", channel=_VALUE),
    "device_goals": _goals_by("device", device=_VALUE),
    "province_goals": _goals_by(
        "province", china_province=pl.when(_VALUE.is_in(_CHINESE)).then(_VALUE)
    ),
    "source_goals": _source_goals("source", "channel"),
    "campaign_goals": _source_goals("utm_campaign"),
    "medium_goals": _source_goals("utm_medium"),
    "referrer_goals": _source_goals("referrer_host"),
    "errors": _own("errors", ("path", "status"), "requests"),
    "broken_links": Breakdown(
        _table("broken_links"),
        ("path", "referrer"),
        ("requests",),
        ("visitors",),
        "broken_links",
        merges=True,
    ),
    "downloads": _own("downloads", ("path", "host"), "downloads", "requests", "bytes"),
    "reasons": Breakdown(
        _table("bots"), ("reason",), ("requests",), report="bots", merges=True, share=100
    ),
    "bots": _own("bots", ("bot", "category", "reason"), "requests", "bytes"),
    "latency": Breakdown(
        _table("latency"),
        ("path",),
        ("requests",),
        ("p50_ms", "p95_ms", "p99_ms"),
        report="latency",
        also_by=_if_enough(pl.col("p95_ms"), "requests"),
    ),
    "kinds": Breakdown(_table("requests"), ("kind",), ("requests",), merges=True, share=100),
    "statuses": Breakdown(_table("requests"), ("status", "kind"), ("requests", "bytes")),
}
