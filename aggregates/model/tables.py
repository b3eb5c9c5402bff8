"""The tables that stand between `events` and the reports."""

from etl.events import EVENTS
from etl.tables import Column, Table

EVENT_COLUMNS = """
    day hour hour_start time ip visitor_id session_id host path page_id page_group site_search
    channel referrer_host referrer_name search_term utm_source utm_medium utm_campaign
    browser browser_version os device country province city visitor_key ip_key session_id_key
    page site site_key asn network network_type
""".split()  # noqa: SIM905
UTM_TAGS = ("utm_source", "utm_medium", "utm_campaign")
SESSION_KEY = Column("session_key", "bigint", "Joins `page_views` and `sessions`. Never NULL.")


def _of_entry(*names: str) -> list[Column]:
    return [Column(name, EVENTS[name].type, f"The entry view's `{name}`.") for name in names]


REASONS = (
    *("secrets", "admin_pages", "referrer_spam", "robots_txt", "rate", "crowd", "hosting"),
    *("malformed_agent", "outdated_browser"),
)
BOT_VISITORS = Table(
    "bot_visitors",
    "bot_visitors",
    "One row for each day on which a visitor behaved as a bot. Their page views do not count.",
    (
        EVENTS["day"],
        EVENTS["visitor_key"],
        Column("reason", "string", f"The first that holds of {', '.join(REASONS)}."),
    ),
)

SESSIONS = Table(
    "sessions",
    "sessions",
    "One row per session, on the day it started.",
    (
        EVENTS["day"],
        Column("visitor_id", "string", "The entry view's visitor."),
        Column("session_id", "string", "The logged session id, if there is one."),
        Column("start", "timestamp", "The instant of the first page view."),
        Column("end", "timestamp", "The instant of the last page view."),
        Column("duration_s", "bigint", "Seconds from `start` to `end`."),
        Column("views", "bigint", "Page views."),
        Column("entry_page", "string", "The first page view's path."),
        Column("exit_page", "string", "The last page view's path."),
        Column("channel", "string", "The entry view's channel."),
        Column(
            "source", "string", "The entry view's `utm_source`, else its referrer's name or host."
        ),
        *_of_entry(*UTM_TAGS, "device", "country", "province", "city"),
        Column("goals", "array<string>", "The goals reached, in order of name."),
        SESSION_KEY,
        *_of_entry("hour", "hour_start", "host", "browser", "os"),
        *_of_entry("site", "asn", "network", "network_type", "referrer_host"),
        Column("first_page", "string", "The first page view's `page`."),
        Column("last_page", "string", "The last page view's `page`."),
    ),
)

SESSION_COLUMNS = (
    SESSION_KEY,
    Column("position", "bigint", "The view's place in its session, from 1."),
    Column("seconds_to_next", "bigint", "Seconds to the session's next view. NULL for its last."),
    Column("source", "string", "The session's `source`, such as Baidu."),
    *(Column(f"session_{n}", "string", f"The session's `{n}`.") for n in ("channel", *UTM_TAGS)),
)

PAGE_VIEWS = Table(
    "page_views",
    "page_views",
    "One row per page view, with its session.",
    (*(EVENTS[name] for name in EVENT_COLUMNS), *SESSION_COLUMNS),
)
