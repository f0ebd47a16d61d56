"""A workspace that an earlier version of its judge scored."""

import json
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from rbtui.core.judgments import Comparison, JudgeIdentity
from rbtui.core.progress import finish
from rbtui.flows.judges.versions import is_outdated, with_version
from rbtui.flows.scoring.evaluate import judge_changes, judge_workspace
from rbtui.judge.matchers.words import WordsJudge
from tests.support.records import add_golden, add_pr, add_review, finding, golden
from tests.support.workbench import workbench

NOTE = "Scores are from an earlier version of the judge. `rbtui judge` renews them."
LEAK = "`open_socket` leaks the socket on a timeout"


@contextmanager
def words_answering(answer, fingerprint=None):
    build = WordsJudge.__init__

    def built(judge):
        build(judge)
        judge.identity = replace(
            judge.identity, fingerprint=fingerprint or judge.identity.fingerprint
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rbtui.formats.common.cache_folder._CODE", "of another release")
        patch.setattr(WordsJudge, "__init__", built)
        patch.setattr(WordsJudge, "compare", lambda _judge, _pr, pairs: (answer for _ in pairs))
        yield


def earlier_version():
    """It links nothing, where today's links each pair below."""
    return words_answering(Comparison(False, 0.1), "earlier")


@pytest.fixture
def prs(workspace, rbtui):
    prs = [add_pr(workspace, number) for number in (1, 2)]
    for pr in prs:
        add_golden(workspace, pr, golden(LEAK))
        for agent in "ab":
            add_review(workspace, pr, agent, finding(LEAK))
    with earlier_version():
        rbtui("judge")
        assert NOTE not in rbtui("score").output
    return prs


def recalls(rbtui):
    rows = json.loads(rbtui("score", "--json").stdout)
    return {row["agent"]: row["grounded_recall"] for row in rows}


@pytest.mark.parametrize(
    "command",
    [
        "score",
        "score --json",
        "score --by severity",
        "compare a b",
        "compare a b --json",
        "costs",
        "history",
        "audit --results",
        "report --out OUT",
        "export markdown",
        "export csv",
        "export pairs",
        "export results --agent a --out OUT",
    ],
)
def test_whatever_shows_its_scores_says_so(prs, rbtui, tmp_path, command):
    words = [tmp_path / "out" if word == "OUT" else word for word in command.split()]
    result = rbtui(*words)
    assert NOTE in " ".join(result.output.split()).replace("\\", "")
    if words[0] == "report":
        assert "earlier version of the judge" in (tmp_path / "out").read_text()
    assert recalls(rbtui) == {"a": 0, "b": 0}


def test_nothing_is_judged_unasked_and_judging_renews_everything(workspace, prs, rbtui):
    add_review(workspace, prs[0], "c", finding(LEAK))
    add_review(workspace, prs[1], "c", finding(LEAK))
    assert "`rbtui judge` renews them" in str(finish(judge_changes(workspace)))
    assert recalls(rbtui) == {"a": 0, "b": 0, "c": None}
    assert "has changed" in rbtui("judge").stderr
    assert recalls(rbtui) == {"a": 1, "b": 1, "c": 1}
    assert NOTE not in rbtui("score").output


def test_a_renewal_that_is_stopped_or_fails_leaves_the_scores(workspace, prs, rbtui):
    with closing(judge_workspace(workspace)) as flow:
        next(step for step in flow if step.task.startswith("Matching") and step.done)
    assert recalls(rbtui) == {"a": 0, "b": 0}
    with words_answering(Comparison(None, reason="down"), "broken"):
        rbtui("judge", code=1)
    assert recalls(rbtui) == {"a": 0, "b": 0}


def test_renewing_a_part_mixes_nothing_and_names_the_rest(prs, rbtui):
    assert "`rbtui judge`: 1 other PR" in rbtui("judge", "--pr", prs[0].key).stderr
    assert recalls(rbtui) == {"a": None, "b": None}


def test_a_pack_keeps_the_scores_and_the_note(prs, rbtui, tmp_path):
    rbtui("pack", "create", tmp_path / "all.rbpack", "--no-code")
    rbtui("--home", tmp_path / "other", "pack", "import", tmp_path / "all.rbpack")
    assert rbtui("--home", tmp_path / "other", "score").stdout == rbtui("score").stdout


def test_the_demo_keeps_its_scores(rbtui):
    with earlier_version():
        rbtui("demo", "--no-tui")
    assert NOTE in rbtui("demo", "--no-tui").stdout
    assert set(recalls(rbtui).values()) == {0}


async def test_the_workbench_says_so_and_a_verdict_outlives_the_renewal(workspace, prs, rbtui):
    async with workbench(workspace, size=(80, 24)) as ui:
        assert "earlier version of the judge" in ui.words
    async with workbench(workspace, size=(80, 24), screen="compare") as ui:
        assert "rbtui judge renews them" in ui.words.replace("`", "")
        ui.app.judge_in_background([prs[0].key])
        await ui.settle()
        assert recalls(rbtui) == {"a": 0, "b": 0}
        await ui.press("L", "1", "U")
    rbtui("judge")
    assert recalls(rbtui)["a"] == 0.5


@pytest.mark.parametrize("name", ["words", "fast", "full"])
def test_a_version_is_told_without_any_model(name):
    stored = JudgeIdentity(name, "with a model or a calibration")
    assert is_outdated(stored) and not is_outdated(with_version(stored))
    assert not is_outdated(JudgeIdentity(name, ""))
