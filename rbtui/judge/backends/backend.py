"""What runs an instruct model: this process, or llama.cpp servers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from rbtui.core.errors import RbtuiError

# A prompt's tokens, cut where another prompt may part from it.
Segments: TypeAlias = Sequence[Sequence[int]]


class ChatError(RbtuiError):
    """One question got no answer. Asking again, or asking another, may work."""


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

    @property
    def dialect(self) -> Dialect: ...

    def tokenize(self, text: str, special: bool = False, first: bool = False) -> list[int]:
        """`special` reads control tokens; `first` adds what the model puts around a prompt."""
        ...

    def logits(self, prompt: Segments, tokens: Sequence[int]) -> list[float]:
        """The logit of each of these tokens coming next, give or take one constant."""
        ...

    def generate(
        self, prompt: Segments, grammar: str, max_tokens: int, stops: Sequence[str] = ()
    ) -> tuple[str, bool]:
        """The likeliest text that a GBNF grammar allows, up to any stop, and whether it ended."""
        ...

    def close(self) -> None: ...
