import itertools
import random

import numpy as np
import pytest

from rbtui.core.cwe import cwe_family
from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.judgments import Assessment, Comparison
from rbtui.core.labels import Label
from rbtui.core.records import Finding, Review, RunKey
from rbtui.core.scoring.counts import count_reviews
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.scoring.resolution import Evidence, Resolver
from rbtui.core.scoring.shown_matches import with_strongest_matches
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.verdicts import NewVerdict, Verdict

HIGH, LOW, FALSE = Label(True, "high"), Label(True, "low"), Label(False, "high")


def resolve(golden, chances, labels=(), said=(), cwes=()):
    """Gives the scored review and the shown one. `chances[c][g]` is None while undecided."""
    entries = [
        GoldenEntry(Finding("g", "a.py", label=label, cwe=cwe, id=f"g{g}"))
        for g, (label, cwe) in enumerate(itertools.zip_longest(golden, cwes))
    ]
    evidence = Evidence(
        {
            f"c{c}": {f"g{g}": Comparison(p and p >= 0.5, p) for g, p in enumerate(row)}
            for c, row in enumerate(chances)
        },
        {f"c{c}": Assessment(label) for c, label in enumerate(labels) if label},
        CurrentVerdicts(Verdict(str(n), "pr", one, "ann", "") for n, one in enumerate(said)),
    )
    findings = tuple(Finding("c", "a.py", id=f"c{c}") for c in range(len(chances)))
    resolver = Resolver(entries, evidence)
    scored = resolver.resolve(Review(RunKey("agent"), "pr", findings))
    return scored, with_strongest_matches(resolver, scored)


def claims(review):
    return [one.claimed for one in review.findings]


@pytest.mark.parametrize(
    ("golden", "chances", "labels", "expected"),
    [
        ([HIGH], [[0.6], [0.9], [0.7]], [], [None, 0, None]),
        ([HIGH], [[0.6], [0.9]], [LOW, LOW], [None, 0]),
        ([HIGH], [[0.6], [0.9]], [None, LOW], [0, None]),
        ([HIGH], [[0.9], [0.9]], [], [0, None]),
        ([HIGH, HIGH], [[0.6, 0.9]], [], [1]),
        ([HIGH, LOW], [[0.6, 0.9]], [], [0]),
        ([FALSE, HIGH], [[0.6, 0.9]], [], [0]),
        ([HIGH, LOW], [[0.6, 0.9], [0.9, 0.6]], [], [1, 0]),
        ([HIGH, HIGH], [[0.6, 0.9], [0.1, 0.7]], [], [0, 1]),  # the second would lose its match
        ([HIGH, HIGH], [[0.6, 0.9], [0.8, 0.1]], [], [0, None]),  # or gain one
        ([HIGH], [[0.6], [0.9], [None]], [], [0, None, None]),
    ],
)
def test_the_stronger_link_is_the_match_where_no_count_changes(golden, chances, labels, expected):
    assert claims(resolve(golden, chances, labels)[1]) == expected


def test_a_persons_link_is_the_strongest():
    _, shown = resolve([HIGH], [[1.0], [0.1]], said=[NewVerdict("link", "c1", True, "g0")])
    assert claims(shown) == [None, 0]
    assert [one.duplicate for one in shown.findings] == [True, False]


def random_case(rng):
    kinds = [
        Label(rng.random() < 0.8, rng.choice(["high", "low"]), rng.choice(["security", "testing"]))
        for _ in range(2)
    ]
    golden = rng.choices(kinds, k=rng.randint(1, 4))
    chances = [
        [None if rng.random() < 0.01 else round(rng.uniform(0.1, 1), 1) for _ in golden]
        for _ in range(rng.randint(1, 5))
    ]
    said = []
    for c in range(len(chances)):
        if rng.random() < 0.2:
            other = f"g{rng.randrange(len(golden))}"
            said.append(NewVerdict("link", f"c{c}", rng.random() < 0.7, other))
        if rng.random() < 0.1:
            said.append(NewVerdict(rng.choice(["duplicate", "valid"]), f"c{c}", True))
    labels = rng.choices([None, *kinds], [3, 1, 1], k=len(chances))
    return golden, chances, labels, said, rng.choices(["CWE-79", "CWE-400"], [5, 1], k=len(golden))


def test_no_count_changes_in_any_slice():
    rng = random.Random(16)
    scored, shown = zip(*(resolve(*random_case(rng)) for _ in range(1500)), strict=True)
    assert sum(claims(a) != claims(b) for a, b in zip(scored, shown, strict=True)) > 300
    for severities, categories, families in itertools.product(
        [(), ("high",), ("low",)], [(), ("security",), ("testing",)], [(), (cwe_family("CWE-79"),)]
    ):
        within = Slice(severities, categories, families=families)
        assert np.array_equal(*(count_reviews(one, within).array for one in (scored, shown)))
    for before, review in zip(scored, shown, strict=True):
        assert not any(one.exchanged for one in before.findings)
        claimed = [index for index in claims(review) if index is not None]
        assert len(claimed) == len(set(claimed))
        assert all(one.claimed in (None, *one.linked) for one in review.findings)
