"""Grouping, filtering and deciding in bulk."""

import pytest

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.alarms import ALARMS, Alarms
from tests.support.records import add_golden, add_pr, add_review, finding
from tests.support.workbench import workbench

SHELL, IN_APP = "B602 app.py:2", "B101 app.py:6"
IN_TESTS = ["B101 test_app.py:2", "B101 test_app.py:6"]
TWIN = ("ruff", "S101", "error", "Use of `assert` detected", "app.py", 6)


@pytest.fixture
def alarms(workspace, tmp_path):
    made = Alarms(workspace, tmp_path, functions=40)
    made.scan()
    return made


def triage(alarms, size=(80, 24)):
    opening = {"screen": "triage", "pr_key": alarms.pr.key, "checkout": alarms.path}
    return workbench(alarms.workspace, size, **opening)


def groups(ui):
    return [(group.name, group.size) for group in ui.app.screen.listing.groups]


async def filter_by(ui, text):
    await ui.press("slash")
    await ui.fill(text)


async def test_groups_and_sorts(alarms):
    async with triage(alarms) as ui:
        assert groups(ui) == []  # a small scan opens as a plain list
        await ui.press("b")
        assert groups(ui)[0] == ("B602", 1)
        await ui.press("o")
        assert groups(ui)[-1] == ("B602", 1)
        await ui.press("b")
        assert groups(ui) == [("tests/test_app.py", 5), ("app.py", 2)]
        await ui.press("b")
        assert groups(ui) == [("Bandit", 4), ("ruff", 3)]
        await ui.press("b")
        assert ("high", 1) in groups(ui)
        await ui.press("b")
        assert groups(ui) == []


async def test_a_large_scan_opens_grouped_and_one_undo_takes_back_a_group(alarms):
    alarms.scan([*ALARMS[:1], *((*ALARMS[2][:-1], line) for line in range(2, 160, 4))])
    async with triage(alarms) as ui:
        assert groups(ui) == [("B602", 1), ("B101", 40)]
        await ui.press("j", "f")
        assert "40 findings" in ui.text
        assert alarms.decided() == {}
        await ui.press("enter")
        assert list(alarms.decided().values()) == ["false"] * 40
        assert "40 done, 1 left" in ui.text
        await ui.press("u")
        assert alarms.decided() == {}
        assert ui.app.screen.group().name == "B101"
        await ui.press("ctrl+r")
    assert len(alarms.decided()) == 40
    stored = alarms.workspace.store.decisions.all()
    assert {one.origin for one in stored if one.change.kind == "valid"} == {"bulk"}


async def test_a_group_opens_and_its_rows_are_decided_one_by_one(alarms):
    async with triage(alarms) as ui:
        await ui.press("b", "enter", "t")
        assert alarms.decided() == {SHELL: "confirmed"}
        name = ui.app.screen.group().name
        await ui.press("l", ":fixed", "h")
        assert ui.app.screen.group().name == name
        assert "2 done, 5 left" in ui.text


async def test_the_filter_completes_and_all_that_it_leaves_is_decided(alarms):
    async with triage(alarms) as ui:
        await ui.burst("slash", "p", "tab", "t", "tab", " ", "r", "tab")
        assert "D103 (3)  B101 (2)" in ui.text
        await ui.burst("tab", "tab", "enter")
        assert "path:tests/ rule:B101 · 2 shown" in ui.text
        await ui.burst("asterisk", "X", "enter")
        assert alarms.decided() == dict.fromkeys(IN_TESTS, "wont_fix")
        assert "Escape shows the 5 that are open" in ui.words
        await ui.press("escape")
        assert "Queue · 5 left" in ui.text


async def test_a_faulty_filter_is_explained_and_stays_to_be_mended(alarms):
    async with triage(alarms) as ui:
        await filter_by(ui, "tool:ruff rule:B101")
        assert "The rules are: D103 (3)" in ui.words
        await filter_by(ui, "sev:huge")
        assert "There is no sev:huge. Use high" in ui.text
        await ui.press("f")
        assert ui.app.focused.value == "sev:hugef"
    assert alarms.decided() == {}


