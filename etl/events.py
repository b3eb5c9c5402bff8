"""The two tables that the clean stage writes: `events` and `rejects`."""

from etl.tables import Column, Table

KINDS = ("page_view", "bot", "error", "redirect", "asset", "other", "ignored")
CHANNELS = ("direct", "internal", "search", "social", "ai", "paid", "campaign", "referral")
RESOURCES = (
    *("page", "style", "image", "icon", "download", "robots", "file"),
    *("call", "prefetch", "login", "secret"),
)
NETWORK_TYPES = ("hosting", "proxy", "carrier", "education", "private", "other")
AGENT_TYPES = ("browser", "outdated", "malformed", "app")
DEVICES = ("desktop", "mobile", "tablet")

# What a line said. Deriving reads only these, so history can be derived again with no raw logs.
LOGGED = (
    Column("time", "timestamp", "The instant of the request."),
    Column("utc_offset", "int", "Minutes east of UTC, as logged or as the format's zone implies."),
    Column("zone_assumed", "boolean", "The line had a bare local time, read in `timezone` or UTC."),
    Column("peer", "string", "The address that connected, as logged."),
    Column("forwarded_for", "string", "The X-Forwarded-For list, as logged."),
    Column("visitor_cookie", "string", "The logged visitor id."),
    Column("session_id", "string", "The logged session id."),
    Column("user_id", "string", "The logged user."),
    Column("method", "string", "The HTTP method. NULL if the request line is not valid."),
    Column("host", "string", "The host asked for, in lower case and without a port."),
    Column("url", "string", "The request target as logged, with secrets redacted."),
    Column("status", "int", "The HTTP status."),
    Column("bytes", "bigint", "Bytes sent."),
    Column("duration_ms", "double", "Time taken to answer, in milliseconds."),
    Column("referrer", "string", "The Referer header, with secrets redacted."),
    Column("user_agent", "string", "The User-Agent header."),
    Column("content_type", "string", "The answer's media type, in lower case."),
    Column("purpose", "string", "The Sec-Purpose or Purpose header, which marks a prefetch."),
    Column("logged_keyword", "string", "The search keyword, where the format has a field for it."),
    Column("logged_country", "string", "The country as logged."),
    Column("logged_province", "string", "The province as logged."),
    Column("logged_city", "string", "The city as logged."),
    Column("format", "string", "The name of the format that read the line."),
    Column("not_logged", "string", "Which of method, status, referrer and user_agent it lacks."),
    Column("tracked", "boolean", "The format records nothing but page views."),
    Column("source", "int", "The log the line came from, by its number in the ledger."),
    Column(
        "unfinished", "boolean", "The line had no ending yet, and is replaced if the log grows."
    ),
)

DERIVED = (
    Column("day", "date", "The local date."),
    Column("hour", "int", "The local hour, 0 to 23."),
    Column("hour_start", "timestamp", "The instant at which the local hour began."),
    Column("ip", "string", "The client address, normalised; a host name if that was logged."),
    Column("visitor_id", "string", "The visitor cookie, else a hash of address and user agent."),
    Column("path", "string", "`url` without host and query, percent-decoded."),
    Column("page_id", "string", "The digits of the `topicId` parameter in `url`."),
    Column("page_group", "string", "The first of `page_groups` in the settings that fits `path`."),
    Column("goals", "array<string>", "The goals that this request reached."),
    Column("site_search", "string", "The term of an on-site search, from `url`."),
    Column("utm_source", "string", "The `utm_source` tag in `url`."),
    Column("utm_medium", "string", "The `utm_medium` tag in `url`."),
    Column("utm_campaign", "string", "The `utm_campaign` tag in `url`."),
    Column("referrer_host", "string", "The referrer's host."),
    Column("referrer_name", "string", "The search engine, social site or assistant, if known."),
    Column("channel", "string", f"One of {', '.join(CHANNELS)}."),
    Column("search_term", "string", "What was typed into the referring search engine."),
    Column("browser", "string", "The browser or app."),
    Column("browser_version", "string", "Its major version."),
    Column("os", "string", "The operating system."),
    Column("device", "string", f"One of {', '.join(DEVICES)}."),
    Column("bot", "string", "The bot's name. NULL for people."),
    Column("bot_category", "string", "What the bot is for, such as search, ai or monitoring."),
    Column("country", "string", "The ISO 3166-1 alpha-2 code."),
    Column("province", "string", "The province's English name."),
    Column("city", "string", "The city's English name."),
    Column("kind", "string", f"One of {', '.join(KINDS)}, by this line alone."),
    Column("page", "string", "`path`, then `?` and the URL's `page_parameters`, in order of name."),
    Column("resource", "string", f"What was asked for: one of {', '.join(RESOURCES)}."),
    Column("agent_type", "string", f"What the agent is like: one of {', '.join(AGENT_TYPES)}."),
    Column("site", "string", "The domain that `host` is under. All of `hosts` are one site."),
    Column("asn", "bigint", "The AS number of the address's network."),
    Column("network", "string", "The network's name, such as China Telecom."),
    Column("network_type", "string", f"One of {', '.join(NETWORK_TYPES)}."),
)

# Worked out while cleaning, since each engine's own hash functions differ and may change.
KEYS = (
    Column("visitor_key", "bigint", "A stable hash of `visitor_id`, to count visitors by."),
    Column("ip_key", "bigint", "A stable hash of `ip`, to count addresses by."),
    Column("session_id_key", "bigint", "A stable hash of `session_id`."),
    Column("agent_key", "bigint", "A stable hash of `user_agent`."),
    Column("site_key", "bigint", "A stable hash of `site`."),
    Column("content_key", "int", "A checksum that orders a visitor's page views of one instant."),
)

EVENTS = Table("events", "events", "One row per readable line.", DERIVED + LOGGED + KEYS)

REJECTS = Table(
    "rejects",
    "rejects",
    "One row per line that could not be read.",
    (
        Column("file", "string", "The file, under the name it had when it was read."),
        Column("line", "bigint", "The line's number, from 1."),
        Column("reason", "string", "Why the line could not be read."),
        Column("excerpt", "string", "Its start, redacted, stopping before any body or cookie."),
        EVENTS["source"],
        EVENTS["unfinished"],
    ),
    daily=False,
)
