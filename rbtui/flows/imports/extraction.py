"""Reading a file by the rules, or else, if the user asked, by having a model split its prose."""

import re
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from rbtui.core.details import Location
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding
from rbtui.flows.judges.chat import open_chat
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import EXTRACTED_BY, ParsedFinding, Reading, ReadOptions
from rbtui.formats.common.node import Node
from rbtui.formats.common.places import find_lines, find_places
from rbtui.formats.common.reading import decode_text
from rbtui.formats.detect import EmptyFileError, UnknownFormatError, read_with_failures
from rbtui.judge.chat.splitter import check_model, sort_sentences

if TYPE_CHECKING:
    from rbtui.judge.chat.model import ChatModel

_FORMAT = "extracted prose"
_IF_EMPTY = "If the reviewer ran and found nothing, add --silent-is-clean. Else export it again."
_MOST_CHARS = 50_000  # each sentence is one question to the model
_CODE_BLOCK = re.compile(r"^(```.*?(?:^```[^\n]*|\Z))", re.MULTILINE | re.DOTALL)
_SENTENCE_END = re.compile(r"\n\s*\n|\n(?=[-*#>] |\d+[.)] )|(?<=[.!?])(?<!\.\w\.)\s+")


def _sentences(text: str) -> list[str]:
    """A block of code stays with the sentence that brings it in."""
    sentences: list[str] = []
    for index, part in enumerate(_CODE_BLOCK.split(text)):
        if index % 2:
            sentences.append("\n\n".join([sentences.pop(), part]) if sentences else part)
        else:
            pieces = (" ".join(piece.split()) for piece in _SENTENCE_END.split(part))
            sentences += (piece for piece in pieces if any(map(str.isalpha, piece)))
    return sentences


class ReviewReader(ExitStack):
    """Use it in a `with`: the model is opened once, and only for a file that needs it."""

    def __init__(self, workspace: Workspace, options: ReadOptions) -> None:
        super().__init__()
        self._workspace, self._options = workspace, options

    def read(self, data: bytes, name: str, offer_empty: bool = True) -> Flow[Reading]:
        """A failed review is in the reading's `failures`. Golden findings cannot `offer_empty`."""
        try:
            return read_with_failures(data, name, self._options)
        except EmptyFileError as error:
            raise EmptyFileError(error.cause, _IF_EMPTY if offer_empty else error.remedy) from None
        except UnknownFormatError as error:
            if not self._options.extract:
                remedy = f"{error.remedy} If it is prose, --extract has a model split it."
                raise RbtuiError(error.cause, remedy) from None
        return (yield from self._extract(data, name))

    @cached_property
    def _model(self) -> "ChatModel":
        model = open_chat(self._workspace)
        if model is None:
            raise RbtuiError(
                "--extract needs an instruct model, and none is chosen.",
                "Choose one from `rbtui models list` with `rbtui models use NAME`.",
            )
        self.callback(model.close)
        check_model(model)
        return model

    def _extract(self, data: bytes, name: str) -> Flow[Reading]:
        reading = Reading(name, _FORMAT, options=self._options)
        text = decode_text(data, name, reading.notes, self._options.encoding)
        if len(text) > _MOST_CHARS:
            raise RbtuiError(
                f"{name} has more than {_MOST_CHARS:,} characters, too many for --extract.",
                "Have the reviewer write a Markdown list or JSON.",
            )
        yield Progress("Trying the model on known sentences")
        model, sentences = self._model, _sentences(text)
        passages: list[list[str]] = []
        open_finding = False
        for done, kind in enumerate(sort_sentences(model, sentences)):
            yield Progress(f"Splitting {name}", done, len(sentences))
            if kind == "problem":
                passages.append([])
            open_finding = kind == "problem" or (open_finding and kind == "detail")
            if open_finding:
                passages[-1].append(sentences[done])
            else:
                reading.skipped["sentences that raise no problem"] += 1
        if not passages:
            raise RbtuiError(
                f"{model.name} found no finding in {name}, which does not show that it is clean.",
                "If the reviewer found nothing, import `[]`.",
            )
        for passage in map(" ".join, passages):
            mentions = find_places(passage) + [Location("", *at) for at in find_lines(passage)]
            finding = Finding(passage, source={EXTRACTED_BY: model.name})
            reading.add(Node(None, name), ParsedFinding(finding, mentions=tuple(mentions)))
        reading.notes.append(
            f"{model.name} split prose into findings, which are marked as extracted. "
            "A model can split wrongly, so read them."
        )
        return reading
