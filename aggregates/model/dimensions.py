"""Everything that rows can be grouped and filtered by, each defined once."""

from dataclasses import dataclass, replace

from aggregates.model.steps import literal
from aggregates.model.tables import PAGE_VIEWS, SESSIONS, UTM_TAGS
from etl.derive.places import DIVISIONS
from etl.events import EVENTS
from etl.tables import Column


@dataclass(frozen=True, eq=False)
class Dimension:
    column: Column
    sql: dict[str, str]
    """By the name of each table that has it."""
    is_list: bool = False
    """A row has any number of its values, and passes a filter if one of them does."""

    def named(self, name: str, description: str | None = None) -> "Dimension":
        column = Column(name, self.column.type, description or self.column.description)
        return replace(self, column=column)

    @property
    def of_day(self) -> str | None:
        """Its SQL, if it follows from `day` alone."""
        return self.sql.get("events") if self.column.type == "date" else None


def everywhere(column: Column, sql: str) -> Dimension:
    return Dimension(column, dict.fromkeys(("events", "page_views", "sessions"), sql))


def _as_stored(name: str) -> Dimension:
    tables = [table for table in (EVENTS, SESSIONS, PAGE_VIEWS) if name in table.names]
    return Dimension(tables[0][name], {table.name: name for table in tables})


def _of_events(name: str, description: str, sql: str) -> Dimension:
    return Dimension(Column(name, "string", description), {"events": sql})


def _of_session(name: str, in_views: str) -> Dimension:
    return Dimension(SESSIONS[name], {"sessions": name, "page_views": in_views})


_IN_CHINA = f"province IN ({', '.join(literal(division.name) for division in DIVISIONS)})"
CHINESE_PROVINCE = f"if({_IN_CHINA}, province, NULL)"
PERSONAL = ("ip", "visitor_id", "session_key")
_STORED = """
    day hour hour_start host path page_id page_group entry_page exit_page first_page last_page
    referrer_host referrer_name search_term site_search browser browser_version os device
    country province city status method referrer resource page site asn network network_type
"""
_IS_DISGUISED = "kind = 'disguised_bot'"
_ALL = [
    *map(_as_stored, [*_STORED.split(), *PERSONAL]),
    *(
        everywhere(Column(name, "date", f"The {name}'s first day."), f"trunc(day, '{name}')")
        for name in ("week", "month", "year")
    ),
    _of_events(
        "kind",
        "As in `events`, or `disguised_bot` for a page view of one of `bot_visitors`.",
        "kind",
    ),
    _of_events(
        "bot",
        "The bot's name, or `Disguised bot`. NULL for people.",
        f"if({_IS_DISGUISED}, 'Disguised bot', bot)",
    ),
    _of_events(
        "bot_category",
        EVENTS["bot_category"].description,
        f"if({_IS_DISGUISED}, 'disguised', bot_category)",
    ),
    _of_events(
        "reason",
        "Why it counts as a bot's: `user_agent`, or the reason in `bot_visitors`.",
        f"CASE WHEN bot IS NOT NULL THEN 'user_agent' WHEN {_IS_DISGUISED} THEN verdict END",
    ),
    _of_events(
        "client",
        "Whose request it is, of any kind: `person`, `bot` or `ignored`.",
        "CASE WHEN kind = 'ignored' THEN kind WHEN kind = 'bot' OR verdict IS NOT NULL THEN 'bot' "
        "ELSE 'person' END",
    ),
    _of_session("source", "source"),
    *(_of_session(name, f"session_{name}") for name in ("channel", *UTM_TAGS)),
    Dimension(
        Column("referrer_channel", "string", "The request's own channel, not its session's."),
        {"events": "channel", "page_views": "channel", "sessions": "channel"},
    ),
    everywhere(
        Column("china_province", "string", "`province` if it is one of China's, else NULL."),
        CHINESE_PROVINCE,
    ),
    Dimension(Column("goal", "string", "A goal reached."), {"sessions": "goals"}, is_list=True),
]
DIMENSIONS = {dimension.column.name: dimension for dimension in _ALL}
OF_BOTS = [DIMENSIONS[name] for name in ("bot", "bot_category", "reason")]
"""They are NULL for people."""

SEGMENT = (
    Column("dimension", "string", "One of province (China's), device, channel (the session's)."),
    Column("value", "string", "The province, device or channel. NULL for all the rest."),
)
SEGMENTS = {
    name: (everywhere(SEGMENT[0], literal(name)), replace(values, column=SEGMENT[1]))
    for name, values in {
        "all": everywhere(SEGMENT[1], "CAST(NULL AS string)"),
        "province": DIMENSIONS["china_province"],
        "device": DIMENSIONS["device"],
        "channel": DIMENSIONS["channel"],
    }.items()
}
"""The ways of dividing traffic that have exact uniques for every period."""
