import json
import threading

import pytest

from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.flows.agents import local_reviewer
from rbtui.flows.agents.local_reviewer import LocalReviewer, chunks_of
from rbtui.flows.agents.registration import add_agent, attempts_of, model_spec
from rbtui.flows.judges.chat import ChatSettings, save_chat_settings
from rbtui.flows.prs.code import require_code
from tests.support.agents import add_prs, run_once
from tests.support.models import tiny_chat_path

LONG = "".join(f"line_{number} = {number}\n" for number in range(1, 2001))


def test_a_real_model_reviews_the_diff(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(local_reviewer, "FINDINGS_PER_CHUNK", 1)  # it would repeat itself
    add_prs(workspace, tmp_path)
    save_chat_settings(workspace, ChatSettings(threads=1))  # threads spin when cores are shared
    add_agent(workspace, model_spec(workspace, "bot", str(tiny_chat_path())))

    review = run_once(workspace)

    assert review.status == "ok", review.details
    answer = json.loads(attempts_of(workspace, "bot", logs=True)[0].output)
    assert answer["file"] == "app.py"
    assert {(f.file, f.start_line, f.message) for f in review.findings} == {
        ("app.py", said["line"], said["message"].strip()) for said in answer["findings"]
    }
    assert {finding.start_line for finding in review.findings} <= {1, 2}
    assert review.usage["prompt_tokens"] > 100 and review.usage["completion_tokens"] > 0
    assert (review.details["sandbox"], review.details["blind"]) == ("built-in", True)


def test_a_missing_model_is_refused_when_it_is_added(workspace):
    with pytest.raises(RbtuiError, match="models list"):
        model_spec(workspace, "bot", "absent")


def test_chunks_hold_every_line_once_within_the_budget(workspace, tmp_path):
    (pr,) = add_prs(workspace, tmp_path, files={"long.py": LONG + "x" * 50_000})
    file = require_code(workspace, pr).diff()[1]
    chunks = list(chunks_of(file, len, 500))
    assert [line for chunk in chunks for line in chunk.lines] == list(range(1, 2002))
    assert max(len(chunk.text) for chunk in chunks) <= 500
    assert all(f"{chunk.lines[0]} + " in chunk.text for chunk in chunks)


class Scripted:
    """A small model cannot be made to fail on one chunk."""

    name = weights = "scripted"
    context_size = 4096

    def __init__(self, fails_at=None):
        self.asked, self.fails_at = 0, fails_at

    def count_tokens(self, text):
        return len(text) // 3

    def complete_json(self, system, user, schema, max_tokens):
        assert self.count_tokens(system + user) + max_tokens < self.context_size
        self.asked += 1
        if self.asked == self.fails_at:
            raise RbtuiError("It rambled.", "Try another.")
        line = schema["properties"]["findings"]["items"]["properties"]["line"]["enum"][-1]
        return {"findings": [{"line": line, "message": "Wrong.", "severity": "high"}] * 2}


@pytest.mark.parametrize(
    ("fails_at", "limit", "status"),
    [(None, 900, "ok"), (3, 900, "unparsable"), (None, 1e-9, "timed_out")],
)
def test_a_review_counts_only_when_every_chunk_was_read(
    workspace, tmp_path, fails_at, limit, status
):
    (pr,) = add_prs(workspace, tmp_path, files={"long.py": LONG})
    chat = Scripted(fails_at)
    reviewer = LocalReviewer(AgentSpec("bot", model="m", timeout_seconds=limit), chat)
    outcome = reviewer.review(require_code(workspace, pr), 1, threading.Event())
    assert outcome.status == status
    assert len(outcome.findings) == (chat.asked if status == "ok" else 0)
    assert status != "ok" or outcome.findings[-1].place == "long.py:2000"
