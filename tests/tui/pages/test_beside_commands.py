"""Commands that run beside the workbench, and a workspace that takes no more writes."""

from dataclasses import replace

import pytest

from rbtui.core.records import RunKey
from rbtui.flows.workspace import Workspace
from rbtui.tui.app import Workbench
from rbtui.tui.runtime import verdict_guard
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


@pytest.fixture(autouse=True)
def unnoticed(monkeypatch):
    """The workbench does not look for changes by itself, and every key comes right after one."""
    monkeypatch.setattr(Workbench, "_tick", lambda _: None)
    monkeypatch.setattr(verdict_guard, "REACTION_SECONDS", 3600)


def replace_findings(pr):
    with Workspace() as other:
        for agent in ("alpha", "beta"):
            found = add_review(other, pr, agent, finding("new", 7), finding("newer", 9))
            add_links(other, found, other.store.golden.imported(pr.key), set())


@pytest.mark.parametrize("page", ["triage", "compare", "audit"])
@pytest.mark.parametrize("read_again", [False, True])
async def test_no_key_decides_what_replaced_the_selection(
    workspace, small, stored, monkeypatch, page, read_again
):
    async with workbench(workspace, screen=page) as ui:
        replace_findings(small.pr)
        if read_again:
            ui.app.reload()
            await ui.settle()
        await ui.burst(*"ttt")
        assert stored() == []
        assert "The verdict was not saved" in ui.toasts
        monkeypatch.setattr(verdict_guard, "REACTION_SECONDS", 0)
        await ui.press("t")
    new = {f.id for review in workspace.store.reviews.of_pr(small.pr.key) for f in review.findings}
    assert stored() and {subject for _, subject, *_ in stored()} <= new


async def test_another_rule_s_alarm_does_not_get_the_verdict(workspace, stored):
    pr = add_pr(workspace)
    (old,) = add_review(workspace, pr, "lint", finding("Unsafe call", rule="B1"))
    async with workbench(workspace, screen="triage") as ui:
        with Workspace() as other:
            assert add_review(other, pr, "lint", replace(old, rule="B2"))[0].id == old.id
        await ui.press("f", "f")
    assert stored() == []


@pytest.mark.parametrize(("page", "keys"), [("triage", "t"), ("compare", "lf"), ("golden", "t")])
async def test_a_golden_finding_that_was_removed_gets_no_verdict(
    workspace, small, stored, page, keys
):
    async with workbench(workspace, screen=page) as ui:
        with Workspace() as other:
            add_golden(other, small.pr, golden("the only one"))
        await ui.press(*keys)
        assert "replaced or removed that finding" in ui.toasts
    assert stored() == []


async def test_redo_is_refused_once_its_finding_is_gone(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("t")
        replace_findings(small.pr)
        await ui.press("u", "ctrl+r")
        assert "replaced or removed that finding" in ui.toasts
    assert [kind for kind, *_ in stored()] == ["link", "retraction"]


async def test_triage_survives_prs_that_changed_before_they_were_read(
    workspace, rbtui, stored, monkeypatch
):
    monkeypatch.setattr("rbtui.flows.triage.workbench_state._CASES_IN_MEMORY", 2)
    for number in range(1, 301):
        add_review(workspace, add_pr(workspace, number), "bot", finding("doubt"))
    async with workbench(workspace, screen="triage") as ui:
        rbtui("agent", "remove", "bot", "--results")
        await ui.burst(*"G" + "t" * 3)
        assert "Nothing needs a person" in ui.text
    assert stored() == []


async def test_a_set_that_is_removed_stays_on_show_until_the_next_reading(workspace, small):
    async with workbench(workspace) as ui:
        with Workspace() as other:
            other.store.sets.delete("main")
        await ui.press(":beta", "2", "3", "4", "6", "1")
        assert "alpha" in ui.text and not ui.toasts
        await ui.press(":set")
        ui.app.reload()
        await ui.settle()
        await ui.press("enter")
        assert "nothing to rank" in ui.text


async def test_insights_are_of_one_state(workspace, small, monkeypatch):
    second = add_pr(workspace, 2)
    add_golden(workspace, second, golden("leak"))
    for agent in ("alpha", "beta"):
        add_review(workspace, second, agent)
    async with workbench(workspace) as ui:
        read = type(workspace.store.reviews).of_pr

        def read_then_change(reviews, *args):
            monkeypatch.setattr(type(reviews), "of_pr", read)
            with Workspace() as other:
                add_review(other, second, "alpha", status="crashed")
            return read(reviews, *args)

        monkeypatch.setattr(type(workspace.store.reviews), "of_pr", read_then_change)
        await ui.press(":insights")
        assert workspace.store.reviews.get(RunKey("alpha"), second.key).status == "crashed"
        assert [row.rank for row in ui.app.screen._insights.analysis.board.rows] == [1, 2]


@pytest.mark.parametrize("page", ["triage", "compare", "golden"])
async def test_a_read_only_workspace_says_that_nothing_was_saved(workspace, small, stored, page):
    async with workbench(workspace, screen=page) as ui:
        workspace.store.connection.rows("PRAGMA query_only = ON")
        selected = ui.app.screen.subjects()
        await ui.press("t", ":discard", "S", "1")
        assert "The verdict was not saved" in ui.toasts and "cannot be written" in ui.toasts
        assert ui.app.screen.subjects() == selected
        await ui.press("u")
        assert "Nothing to undo" in ui.text
    assert stored() == []


async def test_a_written_finding_comes_back_when_it_cannot_be_saved(workspace, small):
    async with workbench(workspace, screen="golden") as ui:
        workspace.store.connection.rows("PRAGMA query_only = ON")
        await ui.burst(":write", *"Leaks", "enter")
        assert "Write a golden finding" in ui.text and "Leaks" in ui.text
        assert "was not saved" in ui.text


async def test_scores_that_cannot_be_stored_at_exit_are_no_error(workspace, small, stored):
    said = []
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("t")
        workspace.notify = said.append
        workspace.store.connection.rows("PRAGMA query_only = ON")
    assert len(stored()) == 1 and "Your verdicts are saved" in said[0]
