"""Answers to the audit's questions, from JSON Lines, a JSON array or a spreadsheet."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.embedded import unfenced
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.reading import decode_text, parse_json, records_of
from rbtui.formats.common.sheets import Sheet, read_sheets
from rbtui.formats.common.table import find_header, read_table
from rbtui.formats.common.vocabulary import is_undecided, sign_of, truth_of

_COLUMNS = {"id": ("id", "question id"), "answer": ("answer", "answers")}
_HOW = "Keep the `id` and `answer` columns of the file that `rbtui questions --out` writes."
_NUMBERS = re.compile(r"\[?\s*(?:#?[0-9]{1,5}(?:\.0)?(?:[\s,;+&/]+(?:and\s+)?|(?=\]?$)))*\]?")


class GivenAnswer(NamedTuple):
    id: Node
    answer: Node

    @property
    def is_blank(self) -> bool:
        """`none` and `[]` answer a match, and a sign such as a tick is never passed over."""
        value = self.answer.value
        if not isinstance(value, str):
            return value is None
        is_sign = "[" in value or not (fold(value) or value.strip(" \xa0–—").isascii())
        return is_undecided(value) and fold(value) != "none" and not is_sign

    def as_validity(self) -> bool:
        value = self.answer.value
        if isinstance(value, list | dict) or (truth := _truth(self.answer.word())) is None:
            raise self.answer.error(
                f"{str(value)[:40]!r} does not say whether the finding is true",
                "Write true or false, or leave it blank.",
            )
        return truth

    def as_matches(self, candidates: int) -> list[int]:
        """Counted from 0."""
        numbers = self._numbers(candidates)
        if len(set(numbers)) < len(numbers) or not all(1 <= n <= candidates for n in numbers):
            raise self._no_match(candidates)
        return [number - 1 for number in numbers]

    def _numbers(self, candidates: int) -> list[int]:
        if isinstance(self.answer.value, list):
            return [one.integer() or 0 for one in self.answer.each()]
        word = self.answer.word()
        if fold(word) == "none" or _truth(word) is False:
            return []
        if _truth(word) and candidates == 1:
            return [1]
        if not _NUMBERS.fullmatch(word):
            raise self._no_match(candidates)
        numbers = [int(number) for number in re.findall(r"([0-9]+)(?:\.0)?", word)]
        # Where a comma is the decimal mark, a spreadsheet saves "2,10" as "2,1".
        if re.fullmatch(r"[0-9]+,[0-9]+", word) and numbers[1] * 10 <= candidates:
            raise self.answer.error(
                f"a spreadsheet may have made {word!r} of '{word}0'",
                "Put a space between the numbers.",
            )
        return numbers

    def _no_match(self, candidates: int) -> RbtuiError:
        return self.answer.error(
            f"{str(self.answer.value)[:40]!r} does not say which findings are the same issue",
            f"Give their numbers from 1 to {candidates}, each once and with spaces between, "
            "or `none`.",
        )


def _truth(word: str) -> bool | None:
    return truth_of(word) if fold(word) else sign_of(word)


def read_answers(data: bytes, name: str, encoding: str | None = None) -> list[GivenAnswer]:
    if (sheets := read_sheets(data, name)) is not None:
        sources: list[str | Sheet] = [sheet for sheet in sheets if not sheet.hidden]
    elif re.match(r"\s*[\[{]", text := unfenced(decode_text(data, name, encoding=encoding))):
        records = records_of(parse_json(text, name))
        if records and not any(record.has("answer") for record in records):
            raise RbtuiError(
                f"{name} has no `answer`.", "Give each object an `id` and an `answer`."
            )
        return [GivenAnswer(record["id"], record["answer"]) for record in records]
    elif not text.strip():
        return []
    else:
        sources = [text]
    tables = [_rows(source, name) for source in sources]
    if not any(table is not None for table in tables):
        raise RbtuiError(f"{name} has no columns named `id` and `answer`.", _HOW)
    return [given for table in tables for given in table or ()]


def _rows(source: str | Sheet, name: str) -> Iterator[GivenAnswer] | None:
    if not (header := find_header(source, _COLUMNS, required=tuple(_COLUMNS))):
        return None
    return (
        GivenAnswer(*(Node(row.value[header.fields[key]], name, row.place) for key in _COLUMNS))
        for row in read_table(source, name, header, _COLUMNS).rows
    )
