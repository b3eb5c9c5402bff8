"""From a layout's fields to the logged facts that `events` keeps, the same for every format."""

import polars as pl

from etl.distinct import per_distinct
from etl.formats.declaration import Reading
from etl.formats.escapes import unescape, unescape_agent
from etl.formats.layout import Dialect, literal
from etl.formats.redaction import redact
from etl.formats.shapes import PRIVATE_IP
from etl.formats.times import BY_SHAPE, read_times
from etl.formats.variables import canonical, preference

NOTHING = pl.lit(None, pl.String)
METHOD = r"^[A-Za-z][A-Za-z_-]{0,31}$"
NO_QUERY = r"^([^?]*)-$"
# Fields that no server escapes anything in.
PLAIN = ("time", "date", "status", "bytes", "duration", "extra_fields")
MILLISECONDS = {"duration_us": 1e-3, "duration_ns": 1e-6, "duration_ms": 1.0, "duration_s": 1e3}
WHOLE_NUMBERS = ("bytes", "duration_ms", "duration_us", "duration_ns")
ADDRESS = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?::[0-9]+)?|\[?[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f.:\]]*"
# As nginx's stock `main` format adds it. Whatever the client put first, a proxy added the last.
QUOTED_ADDRESSES = rf'^ "((?:[^"]*, ?)?(?:{ADDRESS}|unknown))"'
# nginx-proxy logs its upstream in that place. Some proxies forward a client's port too, so a port
# alone does not tell: the address is private as well, or the port one that servers listen on.
SERVER_PORT = r"[0-9]\.[0-9]+:(?:80|443|[3589]000|8080|8443)$"
UPSTREAM = rf"^\[?{PRIVATE_IP}\]?:[0-9]+$|{SERVER_PORT}"
UNITS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "µs": 1e-3, "ns": 1e-6}
WITH_UNIT = rf"^([0-9.]+) ?({'|'.join(UNITS)})$"


def _without_thousands_marks(column: str) -> pl.Expr:
    """As a spreadsheet may save a number."""
    text = pl.col(column)
    is_grouped = text.str.contains(r"^[0-9]{1,3}(?:,[0-9]{3})+$")
    return pl.when(is_grouped).then(text.str.replace_all(",", "", literal=True)).otherwise(text)


class Fields:
    """A layout's columns by field, unescaped, with the format's null markers made NULL."""

    def __init__(self, found: pl.DataFrame, dialect: Dialect, encoding: str, is_json: bool) -> None:
        self._columns: dict[str, list[str]] = {}
        for column in sorted(found.columns, key=lambda name: preference(name.partition("#")[0])):
            if field := canonical(column.partition("#")[0]):
                self._columns.setdefault(field, []).append(column)
        self._nulls = dialect.nulls
        self.rows = found.with_columns(
            unescape(found[column], dialect.escape, encoding, is_json)
            for field, columns in self._columns.items()
            for column in columns
            if dialect.escape == "csv" or not field.startswith(PLAIN)
        )

        if dialect.escape == "csv":
            whole = [column for field in WHOLE_NUMBERS for column in self._columns.get(field, [])]
            self.rows = self.rows.with_columns(map(_without_thousands_marks, whole))

    def __contains__(self, field: str) -> bool:
        return field in self._columns

    def every(self, field: str) -> list[pl.Expr]:
        return [
            pl.when(pl.all_horizontal(pl.col(column) != null for null in self._nulls)).then(column)
            for column in self._columns.get(field, [])
        ]

    def __getitem__(self, field: str) -> pl.Expr:
        return pl.coalesce(self.every(field) or NOTHING)

    def absent(self, *fields: str) -> pl.Expr:
        """The format, or this line of JSON, does not have any of the fields at all."""
        columns = [column for field in fields for column in self._columns.get(field, [])]
        return pl.all_horizontal(pl.repeat(True, pl.len()), *(pl.col(c).is_null() for c in columns))

    def series(self, value: pl.Expr) -> pl.Series:
        """Through `with_columns`, so that a constant is as long as the rows."""
        return self.rows.with_columns(value=value)["value"]


