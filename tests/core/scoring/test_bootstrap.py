from itertools import product

import numpy as np
import pytest

from rbtui.core.scoring.bootstrap import Bootstrap, resample_weights, small_set_stretch
from rbtui.core.scoring.counts import COUNT_NAMES, Counts

RECALL, NOISE = "grounded_recall", "false_alarms_per_pr"


def drawn(caught, golden, most_caught=None, noise=0):
    """One run for each agent. Arrays are [agent, PR]; `most_caught` is higher while pending."""
    least = np.array(caught, dtype=float)
    most = least if most_caught is None else np.array(most_caught, dtype=float)
    array = np.zeros((len(COUNT_NAMES), 2, *least.shape))
    for name, bounds in {
        "review_count": (1, 1),
        "golden_tp_count": (golden, golden),
        "golden_covered_count": (least, most),
        "golden_missed_count": (golden - most, golden - least),
        "false_alarm_count": (noise, noise),
    }.items():
        for bound, values in enumerate(bounds):
            array[COUNT_NAMES.index(name), bound] = values
    return Bootstrap(Counts(array), np.eye(len(least)), 1.0, False)


def test_resamples_are_fixed_for_good_and_draw_as_many_prs_as_there_are():
    weights = resample_weights(5)
    assert weights[0].tolist() == [1] * 5
    assert set(weights.sum(axis=1)) == {5}
    assert weights[1].tolist() == [0, 2, 1, 1, 1]


@pytest.mark.parametrize(("prs", "student"), [(3, 4.303), (4, 3.182), (8, 2.365), (30, 2.045)])
def test_the_stretch_follows_students_t(prs, student):
    expected = student / 1.96 * (prs / (prs - 1)) ** 0.5
    assert small_set_stretch(prs) == pytest.approx(expected, rel=0.01)


def test_a_large_sets_interval_is_the_textbook_one():
    caught = np.random.default_rng(0).binomial(10, 0.4, (1, 400))
    low, high = drawn(caught, 10).of(RECALL).interval(0)
    margin = 1.96 * caught.std(ddof=1) / 10 / 20
    assert (low, high) == pytest.approx(
        (caught.mean() / 10 - margin, caught.mean() / 10 + margin), abs=0.002
    )


@pytest.mark.parametrize("prs", [8, 30])
def test_equal_agents_are_called_different_about_one_time_in_twenty(prs):
    random, trials, called = np.random.default_rng(prs), 600, 0
    for _ in range(trials):
        golden = 1 + random.poisson(3, prs)
        caught = random.binomial(golden, random.beta(2, 2, prs), (2, prs))
        called += (
            drawn(caught, golden).of(RECALL).difference(0, 1).significance != "too close to call"
        )
    assert 0.025 < called / trials < 0.075


def test_pairing_finds_a_small_steady_lead_that_overlapping_intervals_hide():
    base = np.array([0, 8, 2, 7, 1, 6, 3, 8, 0, 5])
    recall = drawn([base + 1, base], 10).of(RECALL)
    assert recall.interval(0)[0] < recall.interval(1)[1]
    assert recall.difference(0, 1).significance == "better"
    assert recall.difference(1, 0).significance == "worse"


def test_less_noise_is_better():
    noise = np.array([[0, 1, 0, 1, 0, 0], [3, 4, 2, 5, 3, 4]])
    gap, _, verdict = drawn(np.zeros((2, 6)), 1, noise=noise).of(NOISE).difference(0, 1)
    assert (gap.value, verdict) == (pytest.approx(-19 / 6), "better")


def test_prs_without_golden_findings_lend_no_confidence():
    golden = np.array([1, 1] + [0] * 98)
    recall = drawn([golden, golden * 0], golden).of(RECALL)
    assert recall.interval(0) is None
    assert recall.difference(0, 1)[1:] == (None, "too close to call")


def test_no_golden_findings_give_no_verdict():
    assert drawn(np.zeros((2, 5)), 0).of(RECALL).difference(0, 1).significance == "undefined"


def test_prs_that_all_agree_do_not_give_certainty():
    recall = drawn([[1] * 10, [0] * 10], 1).of(RECALL)
    assert recall.interval(0) == pytest.approx((0.6915, 1), abs=1e-4)
    assert recall.interval(1) == pytest.approx((0, 0.3085), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_pending_interval_and_verdict_hold_for_every_outcome(seed):
    random = np.random.default_rng(seed)
    least = random.binomial(7, [[0.35 + seed / 10], [0.35]], (2, 6))
    open_cells = [(0, 1), (0, 4), (1, 2), (1, 4)]
    most = least.copy()
    for cell in open_cells:
        most[cell] += 1
    pending = drawn(least, 8, most).of(RECALL)
    _, (low, high), verdict = pending.difference(0, 1)
    verdicts = set()
    for outcome in product((0, 1), repeat=len(open_cells)):
        caught = least.copy()
        for cell, extra in zip(open_cells, outcome, strict=True):
            caught[cell] += extra
        settled = drawn(caught, 8).of(RECALL)
        _, interval, settled_verdict = settled.difference(0, 1)
        verdicts.add(settled_verdict)
        assert low <= interval[0] and interval[1] <= high
        assert pending.interval(0)[0] <= settled.interval(0)[0]
        assert settled.interval(0)[1] <= pending.interval(0)[1]
    assert verdict == "pending" or verdicts == {verdict}


def test_nothing_judged_is_pending_and_not_a_tie():
    assert (
        drawn(np.zeros((2, 8)), 3, np.full((2, 8), 3)).of(RECALL).difference(0, 1).significance
        == "pending"
    )
