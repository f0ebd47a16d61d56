import numpy as np
import pytest

from rbtui.core.scoring.outcomes import Slice
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.agents.registration import remove_agent
from rbtui.flows.analysis.choice import basis_of
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.outlook import outlook, prs_to_separate
from rbtui.flows.analysis.question_plan import QuestionPlan, precision_goal
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import ESTIMATED, GROUNDED, Estimates
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import record
from rbtui.flows.trust.audit_results import progress_sentence
from rbtui.flows.trust.sample import draw, own_seed
from rbtui.flows.workspace import Workspace
from tests.support.audit import add_reviewed_prs, answer_questions, estimates_of, is_true
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden

HAWK = (2, lambda number: number % 4 == 0, lambda number: number % 3, 1)
MOLE = (1, 0, 1, lambda number: number % 5)


@pytest.fixture
def two(workspace):
    add_reviewed_prs(workspace, range(1, 21), {"hawk": HAWK, "moles": MOLE})
    return workspace


@pytest.fixture
def tangled(workspace):
    """Rounds, a false golden finding, a duplicate, a wrong link and a missed one."""
    for number in (1, 2, 3):
        pr = add_pr(workspace, number)
        known = add_golden(
            workspace, pr, golden("leak"), golden("race", severity="low"),
            golden("myth", valid=False), golden("elsewhere", file="lib.py"),
        )  # fmt: skip
        said = ["a sees leak", "b sees leak", "wrong one", "right one", "sees myth", "c sees race"]
        for round_, size in ((1, 3 + number), (2, 4)):
            found = add_review(workspace, pr, "bot", *map(finding, said[:size]), round=round_)
            add_links(workspace, found, known, {(0, 0), (1, 0), (2, 1)})
    return workspace


@pytest.mark.parametrize(
    "view", [{}, {"micro": True}, {"beta": 2}, {"slice": Slice(severities=("low",))}]
)
def test_with_everything_answered_an_estimate_is_the_exact_figure(tangled, view):
    before = estimates_of(tangled, **view)
    assert not before and before.json("bot") == {}
    answer_questions(tangled)
    estimates = estimates_of(tangled, **view)
    (row,), found = estimates.board.rows, estimates.json("bot")
    assert tuple(found) == (GROUNDED if "slice" in view else ESTIMATED)
    for column, estimate in found.items():
        assert list(estimate.values()) == pytest.approx([row.metrics[column].value] * 3)
    assert row.metrics["grounded_recall"] != before.board.rows[0].metrics["grounded_recall"]


def test_minutes_saved_are_estimated_without_duplicates(workspace):
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, golden("leak"))
    said = map(finding, ["a sees leak", "b sees leak", "right", "wrong"])
    add_links(workspace, add_review(workspace, pr, "bot", *said), known, {(0, 0), (1, 0)})
    answer_questions(workspace)
    estimates = estimates_of(workspace)
    assert estimates.of("bot", basis_of(estimates.board)) == pytest.approx([2 * 10 - 5] * 3)


def test_a_first_look_gives_each_agent_its_precision(two):
    asked = answer_questions(two, 80)
    assert sum(question.kind == "match" for question in asked) == 30
    early = estimates_of(two)
    answer_questions(two)
    for row in estimates_of(two).board.rows:
        assert early.answers(row.agent, "validity").sampled == 25
        _, low, high = early.of(row.agent, "augmented_precision")
        assert low < row.metrics["augmented_precision"].value < high < low + 0.3


def test_a_question_gives_nothing_away(workspace):
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, golden("leak"))
    found = add_review(workspace, pr, "hawk", finding("Hawk sees leak", producer="hawk"))
    add_links(workspace, found, known, set(), {(0, 0): 0.4321})
    shown = repr(answer_questions(workspace, 2))
    assert shown.count("[reviewer] sees leak") == 2
    assert not any(word in shown.lower() for word in ("hawk", "valid=true", "4321"))


