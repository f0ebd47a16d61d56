"""Only judging or the user chooses a judge, and it is never swapped for another."""

import json

import pytest

from rbtui import RbtuiError, open_workspace
from rbtui.core.judgments import Comparison
from rbtui.core.progress import finish
from rbtui.flows.judges.chat import ChatSettings, save_chat_settings
from rbtui.flows.judges.choice import chosen_judge, matcher_name, set_default_judge
from rbtui.flows.judges.models import add_model
from rbtui.judge.backends.server import pool
from rbtui.judge.matchers.words import WordsJudge
from tests.support.chat import free_port
from tests.support.models import encoder_path, install_encoder
from tests.support.records import add_golden, add_pr, add_review, finding, golden


@pytest.fixture(autouse=True)
def pr(workspace):
    pr = add_pr(workspace)
    add_golden(workspace, pr, golden("`open_socket` leaks the socket on a timeout"))
    for agent in "ab":
        leak = finding("The socket from `open_socket` is leaked when there is a timeout")
        add_review(workspace, pr, agent, leak)
    return pr


def scored(rbtui):
    row = json.loads(rbtui("score", "--json").stdout)[0]
    return row["judge"], row["grounded_recall"]


def cut(path):
    with path.open("r+b") as stream:
        stream.truncate(5_000_000)


def overwrite_weights(path):
    with path.open("r+b") as stream:
        stream.seek(-20_000_000, 2)
        stream.write(bytes(20_000_000))


def test_reading_before_the_encoder_arrives_chooses_nothing(workspace, rbtui, tmp_path):
    assert scored(rbtui) == ("words", None)
    rbtui("report", "--out", tmp_path / "report.html")
    assert chosen_judge(workspace) is None
    install_encoder(workspace)
    rbtui("judge")
    assert (chosen_judge(workspace), scored(rbtui)) == ("fast", ("fast", 1))


def test_scores_stay_when_the_encoder_arrives_after_judging_by_name(workspace, rbtui):
    rbtui("judge", "--judge", "words")
    install_encoder(workspace)
    assert scored(rbtui) == ("words", 1)


@pytest.mark.parametrize(
    "command",
    [["judge"], ["score"], ["demo", "--no-tui"], ["ensemble", "both", "a", "b"],
     ["golden", "gather", "--agent", "a"], ["models", "check"]],
)  # fmt: skip
def test_a_cut_encoder_is_an_error_and_no_reason_for_words(workspace, rbtui, command):
    cut(install_encoder(workspace))
    said = " ".join(rbtui(*command, code=1).stderr.split())
    assert "cut short" in said and "rbtui models get" in said
    assert chosen_judge(workspace) is None


def test_the_remedy_without_the_encoder_works(workspace, rbtui):
    cut(install_encoder(workspace))
    rbtui("judge", "--judge", "words", "--set-default")
    assert scored(rbtui) == ("words", 1)


@pytest.mark.parametrize("by_hand", [False, True])
def test_damaged_weights_leave_the_earlier_answers_standing(workspace, rbtui, by_hand):
    path = install_encoder(workspace) if by_hand else finish(add_model(workspace, encoder_path()))
    rbtui("judge")
    overwrite_weights(path)
    assert "rbtui models get" in " ".join(rbtui("judge", code=1).stderr.split())
    assert scored(rbtui) == ("fast", 1)
    rbtui("models", "add", encoder_path(), *(["--replace"] if by_hand else []))
    assert "nothing was undecided" in rbtui("judge").stdout


def test_grouping_never_falls_back_to_words(workspace):
    set_default_judge(workspace, "fast")
    names = [matcher_name(workspace, judge) for judge in ("words", "fast", "full", "imported")]
    assert names == ["words", "fast", "fast", "words"]
    cut(install_encoder(workspace))
    with pytest.raises(RbtuiError, match="cut short"):
        matcher_name(workspace, "imported")


def test_judging_fails_when_nothing_could_be_decided(workspace, pr, rbtui, monkeypatch):
    def compare(self, pr, pairs):
        for candidate, _ in pairs:
            down = "timeout" in candidate.message
            yield Comparison(None, reason="No answer.") if down else Comparison(False)

    monkeypatch.setattr(WordsJudge, "compare", compare)
    assert "decided nothing. 1 call failed: No answer." in rbtui("judge", code=1).stderr
    with open_workspace() as opened, pytest.raises(RbtuiError, match="decided nothing"):
        opened.judge()
    add_review(workspace, pr, "c", finding("Rename the flag"))
    assert "1 call failed and stayed pending" in rbtui("judge").stdout


def test_judging_fails_when_the_chat_server_is_down(workspace, pr, rbtui, monkeypatch):
    add_review(workspace, pr, "c", finding("Rename the flag"))
    install_encoder(workspace)
    monkeypatch.setattr(pool, "RETRY_PAUSES", ())
    gone = [f"http://127.0.0.1:{free_port()}"]
    save_chat_settings(workspace, ChatSettings("gone", servers=gone, weights="w", force=True))

    error = " ".join(rbtui("judge", "--judge", "full", code=1).stderr.split())

    assert "The chat model of full decided nothing" in error and gone[0] in error
    rows = json.loads(rbtui("score", "--json", "--judge", "full").stdout)
    assert rows[0]["grounded_recall"] == 1, "what the encoder decided is kept"
