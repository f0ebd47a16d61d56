"""A parsed value that knows where it came from, so that each complaint names the place."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from rbtui.core import limits
from rbtui.core.errors import RbtuiError

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})(?:[.,]0{1,2})?", re.ASCII)
_MOST_FIELDS = 200  # a larger object is a table of data, and not worth a search by spelling
_KINDS: dict[type, str] = {dict: "an object", list: "a list"}


@lru_cache(maxsize=4096)
def fold(word: str) -> str:
    """One spelling for `Start Line`, `start_line` and `startLine`."""
    return "".join(filter(str.isalnum, word.casefold()))


class Node:
    """A missing value and null are both None, and reading below one gives None again."""

    __slots__ = ("_parent", "_spellings", "_step", "name", "value")

    def __init__(
        self, value: Any, name: str, step: str | int = "", parent: "Node | None" = None
    ) -> None:
        self.value = value
        self.name = name
        self._step = step
        self._parent = parent
        self._spellings: dict[str, str] | None = None

    def __bool__(self) -> bool:
        return self.value is not None

    @property
    def place(self) -> str:
        if self._parent is None:
            return str(self._step)
        above = self._parent.place
        if isinstance(self._step, int):
            return f"{above}[{self._step}]"
        joint = "." if self._parent._parent is not None else ", "
        return f"{above}{joint}{self._step}" if above else self._step

    def error(
        self, problem: str, remedy: str = "Correct it, or export the file again."
    ) -> RbtuiError:
        where = f"{self.name}, {self.place}" if self.place else self.name
        return RbtuiError(f"{where}: {problem}.", remedy)

    def expected(self, what: str) -> RbtuiError:
        if self.value is None:
            return self.error(f"{what} is missing", "Add it, or export the file again.")
        found = _KINDS.get(type(self.value)) or repr(self.value)[:60]
        return self.error(f"expected {what}, found {found}")

    def folded_keys(self) -> dict[str, str]:
        """An object's keys by their folded spelling. Kept, since every format asks a record."""
        if self._spellings is None:
            is_record = isinstance(self.value, dict) and len(self.value) <= _MOST_FIELDS
            keys = reversed(self.value) if is_record else ()
            self._spellings = {fold(own): own for own in keys if len(own) < 80}
        return self._spellings

    def _key(self, key: str) -> str | None:
        return key if key in self.value else self.folded_keys().get(fold(key))

    def has(self, *keys: str) -> bool:
        """Whether this is an object with any of the keys, even as null."""
        if isinstance(self.value, dict):
            for key in keys:
                if key in self.value or fold(key) in self.folded_keys():
                    return True
        return False

    def __getitem__(self, key: str) -> "Node":
        if self.value is None:
            return Node(None, self.name, key, self)
        if not isinstance(self.value, dict):
            raise self.expected("an object")
        return Node(self.value.get(self._key(key)), self.name, key, self)

    @property
    def holder(self) -> "Node":
        """The nearest object around this value."""
        above = self._parent
        while above is not None and not isinstance(above.value, dict):
            above = above._parent
        return Node(None, self.name) if above is None else above

    def at(self, index: int | None) -> "Node":
        """A list's element; None where the index is unset or out of range."""
        if not isinstance(self.value, list) or index is None or not 0 <= index < len(self.value):
            return Node(None, self.name, index or 0, self)
        return Node(self.value[index], self.name, index, self)

    def each(self, required: bool = False) -> Iterator["Node"]:
        if self.value is None and not required:
            return iter(())
        if not isinstance(self.value, list):
            raise self.expected("a list")
        return (Node(value, self.name, index, self) for index, value in enumerate(self.value))

    def mapping(self) -> dict[str, Any]:
        if self.value is not None and not isinstance(self.value, dict):
            raise self.expected("an object")
        return self.value or {}

    def entry(self, key: str) -> "Node":
        """A value under a key that is data, such as a URL, and so is matched exactly."""
        return Node(self.mapping().get(key), self.name, key, self)

    def text(self, required: bool = False) -> str:
        if self.value is None and not required:
            return ""
        if not isinstance(self.value, str):
            raise self.expected("text")
        return self.value

    def word(self) -> str:
        """A name, code or grade, which some tools write as a number."""
        if isinstance(self.value, bool | int | float):
            return str(self.value)
        return self.text().strip()

    def flag(self) -> bool:
        return self.word().lower() in ("true", "1", "yes")

    def integer(self) -> int | None:
        """Also from quotes, and from the `12.0` that spreadsheets and data frames write."""
        word = self.word() if not isinstance(self.value, dict | list) else "?"
        if not word:
            return None
        if match := _WHOLE_NUMBER.fullmatch(word):
            return int(match[1])
        raise self.expected("a whole number")

    def number(self) -> float | None:
        word = self.word()
        if not word:
            return None
        try:
            number = float(word)
        except ValueError:
            raise self.expected("a number") from None
        if not math.isfinite(number):
            raise self.expected("a finite number")
        return self.value if type(self.value) is int and number < 2**53 else number

    def line(self) -> int | None:
        """A line number. Tools write 0 for none."""
        line = self.integer()
        if line is not None and not 0 <= line <= limits.MAX_LINE_NUMBER:
            raise self.expected("a line number")
        return line or None
