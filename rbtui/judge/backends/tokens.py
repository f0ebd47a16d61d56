"""A question as a model's tokens. Only the chat template's own text can hold a control token."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from typing import Protocol, TypeAlias

from rbtui.judge.backends.backend import ChatError, ChatQuestion, Dialect
from rbtui.judge.backends.template import frame_of

# A prompt's tokens, cut where another prompt may part from it.
Segments: TypeAlias = Sequence[Sequence[int]]

# Text that may be one of a model's added tokens, which llama.cpp reads even in plain text.
TAG = re.compile(r"<[^<>\s]{1,40}>|\[/?[A-Z_]{2,40}\]")


class Vocabulary(Protocol):
    @property
    def dialect(self) -> Dialect: ...

    def tokenize(self, text: str, special: bool = False, first: bool = False) -> list[int]:
        """`special` reads control tokens; `first` adds what the model puts around a prompt."""
        ...


class PromptTokens:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.text = lru_cache(maxsize=1024)(self._tokenize_as_text)

    def segments(self, question: ChatQuestion) -> list[tuple[int, ...]]:
        opening, middle, closing = self._frame
        parts = [self.text(part) for part in question.parts]
        steps = [self.text(step) for step in question.reply] or [()]
        return [
            opening + self.text(question.instructions) + middle,
            *parts[:-1],
            parts[-1] + closing + steps[0],
            *steps[1:],
        ]

    def options(self, options: Sequence[str]) -> tuple[list[int], list[int]]:
        """The tokens that all options start with, and the one that follows in each."""
        spellings = [self.text(option) for option in options]
        columns = zip(*spellings, strict=False)
        stem = [same[0] for same in takewhile(lambda column: len(set(column)) == 1, columns)]
        tokens = [spelling[len(stem)] for spelling in spellings if len(spelling) > len(stem)]
        if len(set(tokens)) < len(options):
            raise ChatError(
                f"The model's tokens do not tell these apart: {','.join(options)}.",
                "Try another model.",
            )
        return stem, tokens

    @cached_property
    def _frame(self) -> tuple[tuple[int, ...], ...]:
        dialect = self._vocabulary.dialect
        opening, middle, closing = (
            tuple(self._vocabulary.tokenize(text, special=True)) for text in frame_of(dialect)
        )
        bos = tuple(self._vocabulary.tokenize(dialect.bos, special=True))
        wants_bos = bos and tuple(self._vocabulary.tokenize("", first=True)[:1]) == bos
        return (bos + opening if wants_bos and opening[:1] != bos else opening), middle, closing

    def _tokenize_as_text(self, text: str) -> tuple[int, ...]:
        tags = list(TAG.finditer(text))
        added = {tag for tag in {tag[0] for tag in tags} if len(self._continuing(tag)) == 1}
        cuts = [0, *(tag.start() + 1 for tag in tags if tag[0] in added), len(text)]
        return tuple(
            token for start, end in pairwise(cuts) for token in self._continuing(text[start:end])
        )

    def _continuing(self, text: str) -> list[int]:
        """Tokens for the middle of a prompt, without the space that SentencePiece puts first."""
        if lead := self._line_break_with_lead:
            tokens = self._vocabulary.tokenize("\n" + text)
            if tokens[: len(lead)] == lead:
                return tokens[len(lead) :]
        return self._vocabulary.tokenize(text)

    @cached_property
    def _line_break_with_lead(self) -> list[int]:
        tokens = self._vocabulary.tokenize("\n")
        return tokens if len(tokens) > 1 else []
