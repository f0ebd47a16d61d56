"""The queue's order, its place to stop, and what it says about its count."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from rbtui.core.progress import finish
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.move_size import move_size
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.triage import answers
from rbtui.flows.triage.doubtful_misses import doubtful_misses
from rbtui.flows.triage.queue import MISSED
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def opened(workspace):
    state = WorkbenchState(workspace)
    state.adopt(finish(state.load()))
    return state


def say(state, question, yes):
    plan = answers.answer(state.case(question.pr_key), question, yes)
    state.refresh_after(state.recorder.checked(*plan))


def contest(workspace, chances, number=1):
    """`chances` gives each agent a finding for each golden one, and the judge's chance for it."""
    pr, size = add_pr(workspace, number), len(next(iter(chances.values())))
    goldens = add_golden(workspace, pr, *(golden(f"g{n}", file=f"{n}.py") for n in range(size)))
    for agent, own in chances.items():
        said = (finding(f"{agent}{number}x{n}", 50, f"{n}.py") for n in range(size))
        chance = {(n, n): p for n, p in enumerate(own)}
        linked = {pair for pair, p in chance.items() if p > 0.5}
        add_links(workspace, add_review(workspace, pr, agent, *said), goldens, linked, chance)
    return pr


def links(state):
    return [q.lead.message for q in state.queue if q.asks == "link"]


FIELD = {
    "first": [1, 1, 1, 1, 1, 1, 1, 0],
    "second": [1, 1, 1, 1, 1, 1, 0.25, 0.4],
    "third": [1, 1, 0, 0, 0, 0, 0, 0],
    "last": [1, 0.49, 0, 0, 0, 0, 0, 0],
}


def test_first_place_comes_first_and_then_the_person_may_stop(workspace):
    contest(workspace, FIELD)
    state = opened(workspace)
    assert [q.lead.message for q in state.queue[:3]] == ["second1x7", "second1x6", "last1x1"]
    assert state.questions.outlook == "First place is open: second could catch first."
    say(state, state.queue[0], False)
    assert state.questions.outlook.startswith("First place is open")  # it can still draw level
    say(state, state.queue[0], False)
    assert state.questions.outlook.startswith("The choice is open")  # by the minutes saved
    state.view = replace(state.view, rank_by="grounded_recall")
    assert state.questions.outlook == "No question left can change first place."
    say(state, state.queue[0], False)
    assert state.queue and state.questions.outlook == "No question left can change a rank."
    state.view = replace(state.view, rank_by="grounded_f")
    while state.questions.outlook.startswith("The choice is open"):
        say(state, state.queue[0], False)
    assert state.queue and not conclude(intervals(state.board)).recommendation.waiting


def test_a_link_that_moves_the_figure_further_comes_earlier(workspace):
    contest(workspace, {"a": [1, 1, 1, 0.45], "b": [1, 1, 1, 0]})
    contest(workspace, {"a": [0.3], "b": [0]}, 2)
    state = opened(workspace)
    assert links(state) == ["a2x0", "a1x3"]
    state.view = replace(state.view, micro=True)
    assert links(state) == ["a2x0", "a1x3"]
    state.questions.reorder()
    assert links(state) == ["a1x3", "a2x0"]


def test_labels_come_first_under_a_column_that_they_move(workspace):
    contest(workspace, {"a": [1, 0, 0.21], "b": [1, 1, 0]})
    state = opened(workspace)
    assert state.queue[0].asks == "link"
    state.view = replace(state.view, rank_by="false_alarms_per_pr")
    state.questions.reorder()
    assert [q.asks for q in state.queue] == ["valid", "valid", "valid", "link"]


def random_contest(workspace, rng, chances):
    for number in (1, 2):
        contest(workspace, {a: rng.choices(chances, k=3) for a in "abc"}, number)
    return opened(workspace)


def test_no_answer_undo_or_reading_moves_rows_past_each_other(workspace):
    rng = random.Random(2)
    state = random_contest(workspace, rng, [0, 0.3, 0.45, 0.6, 1])
    while state.queue:
        before = [q.key for q in state.queue]
        say(state, rng.choice(state.queue), rng.random() < 0.5)
        if rng.random() < 0.2:
            state.refresh_after(state.recorder.undo())
            assert [q.key for q in state.queue] == before
        if rng.random() < 0.2:
            state.adopt(finish(state.load()))
        after = [q.key for q in state.queue]
        assert [k for k in after if k in before] == [k for k in before if k in after]


@pytest.mark.parametrize("seed", range(6))
def test_once_first_place_is_called_no_answers_change_it(workspace, seed):
    rng = random.Random(seed)
    state = random_contest(workspace, rng, [0, 0, 0.4, 0.6, 1, 1])
    while state.questions.ranks.rivals:
        say(state, state.queue[0], rng.random() < 0.5)
    leaders = state.questions.ranks.leaders
    left = [q for q in state.queue if q.asks == "link"]
    for others_win in (True, False):
        for question in left:
            say(state, question, (question.members[0].run.agent in leaders) != others_win)
        assert [row.agent for row in state.board.rows if row.rank == 1] == leaders


