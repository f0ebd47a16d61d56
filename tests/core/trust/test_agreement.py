import random

import pytest

from rbtui.core.trust.agreement import Rated, calibration_error, chance_of_gain, measure_agreement


def table(both, first, second, neither):
    cells = [(True, True)] * both + [(True, False)] * first
    cells += [(False, True)] * second + [(False, False)] * neither
    return [Rated(index, *cell) for index, cell in enumerate(cells)]


def test_kappa_worked_by_hand():
    result = measure_agreement(table(20, 5, 10, 15))  # observed 0.7, expected 0.5
    assert (result.share, result.kappa) == pytest.approx((0.7, 0.4))
    assert result.interval == pytest.approx((0.14, 0.63), abs=0.04)


def test_kappa_is_undefined_when_no_answer_varies():
    assert measure_agreement(table(5, 0, 0, 0)).kappa is None
    assert measure_agreement([]).share is None


def test_a_few_agreeing_answers_prove_little():
    result = measure_agreement(table(3, 0, 0, 3))
    assert result.kappa == 1 and result.interval[0] < 0.4


def test_repeating_answers_within_a_group_adds_no_certainty():
    low, high = measure_agreement(table(20, 5, 10, 15) * 20).interval
    assert high - low > 0.4


def test_the_interval_holds_the_true_kappa():
    draw, held = random.Random(0), 0
    for _ in range(100):
        firsts = [draw.random() < 0.5 for _ in range(60)]
        rated = [Rated(n // 4, one, one ^ (draw.random() < 0.1)) for n, one in enumerate(firsts)]
        low, high = measure_agreement(rated).interval
        held += low <= 0.8 <= high
    assert held >= 90


def test_chance_of_gain_is_the_sign_test():
    assert chance_of_gain(table(9, 5, 0, 9)) == pytest.approx(1 / 32)
    assert chance_of_gain(table(0, 4, 1, 0)) == pytest.approx(6 / 32)
    assert chance_of_gain([Rated("one issue", True, False)] * 50) == 0.5
    assert chance_of_gain([]) == 1


def test_calibration_error():
    assert calibration_error([0.9, 0.9, 0.0, 1.0], [True, False, False, True]) == pytest.approx(0.2)