def test_verdicts_that_people_chose_are_known_and_no_sample(two):
    answer_questions(two, 40)
    before = estimates_of(two)
    for key in two.store.sets.members("main"):
        (review,) = two.store.reviews.of_pr(key, "moles")
        wrong = [f for f in review.findings if f.message.startswith("wrong")]
        decided = two.store.decisions.current(key)
        record(
            two, key, [NewVerdict("valid", f.id, False) for f in wrong if not decided.about(f.id)]
        )
    after = estimates_of(two)
    assert after.answered == before.answered == 40
    assert after.answers("moles", "validity").open < before.answers("moles", "validity").open
    assert after.json("hawk") == before.json("hawk")
    assert after.of("moles", "augmented_precision").high < 0.7


def test_an_estimate_stays_within_what_people_said(two):
    for key in two.store.sets.members("main"):
        (review,) = two.store.reviews.of_pr(key, "hawk")
        record(two, key, [NewVerdict("valid", f.id, True) for f in review.findings])
    assert not estimates_of(two)
    answer_questions(two, 4, agents=["hawk"])
    assert estimates_of(two).of("hawk", "augmented_precision") == pytest.approx((1, 1, 1))
    assert estimates_of(two).json("moles") == {}


def test_the_same_findings_have_the_same_estimates_whoever_else_is_there(two):
    answer_questions(two, 50)
    before = estimates_of(two).json("hawk")
    add_reviewed_prs(two, range(1, 21), {"hawk@v2": HAWK, "ox": MOLE})
    after = estimates_of(two)
    assert after.json("hawk") == after.json("hawk@v2") == before != {}
    assert after.difference("hawk", "hawk@v2", "augmented_f").interval == (0, 0)


def test_prs_that_come_later_widen_the_interval_until_they_are_asked_about(workspace):
    add_reviewed_prs(workspace, range(1, 16), {"bot": (1, 0, 4, 0)})
    answer_questions(workspace, 40)
    assert estimates_of(workspace).of("bot", "augmented_precision").low > 0.8
    add_reviewed_prs(workspace, range(16, 31), {"bot": (1, 0, 0, 4)})
    exact = (1 + 1 / 5) / 2
    assert estimates_of(workspace).of("bot", "augmented_precision").low < exact
    answer_questions(workspace, 50)
    _, low, high = estimates_of(workspace).of("bot", "augmented_precision")
    assert low < exact < high < low + 0.3


def test_a_skipped_question_comes_first_next_time(two):
    skipped = answer_questions(two, 40, valid=lambda message: message != "right 4.0" or None)
    again = next(draw(estimates_of(two), 1))
    assert {q.candidates[0].message for q in skipped if q.number == again.number} == {"right 4.0"}


def test_two_people_with_one_pack_share_out_the_work(two, rbtui, tmp_path):
    ours = own_seed(two)
    rbtui("pack", "create", tmp_path / "out.rbpack")
    rbtui("--home", tmp_path / "there", "pack", "import", tmp_path / "out.rbpack")
    with Workspace(tmp_path / "there") as there:
        assert own_seed(there) == ours
        there.author = next(n for n in ("second", "third") if _seed_of(there, n) != ours)
        theirs = {question.number for question in answer_questions(there, 30, seed=2)}
    asked = {question.number for question in answer_questions(two, 30, seed=3)}
    rbtui("--home", tmp_path / "there", "pack", "create", tmp_path / "back.rbpack")
    rbtui("pack", "import", tmp_path / "back.rbpack")
    estimates = estimates_of(two)
    sampled = [
        estimates.answers(a, k).sampled for a in ("hawk", "moles") for k in ("match", "validity")
    ]
    assert sum(sampled) == estimates.answered == len(asked | theirs) > 45


def _seed_of(workspace, author):
    workspace.author = author
    return own_seed(workspace)


def test_an_audit_of_format_1_is_still_a_sample(two):
    for key in two.store.sets.members("main")[:8]:
        (review,) = two.store.reviews.of_pr(key, "moles")
        last = two.store.golden.imported(key)[2]
        record(two, key, [NewVerdict("link", review.findings[1].id, True, last.id)], "audit")
    estimates = estimates_of(two)
    assert estimates.answers("moles", "match")[::4] == (8, 8)
    assert estimates.of("moles", "grounded_recall").value == pytest.approx(1)


