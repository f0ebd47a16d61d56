"""Where data stands in a text: in a model's answer, or after a tool's log."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rbtui.formats.common.reading import JSON_LINE, JSON_START

_FENCE = re.compile(
    r"^ {0,3}(?P<marks>`{3,}+|~{3,}+)[ \t]*+(?P<word>\w*+)[^`\n]*+$\n?", re.MULTILINE
)
_SYNTAXES = {"yaml": "yaml", "yml": "yaml", "csv": "csv", "tsv": "csv"}
_JSON_WORDS = ("", "json", "jsonl", "ndjson", "jsonc", "sarif", "text")
_AFTER_SENTENCE = re.compile(r"(?:(?<=[:.] )|^[ \t]++)(?:\[\s*+)?\{\s*+\"", re.MULTILINE)


class DataBlock(NamedTuple):
    start: int
    end: int
    syntax: str  # "json", "yaml" or "csv"
    setting: str  # "fence", "open fence", "lines" or "sentence"


class _Fence(NamedTuple):
    opening: re.Match[str]
    closing: re.Match[str] | None


def _fences(text: str) -> Iterator[_Fence]:
    opening = None
    for line in _FENCE.finditer(text):
        if opening is None:
            opening = line
        elif not line["word"] and line["marks"].startswith(opening["marks"]):
            yield _Fence(opening, line)
            opening = None
    if opening:
        yield _Fence(opening, None)


def unfenced(text: str) -> str:
    """What is inside, if the whole text is one fence."""
    if not text.lstrip().startswith(("```", "~~~")) or not (fence := next(_fences(text), None)):
        return text
    opening, closing = fence
    if text[: opening.start()].strip() or (closing and text[closing.end() :].strip()):
        return text
    return only(text, [DataBlock(opening.end(), closing.start() if closing else len(text), "", "")])


def find_blocks(text: str) -> list[DataBlock]:
    blocks: list[DataBlock] = []
    position = 0
    for opening, closing in _fences(text):
        blocks += _bare(text, position, opening.start())
        start, end = opening.end(), closing.start() if closing else len(text)
        word = opening["word"].lower()
        is_json = word in _JSON_WORDS and JSON_START.match(text, start, end)
        if syntax := "json" if is_json else _SYNTAXES.get(word):
            blocks.append(DataBlock(start, end, syntax, "fence" if closing else "open fence"))
        position = closing.end() if closing else end
    blocks += _bare(text, position, len(text))
    if not position and not blocks and (match := _AFTER_SENTENCE.search(text)):
        return [DataBlock(match.start(), len(text), "json", "sentence")]
    return blocks


def _bare(text: str, start: int, end: int) -> list[DataBlock]:
    match = JSON_LINE.search(text, start, end)
    return [DataBlock(match.start(), end, "json", "lines")] if match else []


def only(text: str, blocks: Iterable[DataBlock]) -> str:
    """The blocks, each on the lines that it has in the text, so that errors name the right line."""
    parts, position = [], 0
    for block in blocks:
        parts += ["\n" * text.count("\n", position, block.start), text[block.start : block.end]]
        position = block.end
    return "".join(parts)


def without(text: str, blocks: Iterable[DataBlock]) -> str:
    parts, position = [], 0
    for block in blocks:
        parts.append(text[position : block.start])
        position = block.end
    return "".join([*parts, text[position:]])
