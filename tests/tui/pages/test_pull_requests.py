"""The Pull requests page says where the reviewers differ."""

from rbtui.flows.scoring.case_cache import CaseCache
from tests.support.contest import add_agent, add_prs
from tests.support.records import add_pr
from tests.support.workbench import workbench


def add_twelve(workspace):
    """The top three differ on PR 3 alone, and the rest catch nothing."""
    prs = add_prs(workspace, 4)
    add_agent(workspace, prs, "first", lambda n, _: [0, 1, 2] if n == 3 else [0], rounds=1)
    add_agent(workspace, prs, "second", lambda n, _: [0, 1] if n == 3 else [0], rounds=1)
    add_agent(workspace, prs, "third", [0], rounds=1)
    for number in range(9):
        add_agent(workspace, prs, f"other-{number}", [], rounds=1)


async def test_twelve_reviewers_fit_the_smallest_screen(workspace):
    add_twelve(workspace)
    async with workbench(workspace, (80, 24), screen="pull_requests") as ui:
        assert "(first, second and third) differ on 2 of 16 true golden findings" in ui.words
        assert "▌Change 3 2 of 4 only third missed 1; only first caught 1" in ui.words
        assert "caught by first and second; missed by third, other-0 and 8 others" in ui.words
        await ui.press("m")
        assert "first ✓ ✓ ✓ ○ ·" in ui.words and "other-8 ○ ○ ○ ○ ·" in ui.words
        assert "✓ matched ○ missed · false, not raised" in ui.words and "⊗" not in ui.text
        await ui.press("escape", "V")
        assert "▌Change 3 4 3 2 1" in ui.words
        await ui.press("V", "enter")
        assert "▌✓ →2" in ui.text and "first saw 1" in ui.text


async def test_only_the_selected_pr_is_read(workspace, monkeypatch):
    add_twelve(workspace)
    async with workbench(workspace, screen="workspace") as ui:
        asked, case = set(), CaseCache.case
        monkeypatch.setattr(CaseCache, "case", lambda *args: asked.add(args[1]) or case(*args))
        await ui.press("2")
        assert asked == {ui.app.place.pr_key}


async def test_a_verdict_changes_the_differences(workspace, small):
    async with workbench(workspace, screen="pull_requests") as ui:
        assert "only alpha caught" in ui.text
        before = ui.text.split("\n")[1]
        await ui.press("enter", "f", "2")
        assert ui.text.split("\n")[1] != before


async def test_a_pr_that_nobody_reviewed_or_that_has_no_golden_findings(workspace):
    prs = add_prs(workspace, 2)
    add_agent(workspace, [prs[0], (add_pr(workspace, 3, title="Clean"), [])], "bot", [])
    async with workbench(workspace, (80, 24), screen="pull_requests") as ui:
        assert "Change 2 0 of 0 nothing to compare" in ui.words
        await ui.press("j", "m")
        assert "No reviewer has results for this PR." in ui.text
        await ui.press("enter", "escape", "j", "m")
        assert "It has no golden findings." in ui.text
        await ui.press("escape", "V")
        assert "Change 2 4 no review" in ui.words
