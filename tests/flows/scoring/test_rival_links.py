import pytest

from rbtui.core.judgments import Comparison, JudgeIdentity
from rbtui.core.progress import finish
from rbtui.core.scoring.rival_links import without_weak_links
from rbtui.flows.judges.choice import stored_judge
from rbtui.flows.scoring.cases import load_case
from rbtui.flows.scoring.evaluate import judge_workspace
from tests.support.records import add_golden, add_pr, add_review, finding, golden

SAID = "`charge_card` retries after a timeout with no idempotency key, so the customer pays twice."
RIGHT = golden("A retry of `charge_card` has no idempotency key, and the customer pays twice.")
WRONG = golden("The receipt that `charge_card` mails to the customer omits the currency and tax.")


def chances(*probabilities):
    answers = {at: Comparison(p >= 0.5, p) for at, p in enumerate(probabilities)}
    return [(a.linked, a.probability) for a in without_weak_links(answers).values()]


def test_an_unsure_link_gives_way_to_a_much_stronger_one_and_stays_unsure():
    assert chances(0.9, 0.7) == [(True, 0.9), (False, 0.3769)]
    assert chances(1.0, 0.55) == [(True, 1.0), (False, pytest.approx(0.21))]


@pytest.mark.parametrize("given", [(0.99, 0.8), (0.75, 0.7), (0.5, 0.5), (0.6,), (0.99, 0.4)])
def test_sure_links_near_ties_and_other_answers_stay(given):
    assert chances(*given) == [(p >= 0.5, p) for p in given]


def covered(workspace, pr, judge=None, **how):
    case = load_case(workspace, pr.key, judge or stored_judge(workspace, "words"), **how)
    (review,) = case.resolved.values()
    return {
        entry.finding.message: is_ for entry, is_ in zip(case.golden, review.covered, strict=True)
    }


@pytest.mark.parametrize("brief", [False, True])
def test_links_follow_the_golden_set_as_it_stands(workspace, brief):
    pr = add_pr(workspace)
    add_review(workspace, pr, "a", finding(SAID))
    add_golden(workspace, pr, WRONG)
    finish(judge_workspace(workspace, "words"))
    assert covered(workspace, pr, brief=brief) == {WRONG.message: True}

    add_golden(workspace, pr, WRONG, RIGHT)
    assert covered(workspace, pr, brief=brief) == {WRONG.message: None, RIGHT.message: None}
    finish(judge_workspace(workspace, "words"))
    assert covered(workspace, pr, brief=brief) == {WRONG.message: False, RIGHT.message: True}

    add_golden(workspace, pr, WRONG)
    assert covered(workspace, pr, brief=brief) == {WRONG.message: True}


def test_an_earlier_versions_links_stay_as_they_were_scored(workspace):
    pr, earlier = add_pr(workspace), JudgeIdentity("words", "earlier")
    (said,) = add_review(workspace, pr, "a", finding(SAID))
    wrong, right = add_golden(workspace, pr, WRONG, RIGHT)
    workspace.store.judges.register(earlier)
    answers = [
        (said.id, wrong.id, Comparison(True, 0.6)),
        (said.id, right.id, Comparison(True, 0.99)),
    ]
    workspace.store.judges.save_comparisons(earlier, answers)
    assert covered(workspace, pr, earlier) == {WRONG.message: True, RIGHT.message: True}


def test_a_brief_case_knows_which_refusals_were_unsure(workspace):
    pr, judge = add_pr(workspace), JudgeIdentity("words", "earlier")
    (said,) = add_review(workspace, pr, "a", finding(SAID))
    wrong, right = add_golden(workspace, pr, WRONG, RIGHT)
    workspace.store.judges.register(judge)
    answers = {wrong.id: Comparison(False, 0.1), right.id: Comparison(False, 0.4)}
    workspace.store.judges.save_comparisons(judge, [(said.id, *one) for one in answers.items()])
    brief = load_case(workspace, pr.key, judge, brief=True).evidence.comparisons[said.id]
    assert brief == answers | {wrong.id: Comparison(False)}
