from contextlib import suppress
from itertools import count

import pytest

from etl.errors import Failure
from etl.storage import journal
from tests.faults import disk_failing_from

BEFORE = {
    "t/day=1/old": "1",
    "t/day=2/old": "2",
    "t/day=3/kept": "3",
    "_state/manifest.json": "old",
}
AFTER = {"t/day=1/new": "a", "t/day=4/new": "b", "t/day=3/kept": "3", "_state/manifest.json": "new"}
STAGED = {"t/day=1/new": "a", "t/day=4/new": "b", "_state/manifest.json": "new"}
MOVES = [(f"{journal.STAGING}/{n}", target) for n, target in enumerate(STAGED)]
WITNESS = f"{journal.STAGING}/witness"


def lay_out(root):
    staged = {source: STAGED[target] for source, target in MOVES}
    for name, text in (BEFORE | staged | {WITNESS: ""}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(root, confirm_lock=lambda: None):
    journal.commit(str(root), MOVES, ["t/day=1/old", "t/day=2/old"], WITNESS, confirm_lock, {})


def contents(root):
    return {str(p.relative_to(root)): p.read_text() for p in root.rglob("[!.]*") if p.is_file()}


def test_a_run_that_stalls_before_its_swap_and_is_taken_over_deletes_nothing(tmp_path):
    lay_out(tmp_path)
    with pytest.raises(Failure, match="stalled"):
        # It has just found that it holds the lock when the next run clears staging.
        commit(tmp_path, confirm_lock=lambda: journal.recover(str(tmp_path)))
    assert contents(tmp_path) == BEFORE


def test_a_commit_is_all_or_nothing_even_if_its_repair_fails_too(tmp_path):
    outcomes = []
    for step in count():
        for repair_step in range(12):
            root = tmp_path / f"{step}-{repair_step}"
            lay_out(root)
            with disk_failing_from(step) as tried, suppress(OSError):
                commit(root)
            with disk_failing_from(repair_step), suppress(OSError):
                journal.recover(str(root))
            journal.recover(str(root))
            found = contents(root)
            assert found in (BEFORE, AFTER)
            assert (root / "t/day=2").exists() == (found == BEFORE)
        outcomes.append(found == AFTER)
        if len(tried) <= step:
            break
    assert outcomes == sorted(outcomes) and not outcomes[0] and outcomes[-1]
