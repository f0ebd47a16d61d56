from pathlib import Path
from runpy import run_path

BENCHMARKS = Path(__file__).parents[3] / "scripts" / "benchmarks"


def test_on_50_prs_equal_reviewers_seldom_fail_and_real_losses_seldom_pass(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    failure_rate = run_path(str(BENCHMARKS / "gate.py"))["failure_rate"]

    def rate(**candidate):
        return failure_rate((50, 3, 1), candidate, labelled=False, trials=200)

    assert rate() <= 0.12
    assert rate(skill=-1.3) >= 0.85
    assert rate(noise=3) >= 0.8
