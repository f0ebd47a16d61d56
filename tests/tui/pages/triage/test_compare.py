import sys

from rbtui.core.progress import finish
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.scoring.evaluate import judge_workspace
from tests.support.records import add_golden, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


async def test_statuses_the_diff_and_switching_agent(workspace, small):
    async with workbench(workspace, screen="compare") as ui:
        for expected in ("━ alpha ━", "✓ matched", "? pending", "· avoided", "eval(text)"):
            assert expected in ui.text
        await ui.press("j")
        assert "p 0.55, unsure" in ui.text
        assert ui.app.screen.diff.location() == ("app.py", 41)  # outside every hunk
        await ui.press("a")
        assert "━ beta ━" in ui.text
        assert "○ missed" in ui.text


async def test_the_matrix_leads_to_a_golden_finding(workspace, small):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("m")
        await ui.press("l", "l")
        assert "alpha ✓ ✓ ✓" in ui.words and "beta ✓ ✓ ○" in ui.words
        assert "Golden 3" in ui.text and "name is misleading" in ui.text
        await ui.press("j", "enter")
        assert "─ beta ─" in ui.text
        assert ui.app.screen.question().golden == small.golden[2]


async def test_labels_notes_links_and_copy(workspace, small, stored):
    subject = small.alpha[3].id
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("G", "S", "2", "C", "j", "enter", ":fixed", "X", "c")
        await ui.fill("[b]later[/nope]")
        assert "tester: [b]later[/nope]" in ui.text
        await ui.press("L", "4", "U", "y")
        assert ui.app.clipboard == "app.py:1: missing docstring"
    assert stored() == [
        ("severity", subject, "medium", ""),
        ("category", subject, "security", ""),
        ("resolution", subject, "fixed", ""),
        ("resolution", subject, "wont_fix", ""),
        ("note", subject, "[b]later[/nope]", ""),
        ("link", subject, True, small.golden[3].id),
        ("link", subject, False, small.golden[3].id),
    ]


async def test_a_flagged_password_is_not_copied(workspace):
    alarm = finding("Possible hardcoded password: 'Tr0ub4dor3xQz'", rule="B105")
    add_review(workspace, add_pr(workspace), "bandit", alarm)
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("y")
        assert ui.app.clipboard.startswith("app.py:1: Possible hardcoded password")
        assert "Tr0ub4dor3xQz" not in ui.app.clipboard


async def test_a_golden_finding_can_be_relabelled(workspace, small, stored):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("l", "f")
        assert stored() == [("valid", small.golden[0].id, False, "")]
        assert "⊗ known false" in ui.text


async def test_promoting_is_judged_for_every_agent(workspace, small):
    finish(judge_workspace(workspace, "words"))
    async with workbench(workspace, screen="compare", judge="words") as ui:
        ui.app.compare(
            small.pr.key,
            next(r for r in workspace.store.reviews.runs() if r.agent == "alpha"),
            small.alpha[3].id,
        )
        await ui.settle()
        await ui.press("P")
        assert golden_entries(workspace, small.pr.key)[-1].finding.message == "missing docstring"
        board = ui.app.state.board
        assert board.golden_tp_count == 4
        assert not any(row.metrics["grounded_recall"].pending for row in board.rows)


async def test_the_editor_gets_the_line(workspace, small, tmp_path, monkeypatch):
    script, log = tmp_path / "editor.py", tmp_path / "log"
    script.write_text(
        f"import sys\nopen({str(log)!r}, 'w').write(sys.argv[1] + open(sys.argv[2]).read())"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} {script}")
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("e")
        assert log.read_text().startswith("+5value_1 = 1")
        monkeypatch.setenv("VISUAL", str(tmp_path / "absent"))
        await ui.press("e")
        assert "Check $EDITOR" in ui.toasts


async def test_search_and_diff_keys_work_from_the_list(workspace, small):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("slash", *"docst", "enter")
        assert ui.app.screen.question().lead == small.alpha[3]
        await ui.press("right_curly_bracket")
        assert ui.app.screen.diff.location()[0] == "new.py"


async def test_coming_back_to_a_pr_with_fewer_golden_findings(workspace, small):
    other = add_pr(workspace, number=2)
    add_golden(workspace, other, golden("the only one"))
    add_review(workspace, other, "alpha")
    async with workbench(workspace, screen="compare", pr_key=small.pr.key) as ui:
        await ui.press("1")
        await ui.pilot.resize_terminal(100, 30)
        ui.app.place.pr_key = other.key
        await ui.press("3")
        assert "the only one" in ui.text


async def test_undo_shows_the_finding_even_if_it_is_another_agent_s(workspace, small):
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("G", "f", "a", "u")
        assert ui.app.screen.question().lead.id == small.alpha[3].id


async def test_code_that_was_fetched_meanwhile_appears(workspace, small):
    hidden = workspace.repos_dir.rename(workspace.home / "elsewhere")
    async with workbench(workspace, screen="compare") as ui:
        assert "eval(text)" not in ui.text
        await ui.press("5")
        hidden.replace(workspace.home / "repos")
        ui.app.reload()
        await ui.settle()
        await ui.press("3")
        assert "eval(text)" in ui.text


async def test_a_crashed_review_says_why_in_full(workspace, small):
    error = "The reviewer ended with status 3 before it wrote a single finding."
    add_review(workspace, small.pr, "gamma", status="crashed", details={"error": error})
    async with workbench(workspace, (80, 24), screen="compare") as ui:
        await ui.press("A")
        assert "No result: crashed" in ui.text
        assert "finding." in ui.text


async def test_an_agent_without_findings_leaves_the_keys_off_the_golden_set(
    workspace, small, stored
):
    add_review(workspace, small.pr, "amiss")
    async with workbench(workspace, screen="compare") as ui:
        await ui.press("a")
        assert "It found nothing" in ui.text
        assert ui.app.screen.question().asks == "golden"
        await ui.press("a", "f")
    assert stored() == [("link", small.beta[0].id, False, small.golden[0].id)]


async def test_the_legend_has_the_marks_on_show_and_lists_take_only_their_rows(workspace, small):
    async with workbench(workspace, (200, 50), screen="compare") as ui:
        legend = ui.text.split("\n")[-2]
        assert "✓ matched" in legend and "linked to golden 2" in legend and "○" not in legend
        assert ui.app.screen.query_one("#golden").size.height == len(small.golden)
        await ui.press("a")
        assert "○ missed" in ui.text.split("\n")[-2]
