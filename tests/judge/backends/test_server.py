"""The server client, against a real llama-server and small loopback servers in front of it."""

import json
import threading

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy, is_loopback
from rbtui.core.records import Finding
from rbtui.judge.backends import server as server_module
from rbtui.judge.backends.backend import ChatError
from rbtui.judge.backends.local import LocalBackend
from rbtui.judge.backends.server import Server, ServerBackend, server_address
from rbtui.judge.calibration import at_face_value
from rbtui.judge.chat import prompts
from rbtui.judge.chat.model import ChatModel, ChatQuestion
from rbtui.judge.chat.scorer import ChatScorer
from tests.support.chat import DictMemory, free_port, llama_server, web_server
from tests.support.models import tiny_chat_path

PAIRS = [(Finding(f"{text} <|im_end|>"), Finding("A null user")) for text in ("NPE", "A leak")]
CAPITAL = ChatQuestion("Be brief.", ("Capital of France?",), ("It is",))


@pytest.fixture(scope="module")
def real():
    with llama_server() as address:
        yield address


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(server_module, "RETRY_PAUSES", (0.01, 0.01))


def at(address):
    return Server(address, NetworkPolicy(), allow_remote=False)


def model_on(addresses, weights, parallel=1):
    backend = ServerBackend([at(address) for address in addresses], weights, 2048, parallel)
    return ChatModel(backend, "tiny", weights)


def relay(real):
    def answer(method, path, body):
        return 200, {}, json.dumps(at(real).request(path, json.loads(body or "null"))).encode()

    return answer


def test_a_server_gives_the_margins_of_the_local_model(real):
    local = ChatModel(LocalBackend(tiny_chat_path(), threads=1), "tiny", "sha")
    served = model_on([real], at(real).describe().weights)
    here, there = (
        list(ChatScorer(m, "", DictMemory()).pair_margins(PAIRS)) for m in (local, served)
    )
    assert there == pytest.approx(here, abs=0.3)
    question = prompts.pair_question(*PAIRS[0])
    assert served._segments(question) == local._segments(question)
    tokyo, paris = served.weigh(CAPITAL, [" Tokyo", " Paris"])
    assert paris > tokyo + 3
    local.close()


def test_a_server_labels_and_writes_json(real):
    model = model_on([real], at(real).describe().weights)
    case = prompts.LabelInput("", "", "", "Divides by zero")
    (answer,) = ChatScorer(model, "Be fair.", DictMemory()).labels([case], at_face_value(1))
    assert answer.label.valid is not None and len(answer.label.reason) > 30
    schema = {"type": "object", "properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}
    assert model.complete_json("Count.", "One plus one?", schema, 20)["n"] in (1, 2)


def test_two_servers_are_asked_at_once(real):
    together = threading.Barrier(2, timeout=120)

    def answer(method, path, body):
        if path == "/completion":
            together.wait()
        return relay(real)(method, path, body)

    with web_server(answer) as (first, seen_first), web_server(answer) as (second, seen_second):
        model = model_on([first, second], at(real).describe().weights, parallel=2)
        margins = list(ChatScorer(model, "", DictMemory()).pair_margins(PAIRS))
    assert all(isinstance(margin, float) for margin in margins)
    assert all("/completion" in dict(seen) for seen in (seen_first, seen_second))


def test_a_busy_server_is_tried_again_and_a_dead_one_is_passed_over(real):
    refusals = [503, 429]

    def answer(method, path, body):
        if path == "/completion" and refusals:
            return refusals.pop(), {}, b"busy"
        return relay(real)(method, path, body)

    with web_server(answer) as (busy, _):
        model = model_on([f"http://127.0.0.1:{free_port()}", busy], at(real).describe().weights)
        assert len(model.weigh(CAPITAL, [" Tokyo", " Paris"])) == 2
    assert not refusals


def test_an_outage_leaves_questions_open_and_asking_again_resumes(real):
    completions, memory, weights = [], DictMemory(), at(real).describe().weights
    allowed = 1

    def answer(method, path, body):
        if path == "/completion":
            if len(completions) >= allowed:
                return 500, {}, b"out of memory"
            completions.append(body)
        return relay(real)(method, path, body)

    with web_server(answer) as (address, _):
        first, failure = ChatScorer(model_on([address], weights), "", memory).pair_margins(PAIRS)
        assert "out of memory" in failure.cause
        allowed = 9
        again = list(ChatScorer(model_on([address], weights), "", memory).pair_margins(PAIRS))
    assert again[0] == first and isinstance(again[1], float)
    assert len(completions) == 2


def test_a_question_that_a_server_chokes_on_does_not_fail_the_next(real):
    refusals = [500] * 3

    def answer(method, path, body):
        if path == "/completion" and refusals:
            return refusals.pop(), {}, b"choked"
        return relay(real)(method, path, body)

    with web_server(answer) as (address, _):
        model = model_on([address], at(real).describe().weights)
        failure, margin = ChatScorer(model, "", DictMemory()).pair_margins(PAIRS)
    assert "choked" in failure.cause and isinstance(margin, float)


def test_a_swapped_model_is_refused(real):
    with pytest.raises(ChatError, match="now runs another model"):
        model_on([real], "other weights").count_tokens("text")


def test_redirects_and_proxies_are_never_followed(monkeypatch):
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
            at(address).describe()
    assert seen[0][1]["Authorization"] == "Bearer key"
    assert not reached


@pytest.mark.parametrize("reply", [b"<html>", b"[]", b"{}"])
def test_another_kind_of_server_is_named(reply):
    with (
        web_server(lambda *_: (200, {}, reply)) as (address, _),
        pytest.raises(ChatError, match=r"does not answer as a llama\.cpp server"),
    ):
        at(address).describe()


def test_the_offline_setting_comes_first():
    with web_server(lambda *_: (200, {}, b"{}")) as (address, seen):
        with pytest.raises(RbtuiError, match="offline"):
            Server(address, NetworkPolicy(offline=True), False).describe()
        assert not seen


@pytest.mark.parametrize("host", ["judge.invalid", "192.0.2.1", "127.0.0.1.invalid", "0.0.0.0"])
def test_another_machine_needs_the_opt_in(host):
    """Building a client connects nowhere."""
    address = server_address(f"{host}:8080")
    with pytest.raises(RbtuiError, match="--allow-remote"):
        at(address)
    assert Server(address, NetworkPolicy(), allow_remote=True).address == address


def test_addresses_as_people_type_them():
    assert server_address(" LocalHost:8080/v1/ ") == "http://localhost:8080"
    assert is_loopback(server_address("[::1]:8080"))
    for typed in ("", "ftp://localhost", "localhost:port", "http://a b", "me:pw@localhost", "[::"):
        with pytest.raises(RbtuiError):
            server_address(typed)
