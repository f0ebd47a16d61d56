"""Questions to an instruct model. Answers come from logits or a grammar, never from prose."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from typing import Any

from rbtui.judge.backends.backend import Backend, ChatError
from rbtui.judge.backends.template import frame_of
from rbtui.judge.models.runtime import quiet_llama

# llama.cpp reads a model's added tokens (<think>, <tool_call>) even in plain text.
_MARKUP = re.compile(r"<[^<>\s]{1,40}>|\[/?[A-Z_]{2,40}\]")
_SENTENCE = r'root ::= " " [^\x00-\x20] [^\x00-\x1f]{15,} "\n"*'


@dataclass(frozen=True, slots=True)
class ChatQuestion:
    """Put first the parts that the next question will share: the model reads those only once.

    `reply` is the start of the answer, written for the model, in the steps by which it grew.
    """

    instructions: str
    parts: tuple[str, ...]
    reply: tuple[str, ...] = ()

    def then(self, text: str) -> "ChatQuestion":
        return replace(self, reply=(*self.reply, text))


class ChatModel:
    """`weights` identifies the model: its file's SHA-256, or what its servers say of it."""

    def __init__(self, backend: Backend, name: str, weights: str) -> None:
        self.name = name
        self.weights = weights
        self._backend = backend
        self._text = lru_cache(maxsize=1024)(self._tokenize_as_text)

    @property
    def context_size(self) -> int:
        return self._backend.context_size

    @property
    def parallel(self) -> int:
        return self._backend.parallel

    def count_tokens(self, text: str) -> int:
        return len(self._text(text))

    def room_after(self, question: ChatQuestion) -> int:
        """The tokens that the context has left; negative when the question overflows it."""
        return self.context_size - sum(map(len, self._segments(question)))

    def weigh(self, question: ChatQuestion, options: Sequence[str]) -> list[float]:
        """Each option's logit as the next word of the reply."""
        spellings = [self._text(option) for option in options]
        columns = zip(*spellings, strict=False)
        stem = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]
        tokens = [spelling[len(stem)] for spelling in spellings if len(spelling) > len(stem)]
        if len(set(tokens)) < len(options):
            raise ChatError(
                f"The model's tokens do not tell these apart: {','.join(options)}.",
                "Try another model.",
            )
        return self._backend.logits([*self._fitted(question, len(stem) + 1), stem], tokens)

    def sentence(self, question: ChatQuestion, max_tokens: int) -> str:
        """The reply's next sentence. One that runs too long ends in an ellipsis."""
        text, whole = self._backend.generate(
            self._fitted(question, max_tokens), _SENTENCE, max_tokens, stops=(". ", "\n")
        )
        return text.strip().rstrip(".") + ("." if whole else "…")

    def complete_json(
        self, system: str, user: str, schema: Mapping[str, Any], max_tokens: int
    ) -> dict[str, Any]:
        """An object that fits a JSON schema, with its properties in the schema's order."""
        grammar = quiet_llama().llama_grammar.json_schema_to_gbnf(json.dumps(schema))
        prompt = self._fitted(ChatQuestion(system, (user,)), max_tokens)
        text, _ = self._backend.generate(prompt, grammar, max_tokens)
        try:
            return dict(json.loads(text, strict=False))
        except ValueError as error:
            raise ChatError(
                f"{self.name} did not finish its answer within {max_tokens:,} tokens.",
                "Try a more capable model.",
            ) from error

    def close(self) -> None:
        self._backend.close()

    def _fitted(self, question: ChatQuestion, answer_tokens: int) -> list[tuple[int, ...]]:
        lacking = answer_tokens - self.room_after(question)
        if lacking > 0:
            raise ChatError(
                f"The question needs {self.context_size + lacking:,} tokens, and the model's "
                f"context holds {self.context_size:,}.",
                "Raise it with `rbtui models use --context`, or llama-server's --ctx-size.",
            )
        return self._segments(question)

    def _segments(self, question: ChatQuestion) -> list[tuple[int, ...]]:
        opening, middle, closing = self._frame
        parts = [self._text(part) for part in question.parts]
        steps = [self._text(step) for step in question.reply] or [()]
        return [
            opening + self._text(question.instructions) + middle,
            *parts[:-1],
            parts[-1] + closing + steps[0],
            *steps[1:],
        ]

    @cached_property
    def _frame(self) -> tuple[tuple[int, ...], ...]:
        dialect = self._backend.dialect
        opening, middle, closing = (
            tuple(self._backend.tokenize(text, special=True)) for text in frame_of(dialect)
        )
        bos = tuple(self._backend.tokenize(dialect.bos, special=True))
        wants_bos = bos and tuple(self._backend.tokenize("", first=True)[:1]) == bos
        return (bos + opening if wants_bos and opening[:1] != bos else opening), middle, closing

    def _tokenize_as_text(self, text: str) -> tuple[int, ...]:
        tags = list(_MARKUP.finditer(text))
        added = {tag for tag in {tag[0] for tag in tags} if len(self._continuing(tag)) == 1}
        cuts = [0, *(tag.start() + 1 for tag in tags if tag[0] in added), len(text)]
        return tuple(
            token for start, end in pairwise(cuts) for token in self._continuing(text[start:end])
        )

    def _continuing(self, text: str) -> list[int]:
        """Tokens for the middle of a prompt, without the space that SentencePiece puts first."""
        if lead := self._line_break_with_lead:
            tokens = self._backend.tokenize("\n" + text)
            if tokens[: len(lead)] == lead:
                return tokens[len(lead) :]
        return self._backend.tokenize(text)

    @cached_property
    def _line_break_with_lead(self) -> list[int]:
        tokens = self._backend.tokenize("\n")
        return tokens if len(tokens) > 1 else []
