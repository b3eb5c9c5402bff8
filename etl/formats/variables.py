"""The names that formats give their fields: nginx's variables, and plain words for the same."""

# Each field, with its other names in order of preference.
_NAMES = {
    "ip": ("remote_addr", "client_ip", "realip_remote_addr"),
    "proxy_protocol_addr": (),
    "address_and_port": (),
    "addresses": (),
    "forwarded_for": ("http_x_forwarded_for", "proxy_add_x_forwarded_for"),
    "forwarded_addresses": (),
    "real_ip": ("http_x_real_ip", "http_cf_connecting_ip", "http_true_client_ip"),
    "time": ("time_iso8601", "time_local", "msec", "timestamp", "datetime"),
    "time_part": (),
    "date": (),
    "hour": (),
    "minute": (),
    "second": (),
    "request": (),
    "method": ("request_method",),
    "url": ("request_uri", "path_and_query"),
    "uri_and_args": (),
    "path": ("uri", "document_uri"),
    "query": ("args", "query_string"),
    "host": ("http_host", "server_name"),
    "status": ("original_status",),
    "bytes": ("body_bytes_sent", "bytes_sent"),
    "duration_s": ("request_time",),
    "duration_ms": (),
    "duration_us": (),
    "duration_ns": (),
    "duration_part_s": (),
    "time_taken": (),
    "referrer": ("http_referer", "referer"),
    "user_agent": ("http_user_agent",),
    "visitor": ("visitor_id", "uid_got", "uid_set"),
    "session": ("session_id",),
    "user": ("user_id", "remote_user"),
    "cookies": ("http_cookie",),
    "content_type": ("sent_http_content_type", "upstream_http_content_type"),
    "purpose": ("http_sec_purpose", "http_purpose", "http_x_moz", "http_next_router_prefetch"),
    "keyword": (),
    "country": (),
    "province": (),
    "city": (),
    "extra_fields": (),
}
KNOWN = {name: field for field, others in _NAMES.items() for name in (field, *others)}

TIME_FIELDS = {"time", "time_part", "date"}
CLIENT_FIELDS = {
    *("ip", "address_and_port", "addresses", "forwarded_for", "real_ip", "proxy_protocol_addr"),
    *("visitor", "session"),
}


def canonical(name: str) -> str | None:
    """The field that a name stands for, or None if Footfall has no use for it."""
    name = name.lower()
    return name if name.startswith("cookie_") else KNOWN.get(name)


def preference(name: str) -> int:
    """Orders the names that one format has for the same field."""
    return list(KNOWN).index(name) if name in KNOWN else len(KNOWN)


def is_body_or_cookie(name: str) -> bool:
    return "cookie" in name or name.endswith("body")


def may_be_private(name: str) -> bool:
    """Whether a field could hold a body or a cookie, and so must stay out of `rejects`."""
    field = canonical(name)
    harmless = (
        "remote_ident",
        "server_protocol",
        "server_port",
        "remote_port",
        "scheme",
        "fraction",
        "padding",
    )
    if field is None:
        return name not in harmless
    return field.startswith("cookie") or field in ("extra_fields", "visitor", "session")
