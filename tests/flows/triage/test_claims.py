"""A verdict is about a claim, not about who made it."""

import pytest

from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.golden import edit
from rbtui.flows.golden.overview import GoldenRow
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.triage import answers
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from tests.support.contest import by_agent
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden

SAID = finding("never closed", rule="R1"), finding("weak hash", 9)


class Bench:
    """One PR, whose judge links nothing."""

    def __init__(self, workspace):
        self.workspace, self.pr = workspace, add_pr(workspace)
        self.golden = add_golden(workspace, self.pr, golden("socket leak", line=3))

    def add(self, agent, *said, round=1):
        found = add_review(self.workspace, self.pr, agent, *said or SAID, round=round)
        add_links(self.workspace, found, self.golden, set())
        return found

    def say(self, kind, subject, value, author=None):
        change = NewVerdict(kind, subject.id, value, self.golden[0].id if kind == "link" else "")
        record(self.workspace, self.pr.key, [change], author=author)

    def resolved(self, agent, round=1, **options):
        case = CaseCache(self.workspace, **options).case(self.pr.key)
        return case.resolved[RunKey(agent, round)].findings

    def statuses(self, agent, round=1, **options):
        return [one.status for one in self.resolved(agent, round, **options)]

    def opened(self, **options):
        state = WorkbenchState(self.workspace, **options)
        state.adopt(finish(state.load()))
        return state


@pytest.fixture
def bench(workspace):
    return Bench(workspace)


def test_links_and_labels_hold_for_earlier_and_later_findings_of_anyone(bench, rbtui):
    bench.add("early")
    leak, weak = bench.add("bot@v1")
    bench.say("link", leak, True)
    bench.say("valid", weak, False)
    bench.say("severity", weak, "low")
    bench.add("bot@v1", round=2)
    assert bench.statuses("early") == bench.statuses("bot@v1", 2) == ["matched_tp", "novel_fp"]
    rbtui("agent", "remove", "bot@v1", "--results")
    bench.add("late", finding("weak hash", 9, "./app.py"))
    (late,) = bench.resolved("late")
    assert (late.status, late.label.severity, late.checked) == ("novel_fp", "low", True)
    assert bench.statuses("early", judge_only=True) == ["pending", "pending"]


@pytest.mark.parametrize(
    "other",
    [
        finding("never closed", 2, rule="R1"),
        finding("never closed", file="b.py", rule="R1"),
        finding("Never closed", rule="R1"),
        finding("never closed", rule="R2"),
        finding("never closed"),
    ],
)
def test_another_place_text_or_rule_is_another_claim(bench, other):
    bench.say("valid", bench.add("a")[0], False)
    bench.add("b", other)
    assert bench.statuses("b") == ["pending"]


def test_a_verdict_stays_with_its_claim_when_another_rule_takes_over_the_id(bench):
    first, second = bench.add("a", finding("unsafe", rule="R1"), finding("unsafe", rule="R2"))
    bench.say("valid", first, False)
    bench.say("valid", second, True)
    (left,) = bench.add("a", finding("unsafe", rule="R2"))
    assert left.id == first.id
    bench.add("b", finding("unsafe", rule="R1"))
    assert (bench.statuses("a"), bench.statuses("b")) == (["novel_tp"], ["novel_fp"])


def test_a_duplicate_mark_belongs_to_its_one_finding(bench):
    _, again = bench.add("a", SAID[0], SAID[0])
    bench.add("b", SAID[0])
    bench.say("duplicate", again, True)
    assert [one.duplicate for one in (*bench.resolved("a"), *bench.resolved("b"))] == [0, 1, 0]