async def test_a_tick_that_the_filter_hides_is_not_decided(alarms):
    async with triage(alarms) as ui:
        await ui.press("asterisk", "space")
        await filter_by(ui, "tool:bandit path:app.py")
        await ui.press("f", "enter")
    assert alarms.decided() == {IN_APP: "false"}


@pytest.mark.parametrize(("choice", "also"), [("1", []), ("2", ["S101 app.py:6"])])
async def test_a_filter_decides_another_tool_s_finding_only_by_choice(alarms, choice, also):
    alarms.scan([*ALARMS, TWIN])
    async with triage(alarms) as ui:
        await filter_by(ui, "rule:B101 path:app.py")
        assert "B101 + S101" in ui.text
        await ui.press("asterisk", "f", choice)
    assert alarms.decided() == dict.fromkeys([IN_APP, *also], "false")


async def test_a_verdict_is_changed_and_taken_back_in_the_decided_view(alarms):
    async with triage(alarms) as ui:
        await ui.press("f", "V")
        assert "by tester" in ui.text
        for key, status in (("X", "wont_fix"), ("t", "confirmed")):
            await ui.press(key)
            assert alarms.decided() == {SHELL: status}
        await ui.press("backspace")
        history = [{SHELL: "false"}, {SHELL: "wont_fix"}, {SHELL: "confirmed"}]
        for _ in range(2):  # a verdict that was given again is still undone by its own step
            for expected in [*history[::-1], {}]:
                await ui.press("u")
                assert alarms.decided() == expected
            for expected in [*history, {}]:
                await ui.press("ctrl+r")
                assert alarms.decided() == expected


async def test_a_bulk_verdict_replaces_a_single_one_only_by_choice(alarms):
    record(
        alarms.workspace, alarms.pr.key, [NewVerdict("valid", alarms.findings()[IN_APP].id, True)]
    )
    async with triage(alarms) as ui:
        await filter_by(ui, "is:open,decided rule:B101")
        await ui.press("asterisk", "f")
        assert "2 findings in 1 file, 1 more keep theirs" in ui.words
        assert "3 findings replacing 1 verdict given one by one" in ui.words
        await ui.press("enter")
        assert alarms.decided()[IN_APP] == "confirmed"
        await ui.press("asterisk", "f", "enter")
        assert alarms.decided()[IN_APP] == "false"


async def test_always_makes_a_rule_that_is_shown_undone_and_withdrawn(alarms):
    ruled = dict.fromkeys(IN_TESTS, "false")
    async with triage(alarms) as ui:
        await filter_by(ui, "rule:B101 path:tests/")
        await ui.press("asterisk", "f")
        assert "Always, 2 now B101 in tests/" in ui.words
        assert "Always, 3 now B101 anywhere" in ui.words
        await ui.press("2")
        assert alarms.decided() == ruled
        await ui.press("u")
        assert alarms.decided() == {}
        await ui.press("ctrl+r")
    alarms.scan()
    async with triage(alarms) as ui:
        assert "2 done, 5 left" in ui.text
        await ui.press("V")
        assert "Standing rule tool:Bandit rule:B101 path:tests/" in ui.words
        await ui.press("exclamation_mark")
        assert "True, 3 now B101 anywhere" in ui.words  # a newer rule would decide these too
        await ui.press("escape", "backspace")
        assert "withdraw the rule" in ui.toasts
        await ui.press("D", "enter")
        assert "It decides 2 findings" in ui.words
        await ui.press("y")
        assert alarms.decided() == {}
        await ui.press("u")
        assert alarms.decided() == ruled


async def test_an_empty_queue_says_so_and_still_leads_to_what_was_decided(alarms):
    async with triage(alarms) as ui:
        await ui.press("t", "asterisk", "f", "enter")
        assert "Nothing is left to triage. 7 findings: 6 false, 1 true." in ui.words
        assert "hands off" in ui.text
        await filter_by(ui, "is:bulk")
        await ui.press("asterisk", "backspace", "enter")
    assert alarms.decided() == {SHELL: "confirmed"}


