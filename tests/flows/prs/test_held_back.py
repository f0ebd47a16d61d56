from dataclasses import replace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.prs.held_back import held_back_keys, hold_back
from tests.support.records import add_pr


def add(workspace, numbers, name="main"):
    return [add_pr(workspace, number, name).key for number in numbers]


def test_the_split_follows_the_seed_and_not_the_order(workspace):
    keys = add(workspace, range(1, 21))
    workspace.store.sets.add("reversed", reversed(keys))
    drawn = []
    for name, seed in (("main", 0), ("reversed", 0), ("main", 1)):
        split = hold_back(workspace, name, 30, seed)
        assert sorted(split.tune + split.held) == sorted(keys) and len(split.held) == 6
        drawn.append(set(split.held))
        for side in ("tune", "held"):
            workspace.store.sets.delete(f"{name}-{side}")
    assert drawn[0] == drawn[1] != drawn[2]
    assert workspace.store.sets.members("main") == keys


def test_no_pr_changes_sides_as_the_set_grows(workspace):
    add(workspace, range(1, 11))
    first = hold_back(workspace, None, 30, 0)
    assert not hold_back(workspace, None, 60, 5).changed
    add(workspace, range(11, 21))
    grown = hold_back(workspace, None, 30, 7)
    assert set(first.held) < set(grown.held) and set(first.tune) < set(grown.tune)
    assert len(grown.held) == 6


def test_revisions_stay_together(workspace):
    for key in add(workspace, range(1, 11)):
        workspace.store.prs.save(replace(workspace.find_pr(key), key=f"{key}0", head="f" * 40))
    held = hold_back(workspace, None, 30, 0).held
    assert held_back_keys(workspace) == {*held, *(f"{key}0" for key in held)}
    workspace.store.sets.add("main", workspace.store.prs.keys())
    assert set(hold_back(workspace, None, 90, 1).held) == held_back_keys(workspace)
    assert len(held_back_keys(workspace)) == 6


def test_the_prs_for_quick_trials_are_not_held_back(workspace):
    keys = add(workspace, range(1, 5))
    workspace.store.sets.add("main-test", keys[:3])
    assert hold_back(workspace, "main", 90, 0).held == keys[3:]


def test_what_cannot_be_split_is_refused(workspace):
    add(workspace, [1])
    with pytest.raises(RbtuiError, match="cannot be split"):
        hold_back(workspace, None, 30, 0)
    assert workspace.store.sets.names() == ["main"]
