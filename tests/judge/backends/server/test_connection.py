"""Addresses, keys, waiting and retries, against small loopback servers."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy, is_loopback
from rbtui.core.records import Finding
from rbtui.judge.backends.backend import ChatError
from rbtui.judge.backends.server import connection
from rbtui.judge.backends.server.connection import ServerConnection, server_address
from rbtui.judge.chat.scorer import ChatScorer
from tests.support.chat import DictMemory, web_server
from tests.support.model_servers import scripted_server

PAIRS = [(Finding(text), Finding("A null user")) for text in ("NPE", "A leak")]
YES = {"content": "Yes"}


def failing(statuses):
    return scripted_server(answer=lambda _: statuses.pop() if statuses else YES)


def margins(model, memory=None):
    scorer = ChatScorer(model, "", DictMemory() if memory is None else memory)
    return list(scorer.pair_margins(PAIRS))


def test_two_servers_are_asked_at_once(use):
    together = threading.Barrier(2, timeout=120)

    def answer(body):
        if "A null user" in str(body):
            together.wait()
        return YES

    with scripted_server(answer=answer) as (one, _), scripted_server(answer=answer) as (two, _):
        assert margins(use(one, two)) == [2, 2]


def test_servers_must_run_one_model(use):
    other = {"/v1/models": {"data": [{"id": "large"}]}}
    with (
        scripted_server() as (one, _),
        scripted_server(other) as (two, _),
        pytest.raises(RbtuiError, match=r"do not run the same model.*tiny.*large"),
    ):
        use(one, two)


def test_a_busy_server_is_tried_again_and_a_dead_one_is_passed_over(use):
    statuses = []
    with failing(statuses) as (busy, _):
        with scripted_server() as (dead, _):
            model = use(dead, busy)
        statuses += [429, 502]
        assert margins(model) == [2, 2] and not statuses


def test_a_loading_server_is_waited_for(use, notices):
    statuses = [503] * 10
    with failing(statuses) as (address, _):
        model = use(address)
        statuses += [503] * 10
        assert margins(model) == [2, 2]
    assert sum("loading its model" in notice for notice in notices) == 2


def test_a_server_that_never_loads_is_waited_for_once(use, notices, monkeypatch):
    monkeypatch.setattr(connection, "LOADING_SECONDS", 0.1)
    statuses = []
    with failing(statuses) as (address, _):
        model = use(address)
        statuses += [503] * 1000
        assert all("still not ready" in failure.cause for failure in margins(model))
    assert sum("loading its model" in notice for notice in notices) == 1


def test_closing_ends_a_wait(use, workspace):
    waiting, statuses = threading.Event(), []
    workspace.notify = lambda sentence: "Waiting" in sentence and waiting.set()
    with failing(statuses) as (address, _), ThreadPoolExecutor() as threads:
        model = use(address)
        statuses += [503] * 10_000
        asked = threads.submit(margins, model)
        assert waiting.wait(120)
        model.close()
        assert all("not ready" in failure.cause for failure in asked.result(120))


def test_a_question_that_fails_stays_open_and_does_not_fail_the_next(use):
    statuses, memory = [], DictMemory()
    with failing(statuses) as (address, seen):
        model = use(address)
        statuses += [500] * 3
        failure, margin = margins(model, memory)
        assert "answered 500: not supported." in failure.cause and margin == 2
        seen.clear()
        assert margins(model, memory) == [2, 2]
        assert [path for path, _ in seen].count("/v1/chat/completions") == 1


def test_redirects_and_proxies_are_never_followed(use, monkeypatch):
    with web_server(lambda *_: (200, {}, b"{}")) as (elsewhere, reached):
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, elsewhere)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("RBTUI_SERVER_KEY", "key")
        with (
            web_server(lambda *_: (307, {"Location": elsewhere}, b"")) as (address, seen),
            pytest.raises(ChatError, match="redirect"),
        ):
            use(address)
    assert seen[0][1]["Authorization"] == "Bearer key"
    assert not reached


@pytest.mark.parametrize("reply", [b"<html>", b"[]", b"{}", b'{"data": [1]}'])
def test_another_kind_of_server_is_named(use, reply):
    with (
        web_server(lambda *_: (200, {}, reply)) as (address, _),
        pytest.raises(ChatError, match="does not answer as an OpenAI-compatible server"),
    ):
        use(address)


def test_the_offline_setting_comes_first():
    with scripted_server() as (address, seen):
        with pytest.raises(RbtuiError, match="offline"):
            ServerConnection(address, NetworkPolicy(offline=True), False).offers(
                "/v1/models", "data"
            )
        assert not seen


@pytest.mark.parametrize("host", ["judge.invalid", "192.0.2.1", "127.0.0.1.invalid", "0.0.0.0"])
def test_another_machine_needs_the_opt_in(host):
    """Building a client connects nowhere."""
    address = server_address(f"{host}:8080")
    with pytest.raises(RbtuiError, match="--allow-remote"):
        ServerConnection(address, NetworkPolicy(), allow_remote=False)
    assert ServerConnection(address, NetworkPolicy(), allow_remote=True).address == address


def test_addresses_as_people_type_them():
    for end in ("", "/", "/v1", "/v1/ ", "/v1/chat/completions"):
        assert server_address(f" LocalHost:8080{end}") == "http://localhost:8080"
    assert server_address("https://localhost/team/v1") == "https://localhost/team"
    assert is_loopback(server_address("[::1]:8080"))
    for typed in ("", "ftp://localhost", "localhost:port", "http://a b", "me:s/esame@host", "[::"):
        with pytest.raises(RbtuiError) as refusal:
            server_address(typed)
        assert "esame" not in str(refusal.value)