@pytest.mark.parametrize(
    ("column", "micro"), list(product(["grounded_f", "hit_rate", "grounded_recall"], [False, True]))
)
def test_the_move_that_is_expected_is_the_one_that_happens(workspace, column, micro):
    contest(workspace, {"a": [1, 0.4, 0], "b": [1, 0, 0]})
    contest(workspace, {"a": [1, 0], "b": [0, 1]}, 2)
    state = opened(workspace)
    state.view = replace(state.view, rank_by=column, micro=micro)
    move = ((roles.CAUGHT, 1), (roles.MISSED, -1), (roles.MATCHED_TP, 1), (roles.NOVEL_FP, -1))
    expected = move_size(state.questions.ranks.counts, column, move, 1.0, micro)[0, 0]

    def figure():
        return next(row for row in state.board.rows if row.agent == "a").metrics[column].low

    before = figure()
    say(state, next(q for q in state.queue if q.asks == "link"), True)
    assert expected > 0 and np.isclose(figure() - before, expected)


def test_a_skipped_question_comes_last_also_after_a_new_reading(workspace):
    contest(workspace, FIELD)
    state = opened(workspace)
    count, (first, second, *rest) = state.questions.count, state.queue
    state.questions.skip(second)
    state.questions.skip(first)
    assert (state.queue, count) == ([*rest, second, first], len(rest) + 2)
    state.adopt(finish(state.load()))
    assert state.queue == [*rest, second, first]


def missed(workspace):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("leak", line=5), golden("safe", False, line=9))
    said = [finding("not closed", 5), finding("slow", 5), finding("far", 6), finding("odd", 9)]
    found = add_review(workspace, pr, "bot", *said)
    add_links(workspace, found, goldens, set(), {(0, 0): 0.15, (1, 0): 0.01})
    return pr, opened(workspace)


def test_findings_on_the_lines_of_a_missed_true_golden_one_are_asked_about(workspace):
    pr, state = missed(workspace)
    asked = [(q.lead.message, q.golden.message) for q in state.queue if q.priority[0] == MISSED]
    assert asked == [("not closed", "leak"), ("slow", "leak")]
    run = state.queue[0].members[0].run
    say(state, state.queue[0], False)
    assert (links(state), state.questions.change) == (["slow"], "")
    assert [one.finding.message for one in doubtful_misses(state.case(pr.key), run)[0]] == ["slow"]


def test_what_a_verdict_settles_besides_is_explained(workspace):
    _, state = missed(workspace)
    before = len(state.queue)
    say(state, state.queue[0], True)
    assert len(state.queue) == before - 3
    assert state.questions.change == (
        "1 fewer: a matched finding needs no label. 1 fewer: that golden finding is caught now."
    )
    state.refresh_after(state.recorder.undo())
    assert state.questions.change == (
        "1 more: a finding with no match needs a label. "
        "1 more: a finding is on a missed one's lines."
    )
    say(state, state.queue[-1], True)
    assert state.questions.change == ""


def test_grouping_splitting_and_other_commands_are_explained(workspace):
    pr, state = missed(workspace)
    labels = [q.lead.id for q in state.queue if q.asks == "valid"]
    state.questions.regroup(pr.key, dict.fromkeys(labels[1:], "one"))
    assert state.questions.change == "2 fewer: they repeat other questions."
    state.questions.split(next(q for q in state.queue if len(q.members) > 1))
    assert state.questions.change.endswith("2 more: a group was split.")
    say(state, state.queue[-1], True)
    with Workspace() as other:
        add_review(other, pr, "late", finding("new", file="other.py"))
    state.adopt(finish(state.load()))
    assert state.questions.change.startswith("1 more: findings, judgments or verdicts changed")


@pytest.mark.parametrize(("findings", "size"), [(6, 2), (60, 20), (60, 2)])
def test_groups_of_any_number_stand_where_their_first_findings_did(workspace, findings, size):
    for number in (1, 2):
        said = (finding(f"{number}x{n}", file=f"{n}.py") for n in range(findings))
        add_review(workspace, pr := add_pr(workspace, number), "bot", *said)
        add_golden(workspace, pr, golden("leak", file="other.py"))
    state = opened(workspace)
    before = [q.lead.id for q in state.queue]
    own = [q.lead.id for q in state.queue if q.pr_key == pr.key]
    state.questions.regroup(pr.key, {id_: own[n - n % size] for n, id_ in enumerate(own)})
    joined = set(own) - set(own[::size])
    assert len(own) == findings
    assert [q.lead.id for q in state.queue] == [id_ for id_ in before if id_ not in joined]