def logged_facts(
    fields: Fields, dialect: Dialect, reading: Reading, secrets: tuple[str, ...]
) -> pl.DataFrame:
    """One row for each of the layout's rows. A NULL `time` or `has_bad_status` marks a fault."""
    zone = reading.timezone or dialect.timezone
    text, time_format = _time(fields, dialect.time_format)
    times = per_distinct(fields.series(text), lambda texts: read_times(texts, time_format, zone))
    request = _request(fields, dialect, secrets)
    agent = unescape_agent(fields.series(fields["user_agent"]), dialect.escape)
    peer, forwarded_for = _client(fields)
    host = pl.coalesce(fields["host"], pl.lit(request["host"]), pl.lit(reading.host, pl.String))
    status = fields.series(_amount(fields["status"]).cast(pl.Int32, strict=False))
    return fields.rows.select(
        "row",
        *times,
        peer=peer,
        forwarded_for=forwarded_for,
        visitor_cookie=pl.coalesce(_cookie(fields, reading.visitor_cookie), fields["visitor"]),
        session_id=pl.coalesce(_cookie(fields, reading.session_cookie), fields["session"]),
        user_id=fields["user"].replace('""', None),
        method=request["method"],
        host=per_distinct(fields.series(host), _hosts).to_series(),
        url=request["url"],
        status=status,
        has_bad_status=((fields["status"] != "-1") & status.is_null()).fill_null(False),
        bytes=_amount(fields["bytes"]).cast(pl.Int64),
        duration_ms=_duration(fields),
        referrer=redact(fields.series(fields["referrer"]), secrets),
        user_agent=agent,
        content_type=per_distinct(fields.series(fields["content_type"]), _media_types).to_series(),
        purpose=fields["purpose"],
        logged_keyword=fields["keyword"],
        logged_country=fields["country"],
        logged_province=fields["province"],
        logged_city=fields["city"],
        format=pl.lit(dialect.name),
        not_logged=_not_logged(fields, dialect),
        tracked=pl.lit(dialect.tracked),
    )


def _time(fields: Fields, time_format: str | None) -> tuple[pl.Expr, str | None]:
    if "time_part" in fields and "time" not in fields:
        return pl.concat_str(fields.every("time_part"), separator=" "), time_format
    if "date" not in fields:
        return fields["time"], None if "time_part" in fields else time_format
    if "time" in fields:
        # CloudFront may log a whole time beside the date, or in its place.
        is_clock = fields["time"].str.contains("^[0-9]{1,6}(?:$|[^0-9])")
        both = pl.concat_str(fields["date"], fields["time"], separator=" ")
        return pl.when(is_clock).then(both).otherwise(fields["time"]), time_format
    units = ("hour", "minute", "second")
    clock = [fields[unit].str.zfill(2) if unit in fields else pl.lit("00") for unit in units]
    text = pl.format("{} {}:{}:{}", fields["date"], *clock)
    if not time_format or time_format in BY_SHAPE:
        return text, time_format
    return text, f"{time_format.partition(' %H')[0]} %H:%M:%S"


def _request(fields: Fields, dialect: Dialect, secrets: tuple[str, ...]) -> pl.DataFrame:
    """`method`, `url`, and the `host` of an absolute URL."""

    def from_url(urls: pl.Series) -> pl.DataFrame:
        if dialect.dash_for_no_query:
            urls = urls.str.replace(NO_QUERY, "${1}")
        host = urls.str.extract(r"^(?i:https?|wss?)://(?:[^/?#]*@)?([^/?#]+)")
        return pl.DataFrame({"url": redact(urls, secrets), "host": host})

    def from_line(lines: pl.Series) -> pl.DataFrame:
        method, rest = lines.str.splitn(" ", 2).struct.unnest()
        target = rest.str.replace(r"(?:^| +)HTTP/[0-9.]*$", "")
        has_protocol = (target != rest) & (target != "")
        is_url = target.str.starts_with("/") | target.str.starts_with("http")
        is_valid = method.str.contains(METHOD) & (has_protocol | is_url)
        valid = pl.DataFrame({"method": method, "url": target}).select(
            pl.when(is_valid).then(pl.all())
        )
        return from_url(valid["url"]).with_columns(valid["method"].str.to_uppercase())

    if "request" in fields and not fields.series(fields.absent("request")).any():
        return per_distinct(fields.series(fields["request"]), from_line)
    query = fields["query"].str.strip_prefix("?").replace("", None)
    joined = pl.when(query.is_null()).then(fields["path"]).otherwise(fields["path"] + "?" + query)
    undashed = fields["uri_and_args"].str.replace(NO_QUERY, "${1}").replace("-", None)
    parts = per_distinct(fields.series(pl.coalesce(fields["url"], undashed, joined)), from_url)
    method = fields["method"].str.to_uppercase()
    parts = parts.with_columns(
        method=fields.series(pl.when(method.str.contains(METHOD)).then(method))
    )
    if "request" not in fields:
        return parts
    whole = per_distinct(fields.series(fields["request"]), from_line)
    return whole.select(pl.coalesce(name, parts[name]) for name in whole.columns)


def _hosts(hosts: pl.Series) -> pl.DataFrame:
    bare = hosts.str.to_lowercase().str.replace(r"^(\[.*\]|[^:]*?)\.?(?::[0-9]*)?$", "${1}")
    # nginx's catch-all server is named "_".
    return bare.replace(["_", ""], None).to_frame()