def test_the_latest_word_wins_and_two_people_dispute_whichever_finding_they_saw(bench):
    (a, _), (b, _) = bench.add("a"), bench.add("b")
    rows = bench.workspace.store.connection.rows
    sql = (
        "SELECT agent, decided_by, linked FROM pair_decisions WHERE source = 'person' ORDER BY 1, 2"
    )

    def both():
        return bench.resolved("a")[0].linked, bench.resolved("b")[0].linked

    bench.say("link", a, False, "ann")
    bench.say("link", b, True, "ann")
    assert both() == ((0,), (0,))
    assert rows(sql) == [("a", "ann", 1), ("b", "ann", 1)]
    assert rows("SELECT agent FROM overridden_pairs ORDER BY 1") == [("a",), ("b",)]
    bench.say("link", a, False, "bob")
    assert bench.resolved("b")[0].undecided == (0,)
    assert len(rows(sql)) == 4
    assert [len(q.members) for q in bench.opened().queue if q.asks == "link"] == [2]
    bench.say("link", b, False, "cy")
    assert both() == ((), ()) and not bench.resolved("a")[0].undecided
    assert rows(sql) == [("a", "cy", 0), ("b", "cy", 0)]


def test_one_answer_is_one_verdict_and_one_undo_takes_it_back_everywhere(bench, rbtui):
    for agent in "abc":
        bench.add(agent)
    state = bench.opened()
    assert [len(question.members) for question in state.queue] == [3, 3]
    planned = answers.answer(state.case(bench.pr.key), state.queue[0], True)
    state.refresh_after(state.recorder.checked(*planned))
    assert len(bench.workspace.store.decisions.all()) == len(state.queue) == 1
    assert [row.pending_count for row in state.board.rows] == [1, 1, 1]
    assert {row["checked_share"] for row in by_agent(rbtui("score", "--json")).values()} == {0.5}
    assert "| tester | 1 | 0 |" in rbtui("export", "markdown").stdout
    bench.add("d")
    state.recorder.undo()
    assert {status for agent in "abcd" for status in bench.statuses(agent)} == {"pending"}


def test_a_listed_pair_is_not_asked_again_for_another_agent(bench):
    (a, _), (b, _) = bench.add("a"), bench.add("b")
    state = bench.opened(pairs=[(bench.pr.key, one.id, bench.golden[0].id) for one in (a, b)])
    planned = answers.answer(state.case(bench.pr.key), state.queue[0], True)
    state.refresh_after(state.recorder.checked(*planned))
    assert state.queue == []


def test_a_link_follows_a_split_to_the_same_part_for_a_later_finding(bench):
    bench.say("link", bench.add("a")[0], True)
    row = GoldenRow(bench.pr, golden_entries(bench.workspace, bench.pr.key)[0])
    edit.split(VerdictRecorder(bench.workspace), row, ["no timeout", "socket never closed"])
    bench.add("b")
    assert bench.resolved("a")[0].linked == bench.resolved("b")[0].linked == (1,)


@pytest.mark.parametrize("order", [("verdict", "findings"), ("findings", "verdict")])
def test_packs_bring_verdicts_and_findings_together_in_either_order(tmp_path, rbtui, bench, order):
    for name in order:
        home = tmp_path / name
        with Workspace(home) as workspace:
            there = Bench(workspace)
            leak, _ = there.add(name)
            if name == "verdict":
                there.say("link", leak, True)
                rbtui("--home", home, "agent", "remove", name, "--results")
        rbtui("--home", home, "pack", "create", tmp_path / f"{name}.rbpack")
        rbtui("pack", "import", tmp_path / f"{name}.rbpack")
    assert bench.statuses("findings") == ["matched_tp", "pending"]


def test_namesakes_who_disagree_on_a_claim_through_two_agents_are_kept_apart(
    tmp_path, rbtui, bench
):
    bench.say("valid", bench.add("a")[1], True)
    with Workspace(tmp_path / "there") as workspace:
        there = Bench(workspace)
        there.say("valid", there.add("b")[1], False)
    rbtui("--home", tmp_path / "there", "pack", "create", tmp_path / "b.rbpack")
    assert "disagree on 1 question." in rbtui("pack", "import", tmp_path / "b.rbpack").output
    assert bench.statuses("a")[1] == bench.statuses("b")[1] == "pending"
