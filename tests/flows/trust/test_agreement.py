import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import link_changes, record
from rbtui.flows.trust.agreement import compare_judges
from tests.support.records import (
    RECORDED,
    add_golden,
    add_links,
    add_pr,
    add_review,
    finding,
    golden,
)

OTHER = JudgeIdentity("other", "x", {"imported": True})


@pytest.fixture
def two_judges(workspace):
    """They agree on the leak and the typo; only `other` links the race; its last call failed."""
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, *map(golden, ("leak", "race", "typo", "crash")))
    findings = add_review(workspace, pr, "hawk", finding("a leak"), finding("a race \x1b[2J"))
    add_links(workspace, findings, goldens, {(0, 0)})
    workspace.store.judges.register(OTHER)
    answers = [
        (f.id, g.id, Comparison(None if j == 3 else i == j))
        for i, f in enumerate(findings)
        for j, g in enumerate(goldens)
    ]
    workspace.store.judges.save_comparisons(OTHER, answers)
    return pr, findings, goldens


def test_two_judges_over_what_both_answered(workspace, two_judges):
    pr, findings, goldens = two_judges
    record(workspace, pr.key, link_changes(findings, goldens[1], True))  # changes neither judge
    report = finish(compare_judges(workspace, "recorded", "other"))
    measured = report.by_question["matching"]
    assert (measured.both, measured.only_first, measured.only_second, measured.neither) == (
        1,
        0,
        1,
        1,
    )
    assert report.triage_pairs == [(pr.key, findings[1].id, goldens[1].id)]


def test_a_judge_and_people(workspace, two_judges):
    pr, (leak, race), goldens = two_judges
    workspace.store.judges.save_assessments(RECORDED, [(race.id, Assessment(Label(True)))])
    changes = [*link_changes([leak, race], goldens[0], True), NewVerdict("valid", race.id, False)]
    record(workspace, pr.key, changes)
    report = finish(compare_judges(workspace, "people", "recorded"))
    assert report.by_question["matching"].share == 0.5
    assert report.by_question["validity"].only_second == 1
    assert report.triage_pairs == [(pr.key, race.id, goldens[0].id), (pr.key, race.id, "")]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("people", "no question in common"),
        ("words", "not judged yet"),
        ("x", "no judge named"),
        ("other", "twice"),
    ],
)
def test_nothing_to_compare(workspace, two_judges, name, cause):
    with pytest.raises(RbtuiError, match=cause):
        finish(compare_judges(workspace, "other", name))


def test_the_command(rbtui, two_judges, monkeypatch):
    pr, findings, goldens = two_judges
    (row,) = json.loads(rbtui("agreement", "recorded", "other", "--json").stdout)
    assert row["kappa_low"] < row["kappa"] == pytest.approx(0.4)
    assert [dispute["golden"] for dispute in row["disputes"]] == ["race"]
    opened = {}
    monkeypatch.setattr(
        "rbtui.cli.trust.agreement.open_workbench", lambda _, **how: opened.update(how)
    )
    printed = rbtui("agreement", "recorded", "other", "--triage").stdout
    assert "only other says a match" in printed and "␛[2J" in printed
    assert opened["pairs"] == [(pr.key, findings[1].id, goldens[1].id)]
