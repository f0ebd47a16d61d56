"""Workspaces in which agents catch just what a test says."""

import json

from rbtui.core.labels import Label
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden

# Each PR has these true golden findings, on lines 1 to 4, and then a false one.
KINDS = (
    ("high", "security"),
    ("high", "correctness"),
    ("medium", "reliability"),
    ("low", "testing"),
)
KNOWN_FALSE = len(KINDS)


def add_prs(workspace, count=8, *, known_false=True, **fields):
    """Gives (PR, golden findings). Every other PR is a large one in Go."""
    made = []
    with workspace.store.transaction():
        for number in range(1, count + 1):
            language, lines = ("Python", 10) if number % 2 else ("Go", 900)
            about = {"title": f"Change {number}", "language": language, "lines_added": lines}
            pr = add_pr(workspace, number, **about | fields)
            true = [
                golden(f"{category} fault {number}", True, severity, category, line=line)
                for line, (severity, category) in enumerate(KINDS, 1)
            ]
            false = golden("imagined fault", False, "low", "other", line=5)
            made.append((pr, add_golden(workspace, pr, *true, *[false] * known_false)))
    return made


def add_agent(workspace, prs, agent, catches, *, false=0, unlabelled=0, rounds=3, **review):
    """`catches` holds golden indices, or is a function of the PR's number and the round."""
    with workspace.store.transaction():
        for pr, goldens in prs:
            for round_ in range(1, rounds + 1):
                caught = catches(pr.number, round_) if callable(catches) else catches
                wrong = Label(False, "low", "other")
                findings = [
                    *(finding(f"{agent} saw {index}", line=index + 1) for index in caught),
                    *(finding(f"noise {n}", line=20 + n, label=wrong) for n in range(false)),
                    *(finding(f"maybe {n}", line=40 + n) for n in range(unlabelled)),
                ]
                stored = add_review(workspace, pr, agent, *findings, round=round_, **review)
                add_links(workspace, stored, goldens, set(enumerate(caught)))


def varied(*patterns):
    """Catches that go through these patterns from one PR and round to the next."""
    return lambda number, round_: patterns[(number + round_ // 3) % len(patterns)]


def add_contest(workspace):
    """`strong` clearly beats `weak`. `loud` catches as much as `strong`, with more noise."""
    prs = add_prs(workspace)
    add_agent(workspace, prs, "strong", varied([0, 1, 2], [0, 1], [0, 1, 2]))
    add_agent(workspace, prs, "loud", varied([0, 1], [0, 1, 2], [0, 2]), false=3)
    add_agent(workspace, prs, "weak", varied([3], [1, KNOWN_FALSE], [3]), unlabelled=1)
    return prs


def as_json(result):
    return json.loads(result.stdout)


def by_agent(result):
    return {row["agent"]: row for row in as_json(result)}
