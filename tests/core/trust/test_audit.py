import random

import pytest

from rbtui.core.trust.audit import Unit, corrected_recall


def population(draw, miss_rate, false_rate, size=100):
    truths = [draw.random() < 0.5 for _ in range(size)]
    return [(true, true ^ (draw.random() < (miss_rate if true else false_rate))) for true in truths]


def audit(pairs, count):
    return [
        Unit(1 / len(pairs), judged, true if index < count else None)
        for index, (true, judged) in enumerate(pairs)
    ]


@pytest.mark.parametrize(("miss_rate", "false_rate"), [(0, 0), (0.1, 0.1), (0.5, 0)])
def test_the_interval_covers_and_the_judges_bias_goes(miss_rate, false_rate):
    draw, covered, error = random.Random(0), 0, 0
    for _ in range(150):
        pairs = population(draw, miss_rate, false_rate)
        truth = sum(true for true, _ in pairs) / 100
        value, low, high = corrected_recall(audit(pairs, 25))
        covered += low - 1e-9 <= truth <= high + 1e-9
        error += (value - truth) / 150
        assert high - low < 0.45
    assert covered >= 135
    assert abs(error) < 0.02


def test_a_whole_audit_is_exact():
    units = [Unit(0.25, True, False), Unit(0.25, None, True), Unit(0.5, False, True)]
    assert corrected_recall(units) == (0.75, 0.75, 0.75)


def test_no_audit_corrects_nothing_and_promises_nothing():
    value, low, high = corrected_recall([Unit(0.01, n < 30) for n in range(100)])
    assert value == pytest.approx(0.3) and low < 0.1 and high > 0.9
