"""The cursor follows the finding, and the status line says what a verdict changed."""

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


async def test_a_finding_that_lost_its_match_stays_selected(workspace, small, stored):
    subject, match = small.alpha[0].id, small.golden[0].id
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("f")
        assert "matched → pending · app.py:5 code injection through eval · golden 1" in ui.text
        await ui.press("t")
        assert "pending → novel" in ui.text
        assert stored() == [("link", subject, False, match), ("valid", subject, True, "")]
        assert ui.app.screen.question().lead.id == small.alpha[1].id
        await ui.press("k", "f")
        assert "novel → false · was true" in ui.text
        await ui.press("u")
        assert "Undid: False  false → novel · was false · app.py:5 code injection" in ui.text


async def test_a_duplicate_stays_selected_until_it_has_a_label(workspace, small, stored):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("a", "j", "j", "d", "f")
    subject = small.beta[2].id
    assert stored() == [("duplicate", subject, True, ""), ("valid", subject, False, "")]


async def test_compare_stays_with_the_agent_that_a_verdict_demotes(workspace, small):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("f", "f", "f", "f")
        assert ui.app.state.board.rows[0].agent == "beta"
        assert "━ alpha ━" in ui.text


async def test_triage_goes_to_the_next_question_when_one_above_is_settled(workspace, stored):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("leak"))
    found = add_review(workspace, pr, "bot", *(finding(f"{n}", file=f"{n}.py") for n in "abc"))
    doubted = add_review(workspace, pr, "other", finding("unclosed"))
    add_links(workspace, doubted, goldens, set(), {(0, 0): 0.45})
    for author, valid in (("first", True), ("second", False)):
        record(workspace, pr.key, [NewVerdict("duplicate", found[2].id, valid)], author=author)
    async with workbench(workspace, screen="triage") as ui:
        asked = [question.lead.message for question in ui.app.state.queue]
        assert asked == ["c", "unclosed", "a", "b", "unclosed"]
        await ui.press("d")  # settles the dispute, and sends "c" to the end
        assert ui.app.screen.question().key == (doubted[0].id, goldens[0].id)
        await ui.press("G", "k", "t", "u")
        assert ui.app.screen.question().key == (doubted[0].id, "")  # not its other question


async def test_the_workspace_page_stays_on_its_agent_when_another_is_listed_first(
    workspace, small, rbtui
):
    async with workbench(workspace, screen="workspace") as ui:
        await ui.press("tab", "tab", "j")
        rbtui("agent", "add", "early", "--command", "true")
        ui.app.reload()
        await ui.settle()
        assert "early" in ui.text
        assert ui.app.focused.current.address == "beta"
