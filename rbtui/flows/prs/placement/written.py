"""What a finding keeps in its `source` while code that would place it is absent."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

from rbtui.core.details import Location
from rbtui.core.records import Finding
from rbtui.formats.common.items import Offsets, ParsedFinding, anchors_at, line_range

UNPLACED = "unplaced"  # the key, in a finding's source and in its review's details
_PLACEMENT_KEYS = (UNPLACED, "written_place", "alignment", "old_lines")
_PLACE = re.compile(r"^(.*):(\d{1,18}):(\d{1,18})$", re.MULTILINE)


class Written(NamedTuple):
    """A finding's place as its file had it, and how that file was imported."""

    report: int = 0  # tells the file from others for the same PR
    position: int = 0
    format: str = ""
    root: str = ""
    keep_all: bool = False
    file: str = ""
    start: int = 0
    end: int = 0
    anchors: str = ""  # each as commit:start:end, on a line
    mentions: str = ""  # likewise, as path:start:end
    offsets: str = ""  # as unit:start:length
    old_side: bool = False
    quote: str = ""
    own_root: str = ""
    scanner: bool = False
    new: bool = False
    old: bool = False
    placed_at: str = ""  # a finding that is no longer there was moved by a person

    def with_item(self, item: ParsedFinding) -> Self:
        finding = item.finding
        return self._replace(
            file=finding.file or "",
            start=finding.start_line or 0,
            end=finding.end_line or 0,
            anchors=_joined(item.anchors),
            mentions=_joined((m.file, m.start_line or 0, m.end_line or 0) for m in item.mentions),
            offsets=_joined([(at.unit, at.start, at.length)] if (at := item.offsets) else []),
            old_side=item.old_side,
            quote=item.quote,
            own_root=item.root,
            scanner=item.scanner,
            new=item.new is True,
            old=item.new is False,
        )

    def noted_in(self, placed: Finding) -> Finding:
        facts = self._replace(placed_at=placed.place)._asdict()
        known = {name: fact for name, fact in facts.items() if fact}
        return replace(placed, source={**placed.source, UNPLACED: known})

    def item(self, placed: Finding) -> ParsedFinding:
        """The item that the finding was made from."""
        source = {name: fact for name, fact in placed.source.items() if name not in _PLACEMENT_KEYS}
        start, end = self.start or None, self.end or None
        return ParsedFinding(
            replace(placed, file=self.file or None, start_line=start, end_line=end, source=source),
            anchors=anchors_at(*_split(self.anchors)),
            mentions=tuple(Location(path, *line_range(*at)) for path, *at in _split(self.mentions)),
            offsets=next((Offsets(at, n, unit) for unit, at, n in _split(self.offsets)), None),
            old_side=self.old_side,
            quote=self.quote,
            root=self.own_root,
            scanner=self.scanner,
            new=self.new if self.new or self.old else None,
        )


def _joined(places: Iterable[tuple[str, int, int]]) -> str:
    return "\n".join(":".join(map(str, place)) for place in places)


def _split(joined: str) -> list[tuple[str, int, int]]:
    return [(name, int(first), int(second)) for name, first, second in _PLACE.findall(joined)]


def written_of(finding: Finding) -> Written | None:
    """A source may come from anybody's file, so it counts only in the right shape."""
    facts: Any = finding.source.get(UNPLACED)
    defaults = Written._field_defaults
    if not isinstance(facts, dict) or any(
        name not in defaults or type(fact) is not type(defaults[name])
        for name, fact in facts.items()
    ):
        return None
    written = Written(**facts)
    return written if written.placed_at == finding.place else None
