"""Saying why a finding is false, and tagging golden findings."""

import pytest

from rbtui.core.golden.tags import tags_of
from rbtui.core.triage.triaged import triaged
from rbtui.flows.scoring.cases import golden_entries
from tests.support.alarms import Alarms
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


@pytest.fixture
def said(workspace):
    """Gives what stands on each of two findings."""
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, golden("known", file="other.py"))
    found = add_review(workspace, pr, "bot", finding("Rename it", 1), finding("May be slow", 90))
    add_links(workspace, found, known, set())

    def standing():
        entries = (triaged(one, workspace.store.decisions.current(pr.key)) for one in found)
        return [(one.status, *one.notes) for one in entries]

    return standing


OPEN = ("unchecked",)


async def test_one_key_after_false_is_undone_and_redone_with_it(workspace, said):
    async with workbench(workspace, (80, 24), screen="triage") as ui:
        await ui.press("semicolon")
        assert said() == [OPEN, OPEN] and "nitpick" not in ui.text
        await ui.press("f")
        assert all(word in ui.text for word in ("wrong", "nitpick", "older", "vague"))
        await ui.burst("semicolon", "apostrophe")
        assert said() == [("false", "tester: nitpick"), OPEN]
        await ui.press("u")
        assert said() == [OPEN, OPEN]
        await ui.press("f")
        assert said() == [("false",), OPEN]
        await ui.press("tilde", "u", "ctrl+r", "t", "semicolon")
        assert said() == [("false", "tester: too vague to act on"), ("confirmed",)]


async def test_the_teams_own_reason_is_offered_next_time(workspace, said):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("f", "Y", "5")
        await ui.fill("Generated  code")
        await ui.press("f", "Y", "5")  # the list is empty by now
    assert said() == [("false", "tester: Generated code")] * 2


async def test_in_compare_it_is_for_the_last_verdict_until_the_cursor_is_moved(workspace, said):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("f", "f", "k", "u", "ctrl+r", "k", "semicolon")
        assert said() == [("false", "tester: wrong"), ("false",)]
        assert "Why false, by tester: wrong" in ui.words
        await ui.press("t", "k", "f", "apostrophe")  # moves on to one that is false too
        assert said() == [("false", "tester: nitpick"), ("false",)]


@pytest.mark.parametrize("keys", [("asterisk", "f", "enter"), ("exclamation_mark", "enter")])
async def test_after_a_bulk_verdict_or_a_rule(workspace, tmp_path, keys):
    alarms = Alarms(workspace, tmp_path)
    pr = alarms.scan()
    async with workbench(workspace, screen="triage", pr_key=pr.key, checkout=alarms.path) as ui:
        await ui.press(*keys, "circumflex_accent")
        verdicts, decided = workspace.store.decisions.current(pr.key), alarms.decided()
        notes = [triaged(alarms.findings()[name], verdicts).notes for name in decided]
        assert notes and all(note.endswith(": older than this change") for (note,) in notes)
        await ui.press("u")
    assert alarms.decided() == {} and not workspace.store.decisions.current(pr.key).standing


@pytest.mark.parametrize(("screen", "keys"), [("golden", ()), ("compare", ("tab",))])
async def test_tagging_a_golden_finding(workspace, said, screen, keys):
    [key] = workspace.store.prs.keys()
    async with workbench(workspace, screen=screen) as ui:
        await ui.press(*keys, ":tag")
        await ui.fill("Race, auth")
        assert tags_of(golden_entries(workspace, key)[0].finding) == ("auth", "race")
        assert "auth, race" in ui.text
        await ui.press("u")
    assert tags_of(golden_entries(workspace, key)[0].finding) == ()
