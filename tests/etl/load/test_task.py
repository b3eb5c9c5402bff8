import polars as pl

from etl.load.task import in_row_groups

KINDS = ["asset", "page_view", "bot", "error"]


def row_groups(kinds):
    groups = in_row_groups(iter([("2026-03-10", pl.DataFrame({"kind": kinds}))]))
    return [rows["kind"].to_list() for _, rows in groups]


def test_a_busy_days_page_views_and_bots_get_row_groups_of_their_own():
    assert row_groups(KINDS * 10_000) == [
        ["page_view"] * 10_000,
        ["bot"] * 10_000,
        ["asset", "error"] * 10_000,
    ]


def test_a_quiet_day_stays_in_one_row_group():
    assert row_groups(KINDS * 100) == [KINDS * 100]
