"""Turns logged facts into whole events. Loading and rebuilding both go through this."""

from importlib.metadata import version
from pathlib import Path

import polars as pl

from etl.addresses import Proxies, normalise
from etl.derive import agent_types, agents
from etl.derive.channels import Channels
from etl.derive.geo import DOTTED_QUAD, PLACE, Geo
from etl.derive.ignoring import Ignoring
from etl.derive.keys import Keys, checksums, stable_hash, stable_hashes
from etl.derive.kinds import kind, lacks, reached_goals
from etl.derive.masking import SETTLED, Mask
from etl.derive.networks import Networks
from etl.derive.places import respell
from etl.derive.referrers import describe_referrers
from etl.derive.resources import with_what_was_logged
from etl.derive.sites import sites
from etl.derive.urls import describe_urls
from etl.distinct import Memo, in_python, rewrite
from etl.events import LOGGED
from etl.formats.times import minutes, offset_in, offset_of_clock
from etl.rules import AS_LOGGED, Rules

DEFINITIONS_VERSION = "3"
"""Raise it when this package or redaction changes any row: warehouses then derive theirs again."""

NO_AGENT = "No user agent"
AGENT = {
    "agent_hash": pl.UInt64,
    "agent_type": pl.String,
    "released": pl.Float64,
    **dict.fromkeys(agents.Agent._fields, pl.String),
}


def data_versions(geo: Geo, networks: Networks) -> dict[str, str]:
    return {
        "definitions": DEFINITIONS_VERSION,
        "geo": geo.identity,
        "networks": networks.identity,
        "publicsuffixlist": version("publicsuffixlist"),
        **agents.data_versions(),
    }


