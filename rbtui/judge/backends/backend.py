"""What runs an instruct model: this process, or servers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from rbtui.core.errors import RbtuiError

DEFAULT_CONTEXT = 4096
SENTENCE_ENDS = (". ", "\n")


class ChatError(RbtuiError):
    """One question got no answer. Asking again, or asking another, may work."""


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


@dataclass(frozen=True, slots=True)
class Dialect:
    """How a model's conversations are written out."""

    template: str
    bos: str
    eos: str


class Backend(Protocol):
    """Cheap to build: the model loads, or the server is reached, on first use."""

    @property
    def context_size(self) -> int: ...

    @property
    def parallel(self) -> int:
        """How many threads may ask at once."""
        ...

    def count_tokens(self, text: str) -> int: ...

    def prompt_tokens(self, question: ChatQuestion) -> int:
        """With all that the chat template adds."""
        ...

    def weigh(self, question: ChatQuestion, options: Sequence[str]) -> list[float]:
        """The logit of each option coming next, give or take one constant."""
        ...

    def write_sentence(self, question: ChatQuestion, max_tokens: int) -> tuple[str, bool]:
        """The likeliest text up to one of `SENTENCE_ENDS`, and whether it got there."""
        ...

    def write_json(self, question: ChatQuestion, schema: Mapping[str, Any], max_tokens: int) -> str:
        """The likeliest JSON that fits a schema, or as much of it as `max_tokens` holds."""
        ...

    def close(self) -> None: ...
