"""The estimator on made populations, whose right answers are known."""

import numpy as np
import pytest

from rbtui.core.audit import estimator as estimator_module
from rbtui.core.audit import questions as q
from rbtui.core.audit import strata
from rbtui.core.audit.completion import AgentReviews
from rbtui.core.audit.estimator import Estimator
from rbtui.core.audit.sample import find_sample, waiting_times
from rbtui.core.scoring.bootstrap import middle_95
from rbtui.core.scoring.counts import COUNT_NAMES, Counts
from rbtui.flows.scoring.estimates import ColumnFigure

SIZES = np.array([1, 2, 3, 12] * 15)
PR_OF_ROW = np.arange(len(SIZES)).repeat(SIZES)
# Short reviews are right more often, so the macro and micro averages are far apart.
TRUE = np.random.default_rng(0).random(len(PR_OF_ROW)) < np.where(SIZES < 4, 0.8, 0.2)[PR_OF_ROW]
EXACT = {False: np.mean(np.bincount(PR_OF_ROW, TRUE) / SIZES), True: TRUE.mean()}
IDS = np.arange(len(TRUE)) * 7919


def answered(seed, count, guesses=None, skips=lambda true: False):
    """`count` questions of each stratum are drawn."""
    rows = np.zeros((len(TRUE), len(q.COLUMNS)), np.int16)
    rows[:, [q.ANSWER, q.SEED, q.LABEL]], rows[:, q.SIBLINGS] = q.OPEN, SIZES[PR_OF_ROW]
    if guesses is not None:
        rows[:, q.STRATUM] = np.where(guesses, strata.LABELLED_TRUE, strata.LABELLED_FALSE)
        rows[:, q.COUNTED] = guesses
    sample = find_sample(IDS, rows)
    for stratum in np.unique(rows[:, q.STRATUM]):
        for row in sample.waiting(stratum, seed)[:count]:
            if not skips(TRUE[row]):
                rows[row, [q.ANSWER, q.COUNTED, q.SEED, q.OWN]] = *[TRUE[row]] * 2, seed, 1
    counts = np.zeros((len(COUNT_NAMES), 2, 1, len(SIZES)))
    true = np.bincount(PR_OF_ROW, rows[:, q.COUNTED])
    given = {"candidate_count": SIZES, "review_count": 1, "true_count": true, "useful_count": true}
    for name, values in given.items():
        counts[COUNT_NAMES.index(name)] = values
    sample = find_sample(IDS, rows)
    return Estimator(
        AgentReviews(Counts(counts), rows, 0 * PR_OF_ROW, PR_OF_ROW, sample.of_row, sample)
    )


def precision(estimator, micro=False):
    value, draws = estimator.completions(ColumnFigure("augmented_precision", 1.0, micro))
    return value, *middle_95(draws)


def trials(micro=False, **options):
    """The share of intervals that hold the truth, the mean error and the mean half-width."""
    value, low, high = np.array([precision(answered(s, **options), micro) for s in range(100)]).T
    covered = (low <= EXACT[micro]) & (EXACT[micro] <= high)
    return covered.mean(), (value - EXACT[micro]).mean(), (high - low).mean() / 2


@pytest.mark.parametrize("micro", [False, True])
def test_intervals_cover_and_estimates_are_unbiased(micro):
    assert abs(EXACT[False] - EXACT[True]) > 0.2
    covered, bias, _ = trials(micro, count=30)
    assert covered >= 0.92 and abs(bias) < 0.03


def test_good_guesses_narrow_the_interval_and_bad_ones_do_not_bias_it():
    noise = np.random.default_rng(1).random(len(TRUE))
    _, _, plain = trials(count=30)
    _, _, guided = trials(count=15, guesses=TRUE ^ (noise < 0.05))
    covered, bias, _ = trials(count=15, guesses=noise < 0.8)
    assert guided < 0.8 * plain
    assert covered >= 0.92 and abs(bias) < 0.03


def test_answering_only_the_true_ones_does_not_mislead():
    covered, _, _ = trials(count=40, skips=lambda true: not true)
    assert covered >= 0.92


def test_the_interval_closes_on_the_exact_figure():
    widths = [np.ptp(precision(answered(3, count))) for count in (10, 80, 250, len(TRUE))]
    assert widths == sorted(widths, reverse=True) and widths[2] > 0
    assert precision(answered(3, len(TRUE))) == pytest.approx((EXACT[False],) * 3)


@pytest.mark.parametrize("micro", [False, True])
def test_completing_a_part_of_the_prs_gives_what_all_would(monkeypatch, micro):
    whole = precision(answered(5, 30), micro)
    monkeypatch.setattr(estimator_module, "_MOST_ROWS", 90)
    part = precision(answered(5, 30), micro)
    assert part != whole and part[0] == pytest.approx(whole[0], abs=0.005)
    assert part[1] < whole[1] + 0.025 and part[2] > whole[2] - 0.025


def test_a_question_is_drawn_by_its_time_with_the_stated_probability():
    sizes = np.array([0.1, 0.5, 1.0])
    times = np.array([waiting_times(np.array([1, 2, 3]), sizes, seed) for seed in range(4000)])
    assert (times < 1).mean(axis=0) == pytest.approx(1 - np.exp(-sizes), abs=0.025)


def test_the_order_never_changes():
    """Saved answers are a sample only under the order that drew them."""
    assert waiting_times(np.array([0]), np.ones(1), 0) == pytest.approx(
        [-np.log(0xE220A8397B1DCDAF / 2**64)]  # SplitMix64's first output from a state of 0
    )