class Deriver:
    def __init__(self, rules: Rules, site_domain: str | None, mask_secret: str = "") -> None:
        self._rules = rules
        self._mask = Mask(mask_secret) if mask_secret else None
        proxies, geo = Proxies(rules.trusted_proxies), Geo(Path(rules.geo) if rules.geo else None)
        networks = Networks(Path(rules.asn) if rules.asn else None)

        def addresses(logged: pl.Series) -> pl.DataFrame:
            ips = rewrite(logged, ~logged.str.contains(DOTTED_QUAD), normalise)
            hashes = stable_hashes(ips, b"address")
            return geo(ips).with_columns(*networks(ips), ip=ips, ip_hash=hashes)

        def agent(text: str) -> tuple[object, ...]:
            it = agents.describe(text)
            year = agent_types.released(it.browser, it.browser_version)
            return stable_hash(text, b"agent"), agent_types.type_of(text, it.browser), year, *it

        self._trusted = Memo(in_python(lambda peer: [proxies.trusts(peer)], {"it": pl.Boolean}))
        self._forwarded = Memo(in_python(lambda hops: [proxies.client(hops)], {"it": pl.String}))
        self._addresses = Memo(addresses)
        self._agents = Memo(in_python(agent, AGENT))
        self._urls = Memo(
            lambda urls: describe_urls(urls, rules).with_columns(url_checksum=checksums(urls))
        )
        self._referrers = Memo(
            lambda urls: describe_referrers(urls).with_columns(referrer_checksum=checksums(urls))
        )
        self._keys = Keys()
        self._sites = sites(rules.hosts)
        self._ignoring = Ignoring(rules.ignore, mask_secret)
        self._channels = Channels(rules.hosts, site_domain)
        self._places = Memo(in_python(lambda text: respell(*text.split("\n")), PLACE))

    def __call__(self, facts: pl.DataFrame) -> pl.DataFrame:
        """The columns of `events`, and some that were made on the way.

        Facts that were stored masked bring the columns in `SETTLED`, which stay as they are.
        """
        # Rows that an older release stored lack the facts that it did not read.
        unread = [column.name for column in LOGGED if column.name not in facts]
        facts = facts.with_columns(pl.lit(None, pl.String).alias(name) for name in unread)
        client, is_untrusted = self._client(facts)
        rows = facts.with_columns(
            *self._addresses(client),
            *self._agents(facts["user_agent"]),
            *self._urls(facts["url"]),
            *self._referrers(facts["referrer"]),
            *self._sites(facts["host"]),
            is_untrusted=is_untrusted,
        )
        # A browser that opens a connection and sends nothing leaves a line with no request.
        is_empty = pl.col("url").is_null() & pl.col("status").is_in([400, 408]).fill_null(False)
        has_no_agent = pl.col("user_agent").is_null() & ~lacks("user_agent") & ~is_empty
        rows = self._with_local_time(self._with_logged_place(self._channels(rows)))
        rows = self._keys.identify(with_what_was_logged(rows))
        if is_masked := "ip_key" in facts:
            rows = rows.with_columns(facts[name] for name in SETTLED if name in facts)
        rows = (
            rows.with_columns(
                bot=pl.when(has_no_agent).then(pl.lit(NO_AGENT)).otherwise("bot"),
                bot_category=pl.when(has_no_agent).then(pl.lit("other")).otherwise("bot_category"),
                search_term=pl.coalesce("logged_keyword", "engine_term"),
                agent_type=agent_types.type_when_logged(),
                is_ignored=self._ignoring(rows, is_masked),
            )
            .with_columns(kind=kind(self._rules.page_views))
            .with_columns(goals=reached_goals())
        )
        if self._mask and not is_masked:
            rows = self._mask(rows)
        return self._keys.with_content_key(rows)

    def _client(self, facts: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        """The client as logged, and whether an untrusted peer claimed to forward for another."""
        peer, hops = pl.col("peer"), pl.col("forwarded_for")
        if facts["forwarded_for"].null_count() == facts.height:
            return facts["peer"], pl.repeat(False, facts.height, eager=True)
        forwarders = facts.select(pl.when(hops.is_not_null()).then(peer)).to_series()
        is_trusted = pl.lit(self._trusted(forwarders)["it"]) | peer.is_null()
        forwarded = self._forwarded(facts.select(pl.when(is_trusted).then(hops)).to_series())
        client, is_untrusted = facts.select(
            client=pl.coalesce(forwarded["it"], peer), untrusted=~is_trusted & (hops != peer)
        )
        return client, is_untrusted

    def _with_logged_place(self, rows: pl.DataFrame) -> pl.DataFrame:
        logged = [rows[f"logged_{name}"] for name in PLACE]
        if all(column.null_count() == rows.height for column in logged):
            return rows
        text = pl.select(pl.concat_str([part.fill_null("") for part in logged], separator="\n"))
        place = self._places(text.to_series())
        is_logged = pl.any_horizontal(part.is_not_null() for part in place)
        return rows.with_columns(
            pl.when(is_logged).then(place[name]).otherwise(name).alias(name) for name in PLACE
        )

    def _with_local_time(self, rows: pl.DataFrame) -> pl.DataFrame:
        zone = None if self._rules.timezone == AS_LOGGED else self._rules.timezone
        time, offset = pl.col("time"), pl.col("utc_offset")
        if rows["zone_assumed"].any():
            # The clock's reading is the logged fact. Which instant it was depends on the zone.
            clock = (time + minutes(offset)).dt.replace_time_zone(None)
            assumed = pl.when("zone_assumed").then(offset_of_clock(zone or "UTC", clock))
            shift = minutes(offset - pl.coalesce(assumed, offset))
            rows = rows.with_columns(time=time + shift, utc_offset=pl.coalesce(assumed, offset))
        local_offset = minutes(offset_in(zone, time) if zone else offset)
        local = pl.col("local")
        return rows.with_columns(local=time + local_offset).with_columns(
            day=local.dt.date(),
            hour=local.dt.hour().cast(pl.Int32),
            hour_start=time - (local - local.dt.truncate("1h")),
        )