def test_the_judge_only_view_has_no_estimates(two):
    answer_questions(two, 20)
    assert not Estimates(leaderboard(CaseCache(two, judge_only=True), View()))


def test_the_contenders_are_asked_about_first(workspace):
    idle = {"x" * size: (0, 0, 0, lambda number: number < 4) for size in range(6, 10)}
    add_reviewed_prs(workspace, range(1, 16), {"hawk": HAWK, "moles": MOLE, **idle})
    agents = [one.run.agent for one in draw(estimates_of(workspace), 1)]
    assert sum(agent in idle for agent in agents[:24]) < 4
    assert set(agents) == {"hawk", "moles", *idle}


def test_answers_settle_first_place_where_one_is_better(workspace):
    add_reviewed_prs(workspace, range(1, 21), {"hawk": (1, 0, 4, 1), "moles": (1, 0, 1, 4)})
    answer_questions(workspace, 4)
    ahead = outlook(Contest(estimates_of(workspace)))
    assert ahead.kind == "answers" and not ahead.may_stop and "more answers would" in ahead.sentence
    answer_questions(workspace, 76)
    ahead = outlook(Contest(estimates_of(workspace)), "moles")
    assert (ahead.sentence, ahead.leader, ahead.may_stop) == (
        "First place is settled.",
        "hawk",
        True,
    )


def test_among_many_one_may_stop_once_no_other_can_be_clearly_better(workspace):
    others = {"x" * size: (1, 0, 1, lambda n, size=size: 1 + n * size % 3) for size in range(5, 12)}
    add_reviewed_prs(workspace, range(1, 16), {"hawk": HAWK, **others})
    while not (ahead := outlook(Contest(estimates_of(workspace)))).may_stop:
        assert "more answers would show" in ahead.sentence
        answer_questions(workspace, 20)
    estimates = estimates_of(workspace)
    assert estimates.answered < 160  # what a first look at four would take
    assert (ahead.kind, ahead.leader) == ("safe", "hawk")
    said = progress_sentence(estimates, names=False)
    assert "clearly better than the leader" in said and said.endswith("You may stop.")
    conclusion = conclude(intervals(estimates.board))
    assert conclusion.headline == "Take hawk, though it is a close call."
    assert conclusion.step.kind == "adopt"


def test_the_prs_that_are_asked_for_mostly_show_the_gap():
    spread, random = 10, np.random.default_rng(0)
    needed = prs_to_separate(30, 2, 1.96 * spread / 30**0.5)
    gaps = random.normal(2, spread, (1000, needed)).mean(axis=1)
    assert 0.75 < (gaps > 1.96 * spread / needed**0.5).mean() < 0.9


def test_only_more_prs_can_separate_close_agents(workspace):
    close = {"hawk": (1, 0, lambda number: number % 3 + (number < 3), 0), "moles": (1, 0, 1, 0)}
    add_reviewed_prs(workspace, range(1, 13), close)
    answer_questions(workspace)
    ahead = outlook(Contest(estimates_of(workspace)))
    assert ahead.kind == "prs" and 200 < ahead.number < 600 and ahead.may_stop
    assert ahead.sentence == (
        f"No number of answers can separate hawk and moles; about {ahead.number} PRs would, "
        "if their gap holds."
    )
    assert "hawk" not in ahead.nameless


def test_no_completion_undoes_what_people_said(workspace):
    """The judge also links the finding to a second golden one, which an answer could take back."""
    for number in range(1, 9):
        pr = add_pr(workspace, number)
        known = add_golden(workspace, pr, golden("leak"), golden("race"))
        found = add_review(workspace, pr, "bot", finding("sees leak"))
        add_links(workspace, found, known, {(0, 0), (0, 1)})
        record(workspace, pr.key, [NewVerdict("link", found[0].id, True, known[0].id)])
    answer_questions(workspace, 2)
    estimates = estimates_of(workspace)
    assert estimates.of("bot", "grounded_recall").value < 0.6
    assert estimates.of("bot", "augmented_precision") == pytest.approx((1, 1, 1))
    assert estimates.of("bot", "false_alarms_per_pr") == pytest.approx((0, 0, 0))


