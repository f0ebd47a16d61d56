import sqlite3
from contextlib import closing

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.records import add_pr, add_review, finding
from tests.support.workbench import workbench


async def test_the_queue_is_in_order_and_each_key_saves_and_advances(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        assert [q.lead.message for q in ui.app.state.queue] == [
            "a connection may stay open",
            "rename this constant",
            "the password is logged",
            "missing docstring",
        ]
        assert "t same issue" in ui.text
        await ui.press("t", "t")
        assert stored() == [
            ("link", small.alpha[1].id, True, small.golden[1].id),
            ("link", small.alpha[2].id, True, small.golden[2].id),
        ]
        assert "Is this finding true?" in ui.text
        await ui.press("f")
        assert stored()[2:] == [("valid", small.beta[2].id, False, "")]  # one claim, made twice
        await ui.press("t")
        assert ("valid", small.alpha[3].id, True, "") in stored()
        assert "Nothing is left to triage" in ui.text
        assert all(row.pending_count == 0 for row in ui.app.state.board.rows)


async def test_a_verdict_moves_the_leaderboard_and_undo_moves_it_back(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("f", "f")
        assert "beta rises to #1" not in ui.text  # it drew level on the first verdict
        assert [row.agent for row in ui.app.state.board.rows] == ["beta", "alpha"]
        await ui.press("u", "u")
        assert [row.rank for row in ui.app.state.board.rows] == [1, 2]
        assert ui.app.screen.question().lead.id == small.alpha[1].id
        await ui.press("ctrl+r")
        assert "beta rises to #1" in ui.text
        assert [kind for kind, *_ in stored()] == [
            "link",
            "link",
            "retraction",
            "retraction",
            "link",
        ]
    with closing(sqlite3.connect(workspace.home / "rbtui.db")) as plain:
        sql = "SELECT agent, grounded_recall FROM score_snapshots WHERE occasion = 'triaged'"
        assert dict(plain.execute(sql)) == {"alpha": 2 / 3, "beta": 2 / 3}


async def test_skip_stores_nothing_and_sends_the_question_last(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("s")
        assert stored() == []
        assert ui.app.screen.question().lead.id == small.alpha[2].id
        assert ui.app.state.queue[-1].lead.id == small.alpha[1].id


async def test_a_group_can_be_decided_one_by_one(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("j", "j", ":ungroup", "d")
        assert stored() == [("duplicate", small.beta[2].id, True, "")]
        assert ui.app.screen.question().findings == [small.beta[3]]
        assert ui.app.state.queue[-1].lead.id == small.beta[2].id


async def test_paraphrases_are_one_question_with_no_golden_set(workspace, stored):
    pr = add_pr(workspace, set_name=None)
    first = add_review(
        workspace, pr, "a", finding("SQL injection: `sort_key` is interpolated into the query")
    )
    second = add_review(
        workspace,
        pr,
        "b",
        finding("`sort_key` goes into the query unescaped, allowing SQL injection"),
    )
    async with workbench(workspace, size=(80, 24), screen="triage", pr_key=pr.key) as ui:
        assert "1 left" in ui.text
        await ui.press("t")
    assert stored() == [("valid", first[0].id, True, ""), ("valid", second[0].id, True, "")]


async def test_a_dispute_comes_first_and_a_verdict_settles_it(workspace, small):
    for author, valid in (("first", True), ("second", False)):
        record(
            workspace, small.pr.key, [NewVerdict("valid", small.alpha[3].id, valid)], author=author
        )
    async with workbench(workspace, screen="triage") as ui:
        assert "first says true; second says false" in ui.text
        await ui.press("f")
        assert "dispute" not in ui.text


async def test_given_pairs_are_asked_even_when_the_judge_is_sure(workspace, small, stored):
    pair = (small.pr.key, small.beta[0].id, small.golden[0].id)
    async with workbench(workspace, screen="triage", pairs=[pair]) as ui:
        await ui.press("f")
        assert stored() == [("link", pair[1], False, pair[2])]
        assert "Nothing is left" in ui.text


async def test_the_question_being_read_stays_when_another_takes_the_top(workspace, small, stored):
    async with workbench(workspace, screen="triage") as ui:
        for author, valid in (("first", True), ("second", False)):
            change = NewVerdict("valid", small.alpha[3].id, valid)
            record(workspace, small.pr.key, [change], author=author)
        ui.app.reload()
        await ui.settle()
        assert "! dispute" in ui.text
        await ui.press("t")
    assert stored()[-1] == ("link", small.alpha[1].id, True, small.golden[1].id)


async def test_only_answers_count_as_done(workspace, small):
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("S", "1", ":fixed", "t")
        assert "1 done, 3 left" in ui.text


async def test_one_review_s_like_alarms_on_two_lines_are_two_questions(workspace, stored):
    pr, message = add_pr(workspace, set_name=None), "Use of possibly insecure function `eval`"
    first, _ = add_review(workspace, pr, "scanner", finding(message, 2), finding(message, 6))
    async with workbench(workspace, screen="triage") as ui:
        await ui.press("f")
    assert stored() == [("valid", first.id, False, "")]


async def test_a_dispute_about_a_matched_finding_reaches_the_queue(workspace, small):
    for author, value in (("first", "fixed"), ("second", "wont_fix")):
        record(
            workspace,
            small.pr.key,
            [NewVerdict("resolution", small.alpha[0].id, value)],
            author=author,
        )
    async with workbench(workspace, screen="triage") as ui:
        assert "Disputed resolution" in ui.text
        await ui.press(":fixed")
        assert "dispute" not in ui.text.lower()
