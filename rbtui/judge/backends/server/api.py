"""The OpenAI protocol, which every server speaks. Subclasses add what one product offers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rbtui.core.records import digest
from rbtui.judge.backends.backend import DEFAULT_CONTEXT
from rbtui.judge.backends.server.connection import ServerConnection, Unavailable
from rbtui.judge.backends.server.text import as_plain_text, estimated_tokens
from rbtui.judge.backends.template import Frame

ALTERNATIVES = 20  # the most that Ollama and vLLM give
SHAPE_KEYS = ("n_params", "size", "n_vocab", "n_embd")  # of a model that llama-server lists


@dataclass(frozen=True, slots=True)
class Served:
    """A model on a server. `weights` stands for all that the server tells of it."""

    name: str
    weights: str
    context_size: int | None = None  # the most that the server takes, if it says
    slots: int = 1
    usual_context: int | None = None  # where the client chooses the size
    known_by_name_alone: bool = False

    @property
    def default_context(self) -> int:
        return self.usual_context or self.context_size or DEFAULT_CONTEXT


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    user: str
    start: str = ""  # of the answer, which the model continues
    max_tokens: int = 1
    schema: Mapping[str, Any] | None = None
    stops: Sequence[str] = ()
    probabilities: bool = False
    switches: Mapping[str, Any] = field(default_factory=dict)  # further fields of the body
    system_turn: bool = True  # some templates have none

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = {"system": self.system, "user": self.user, "assistant": self.start}
        if not self.system_turn:
            turns |= {"system": "", "user": f"{self.system}\n\n{self.user}"}
        return [{"role": role, "content": text} for role, text in turns.items() if text]

    def framed(self, frame: Frame) -> str:
        return frame.opening + self.system + frame.middle + self.user + frame.closing + self.start


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    whole: bool
    first_tokens: Mapping[str, float]  # the likeliest, with their log-probabilities
    prompt_tokens: int  # 0 where the server does not count
    thought: bool = False  # the server set some of the text aside as reasoning


class OpenAiApi:
    """One model on one server. `context` is the size that questions are written for."""

    # Ways to turn thinking off. A strict server refuses a field that it does not know.
    switches: Sequence[Mapping[str, Any]] = (
        {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"},
        {"chat_template_kwargs": {"enable_thinking": False}},
        {"reasoning_effort": "none"},
        {},
    )

    def __init__(self, connection: ServerConnection, model: str) -> None:
        self.connection = connection
        self.model = model
        self.context = DEFAULT_CONTEXT

    @property
    def frame(self) -> Frame | None:
        """The text around a question, where rbtui can write the whole prompt itself."""
        return None

    def describe(self) -> Served:
        entry = self._entry(listed_models(self.connection), "id")
        with self.connection.reading():
            meta = entry.get("meta") or {}
            shape = [meta.get(key) for key in SHAPE_KEYS]
            facts = [fact for fact in (entry.get("root"), *shape) if fact not in (None, self.model)]
            context = entry.get("max_model_len") or meta.get("n_ctx")
            return Served(
                self.model,
                digest(self.model, facts),
                int(context) if context else None,
                known_by_name_alone=not facts,
            )

    def count_tokens(self, text: str) -> int:
        return estimated_tokens(text)

    def plain(self, text: str) -> str:
        """Text in which the server will find no control token."""
        return as_plain_text(text, self._is_control)

    def complete(self, request: Request) -> Reply:
        body = self._body(request) | {"messages": request.messages, **request.switches}
        if request.probabilities:
            body |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        if request.schema:
            named = {"name": "answer", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return self._reply("/v1/chat/completions", body, request)

    def _is_control(self, tag: str) -> bool:
        """Whether this model's own vocabulary has the tag, as far as the server tells."""
        return False

    def _body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.model, "max_tokens": request.max_tokens, "temperature": 0}
        return body | ({"stop": list(request.stops)} if request.stops else {})

    def _reply(self, path: str, body: Mapping[str, Any], request: Request) -> Reply:
        reply = self.connection.request(path, body)
        with self.connection.reading():
            choice = reply["choices"][0]
            message = choice.get("message") or {"content": choice["text"]}
            text = str(message.get("content") or "")
            return Reply(
                text.removeprefix(request.start) if "message" in choice else text,  # some repeat it
                choice.get("finish_reason") != "length",
                first_tokens((choice.get("logprobs") or {}).get("content")),
                int((reply.get("usage") or {}).get("prompt_tokens") or 0),
                bool((message.get("reasoning_content") or message.get("reasoning") or "").strip()),
            )

    def _entry(self, entries: Any, key: str) -> dict[str, Any]:
        with self.connection.reading():
            found: list[dict[str, Any]] = [one for one in entries if one[key] == self.model]
        if not found:
            raise Unavailable(
                f"{self.connection.address} no longer has {self.model}.",
                "Restore the model, or choose another with `rbtui models use --server`.",
            )
        return found[0]


def listed_models(connection: ServerConnection) -> list[dict[str, Any]]:
    reply = connection.request("/v1/models")
    with connection.reading():
        return [{**entry, "id": str(entry["id"])} for entry in reply["data"] or ()]


def first_tokens(steps: Any) -> dict[str, float]:
    """From a reply's log-probabilities, which hold one step for each token written."""
    listed = (steps[0].get("top_logprobs") if steps else None) or ()
    found = [(one["logprob"], str(one["token"])) for one in listed if one["logprob"] is not None]
    # Two tokens can share a spelling. The likelier comes last, and stays.
    return {token: float(value) for value, token in sorted(found) if math.isfinite(value)}
