"""The channel that a request came by: from the referrer, the site's own hosts and UTM tags."""

from collections.abc import Sequence

import polars as pl

from etl.derive.ignoring import is_under
from etl.derive.kinds import lacks
from etl.derive.referrers import describe_hosts
from etl.derive.urls import UTM_TAGS
from etl.distinct import Memo


class Channels:
    def __init__(self, own_hosts: Sequence[str], site_domain: str | None) -> None:
        """`site_domain` stands in for the host in logs that have none."""
        self._own_hosts = own_hosts
        self._site_domain = site_domain
        self._hosts = Memo(describe_hosts)

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `channel` to rows whose URL and referrer have been described."""
        # Assistants tag their links with their own host name. That is no campaign of the site's.
        tagger = self._hosts(rows["utm_source"])
        rows = rows.with_columns(
            is_internal=self._is_internal(rows["host"]), is_assistant=tagger["site_channel"] == "ai"
        )
        is_internal = pl.col("is_internal")
        name = pl.when("is_assistant").then(tagger["referrer_name"]).otherwise("referrer_name")
        name = pl.coalesce(name, "advertiser")
        return rows.with_columns(
            referrer_name=pl.when(~is_internal).then(name),
            engine_term=pl.when(~is_internal).then("engine_term"),
            channel=pl.when(is_internal)
            .then(pl.lit("internal"))
            .when(pl.col("advertiser").is_not_null())
            .then(pl.lit("paid"))
            .when("is_assistant")
            .then(pl.lit("ai"))
            .when(pl.any_horizontal(pl.col(UTM_TAGS).is_not_null()))
            .then(pl.lit("campaign"))
            .when(pl.col("referrer_host").is_not_null())
            .then(pl.col("site_channel").fill_null("referral"))
            .when(~lacks("referrer"))
            .then(pl.lit("direct")),
        )

    def _is_internal(self, hosts: pl.Series) -> pl.Expr:
        referrer_host, referrer_domain = pl.col("referrer_host"), pl.col("domain")
        signs = [referrer_domain == self._hosts(hosts)["domain"]]
        signs.append(is_under(referrer_host, self._own_hosts))
        if self._site_domain:
            signs.append(pl.col("host").is_null() & (referrer_domain == self._site_domain))
        return pl.any_horizontal(signs).fill_null(False)