def test_a_match_that_the_judge_missed_brings_its_finding_into_a_slice(workspace):
    for number in range(1, 13):
        pr = add_pr(workspace, number)
        known = add_golden(workspace, pr, golden("leak"), golden("myth", valid=False))
        found = add_review(workspace, pr, "bot", finding("sees leak"), finding("sees myth"))
        add_links(workspace, found, known, {(1, 1)})
    answer_questions(workspace, 28)
    estimates = estimates_of(workspace, slice=Slice(severities=("high",)))
    assert estimates.answers("bot", "match").open
    assert estimates.of("bot", "grounded_precision").value == pytest.approx(0.5)


def test_an_identical_import_has_the_same_estimates_after_skips(two):
    answer_questions(two, 60, valid=lambda message: is_true(message) or None)
    before = estimates_of(two).json("moles")
    add_reviewed_prs(two, range(1, 21), {"moles@v2": MOLE})
    assert estimates_of(two).json("moles@v2") == estimates_of(two).json("moles") == before
    remove_agent(two, "moles", results=True)
    assert estimates_of(two).json("moles@v2") == before


def test_a_dispute_keeps_an_interval_open_and_no_answers_are_asked_for(workspace):
    add_reviewed_prs(workspace, range(1, 7), {"hawk": (2, 0, 0, 0), "moles": (1, 0, 0, 0)})
    answer_questions(workspace)
    for key in workspace.store.sets.members("main"):
        second = workspace.store.golden.imported(key)[1]
        for author in ("one", "other"):
            record(workspace, key, [NewVerdict("valid", second.id, author == "one")], author=author)
    estimates = estimates_of(workspace)
    exact = next(r for r in estimates.board.rows if r.agent == "hawk").metrics["grounded_recall"]
    assert estimates.of("hawk", "grounded_recall")[1:] == pytest.approx((exact.low, exact.high))
    assert exact.pending and not list(draw(estimates, 1))
    assert "more answers" not in progress_sentence(estimates)
    assert conclude(intervals(estimates.board)).step.kind == "triage"


def test_a_forecast_counts_the_questions_that_come_next(workspace):
    """Most of the next ones are a first look at the others."""
    same = {"x" * size: (1, 0, 3, 3) for size in range(4, 8)}
    add_reviewed_prs(workspace, range(1, 21), same)
    answer_questions(workspace, 8)
    contest = Contest(estimates_of(workspace))
    goal = precision_goal(contest.estimates, "xxxx")
    answer_questions(workspace, QuestionPlan(contest).answers_until(goal))
    _, low, high = estimates_of(workspace).of("xxxx", "augmented_precision")
    assert 0.25 < high - low < 0.38


def test_the_order_of_questions_does_not_take_agents_in_turn(workspace):
    add_reviewed_prs(workspace, range(1, 11), {"hawk": (1, 0, 2, 2), "moles": (1, 0, 2, 2)})
    estimates = estimates_of(workspace)
    firsts = [next(draw(estimates, seed)) for seed in range(20)]
    assert {one.run.agent for one in firsts} == {"hawk", "moles"}
    assert list(draw(estimates, 1)) == list(draw(estimates_of(workspace), 1))


def test_two_are_not_called_equal_while_little_is_known_of_them(workspace):
    """Each is there twice, so that there can be no clear winner."""
    said = (1, 0, lambda number: number % 3, lambda number: number % 4)
    twins = {f"{'x' * size}@{copy}": said for size in (4, 5) for copy in "ab"}
    add_reviewed_prs(workspace, range(1, 21), twins)
    answer_questions(workspace, 4)
    contest = Contest(estimates_of(workspace))
    assert contest.chance_of_a_winner() == 0
    ahead = outlook(contest)
    assert ahead.kind == "answers" and ahead.leader[:5] != ahead.rival[:5]