async def test_undo_reaches_the_scan_that_a_verdict_was_carried_to(alarms):
    async with triage(alarms) as ui:
        await ui.press("f")
        ui.app.screen.show_scan(alarms.scan().key)
        await ui.settle()
        assert alarms.decided() == {SHELL: "false"}
        await ui.press("u")
        assert alarms.decided() == {}
        assert "0 done, 7 left" in ui.text


async def test_suggested_verdicts_are_accepted_in_bulk(alarms, rbtui):
    rbtui("decide", "false", "--pr", alarms.pr.key, "--rule", "B101", "--path", "tests")
    source = alarms.path / "tests" / "test_app.py"
    source.write_text(source.read_text().replace("(x)", "(x, y)"))
    alarms.scan()
    assert alarms.decided() == {}
    async with triage(alarms) as ui:
        await ui.press("asterisk", "equals_sign", "enter")
    assert alarms.decided() == dict.fromkeys(IN_TESTS, "false")


async def test_a_benchmark_s_bulk_verdict_spans_prs_and_is_all_or_nothing(workspace, stored):
    prs = [add_pr(workspace, number) for number in (1, 2)]
    for pr in prs:
        add_golden(workspace, pr)
        add_review(
            workspace, pr, "noisy", finding("nit", file="a.py"), finding("typo", file="b.py")
        )
        add_review(workspace, pr, "quiet", finding("leak", file="c.py"))
    async with workbench(workspace, screen="triage") as ui:
        await filter_by(ui, "tool:noisy")
        await ui.press("asterisk", "f")
        assert "4 findings in 2 PRs" in ui.words
        await ui.press("enter")
        assert "4 done, 2 left" in ui.text
        assert {row.agent: row.pending_count for row in ui.app.state.board.rows}["noisy"] == 0
        await ui.press("u", "asterisk", "t")
        add_review(workspace, prs[1], "noisy", finding("nit", file="a.py"))
        await ui.press("enter")
        assert "not saved" in ui.toasts
    assert [kind for kind, *_ in stored()] == ["valid"] * 4 + ["retraction"] * 4


async def test_matches_and_labels_are_never_one_bulk_verdict(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("asterisk", "f")
        assert "2 pairs different issues" in ui.words
        await ui.press("2")
        assert [kind for kind, *_ in stored()] == ["link", "link"]
        await ui.press("V", "t")
        assert stored()[-1][::2] == ("link", True)


async def test_the_list_goes_by_a_severity_that_a_person_set(alarms):
    async with triage(alarms) as ui:
        await ui.press("S", "3")
        await filter_by(ui, "sev:high")
        assert "No finding matches sev:high" in ui.words


async def test_two_tools_verdicts_on_one_issue_can_be_parted_afterwards(alarms):
    alarms.scan([ALARMS[1], TWIN])
    async with triage(alarms) as ui:
        await ui.press("f", "V", ":ungroup", "t")
    assert sorted(alarms.decided().values()) == ["confirmed", "false"]


async def test_a_selected_row_stays_selected_when_it_joins_another(workspace, stored):
    pr = add_pr(workspace)
    add_golden(workspace, pr)
    (first,) = add_review(workspace, pr, "a", finding("leak", file="a.py"))
    (second,) = add_review(workspace, pr, "b", finding("unclosed", file="b.py"))
    async with workbench(workspace, screen="triage") as ui:
        await filter_by(ui, "tool:b")
        await ui.press("asterisk")
        ui.app.state.questions.regroup(pr.key, {first.id: "one", second.id: "one"})
        ui.app.redraw()
        assert "1 selected" in ui.text
        await ui.press("f", "enter")
    assert stored() == [("valid", second.id, False, "")]


async def test_a_rule_s_count_includes_what_is_open_again(alarms):
    fixed = NewVerdict("resolution", alarms.findings()[SHELL].id, "fixed")
    record(alarms.workspace, alarms.pr.key, [fixed])
    alarms.scan()
    async with triage(alarms) as ui:
        await filter_by(ui, "is:reopened")
        await ui.press(":always")
        assert "False, 1 now" in ui.text
