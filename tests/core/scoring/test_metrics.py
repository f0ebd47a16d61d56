"""The scoring code against a plain, slow transcription of ReviewBench's rules."""

import itertools
from dataclasses import replace
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.judgments import Assessment, Comparison
from rbtui.core.labels import Label
from rbtui.core.records import Finding, Review, RunKey
from rbtui.core.scoring.counts import count_reviews
from rbtui.core.scoring.metrics import COLUMNS, score_rounds, total
from rbtui.core.scoring.outcomes import EVERYTHING, Slice
from rbtui.core.scoring.resolution import Evidence, Resolver

# A PR is (golden, links, labels): golden and labels hold (valid, severity), and links[c][g] is a
# bool. None is pending.


def resolve(pr):
    golden, links, labels = pr
    entries = [
        GoldenEntry(Finding("g", "a.py", label=Label(*g), id=f"g{i}")) for i, g in enumerate(golden)
    ]
    findings = tuple(Finding("c", "a.py", id=f"c{i}") for i in range(len(links)))
    evidence = Evidence(
        {
            f"c{c}": {f"g{g}": Comparison(link) for g, link in enumerate(row)}
            for c, row in enumerate(links)
        },
        {f"c{c}": Assessment(Label(*label)) for c, label in enumerate(labels) if label},
    )
    return Resolver(entries, evidence).resolve(Review(RunKey("agent"), "pr", findings))


def scores(prs, severity=None, **options):
    counts = count_reviews(
        [resolve(pr) for pr in prs], Slice((severity,)) if severity else EVERYTHING
    )
    return {name: span.at(0, 0) for name, span in score_rounds(counts, **options).items()}


def reference_counts(pr, severity):
    golden, links, labels = pr
    claimed, covered, statuses = set(), set(), []
    for row, label in zip(links, labels, strict=True):
        linked = [g for g, link in enumerate(row) if link]
        covered.update(linked)
        free = [g for g in linked if g not in claimed]
        claimed.update(free[:1])
        valid, its_severity = golden[free[0]] if free else label
        if severity in (None, its_severity):
            statuses.append((bool(free), valid, bool(linked) and not free))
    true = [g for g, (valid, s) in enumerate(golden) if valid and severity in (None, s)]
    return {
        "C": len(statuses),
        "M": sum(matched for matched, _, _ in statuses),
        "Mt": sum(matched and valid for matched, valid, _ in statuses),
        "Ut": sum(not matched and valid for matched, valid, _ in statuses),
        "D": sum(duplicate for _, _, duplicate in statuses),
        "G": len(true),
        "K": len(covered.intersection(true)),
    }


def reference(prs, severity=None, beta=1.0, micro=False):
    each = [reference_counts(pr, severity) for pr in prs]
    pooled = {name: sum(counts[name] for counts in each) for name in each[0]}

    def ratio(fraction):
        values = [
            top / bottom for top, bottom in map(fraction, [pooled] if micro else each) if bottom
        ]
        return mean(values) if values else None

    result = {
        "grounded_precision": ratio(lambda n: (n["Mt"], n["M"])),
        "grounded_recall": ratio(lambda n: (n["K"], n["G"])),
        "augmented_precision": ratio(lambda n: (n["Mt"] + n["Ut"], n["C"])),
        "augmented_recall": ratio(lambda n: (n["K"] + n["Ut"], n["G"] + n["Ut"])),
        "hit_rate": ratio(lambda n: (n["Mt"], n["C"])),
        "findings_per_pr": pooled["C"] / len(prs),
        "false_alarms_per_pr": (pooled["C"] - pooled["Mt"] - pooled["Ut"]) / len(prs),
        "duplicates_per_pr": pooled["D"] / len(prs),
    }
    for family in ("grounded", "augmented"):
        p, r = result[f"{family}_precision"], result[f"{family}_recall"]
        f = 0 if r == 0 else None if None in (p, r) else (1 + beta**2) * p * r / (beta**2 * p + r)
        result[f"{family}_f"] = f
    return result


LABELS = list(itertools.product([True, False], ["high", "low"]))


