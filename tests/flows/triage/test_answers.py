"""Answers to a question, without the workbench."""

from types import SimpleNamespace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.records import RunKey
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage import answers
from rbtui.flows.triage.near_misses import finding_question, golden_by_likeness
from rbtui.flows.triage.verdicts import VerdictRecorder
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


@pytest.fixture
def pr(workspace):
    """Of two findings, the first matches the second golden one."""
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("slow loop"), golden("socket leak"))
    found = add_review(workspace, pr, "bot", finding("never closed"), finding("weak hash"))
    add_links(workspace, found, goldens, {(0, 1)}, {(0, 0): 0.2, (0, 1): 0.9})

    def asked(index):
        case, run = CaseCache(workspace).case(pr.key), RunKey("bot")
        return case, finding_question(case, run, case.resolved[run].findings[index])

    def take(planned):
        step = VerdictRecorder(workspace).checked(*planned)
        return [verdict.change[:4] for verdict in step.verdicts]

    return SimpleNamespace(golden=goldens, found=found, asked=asked, take=take)


def test_no_denies_a_match_or_else_the_finding(pr):
    matched, other = pr.found
    assert pr.take(answers.answer(*pr.asked(0), False)) == [
        ("link", matched.id, False, pr.golden[1].id)
    ]
    assert pr.take(answers.answer(*pr.asked(1), False)) == [("valid", other.id, False, "")]


def test_the_same_resolution_twice_opens_the_finding_again(pr):
    said = [
        pr.take(answers.toggle_resolution(*pr.asked(1), value))[0][2]
        for value in ("fixed", "wont_fix", "wont_fix")
    ]
    assert said == ["fixed", "wont_fix", "open"]


def test_a_matched_finding_is_promoted_only_once_it_is_unlinked(pr):
    with pytest.raises(RbtuiError, match="already has this issue"):
        answers.promote(*pr.asked(0))
    pr.take(answers.unlink(*pr.asked(0)))
    assert answers.unlink(*pr.asked(0)) is None
    pr.take(answers.promote(*pr.asked(0)))
    case, question = pr.asked(0)
    assert len(case.golden) == 3
    assert question.golden.message == "never closed"


def test_golden_findings_are_offered_likeliest_first(pr):
    case, question = pr.asked(0)
    offered = [(one.message, chance) for one, chance in golden_by_likeness(case, question.lead)]
    assert offered == [("socket leak", 0.9), ("slow loop", 0.2)]
