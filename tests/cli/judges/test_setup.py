"""`models use`, and `full` end to end on a real model."""

import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.judges.chat import chat_settings, open_chat, save_chat_settings, with_servers
from rbtui.flows.judges.registry import open_judge
from rbtui.judge.backends.backend import Dialect
from rbtui.judge.backends.server import Served, Server
from tests.support.chat import llama_server
from tests.support.models import install_encoder, tiny_chat_path
from tests.support.records import add_golden, add_pr, add_review, finding, golden


@pytest.fixture
def pr(workspace):
    install_encoder(workspace)
    pr = add_pr(workspace)
    add_golden(workspace, pr, golden("The cache is never cleared"))
    add_review(workspace, pr, "hawk", finding("Divides by zero", file="other.py"))
    return pr


def labels(workspace, pr):
    judges = workspace.store.judges
    return list(judges.assessments(judges.current("full"), pr.key).values())


def test_a_forced_model_stores_labels_and_reasons(workspace, rbtui, pr):
    assert open_chat(workspace) is None
    rbtui("models", "use", tiny_chat_path(), "--threads", 1, "--gpu-layers", 0)
    with pytest.raises(RbtuiError, match="has not qualified"):
        open_judge(workspace, "full")
    rbtui("models", "use", "--force")
    assert "unchecked, but forced" in rbtui("judge", "--judge", "full").stderr
    (answer,) = labels(workspace, pr)
    assert answer.label.valid is not None and "valid because" in answer.label.reason
    assert workspace.store.judges.current("full").details["forced"]
    assert "nothing was undecided" in rbtui("judge", "--judge", "full").stdout


def test_a_server_that_stops_leaves_items_pending_until_it_returns(
    workspace, rbtui, pr, monkeypatch
):
    monkeypatch.setattr("rbtui.judge.backends.server.RETRY_PAUSES", (0.01,))
    with llama_server() as address:
        shown = json.loads(rbtui("models", "use", "--server", address, "--force", "--json").stdout)
    assert (shown["parallel_requests"], shown["context"]) == (2, 2048)
    assert "decided nothing" in rbtui("judge", "--judge", "full", code=1).stderr
    assert "did not answer" in labels(workspace, pr)[0].error
    with llama_server(port=int(address.rpartition(":")[2])):
        rbtui("judge", "--judge", "full")
    assert labels(workspace, pr)[0].label.valid is not None
    assert "servers" not in workspace.store.judges.current("full").details
    rbtui("models", "use", tiny_chat_path())
    assert not chat_settings(workspace).force and not chat_settings(workspace).servers


def test_another_machine_is_named_even_after_it_is_dropped(workspace, rbtui, pr, monkeypatch):
    served = Served("model", "weights", 4096, 1, Dialect("", "", ""))
    monkeypatch.setattr(Server, "describe", lambda _: served)
    monkeypatch.setattr(Server, "request", lambda *_: pytest.fail("connected"))
    with pytest.raises(RbtuiError, match="--allow-remote"):
        with_servers(workspace, chat_settings(workspace), ["judge.invalid:80"], False)
    rbtui("models", "use", "--server", "judge.invalid:80", "--allow-remote", "--force")
    save_chat_settings(
        workspace, with_servers(workspace, chat_settings(workspace), ["localhost:1"], False)
    )
    assert open_judge(workspace, "full").identity.details["servers"] == ["http://judge.invalid:80"]


def test_a_rubric_as_editors_save_it(rbtui, tmp_path):
    built_in = rbtui("models", "use", "--print-rubric").stdout
    (tmp_path / "rubric.txt").write_bytes("Only {exploits}\r\ncount.\r\n".encode("utf-16"))
    rbtui("models", "use", "--rubric", tmp_path / "rubric.txt")
    assert rbtui("models", "use", "--print-rubric").stdout == "Only {exploits}\ncount.\n"
    assert rbtui("models", "use", "--default-rubric", "--print-rubric").stdout == built_in
