"""`models use`, and `full` end to end on a real model."""

import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.judges.chat import chat_settings, open_chat
from rbtui.flows.judges.registry import open_judge
from tests.support.model_servers import llama_server, scripted_server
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
    monkeypatch.setattr("rbtui.judge.backends.server.pool.RETRY_PAUSES", (0.01,))
    with llama_server("-np", 2, "-c", 4096) as address:
        shown = json.loads(rbtui("models", "use", "--server", address, "--force", "--json").stdout)
    assert (shown["parallel_requests"], shown["context"]) == (2, 2048)
    assert "decided nothing" in rbtui("judge", "--judge", "full", code=1).stderr
    assert "did not answer" in labels(workspace, pr)[0].error
    with llama_server("-c", 2048, port=int(address.rpartition(":")[2])):
        rbtui("judge", "--judge", "full")
    assert labels(workspace, pr)[0].label.valid is not None
    assert "servers" not in workspace.store.judges.current("full").details
    rbtui("models", "use", tiny_chat_path())
    assert not chat_settings(workspace).force and not chat_settings(workspace).servers


def test_another_machine_is_named_even_after_it_is_dropped(workspace, rbtui, pr):
    with scripted_server() as (local, seen):
        remote = local.replace("127.0.0.1", "127.1")  # the same server, by a name not known as ours
        assert "--allow-remote" in rbtui("models", "use", "--server", remote, code=1).stderr
        assert not seen
        rbtui("models", "use", "--server", remote, "--allow-remote", "--force")
        rbtui("models", "use", "--server", local)
    details = open_judge(workspace, "full").identity.details
    assert details["servers"] == [remote]
    assert "no token probabilities" in details["agreement"]


def test_doctor_names_the_servers_and_reaches_none(rbtui, monkeypatch):
    with scripted_server() as (address, seen):
        rbtui("models", "use", "--server", address)
        seen.clear()
        assert f"tiny on {address}" in " ".join(rbtui("doctor").stdout.split())
        monkeypatch.setenv("RBTUI_OFFLINE", "1")
        assert "forbids reaching 127.0.0.1" in " ".join(rbtui("doctor").stdout.split())
        assert not seen


def test_a_rubric_as_editors_save_it(rbtui, tmp_path):
    built_in = rbtui("models", "use", "--print-rubric").stdout
    (tmp_path / "rubric.txt").write_bytes("Only {exploits}\r\ncount.\r\n".encode("utf-16"))
    rbtui("models", "use", "--rubric", tmp_path / "rubric.txt")
    assert rbtui("models", "use", "--print-rubric").stdout == "Only {exploits}\ncount.\n"
    assert rbtui("models", "use", "--default-rubric", "--print-rubric").stdout == built_in
