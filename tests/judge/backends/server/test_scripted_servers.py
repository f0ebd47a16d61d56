"""vLLM and LM Studio as their documentation describes them, and what no small model does."""

import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.judge.backends.backend import ChatError, ChatQuestion
from rbtui.judge.backends.server import pool
from rbtui.judge.backends.server.answers import weights_of
from rbtui.judge.backends.server.text import SEPARATOR, as_plain_text
from rbtui.judge.calibration import fit
from tests.support.model_servers import scripted_server

VALID = ChatQuestion("Judge.", ("Is it valid?",), ("Valid:",))
YES_NO = [" yes", " no"]


@pytest.fixture(autouse=True)
def no_trust(monkeypatch):
    monkeypatch.setattr(pool, "TRUST_SECONDS", 0)


def listing(*entries):
    return {"/v1/models": {"data": list(entries)}}


def likely(**tokens):
    listed = [{"token": f" {token}", "logprob": value} for token, value in tokens.items()]
    return {"content": listed[0]["token"], "logprobs": {"content": [{"top_logprobs": listed}]}}


def counted(body, extra=0):
    words = sum(len(message["content"].split()) for message in body["messages"])
    return {"usage": {"prompt_tokens": words + 10 + extra}}


def test_vllm(use):
    entry = {"id": "judge", "owned_by": "vllm", "root": "acme/7b", "max_model_len": 32768}
    asked = []

    def answer(body):
        asked.append(body)
        if body.get("reasoning_effort") == "none":  # which older releases refuse
            return 400
        ended = body["messages"][-1]["role"] == "assistant" and "continue_final_message" not in body
        return likely(no=-0.5, yes=-1.5) | counted(body, 5 * ended)

    with scripted_server(listing(entry), answer) as (address, _):
        model = use(address)
        assert (model.context_size, model.parallel) == (32768, 8)
        assert model.weigh(VALID, YES_NO) == [-1.5, -0.5]
        assert asked[-1]["messages"][-1] == {"role": "assistant", "content": "Valid:"}
        assert asked[-1]["chat_template_kwargs"] == {"enable_thinking": False}
        entry["max_model_len"] = 8192
        with pytest.raises(ChatError, match="now has a context of 8,192"):
            model.weigh(VALID, YES_NO)
        entry["root"] = "acme/1b"
        with pytest.raises(ChatError, match="now runs another model"):
            model.weigh(VALID, YES_NO)


def test_lm_studio(use, notices):
    chat = {"type": "llm", "key": "acme/7b", "size_bytes": 7, "loaded_instances": []}
    embedder = {"type": "embedding", "key": "embed", "loaded_instances": []}
    pages = listing({"id": "acme/7b"}, {"id": "embed"}) | {
        "/api/v1/models": {"models": [chat, embedder]},
        "/api/tags": {"error": "Unexpected endpoint or method."},
    }

    def answer(body):
        config = {"context_length": 8192, "parallel": 4}
        chat["loaded_instances"] = [{"id": "acme/7b", "config": config}]
        if "response_format" not in body:
            return {"content": "It is valid because it can crash"} | counted(body)
        schema = body["response_format"]["json_schema"]["schema"]
        word = schema["properties"]["answer"]["enum"][1]
        return {"content": json.dumps({"answer": word}, indent=1)} | counted(body)

    with scripted_server(pages, answer) as (address, _):
        model = use(address)
        assert (model.name, model.context_size, model.parallel) == ("acme/7b", 8192, 4)
        assert model.weigh(VALID, YES_NO) == [0, 2]
        chat["size_bytes"] = 4
        with pytest.raises(ChatError, match="now runs another model"):
            model.weigh(VALID, YES_NO)
    (notice,) = notices
    assert "no token probabilities" in notice


def test_a_model_that_ollama_would_pass_on_is_refused(use):
    entry = {"name": "big:cloud", "digest": "1", "remote_host": "https://cloud.invalid"}
    pages = listing({"id": "big:cloud"}) | {"/api/tags": {"models": [entry]}}
    with scripted_server(pages) as (address, seen):
        with pytest.raises(RbtuiError, match=r"on to https://cloud\.invalid"):
            use(address, allow_remote=True)
        assert {path for path, _ in seen} == set(pages)


