"""What a finding keeps in its `source` while code that would place it is absent."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from rbtui.core.records import Finding
from rbtui.formats.common.items import ParsedFinding, anchors_at

UNPLACED = "unplaced"  # the key, in a finding's source and in its review's details
_PLACEMENT_KEYS = (UNPLACED, "written_place", "alignment", "old_lines")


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
            anchors="\n".join(":".join(map(str, anchor)) for anchor in item.anchors),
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
        places = (line.rsplit(":", 2) for line in self.anchors.split("\n"))
        return ParsedFinding(
            replace(placed, file=self.file or None, start_line=start, end_line=end, source=source),
            anchors=anchors_at(
                *(
                    (place[0], int(place[1]), int(place[2]))
                    for place in places
                    if len(place) == 3 and place[1].isdecimal() and place[2].isdecimal()
                )
            ),
            old_side=self.old_side,
            quote=self.quote,
            root=self.own_root,
            scanner=self.scanner,
            new=self.new if self.new or self.old else None,
        )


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
