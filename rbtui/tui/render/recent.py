"""A small cache. Textual's own links its entries in a ring, which only the collector can free."""

from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(dict[Key, Value]):
    """Holds the entries that were added last."""

    def __init__(self, size: int) -> None:
        self._size = size

    def __setitem__(self, key: Key, value: Value) -> None:
        if len(self) >= self._size:
            del self[next(iter(self))]
        super().__setitem__(key, value)
