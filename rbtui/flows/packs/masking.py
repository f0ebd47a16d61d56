"""Keeping agents' credentials out of a pack's records."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rbtui.agents.masking import SHORTEST_MASKED
from rbtui.agents.spec import AgentSpec
from rbtui.core.secrets.credentials import MASK, find_credentials, mask_credentials, mask_settings
from rbtui.core.secrets.prose import mask_prose


def _in_json(text: str) -> str:
    return json.dumps(mask_settings(json.loads(text)))


# What tells how an agent or a judge was run. Findings and code stay exact, since ids hash them.
_BY_SHAPE: dict[tuple[str, str], Callable[[str], str]] = {
    ("reviews", "details"): _in_json,
    ("judges", "details"): _in_json,
    ("attempts", "error"): mask_credentials,
    ("attempts", "log"): mask_credentials,
    ("configurations", "prompt"): mask_prose,
    ("configurations", "note"): mask_prose,
    ("pull_requests", "repo"): mask_credentials,
    ("pull_requests", "url"): mask_credentials,
}
# Where an agent can have repeated its own credential.
_FREE_TEXT = ("message", "suggestion", "source", "details", "error", "log", "output")


class CredentialMask:
    """Masks what looks like a credential, and the very values that these agents hold."""

    def __init__(self, agents: Iterable[AgentSpec]) -> None:
        values = {value for spec in agents for value in _credentials(spec.to_json())}
        spellings = {*values, *(json.dumps(value)[1:-1] for value in values)}
        self._values = sorted(
            (value for value in spellings if len(value) >= SHORTEST_MASKED), key=len, reverse=True
        )

    def rows(
        self, kind: str, columns: Iterable[str], rows: Iterable[Sequence[Any]]
    ) -> Iterator[Sequence[Any]]:
        masks: list[tuple[int, Callable[[Any], Any]]] = []
        for index, column in enumerate(columns):
            if self._values and column in _FREE_TEXT:
                masks.append((index, self._without_values))
            if mask := _BY_SHAPE.get((kind, column)):
                masks.append((index, mask))
        for row in map(list, rows):
            for index, mask in masks:
                row[index] = row[index] and mask(row[index])
            yield row

    def _without_values(self, text: str | bytes) -> str | bytes:
        for value in self._values:
            if isinstance(text, bytes):
                text = text.replace(value.encode(errors="replace"), MASK.encode())
            else:
                text = text.replace(value, MASK)
        return text


def _credentials(stored: dict[str, Any]) -> Iterator[str]:
    for text, masked in zip(_texts(stored), _texts(mask_settings(stored)), strict=True):
        if text != masked:
            yield from [text[one.start : one.end] for one in find_credentials(text)] or [text]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
