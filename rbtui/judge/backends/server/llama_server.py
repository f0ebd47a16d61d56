"""llama-server, with one model or as a router. It publishes its template and its tokenizer."""

import re
import threading
from contextlib import nullcontext
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import urlencode

from rbtui.core.records import digest
from rbtui.judge.backends.backend import Dialect
from rbtui.judge.backends.server.api import (
    SHAPE_KEYS,
    OpenAiApi,
    Reply,
    Request,
    Served,
    listed_models,
)
from rbtui.judge.backends.server.connection import ServerConnection, Unavailable
from rbtui.judge.backends.template import Frame, frame_of

_ALTERNATIVES = 100
_NO_ROOM = "Context size has been exceeded"


def gguf_name(path: str) -> str:
    """The path is the server's, which may run on Windows."""
    return re.split(r"[/\\]", path)[-1].removesuffix(".gguf")


class LlamaServerApi(OpenAiApi):
    switches = ({},)

    def __init__(self, connection: ServerConnection, model: str) -> None:
        super().__init__(connection, model)
        self._count = lru_cache(maxsize=1024)(self._tokenize)
        self._one_at_a_time = threading.Lock()
        self._short_of_room = False

    @cached_property
    def frame(self) -> Frame:
        """The server's own rendering would print today's date, and could leave a thought open."""
        dialect = self._dialect(self._properties())
        frame = frame_of(dialect)
        if self._tokenize("", first=True):  # the server puts this token first by itself
            return frame._replace(opening=frame.opening.removeprefix(dialect.bos))
        return frame

    def describe(self) -> Served:
        properties = self._properties()  # first, since a router describes only a loaded model
        entry = self._entry(listed_models(self.connection), "id")
        with self.connection.reading():
            file = gguf_name(properties["model_path"])
            shape = [entry["meta"][key] for key in SHAPE_KEYS]
            return Served(
                file if self.model.endswith(".gguf") else self.model,
                digest(file, shape, self._dialect(properties).template),
                int(properties["default_generation_settings"]["n_ctx"]),
                int(properties["total_slots"]),
            )

    def count_tokens(self, text: str) -> int:
        return self._count(text)

    def complete(self, request: Request) -> Reply:
        """Without --parallel, four slots share one context, though each claims the whole of it.

        Nothing tells so, until questions that fit one by one overflow it together.
        """
        body = self._body(request) | {
            "prompt": request.framed(self.frame),
            "cache_prompt": True,
            "samplers": ["temperature"],  # whatever penalties the server was started with
        }
        if request.probabilities:
            body["logprobs"] = _ALTERNATIVES
        if request.schema:
            body["json_schema"] = request.schema
        try:
            with self._one_at_a_time if self._short_of_room else nullcontext():
                return self._reply("/v1/completions", body, request)
        except Unavailable as error:
            if _NO_ROOM not in error.cause:
                raise
        with self._one_at_a_time:
            if not self._short_of_room:
                self._short_of_room = True
                self.connection.notify(
                    f"The slots of {self.connection.address} share a context that is too small for "
                    "them all, so it gets one question at a time. Its --ctx-size raises that."
                )
            return self._reply("/v1/completions", body, request)

    def _is_control(self, tag: str) -> bool:
        return self._count(tag) == 1

    def _tokenize(self, text: str, first: bool = False) -> int:
        body = {"model": self.model, "content": text, "parse_special": True, "add_special": first}
        reply = self.connection.request("/tokenize", body)
        with self.connection.reading():
            return len(reply["tokens"])

    def _properties(self) -> Any:
        return self.connection.request(f"/props?{urlencode({'model': self.model})}")

    def _dialect(self, properties: Any) -> Dialect:
        with self.connection.reading():
            return Dialect(*(properties[k] for k in ("chat_template", "bos_token", "eos_token")))
