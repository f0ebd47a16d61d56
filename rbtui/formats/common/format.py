"""How a format of findings declares itself. `formats/detect` lists the declarations."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from rbtui.formats.common.items import Reading
from rbtui.formats.common.node import Node


@dataclass(frozen=True, slots=True)
class Format:
    name: str  # stored with each review, so it never changes
    title: str  # in docs/formats.md
    _: KW_ONLY
    scanner: bool = False  # its tools report on unchanged code too
    exact_places: bool = False  # relative paths are not guessed at, nor golden findings moved
    agent_contract: bool = False  # an agent that writes it must name its PR and exit with 0
    joins_files: bool = False  # one agent's files are parts of one review, whatever their names

    @property
    def key(self) -> str:
        """As `--format` takes it."""
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")


@dataclass(frozen=True, slots=True)
class RecordFormat(Format):
    """JSON objects, each of which is recognised by itself."""

    recognises: Callable[[Node], bool]
    read: Callable[[Node, Reading], None]
    # For a format with a syntax besides JSON: the record in a text with this name, or None.
    parse: Callable[[str, str], Node | None] | None = None
    # For what only all of its records together show, such as a scan that failed on every file.
    finish: Callable[[list[Node], Reading], None] | None = None


@dataclass(frozen=True, slots=True)
class TextFormat(Format):
    """A whole text that is not JSON."""

    read: Callable[[str, Reading], bool]  # False, having added nothing, for another format


@dataclass(frozen=True, slots=True)
class BinaryFormat(Format):
    """A file that is not text, or that declares its own encoding."""

    read: Callable[[bytes, Reading], bool]  # False, having added nothing, for another format
