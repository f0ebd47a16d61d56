"""Ollama, through its own API: its OpenAI paths cut a long prompt and cannot size the context."""

import re
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from rbtui.core.records import digest
from rbtui.judge.backends.backend import DEFAULT_CONTEXT, ChatError
from rbtui.judge.backends.server.api import (
    ALTERNATIVES,
    OpenAiApi,
    Reply,
    Request,
    Served,
    first_tokens,
)
from rbtui.judge.backends.server.connection import Unavailable
from rbtui.judge.backends.template import FIXED_DAY, Frame, Turns, frame_from

_CONTROL_KINDS = (3, 4)  # GGUF's token types: control, and added by the publisher
_DATE_FORMATS = ("%Y-%m-%d", "%d %B %Y", "%d %b %Y")


class OllamaApi(OpenAiApi):
    switches = ({},)

    @cached_property
    def frame(self) -> Frame | None:
        """None where Ollama is too old to show a prompt."""
        sample = self._render([("user", "RBTUI")])
        if sample.strip() == "RBTUI":
            raise ChatError(
                f"Ollama has no chat template for {self.model}, so it would ask it bare text.",
                "Add a TEMPLATE to its Modelfile, and run `ollama create` again.",
            )
        return frame_from(self._render) if sample else None

    def describe(self) -> Served:
        tags = self.connection.request("/api/tags")
        with self.connection.reading():
            entry = self._entry(tags["models"], "name")
            if entry.get("remote_host"):
                raise Unavailable(
                    f"{self.connection.address} does not run {self.model}: it would pass findings "
                    f"and source code on to {entry['remote_host']}.",
                    "Choose a model that Ollama runs itself.",
                )
            shown = self.connection.request("/api/show", {"model": self.model})
            facts = shown.get("model_info") or {}
            trained = facts.get(f"{facts.get('general.architecture')}.context_length")
            own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
            usual = int(own[1]) if own else DEFAULT_CONTEXT
            return Served(
                self.model.removesuffix(":latest"),
                digest(entry["digest"]),
                int(trained) if trained else None,
                usual_context=min(usual, int(trained or usual)),
            )

    def complete(self, request: Request) -> Reply:
        body = self._body(request)
        if request.probabilities:
            body |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        if request.schema:
            body["format"] = request.schema
        if self.frame:
            body |= {"prompt": request.framed(self.frame), "raw": True}
            reply = self.connection.request("/api/generate", body)
        else:
            reply = self.connection.request("/api/chat", body | {"messages": request.messages})
        with self.connection.reading():
            message = reply.get("message") or {"content": reply["response"]}
            return Reply(
                str(message["content"]),
                reply.get("done_reason") != "length",
                first_tokens(reply.get("logprobs")),
                int(reply.get("prompt_eval_count") or 0),
                bool(message.get("thinking") or reply.get("thinking")),
            )

    def _body(self, request: Request) -> dict[str, Any]:
        options = {
            "num_ctx": self.context,
            "num_predict": request.max_tokens,
            "temperature": 0,
            "repeat_penalty": 1,
            "presence_penalty": 0,
            "frequency_penalty": 0,
        }
        return {
            "model": self.model,
            "options": options | ({"stop": list(request.stops)} if request.stops else {}),
            **dict.fromkeys(("stream", "think", "truncate", "shift"), False),
        }

    def _is_control(self, tag: str) -> bool:
        return tag in self._control_tokens

    @cached_property
    def _control_tokens(self) -> frozenset[str]:
        shown = self.connection.request("/api/show", {"model": self.model, "verbose": True})
        with self.connection.reading():
            facts = shown.get("model_info") or {}
            tokens, kinds = (
                facts.get(f"tokenizer.ggml.{k}") or () for k in ("tokens", "token_type")
            )
            return frozenset(t for t, k in zip(tokens, kinds, strict=False) if k in _CONTROL_KINDS)

    def _render(self, turns: Turns) -> str:
        messages = [{"role": role, "content": content} for role, content in turns]
        body = self._body(Request("", "")) | {"messages": messages, "_debug_render_only": True}
        reply = self.connection.request("/api/chat", body)
        with self.connection.reading():
            prompt = str((reply.get("_debug_info") or {}).get("rendered_template", ""))
        for days in range(-2, 2):  # the server's today or yesterday, in any time zone
            day = date.today() + timedelta(days)
            for form in _DATE_FORMATS:
                prompt = prompt.replace(day.strftime(form), FIXED_DAY.strftime(form))
        return prompt
