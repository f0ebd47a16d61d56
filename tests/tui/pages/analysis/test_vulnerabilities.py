import pytest

from rbtui.tui.pages.analysis.vulnerabilities import VulnerabilityScreen, show_vulnerabilities
from tests.support.contest import add_agent, add_contest
from tests.support.records import add_golden, add_links, add_pr, add_review, finding
from tests.support.vulnerabilities import add_reviewers, add_vulnerabilities, vulnerability
from tests.support.workbench import workbench


def row(ui, start):
    return next(line.strip("▌ ").split() for line in ui.text.split("\n") if start in line)


async def test_one_key_shows_the_grid_and_what_each_reviewer_said(workspace):
    add_reviewers(workspace, add_vulnerabilities(workspace))
    async with workbench(workspace, (80, 24)) as ui:
        assert "m vulnerabilities" in ui.text
        await ui.press(":vulnerabilities")
        assert "keen caught 1 of 4 in every round" in ui.text
        assert row(ui, "CVE-2031-0002")[-4:] == ["CWE-79", "replayed", "2/3", "?"]
        await ui.press("l")
        assert "– not reviewed · round 1 crashed" in ui.text
        await ui.press("j", "j")
        assert "Not decided yet:" in ui.text and "unescaped name" in ui.text
        await ui.press("h")
        assert "2 of 3 · It said, in round 2:" in ui.text and "keen saw 0" in ui.text
        await ui.press("tab")
        assert row(ui, "Injection") == ["Injection*", "2", "83.3", "50–100"]
        await ui.press("escape")
        assert not isinstance(ui.app.screen, VulnerabilityScreen)


async def test_a_cell_opens_the_code_and_a_verdict_there_changes_it(workspace, small):
    async with workbench(workspace) as ui:
        await ui.press(":vulnerabilities")
        assert row(ui, "eval runs")[-2:] == ["✓", "✓"]
        await ui.press("l", "enter")
        assert " beta " in ui.text.split("\n")[2] and "eval is dangerous here" in ui.text
        assert "value_5 = eval(text)" in ui.text
        await ui.press("h", "f", "1")
        await ui.until("On these lines, but not matched")
        assert row(ui, "eval runs")[-2:] == ["✓", "○"]
        await ui.press("2")
        assert "1 pull request" in ui.text
        await ui.press("1")
        assert not isinstance(ui.app.screen, VulnerabilityScreen)


async def test_a_cell_without_a_review_does_not_show_another_reviewers(workspace):
    prs = add_vulnerabilities(workspace)
    add_agent(workspace, prs, "whole", [0], rounds=1)
    add_agent(workspace, prs[:1], "part", [], rounds=1)
    async with workbench(workspace) as ui:
        await ui.press(":vulnerabilities", "l", "enter")
        assert "part has not reviewed this PR" in ui.toasts
        assert isinstance(ui.app.screen, VulnerabilityScreen)


async def test_sixty_rows_and_twelve_reviewers_fit_a_small_screen(workspace):
    bugs = [(f"CVE-2031-{n:05}", "CWE-79", "high", "replayed") for n in range(60)]
    prs = add_vulnerabilities(workspace, bugs)
    for n in range(12):
        add_agent(workspace, prs, f"reviewer-{n:02}", [0] * (n < 5), rounds=1)
    async with workbench(workspace, (80, 24)) as ui:
        await ui.press(":vulnerabilities", "G")
        assert row(ui, "CVE-2031-00059")[-12:] == ["✓"] * 5 + ["○"] * 7
        assert all(f"reviewer-{n:02}" in ui.text for n in range(12))


@pytest.mark.parametrize("page", ["leaderboard", "workspace"])
async def test_one_call_opens_it_from_any_page(workspace, page):
    add_reviewers(workspace, add_vulnerabilities(workspace))
    async with workbench(workspace, screen=page) as ui:
        ui.app.reload()
        show_vulnerabilities(ui.app)
        show_vulnerabilities(ui.app)
        await ui.until("keen caught")
        await ui.press("escape")
        assert ui.app.screen.spec.id == "leaderboard"


async def test_it_says_what_is_lacking(workspace):
    async with workbench(workspace) as ui:
        show_vulnerabilities(ui.app)
        await ui.until("There is no set of PRs yet.")
        pr = add_pr(workspace)
        ui.app.reload()
        await ui.until("There is no true golden finding here.")
        await ui.press("enter", "l", "tab", "tab")
        add_golden(workspace, pr, vulnerability("B-1", "CWE-79"))
        ui.app.reload()
        await ui.until("No reviewer has run")
        await ui.press("l", "enter")
        assert "fault CWE-79" in ui.text and not ui.toasts


async def test_names_that_are_markup_stay_text_and_the_csv_is_written(workspace, tmp_path):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, vulnerability("[b]id[/]", "CWE-79", title="[red]title"))
    add_links(workspace, add_review(workspace, pr, "[i]x", finding("[u]said")), goldens, {(0, 0)})
    async with workbench(workspace) as ui:
        await ui.press(":vulnerabilities")
        assert all(text in ui.text for text in ("[b]id[/]", "[red]title", "[i]x", "[u]said"))
        await ui.press("question_mark")
        assert "so it is no miss" in ui.text
        await ui.press("escape", "w", "G", "enter")
        await ui.fill(tmp_path / "grid.csv")
    assert "[b]id[/],CWE-79" in (tmp_path / "grid.csv").read_text()


async def test_the_footer_names_the_key_only_where_there_are_vulnerabilities(workspace):
    add_contest(workspace)
    async with workbench(workspace) as ui:
        assert "vulnerabilities" not in ui.text
        await ui.press(":vulnerabilities")
        assert "and other known problems" in ui.text


async def test_a_replay_is_marked_on_the_pages_that_show_a_pr(workspace):
    prs = add_vulnerabilities(workspace)
    add_agent(workspace, prs[1:2], "bot", [], unlabelled=1, rounds=1)
    async with workbench(workspace, screen="pull_requests") as ui:
        assert "[replay] Change 2" in ui.text and "[replay] Change 1" not in ui.text
        await ui.press("j", "enter")
        assert "[replay] Change 2" in ui.text
        await ui.press("m")
        assert "Who caught what: [replay] Change 2" in ui.text
        await ui.press("escape", "4")
        assert "[replay] Change 2" in ui.text
