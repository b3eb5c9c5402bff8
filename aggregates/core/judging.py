"""Keeps `bot_visitors` up to date."""

from collections.abc import Collection
from datetime import date

from aggregates.core.staleness import batches, events_on, stale_days
from aggregates.core.state import replace_days, state_table
from aggregates.model.scope import Scope
from aggregates.model.steps import is_on, step
from aggregates.model.tables import BOT_VISITORS
from etl.engine.base import Engine
from etl.storage.commit import Commit

SPAM_HOSTS = (
    "semalt|darodar|ilovevitaly|priceg[.]com|hulfingtonpost|blackhatworth|success-seo|rank-?checker"
    "|buttons-for-(your-)?website|(social|share)-buttons|best-seo-(offer|solution)|seo-platform"
    "|(free|bot)-?traffic|traffic-?(bot|monetize)|videos-for-your-business|100dollars-seo"
)

SITE_DAYS = state_table("site_days", "site_key bigint, with_assets bigint, without_assets bigint")


def update(commit: Commit, engine: Engine) -> None:
    manifest, scope = commit.manifest, Scope(engine, commit, ())
    stale = stale_days(BOT_VISITORS, manifest, False) | stale_days(SITE_DAYS, manifest, False)
    if manifest.rules.page_views.bots or not manifest.rules.page_views.behaviour:
        commit.replace(BOT_VISITORS, map(str, stale), [])
        return

    # Late lines can change what later days knew of the site.
    later = {day for day in manifest.whole_days - stale if stale and day > min(stale)}
    before = _serving_sites(scope, later)
    _judge(commit, engine, stale)
    if changed := {day for day, _ in before ^ _serving_sites(scope, later)}:
        for day in changed:
            manifest.days[day].revision = manifest.revision
        _judge(commit, engine, changed)


def _serving(scope: Scope, days: Collection[date]) -> str:
    on_days = is_on(days, "today.day")
    return f"({step('serving_sites', site_days=scope.stored(SITE_DAYS), on_days=on_days)})"


def _serving_sites(scope: Scope, days: Collection[date]) -> set[tuple[date, int]]:
    found = scope.engine.fetch(f"SELECT * FROM {_serving(scope, days)}") if days else ()
    return {row for batch in found for row in batch.iter_rows()}


def _judge(commit: Commit, engine: Engine, stale: Collection[date]) -> None:
    manifest = commit.manifest
    assets = "assets + icons"
    if {"visitor_cookie", "session_id"} & {*manifest.filled_columns}:
        assets = f"sum({assets}) OVER (PARTITION BY day, coalesce(client_key, visitor_key))"
    for days in batches(stale, manifest, engine.events_a_batch):
        engine.expect(events_on(days, manifest))
        scope = Scope(engine, commit, days)
        events = scope.events_as_stored()
        signs = engine.keep(step("visitor_signs", events=events, assets_of_client=assets))
        replace_days(commit, scope, SITE_DAYS, days, step("site_days", signs=signs))
        inputs = {"events": events, "signs": signs, "serving_sites": _serving(scope, days)}
        verdicts = step("bot_visitors", spam_hosts=SPAM_HOSTS, **inputs)
        staged = commit.stage(engine, BOT_VISITORS, verdicts, days)
        commit.replace(BOT_VISITORS, map(str, days), staged)
        engine.release()
