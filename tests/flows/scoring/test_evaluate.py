import sqlite3
from contextlib import closing

import pytest

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.flows.judges.choice import chosen_judge, set_default_judge
from rbtui.flows.scoring import evaluate
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.evaluate import judge_prs, judge_workspace
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.workspace import Workspace
from rbtui.judge.matchers.words import WordsJudge
from tests.support.git import Repo
from tests.support.models import install_encoder
from tests.support.records import add_golden, add_pr, add_review, finding, golden


class Watched(WordsJudge):
    """The real judge, with a record of its questions."""

    def __init__(self):
        super().__init__()
        self.asked = []

    def compare(self, pr, pairs):
        for pair, answer in zip(pairs, super().compare(pr, pairs), strict=True):
            self.asked.append((pair[0].message, pair[1].message))
            yield answer


class Failing:
    """No real judge fails on demand."""

    def __init__(self, answer, fingerprint="1"):
        self.answer, self.identity = answer, JudgeIdentity("words", fingerprint)

    def compare(self, pr, pairs):
        return (self.answer for _ in pairs)

    def assess(self, pr, findings, code):
        return (Assessment() for _ in findings)


@pytest.fixture
def pr(workspace):
    pr = add_pr(workspace)
    add_golden(
        workspace,
        pr,
        golden("`open_socket` leaks the socket on a timeout"),
        golden("typo", file="b.py"),
    )
    for number in (1, 2):
        leak = finding("The socket from `open_socket` is leaked when there is a timeout")
        add_review(workspace, pr, "a", leak, finding("rename the flag", 90), round=number)
    return pr


def asked(workspace, pr):
    judge = Watched()
    finish(judge_prs(workspace, judge, [pr.key]))
    return judge.asked


def recall(workspace, judge="words"):
    return leaderboard(CaseCache(workspace, judge), View()).rows[0].metrics["grounded_recall"]


def test_nothing_is_asked_twice_and_a_change_is_judged_alone(workspace, pr):
    assert len(asked(workspace, pr)) == 2  # one file, and the second round says the same
    assert recall(workspace).value == 0.5
    assert asked(workspace, pr) == []
    add_review(workspace, pr, "b", finding("misspelt word", file="b.py"))
    assert asked(workspace, pr) == [("misspelt word", "typo")]
    add_golden(workspace, pr, *workspace.store.golden.imported(pr.key), golden("new", file="b.py"))
    assert asked(workspace, pr) == [("misspelt word", "new")]


def test_stopping_keeps_what_was_answered(workspace, pr, monkeypatch):
    monkeypatch.setattr(evaluate, "_COMMIT_SECONDS", 0)
    with closing(judge_prs(workspace, Watched(), [pr.key])) as flow:
        next(step for step in flow if step.task.startswith("Matching") and step.done == 1)
    assert asked(workspace, pr) == [
        ("rename the flag", "`open_socket` leaks the socket on a timeout")
    ]


def test_a_failed_call_stays_pending_and_is_asked_again(workspace, pr):
    judged = finish(judge_prs(workspace, Failing(Comparison(None, reason="too long")), [pr.key]))
    assert "2 calls failed and stayed pending: too long" in str(judged)
    assert (recall(workspace).low, recall(workspace).high) == (0, 0.5)
    finish(judge_prs(workspace, Failing(Comparison(False)), [pr.key]))
    assert recall(workspace).value == 0


def test_a_changed_judge_says_so_and_mixes_no_answers(workspace, pr):
    finish(judge_prs(workspace, Failing(Comparison(False), "old"), [pr.key]))
    steps = []
    finish(judge_workspace(workspace, "words"), steps.append)
    assert any("has changed" in step.notice for step in steps)
    assert recall(workspace).value == 0.5


def test_the_first_choice_of_judge_is_announced_and_kept(workspace, pr, rbtui):
    assert "judge is now `words`" in rbtui("judge").stderr
    install_encoder(workspace)
    assert "Judge words: nothing was undecided" in rbtui("judge").stdout
    rbtui("judge", "--judge", "fast")
    assert (chosen_judge(workspace), recall(workspace, "fast").value) == ("words", 0.5)
    rbtui("judge", "--judge", "fast", "--set-default")
    assert chosen_judge(workspace) == "fast"
    with closing(sqlite3.connect(workspace.home / "rbtui.db")) as plain:
        assert plain.execute("SELECT judge FROM score_snapshots").fetchall() == [
            ("words",),
            ("fast",),
        ]


@pytest.mark.parametrize(
    "change",
    [
        {"rule": "B608"},
        {"cwe": "CWE-89"},
        {"suggestion": "Close it"},
        {"details": {"help": "Leaks."}},
        {"details": {"cwes": ["CWE-1", "CWE-2"]}},
    ],
)
@pytest.mark.parametrize("side", ["finding", "golden"])
def test_an_answer_does_not_outlive_a_change_to_what_the_judge_read(workspace, side, change):
    def recall():
        return leaderboard(CaseCache(workspace), View()).rows[0].metrics["grounded_recall"].value

    pr, message = add_pr(workspace), "`open_socket` leaks the socket on a timeout"
    add_golden(workspace, pr, golden(message))
    add_review(workspace, pr, "a", finding(message))
    finish(judge_workspace(workspace, "words"))
    set_default_judge(workspace, "words")
    assert recall() == 1
    if side == "golden":
        add_golden(workspace, pr, golden(message, **change))
    else:
        add_review(workspace, pr, "a", finding(message, **change))
    assert recall() is None
    assert not workspace.store.connection.rows("SELECT * FROM pair_decisions")
    assert finish(judge_workspace(workspace)).compared == 1
    assert recall() == 1


class Reading(WordsJudge):
    """Calls a finding true if it is shown code: no small model's label follows from that."""

    def assess(self, pr, findings, code):
        return (Assessment(Label(bool(code(finding).hunk))) for finding in findings)


def test_a_label_given_without_the_code_is_given_again_with_it(workspace, tmp_path):
    def judge():
        assessed = finish(judge_prs(workspace, Reading(), [pr.key])).assessed
        (answer,) = workspace.store.judges.assessments(Reading().identity, pr.key).values()
        return assessed, answer.label.valid

    repo = Repo(tmp_path / "source")
    base, head = repo.commit({"app.py": "x = 0\n"}), repo.commit({"app.py": "x = 1\n"})
    with Workspace(tmp_path / "elsewhere") as elsewhere:
        workspace.store.prs.save(pr := repo.as_pr(elsewhere, base, head))
    add_review(workspace, pr, "a", finding("x is wrong"))
    assert [judge(), judge()] == [(1, False), (0, False)]
    repo.as_pr(workspace, base, head)
    assert [judge(), judge()] == [(1, True), (0, True)]
