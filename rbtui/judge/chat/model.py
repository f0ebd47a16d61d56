"""Questions to an instruct model. Answers come from logits or a grammar, never from prose."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rbtui.judge.backends.backend import Backend, ChatError, ChatQuestion

_WORD_TOKENS = 4


class ChatModel:
    """`weights` identifies the model: its file's SHA-256, or what its servers say of it."""

    def __init__(self, backend: Backend, name: str, weights: str) -> None:
        self.name = name
        self.weights = weights
        self._backend = backend

    @property
    def context_size(self) -> int:
        return self._backend.context_size

    @property
    def parallel(self) -> int:
        return self._backend.parallel

    def count_tokens(self, text: str) -> int:
        return self._backend.count_tokens(text)

    def room_after(self, question: ChatQuestion) -> int:
        """The tokens that the context has left; negative when the question overflows it."""
        return self.context_size - self._backend.prompt_tokens(question)

    def weigh(self, question: ChatQuestion, options: Sequence[str]) -> list[float]:
        """Each option's logit as the next word of the reply."""
        return self._backend.weigh(self._fitted(question, _WORD_TOKENS), options)

    def sentence(self, question: ChatQuestion, max_tokens: int) -> str:
        """The reply's next sentence. One that runs too long ends in an ellipsis."""
        text, whole = self._backend.write_sentence(self._fitted(question, max_tokens), max_tokens)
        return text.strip().rstrip(".") + ("." if whole else "…")

    def complete_json(
        self, system: str, user: str, schema: Mapping[str, Any], max_tokens: int
    ) -> dict[str, Any]:
        """An object that fits a JSON schema, with its properties in the schema's order."""
        question = self._fitted(ChatQuestion(system, (user,)), max_tokens)
        text = self._backend.write_json(question, schema, max_tokens)
        try:
            return dict(json.loads(text, strict=False))
        except ValueError as error:
            raise ChatError(
                f"{self.name} did not finish its answer within {max_tokens:,} tokens.",
                "Try a more capable model.",
            ) from error

    def close(self) -> None:
        self._backend.close()

    def _fitted(self, question: ChatQuestion, answer_tokens: int) -> ChatQuestion:
        lacking = answer_tokens - self.room_after(question)
        if lacking > 0:
            raise ChatError(
                f"The question needs {self.context_size + lacking:,} tokens, and the model's "
                f"context holds {self.context_size:,}.",
                "Raise it with `rbtui models use --context`, and on the server if there is one.",
            )
        return question
