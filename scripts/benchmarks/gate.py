"""How often `compare --gate` fails equal reviewers, and how often it catches a real drop.

Usage: python scripts/benchmarks/gate.py [--trials N]

The reviewers are those of equal_agents.py. Each cell gives two rates: with every unmatched finding
pending, as under the default judge, and with each labelled false.
"""

import argparse

import numpy as np
from equal_agents import simulate

from rbtui.core.analysis.gate import objections
from rbtui.core.scoring.bootstrap import Bootstrap

# PRs, true golden findings in each, rounds.
SCENARIOS = (
    *((prs, 3, 1) for prs in (1, 3, 5, 10, 20)),
    *((50, golden, rounds) for golden in (1, 3, 12) for rounds in (1, 3)),
    (200, 3, 1),
)
CANDIDATES = {
    "Equal": {},
    "Recall +20": {"skill": 1.15},
    "Recall −10": {"skill": -0.6},
    "Recall −20": {"skill": -1.3},
    "Silent": {"skill": -np.inf, "noise": 0},
    "Noise × 3": {"noise": 3},
}


def failure_rate(scenario, candidate, labelled, trials):
    random, failed, done = np.random.default_rng(1), 0, 0
    while done < trials:
        counts, membership = simulate(random, *scenario, **candidate, labelled=labelled)
        if counts.low("golden_tp_count").any():  # without one, the gate has nothing to go by
            drawn = Bootstrap(counts, membership, beta=1, micro=False)
            failed += bool(objections(drawn, 0, 1, "grounded_f"))
            done += 1
    return failed / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print(f"{trials} trials a figure. Each cell: noise pending / labelled, in percent failed.\n")
    print("| PRs | True golden per PR | Rounds |", " | ".join(CANDIDATES), "|")
    print("|--:" * (3 + len(CANDIDATES)) + "|")
    for scenario in SCENARIOS:
        cells = [
            " / ".join(
                f"{failure_rate(scenario, candidate, labelled, trials) * 100:.0f}"
                for labelled in (False, True)
            )
            for candidate in CANDIDATES.values()
        ]
        print("|", " | ".join([*map(str, scenario), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