def _client(fields: Fields) -> tuple[pl.Expr, pl.Expr]:
    """The peer, and the list that it forwarded."""
    peer_with_port = fields["address_and_port"].str.replace(r":[0-9]+$", "")
    lists = [fields["forwarded_for"], fields["forwarded_addresses"].str.strip_chars('"')]
    addresses = pl.coalesce(fields["addresses"], fields["ip"])
    if fields.series(addresses.str.contains(",", literal=True)).any():
        lists.append(addresses.str.strip_chars('"').str.extract(r"^(.*),"))
        addresses = addresses.str.extract(r'([^, "]*)"?$')
    if "extra_fields" in fields:
        quoted = fields.series(fields["extra_fields"].str.extract(QUOTED_ADDRESSES))
        lists.append(pl.when(~quoted.str.contains(UPSTREAM)).then(quoted))
    forwarded = pl.coalesce(*lists, fields["real_ip"]).replace("-", None)
    peer = pl.coalesce(addresses, peer_with_port)
    if "proxy_protocol_addr" not in fields:
        return peer, forwarded
    # It is the hop before the peer, unless the server has put it in the peer's place.
    proxied = fields["proxy_protocol_addr"]
    hops = pl.concat_str(forwarded, proxied, separator=", ", ignore_nulls=True)
    return pl.coalesce(peer, proxied), pl.when(peer != proxied).then(hops).otherwise(forwarded)


def _media_types(logged: pl.Series) -> pl.DataFrame:
    return logged.str.extract(r"^([\w.+-]+/[\w.+-]+)").str.to_lowercase().to_frame()


def _cookie(fields: Fields, name: str | None) -> pl.Expr:
    if not name:
        return NOTHING
    name = name.removeprefix("$").removeprefix("cookie_")
    in_header = fields["cookies"].str.extract(rf"(?:^|;(?:[ +]|%20)*){literal(name)}=([^;]+)")
    return pl.coalesce(fields[f"cookie_{name.lower().replace('-', '_')}"], in_header)


def _amount(text: pl.Expr) -> pl.Expr:
    """Servers write -1 for unknown. The upper bound keeps sums from overflowing."""
    number = text.cast(pl.Float64, strict=False)
    return pl.when(number.is_between(0, 10**15)).then(number)


def _in_milliseconds(fields: Fields, field: str) -> pl.Expr:
    """A value that states its unit, as in `0.042s`, is taken at its word."""
    text = fields[field]
    bare = _amount(text) * MILLISECONDS[field]
    if not fields.series(text.str.ends_with("s")).any():
        return bare
    number, unit = fields.series(text.str.extract_groups(WITH_UNIT)).struct.unnest()
    factor = unit.replace_strict(UNITS, default=None, return_dtype=pl.Float64)
    return pl.coalesce(bare, _amount(pl.lit(number)) * factor)


def _duration(fields: Fields) -> pl.Expr:
    found = [_in_milliseconds(fields, field) for field in MILLISECONDS if field in fields]
    if parts := [_amount(part) for part in fields.every("duration_part_s")]:
        found.append(pl.sum_horizontal(parts, ignore_nulls=False) * 1e3)
    if "time_taken" in fields:
        # IIS writes whole milliseconds. CloudFront writes seconds, as the standard asks.
        is_seconds = fields["time_taken"].str.contains(".", literal=True)
        found.append(_amount(fields["time_taken"]) * pl.when(is_seconds).then(1e3).otherwise(1))
    return pl.coalesce(found or pl.lit(None, pl.Float64)).round(6)


def _not_logged(fields: Fields, dialect: Dialect) -> pl.Expr:
    no_agent, no_referrer = fields.absent("user_agent"), fields.absent("referrer")
    if dialect.missing_agent == "bot":
        no_agent = no_referrer = pl.lit(False)
    elif dialect.missing_agent == "unknown":
        no_agent = fields["user_agent"].is_null()
        no_referrer = no_agent & fields["referrer"].is_null()
    lacks = {
        "method": fields.absent("method", "request"),
        "status": fields.absent("status"),
        "referrer": no_referrer,
        "user_agent": no_agent,
    }
    code = pl.sum_horizontal(
        lacking.cast(pl.UInt8) * 2**n for n, lacking in enumerate(lacks.values())
    )
    # Looking each of the 16 combinations up by its bits is far quicker than joining text per row.
    names = [",".join(name for n, name in enumerate(lacks) if bits >> n & 1) for bits in range(16)]
    return pl.lit(pl.Series([name or None for name in names])).gather(code)
