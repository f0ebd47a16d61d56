"""How often two equal agents are called different, and how often intervals hold the truth.

Usage: python scripts/benchmarks/equal_agents.py [--trials N]

PRs differ in size and findings in difficulty. An agent has blind spots that last over its rounds,
and luck in each round. "Plain" is the percentile bootstrap without the stretch for small sets.
"""

import argparse
from collections import Counter
from unittest import mock

import numpy as np

from rbtui.core.scoring import bootstrap
from rbtui.core.scoring.bootstrap import Bootstrap
from rbtui.core.scoring.counts import COUNT_NAMES, Counts
from rbtui.core.scoring.metrics import mean_of_rounds, score_rounds

COLUMNS = ("grounded_f", "grounded_recall", "false_alarms_per_pr")
# PRs, true golden findings in each, rounds.
SCENARIOS = ((8, 4, 3), (8, 4, 1), (30, 3, 1), (30, 12, 3), (30, 0.4, 3), (219, 12, 3))


def simulate(random, prs, golden_per_pr, rounds, skill=0.0, noise=1.0, labelled=True):
    """Two agents' counts and membership.

    They are equal, unless `skill` adds to the first's log-odds of a catch, or `noise` multiplies
    its false alarms. Unless `labelled`, unmatched findings are pending.
    """
    size = random.gamma(3, 1 / 3, prs)
    true, false = random.poisson(golden_per_pr * size), random.poisson(golden_per_pr * size / 2)

    def caught(golden, odds, advantage):
        owner = np.repeat(np.arange(prs), golden)
        ease = random.normal(0, 0.6, prs)[owner] + random.normal(0, 1.2, len(owner))
        for shift in (advantage, 0):
            chance = odds + shift + ease + random.normal(0, 0.8, len(owner))
            for _ in range(rounds):
                yield np.bincount(owner, random.logistic(size=len(owner)) < chance, prs)

    hits = np.array(list(caught(true, -0.4, skill)))
    traps = np.array(list(caught(false, -1.8, 0 if noise else -np.inf)))
    chatter = np.repeat(random.gamma(2, 1 / 2, (2, prs)) * [[noise], [1]], rounds, axis=0)
    unmatched = random.poisson(1.5 * size * chatter)
    known = {
        "review_count": 1,
        "golden_tp_count": true,
        "golden_covered_count": hits,
        "golden_missed_count": true - hits,
        "matched_tp_count": hits,
        "matched_fp_count": traps,
        "matched_count": hits + traps,
        "false_alarm_count": traps + unmatched,
        "non_hit_count": traps + unmatched,
        "candidate_count": hits + traps + unmatched,
    }
    array = np.zeros((len(COUNT_NAMES), 2, 2 * rounds, prs))
    for name, values in known.items():
        array[COUNT_NAMES.index(name)] = values
    if not labelled:
        array[COUNT_NAMES.index("false_alarm_count"), 0] = traps
    return Counts(array), np.repeat(np.eye(2), rounds, axis=1)


def rates(scenario, trials):
    """The share of trials with each event, by (event, column)."""
    random = np.random.default_rng(1)
    counts, membership = simulate(random, 100_000, *scenario[1:])
    truth = {c: mean_of_rounds(score_rounds(counts)[c], membership).low.mean() for c in COLUMNS}
    seen = Counter()
    for _ in range(trials):
        drawn = Bootstrap(*simulate(random, *scenario), beta=1, micro=False)
        for column in COLUMNS:
            seen["different", column] += is_called(drawn, column)
            low, high = drawn.of(column).interval(0) or (0, np.inf)
            seen["covered", column] += low <= truth[column] <= high
            with mock.patch.object(bootstrap, "small_set_stretch", lambda _prs: 1.0):
                seen["plain", column] += is_called(drawn, column)
    return {key: count / trials for key, count in seen.items()}


def is_called(drawn, column):
    return drawn.of(column).difference(0, 1).significance in ("better", "worse")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print(f"{trials} trials a row. Each cell: F1 / recall / false alarms, in percent.\n")
    print("| PRs | True golden per PR | Rounds | Called different | Plain | Interval holds |")
    print("|--:|--:|--:|---|---|---|")
    for scenario in SCENARIOS:
        found = rates(scenario, trials)
        cells = [
            " / ".join(f"{found[event, column] * 100:.1f}" for column in COLUMNS)
            for event in ("different", "plain", "covered")
        ]
        print("|", " | ".join([*map(str, scenario), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