def test_a_server_that_tells_little_is_used_with_warnings(use, notices):
    def answer(body):
        if set(body) & {"chat_template_kwargs", "reasoning_effort"}:
            return 422
        if {message["role"] for message in body["messages"]} != {"user"}:
            return 400
        return {"content": "**Yes.**" if "next word" in str(body) else "It is so because it fails"}

    with scripted_server(answer=answer) as (address, _):
        model = use(address)
        assert model.weigh(VALID, YES_NO) == [2, 0]
        assert model.sentence(VALID.then(" It is so because"), 20) == "it fails."
    assert "only the model's name" in notices[0] and "cannot see a cut" in notices[1]


@pytest.mark.parametrize(
    "thinking",
    [
        lambda _: {"content": "<think>Hmm"},
        lambda _: {"content": "", "reasoning_content": "Hmm"},
        lambda tokens: {"content": "Hmm" + "</think>No" * (tokens > 99), "finish_reason": "length"},
    ],
)
def test_a_thought_is_closed_or_the_model_is_refused(use, thinking):
    def answer(body):
        closed = body["messages"][-1]["content"].startswith("<think>\n\n</think>")
        return likely(yes=-1, no=-2) if closed else thinking(body["max_tokens"])

    with scripted_server(answer=answer) as (address, _):
        assert use(address).weigh(VALID, YES_NO) == [-1, -2]
    with (
        scripted_server(answer=lambda body: thinking(body["max_tokens"])) as (address, _),
        pytest.raises(ChatError, match="thinks before it answers"),
    ):
        use(address)


@pytest.mark.parametrize(
    ("later", "said"),
    [
        ({"content": "Yes"}, "no longer gives token probabilities"),
        (likely(Well=-1, The=-2), "not of the form"),
        (likely(yes=-1, no=-2) | {"reasoning": "Hmm"}, "began to think"),
    ],
)
def test_an_answer_that_cannot_be_read_is_never_guessed(use, later, said):
    messages = [likely(yes=-1, no=-2)]
    with scripted_server(answer=lambda _: messages[-1]) as (address, _):
        model = use(address)
        messages.append(later)
        with pytest.raises(ChatError, match=said):
            model.weigh(VALID, YES_NO)


@pytest.mark.parametrize("written", ["Yes", "[]", "{}", '{"lines": 1}', '{"lines": [3]}'])
def test_json_that_breaks_its_schema_is_refused(use, written):
    lines = {"type": "array", "items": {"enum": (1, 2)}}
    schema = {"type": "object", "properties": {"lines": lines}, "required": ["lines"]}
    with (
        scripted_server(answer=lambda _: {"content": written}) as (address, _),
        pytest.raises(ChatError, match="not of the form"),
    ):
        use(address).complete_json("List.", "Lines?", schema, 20)


@pytest.mark.parametrize(
    ("listed", "options", "weights"),
    [
        ({" Yes": -1, " yes": -2, " no": -3}, YES_NO, [-2, -3]),
        ({"Yes": -1, " y": -2, "Ġno": -3}, YES_NO, [-1, -3]),
        ({" yes": -1, " not": -2, " the": -9}, YES_NO, [-1, -9]),
        ({" s": -1, " sec": -2, " style": -3}, [" security", " style"], [-2, -3]),
        ({" the": -1, " no": -9}, YES_NO, [-11, -9]),
        ({" the": -1, " ": -2}, YES_NO, None),
    ],
)
def test_options_are_found_among_the_likeliest_tokens(listed, options, weights):
    assert weights_of(listed, options) == weights


def test_named_answers_calibrate_to_how_often_each_is_right():
    margins = [(2.0,)] * 100 + [(-2.0,)] * 100
    truths = [True] * 70 + [False] * 30 + [True] * 10 + [False] * 90
    calibration = fit(margins, truths)
    assert calibration.probability(2.0) == pytest.approx(0.7, abs=0.02)
    assert calibration.probability(-2.0) == pytest.approx(0.1, abs=0.02)


def test_well_known_control_tokens_are_split_and_code_is_not():
    for tag in (
        "<|eot_id|>",
        "<｜User｜>",
        "</think>",
        "<end_of_turn>",
        "<turn|>",
        "</s>",
        "[INST]",
    ):
        assert as_plain_text(tag, lambda _: False) == tag[0] + SEPARATOR + tag[1:]
    code = "vector<size_t> a[MAX_LEN]; <div> x <| f"
    assert as_plain_text(code, lambda _: False) == code
