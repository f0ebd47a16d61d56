"""The gate, with scripted models: no model small enough for a test is good enough to pass."""

import random

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest
from rbtui.judge.backends.backend import ChatError
from rbtui.judge.base import CodeContext
from rbtui.judge.calibration import fit
from rbtui.judge.chat.scorer import ChatScorer
from rbtui.judge.trust import trial
from tests.support.chat import DictMemory, ScriptedModel, StatedJudge

PRS = [PullRequest(f"pr{n}", "", "o/r", n) for n in range(10)]


def examples(stated=lambda truth, draw: draw.uniform(0.3, 0.7), share=0.5):
    draw, made = random.Random(1), []
    for n in range(120):
        truth = draw.random() < share
        finding = Finding(f"#{n} p={stated(truth, draw):.2f} {truth}")
        made.append(trial.MatchExample(PRS[n % 10], Finding("g", id=str(n)), (finding,), truth))
    return made


def knowing(text):
    """Always says yes, a little more firmly when that is right."""
    return 6 + ("True" in text) + random.Random(text).gauss(0, 0.3)


def guessing(text):
    return random.Random(text).gauss(0, 2)


def scorer(margin):
    return ChatScorer(ScriptedModel(margin), "", DictMemory())


def matching(margin, data, limit=200):
    return finish(trial.try_chat_matching(StatedJudge(), scorer(margin), data, limit, 0))


def labelling(margin, data):
    data = [trial.LabelExample(one.pr, one.candidates[0], one.truth) for one in data]
    return finish(trial.try_chat_labels(scorer(margin), data, lambda *_: CodeContext(), 200, 0))


@pytest.mark.parametrize("job", [matching, labelling])
def test_a_biased_but_knowing_model_passes_and_a_guessing_one_fails(job):
    passed = job(knowing, examples(share=0.7))
    assert passed.wins and passed.judge.kappa > 0.7 > passed.rival.kappa
    failed = job(guessing, examples(share=0.7))
    assert not failed.wins
    assert passed.auc > 0.95 and 0.35 < failed.auc < 0.65 and 0.35 < passed.rival_auc < 0.65


def test_one_rules_alerts_are_not_all_drawn_together():
    data = [
        trial.LabelExample(PRS[n % 10], Finding(f"Rule {n % 2 == 0}", "a.py", n), n % 2 == 0)
        for n in range(100)
    ]
    asking = scorer(knowing)
    finish(trial.try_chat_labels(asking, data, lambda *_: CodeContext(), 30, 0))
    assert 8 < sum("True" in text for text in asking.model.asked) < 22


def test_refitting_fast_is_not_the_chat_models_gain():
    timid = examples(lambda truth, draw: 0.45 if truth else 0.25)
    result = matching(guessing, timid)
    assert result.judge.share > 0.95 > result.rival.share
    assert not result.wins
    assert finish(trial.try_matcher(StatedJudge(), timid)).wins


def test_no_example_is_answered_by_a_calibration_that_saw_it():
    """Here each PR teaches the opposite of the other, so only leakage could score."""
    data = [
        trial.MatchExample(pr, Finding("g"), (Finding(f"{n} {n % 2 == 0}"),), n % 2 == index)
        for index, pr in enumerate(PRS[:2])
        for n in range(40)
    ]
    assert labelling(knowing, data).judge.share < 0.2


def test_the_limit_counts_unsure_examples():
    data = examples(lambda truth, draw: draw.choice([0.5, 0.05]))
    result = matching(knowing, data, limit=20)
    assert result.asked == 20 < result.judge.count < len(data)


def test_too_little_data_is_no_trial():
    assert matching(knowing, examples()[::10]) is None
    assert labelling(knowing, examples(share=1)) is None


def test_failures_are_counted_and_an_outage_ends_the_check():
    def failing(marker):
        def margin(text):
            if marker in text:
                raise ChatError("Gone.", "Retry.")
            return knowing(text)

        return margin

    assert matching(failing("#7 "), examples()).failed == 1
    with pytest.raises(RbtuiError, match="Gone"):
        labelling(failing("#"), examples())


def test_the_fit_recovers_a_known_curve():
    draw = random.Random(0)
    values = [draw.gauss(3, 2) for _ in range(5000)]
    truths = [draw.random() < 1 / (1 + 2.718281828 ** (2 - value)) for value in values]
    fitted = fit([[value] for value in values], truths)
    assert (fitted.intercept, *fitted.weights) == pytest.approx((-2, 1), abs=0.15)
