"""An earlier verdict is offered for a finding that was reworded."""

from types import SimpleNamespace

import pytest

from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage.near_misses import finding_question
from rbtui.flows.triage.suggestions import suggested_verdict
from rbtui.flows.triage.verdicts import record
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench

FIRST = finding("The socket is never closed when the handshake fails", 10)
AGAIN = "When the handshake fails, the socket is not closed"


@pytest.fixture
def pr(workspace):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("Descriptor leak"))

    def add(agent, *said, links=()):
        found = add_review(workspace, pr, agent, *said)
        add_links(workspace, found, goldens, set(links))
        return found

    (first,) = add("bot@v1", FIRST)

    def say(kind, value, author="ann"):
        change = NewVerdict(kind, first.id, value, goldens[0].id if kind == "link" else "")
        record(workspace, pr.key, [change], author=author)

    def resolved(agent="bot@v2"):
        return CaseCache(workspace).case(pr.key).resolved[RunKey(agent)].findings[0]

    def offered(agent="bot@v2"):
        case = CaseCache(workspace).case(pr.key)
        return suggested_verdict(case, finding_question(case, RunKey(agent), resolved(agent)))

    return SimpleNamespace(add=add, say=say, resolved=resolved, offered=offered)


@pytest.mark.parametrize(
    ("later", "is_offered"),
    [
        ([finding(AGAIN, 10)], True),
        ([finding(AGAIN, 14)], True),
        ([finding("Failed handshakes leak sockets: close them", 10)], True),  # by the matcher
        ([finding(AGAIN, 60)], False),
        ([finding(AGAIN, 10, "other.py")], False),
        ([finding("Rename this variable", 10)], False),
        ([finding(AGAIN, 11), FIRST], False),
    ],
)
def test_only_a_like_finding_nearby_gets_the_suggestion(pr, later, is_offered):
    pr.say("valid", False)
    pr.add("bot@v2", *later)
    assert bool(pr.offered()) == is_offered
    assert pr.resolved().status == "pending"


def test_it_is_offered_after_the_first_wording_was_replaced_unless_people_disagree(pr):
    pr.say("valid", False)
    pr.add("bot@v1", finding(AGAIN, 10))
    offer = pr.offered("bot@v1")
    assert (offer.verdict, offer.by, offer.earlier.message) == ("false", "ann", FIRST.message)
    pr.add("bot@v1", FIRST)
    pr.say("valid", True, "bob")
    pr.add("bot@v1", finding(AGAIN, 10))
    assert pr.offered("bot@v1") is None


async def test_one_key_accepts_a_label_and_one_undoes_it(workspace, pr):
    pr.say("valid", True)
    pr.say("severity", "high")
    pr.add("bot@v2", finding(AGAIN, 10))
    async with workbench(workspace, screen="triage") as ui:
        assert "Perhaps true, high, as ann said. Press = to accept." in ui.text
        await ui.press("equals_sign")
        assert (pr.resolved().status, pr.resolved().label.severity) == ("novel_tp", "high")
        assert workspace.store.decisions.all()[-1].author == "tester"
        await ui.press("u")
        assert (pr.resolved().status, pr.resolved().label.severity) == ("pending", None)


@pytest.mark.parametrize("same", [True, False])
async def test_a_rewording_is_asked_where_a_sure_judge_goes_against_the_verdict(
    workspace, pr, same
):
    pr.say("link", same)
    pr.say("valid", False)
    pr.add("bot@v2", finding(AGAIN, 10), links=[] if same else [(0, 0)])
    async with workbench(workspace, screen="triage") as ui:
        assert "= before?" in ui.text and len(ui.app.state.queue) == 1
        assert f"Perhaps {'the same issue' if same else 'different'}, as ann said" in ui.text
        await ui.press("equals_sign")
        assert bool(pr.resolved().linked) == same
        assert "= before?" not in ui.text
