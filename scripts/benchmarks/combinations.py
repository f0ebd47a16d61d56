"""Whether `combine` foretells what its choice catches on new PRs, and how long choosing takes.

Usage: python scripts/benchmarks/combinations.py [--trials N]

Twelve simulated reviewers differ in skill, in noise and in the kinds of fault that they see.
"""

import argparse
import time

import numpy as np

from rbtui.core.analysis.combinations import Coverage, best_groups

AGENTS, KINDS, NEW_PRS, BUDGET = 12, 6, 3000, 10


def reviews(random, skill, noise, prs, golden=3):
    pr_of = np.arange(prs).repeat(golden)
    odds = skill[:, random.integers(0, KINDS, len(pr_of))] + random.normal(0, 1.5, len(pr_of))
    caught = (random.random(odds.shape) < 1 / (1 + np.exp(-odds))).astype(float)
    hits = caught.reshape(AGENTS, prs, golden).sum(axis=2)
    return Coverage(caught, pr_of, hits + random.poisson(noise[:, None], hits.shape))


def reviewers(random):
    skill = random.normal(-0.8, 0.4, (AGENTS, 1)) + random.normal(0, 0.6, (AGENTS, KINDS))
    return skill, random.uniform(0.3, 3.5, AGENTS)


def recalls(random, prs):
    """Of the best three: on the PRs that chose them, held out, and on new PRs."""
    team = reviewers(random)
    seen, new = reviews(random, *team, prs), reviews(random, *team, NEW_PRS)
    best, known = best_groups(seen, BUDGET)[-1], len(seen.pr_of)
    later = new.together(best.members) / len(new.pr_of)
    return best.caught / known, best.held_out.caught / known, later


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials, random = parser.parse_args().trials, np.random.default_rng(1)
    print(f"{trials} trials a row. Mean recall of the best three, in percent.\n")
    print("| PRs | On the PRs that chose them | Held out | On new PRs |\n|--:|--:|--:|--:|")
    for prs in (10, 30, 219):
        means = np.mean([recalls(random, prs) for _ in range(trials)], axis=0) * 100
        print(f"| {prs} |", " | ".join(f"{mean:.1f}" for mean in means), "|", flush=True)
    large = reviews(random, *reviewers(random), 2190, golden=12)
    started = time.process_time()
    best_groups(large, 30)
    print(f"\nChoosing among {AGENTS} on 2,190 PRs: {time.process_time() - started:.2f} s of CPU.")


if __name__ == "__main__":
    main()
