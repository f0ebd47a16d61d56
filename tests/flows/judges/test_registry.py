"""A judge is declared once, and the shipped ones keep their fingerprints."""

import json
from contextlib import closing

import pytest

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.flows.judges.choice import chosen_judge, matcher_name
from rbtui.flows.judges.registry import LOCAL_JUDGES, JudgeSpec, best_available, open_judge
from rbtui.flows.scoring.evaluate import judge_changes
from tests.support.models import install_encoder
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


class SameLineJudge:
    identity = JudgeIdentity("lines", "1")

    def compare(self, pr, pairs):
        return (Comparison(ours.start_line == theirs.start_line) for ours, theirs in pairs)

    def assess(self, pr, findings, code):
        return (Assessment(Label(valid=False)) for _ in findings)

    def close(self):
        pass


@pytest.fixture
def register(monkeypatch):
    def add(**traits):
        spec = JudgeSpec("lines", "Goes by the line.", lambda _: SameLineJudge(), **traits)
        monkeypatch.setitem(LOCAL_JUDGES, spec.name, spec)

    return add


@pytest.fixture
def pr(workspace):
    """One finding is on a golden finding's line, but shares no word with it."""
    pr = add_pr(workspace)
    add_golden(workspace, pr, golden("The socket leaks", line=1), golden("No lock", line=50))
    add_review(workspace, pr, "bot", finding("Rename the flag", 1), finding("Add a test", 9))
    return pr


def scored(rbtui, *options):
    (row,) = json.loads(rbtui("score", "--json", *options).stdout)
    return row["judge"], row["grounded_recall"], row["pending_count"]


def test_a_new_judge_judges_and_scores(workspace, pr, register, rbtui):
    register()
    assert "lines" in rbtui("judge", "--judge", "line", code=1).stderr
    assert "Judge lines: compared 4 pairs" in rbtui("judge", "--judge", "lines").stdout
    rbtui("judge")
    assert scored(rbtui, "--judge", "lines") == ("lines", 0.5, 0)
    assert scored(rbtui)[:2] == ("words", 0)
    assert matcher_name(workspace, "lines") == "lines"


async def test_a_new_judge_is_chosen_on_the_workspace_page(workspace, pr, register, rbtui):
    register()
    async with workbench(workspace, screen="workspace") as ui:
        assert "Goes by the line." in ui.text
        await ui.press(*["j"] * list(LOCAL_JUDGES).index("lines"), "enter", "y")
    assert scored(rbtui) == ("lines", 0.5, 0)


def test_an_automatic_judge_is_taken_once_its_needs_are_met(workspace, pr, register, rbtui):
    register(needs=("encoder",), automatic=True)
    assert best_available(workspace) == "words"
    install_encoder(workspace)
    rbtui("judge")
    assert chosen_judge(workspace) == "lines"
    assert matcher_name(workspace, "full") == "fast"


def test_changes_are_judged_only_by_a_local_judge_and_where_there_are_reviews(workspace, pr):
    unreviewed = add_pr(workspace, 2)
    assert finish(judge_changes(workspace, "words", [unreviewed.key])) is None
    add_links(workspace, [], [], set())
    assert finish(judge_changes(workspace)) is None
    assert finish(judge_changes(workspace, "words", [pr.key, unreviewed.key])).compared == 4


@pytest.mark.parametrize(
    ("name", "fingerprint"),
    [
        ("words", "f6343db1bb21c65a9c1e7c29aa7d9bbf152fc752504261073c1686dfb66d01df"),
        ("fast", "d63d29f591b3cbf6380b27612089cdab27b605db18ca2553d1d2f56e193f32e0"),
    ],
)
def test_fingerprints_stay(workspace, name, fingerprint):
    """Another fingerprint sets aside every answer that users have stored."""
    install_encoder(workspace)
    with closing(open_judge(workspace, name)) as judge:
        assert judge.identity.fingerprint == fingerprint