@st.composite
def pull_requests(draw, links=st.booleans(), labels=st.sampled_from(LABELS), most=4):  # noqa: B008
    golden = draw(st.lists(st.sampled_from(LABELS), max_size=most))
    rows = draw(
        st.lists(st.lists(links, min_size=len(golden), max_size=len(golden)), max_size=most)
    )
    return golden, rows, [draw(labels) for _ in rows]


def completions(pr):
    golden, links, labels = pr
    rows = [
        list(itertools.product(*([x] if x is not None else [True, False] for x in row)))
        for row in links
    ]
    all_labels = list(itertools.product(*([label] if label else LABELS for label in labels)))
    return [(golden, r, chosen) for r in itertools.product(*rows) for chosen in all_labels]


views = st.fixed_dictionaries(
    {
        "severity": st.sampled_from([None, "high"]),
        "beta": st.sampled_from([0.5, 1, 2]),
        "micro": st.booleans(),
    }
)
sometimes_labelled = st.sampled_from([None, *LABELS])


def test_the_worked_case():
    golden = [(False, "low"), (True, "low"), (True, "low")]
    links = [[True, True, False], [False, True, False], [False, True, False], [False] * 3]
    pr = (golden, links, [None, None, (True, "low"), (False, "low")])
    resolved = resolve(pr)
    assert [f.status for f in resolved.findings] == [
        "matched_fp",
        "matched_tp",
        "novel_tp",
        "novel_fp",
    ]
    assert [f.duplicate for f in resolved.findings] == [False, False, True, False]
    result = scores([pr])
    assert result["grounded_precision"].value == result["grounded_recall"].value == 1 / 2
    assert result["augmented_precision"].value == 1 / 2
    assert result["augmented_recall"].value == pytest.approx(2 / 3)


@settings(max_examples=400)
@given(st.lists(pull_requests(), min_size=1, max_size=4), views)
def test_decided_scores_equal_the_reference(prs, view):
    result, expected = scores(prs, **view), reference(prs, **view)
    for column in COLUMNS:
        assert not result[column].pending
        assert result[column].value == pytest.approx(expected[column]), column


@settings(max_examples=300)
@given(
    st.lists(
        pull_requests(st.sampled_from([True, False, None]), sometimes_labelled, 3),
        min_size=1,
        max_size=3,
    ),
    views,
)
def test_a_range_holds_every_possible_outcome(prs, view):
    result = scores(prs, **view)
    for outcome in itertools.islice(itertools.product(*map(completions, prs)), 600):
        expected = reference(outcome, **view)
        for column in COLUMNS:
            estimate, value = result[column], expected[column]
            if not estimate.pending:
                assert estimate.value == pytest.approx(value), column
            elif value is not None:
                assert estimate.low - 1e-9 <= value <= estimate.high + 1e-9, column


@given(
    st.lists(pull_requests(labels=sometimes_labelled, most=2), min_size=1, max_size=2),
    st.booleans(),
)
def test_missing_labels_give_tight_ranges_and_leave_grounded_metrics_exact(prs, micro):
    result = scores(prs, micro=micro)
    outcomes = [reference(o, micro=micro) for o in itertools.product(*map(completions, prs))]
    for column in ("augmented_precision", "augmented_recall", "false_alarms_per_pr"):
        values = [outcome[column] for outcome in outcomes if outcome[column] is not None]
        assert result[column].low == pytest.approx(min(values, default=None))
        assert result[column].high == pytest.approx(max(values, default=None))
    assert not any(result[f"grounded_{part}"].pending for part in ("precision", "recall", "f"))


def test_a_failed_call_is_pending_and_not_a_miss():
    resolved = resolve(([(True, "high")], [[None]], [None]))
    assert resolved.findings[0].status == "pending"
    assert resolved.covered == (None,)
    assert total(count_reviews([resolved], EVERYTHING), "pending_count").value == 1


def test_files_are_compared_after_normalising_and_unlocated_findings_with_everything():
    golden = [GoldenEntry(Finding("g", file)) for file in ("src/a.py", "src/b.py", None)]
    resolver = Resolver(golden, Evidence())
    finding = Finding("c", ".\\src\\a.py")
    assert resolver.comparable_with(finding) == [0, 2]
    assert resolver.comparable_with(replace(finding, file=None)) == [0, 1, 2]
