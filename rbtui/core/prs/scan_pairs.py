"""Telling a scan's findings from those of the scan before: which are new, and which are gone.

This is looser than carrying a verdict. A finding on a line that was edited is still the same one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rbtui.core.details import Location, Replacement, with_places
from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.line_map import LineMap
from rbtui.core.prs.lineage import FilePair
from rbtui.core.records import Finding
from rbtui.core.triage.likeness import SIMILAR_WORDS, shared_words


class TreeEdits:
    """From one scan's code to the next. `texts` has both sides of each edited file, by old path."""

    def __init__(self, line_map: LineMap, texts: Mapping[str, tuple[str, str]]) -> None:
        self._line_map, self._texts = line_map, texts

    def touch(self, finding: Finding) -> bool:
        return finding.file in self._texts

    def pairs(self, earlier: Iterable[Finding], later: Iterable[Finding]) -> dict[str, Finding]:
        """By a later finding's id, the earlier one of the same tool that it continues."""
        before, after = defaultdict(list), defaultdict(list)
        for finding in earlier:
            before[finding.producer.casefold(), finding.file or ""].append(finding)
        for finding in later:
            after[finding.producer.casefold(), finding.file or ""].append(finding)
        pairs: dict[str, Finding] = {}
        for (tool, path), olds in before.items():
            if (new_path := self._line_map.path(path)) is None:
                continue
            file = FilePair(path, *self._texts.get(path, ("", "")), self._line_map)
            links, unclaimed, news = file.links_in_place(olds, after[tool, new_path])
            pairs |= {link.later.id: link.earlier for link in links}
            pairs |= self._edited_pairs([old for old, _ in unclaimed], news)
        return pairs

    def _edited_pairs(self, olds: Sequence[Finding], news: list[Finding]) -> dict[str, Finding]:
        """The same complaint, between the same unchanged neighbours."""
        pairs: dict[str, Finding] = {}
        by_rule = defaultdict(list)
        for new in news:
            by_rule[new.rule].append(new)
        left = dict(enumerate(olds))
        for same_words in (True, False):
            for index, old in list(left.items()):
                lines, rivals = self._lines_now(old), by_rule[old.rule]
                for new in rivals:
                    # Line 1 often stands for the file, as for a missing docstring.
                    on_file = same_words and old.start_line == new.start_line == 1
                    in_place = on_file or (new.start_line or 0) in lines
                    if in_place and _agree(old, new, same_words):
                        pairs[new.id] = left.pop(index)
                        rivals.remove(new)
                        break
        return pairs

    def _lines_now(self, finding: Finding) -> range:
        if not (finding.file and finding.start_line):
            return range(1)
        end = finding.end_line or finding.start_line
        return self._line_map.between_neighbours(finding.file, finding.start_line, end)

    def moved(self, finding: Finding) -> Finding | None:
        """On the present code, or where its lines were. None when its file is deleted."""
        if finding.file and self._line_map.path(finding.file) is None:
            return None
        details = with_places(finding.details, self._moved, self._untouched)
        if not self.touch(finding):
            return replace(finding, details=details)
        was = Location(finding.file or "", finding.start_line, finding.end_line)
        place = self._moved(was)
        old, new = (
            split_lines(text)[(one.start_line or 1) - 1 : one.end_line or one.start_line]
            for text, one in zip(self._texts[was.file], (was, place), strict=True)
        )
        return replace(
            finding,
            file=place.file,
            start_line=place.start_line,
            end_line=place.end_line,
            suggestion=finding.suggestion if old == new else None,
            details=details,
        )

    def _untouched(self, edit: Replacement) -> Replacement | None:
        """A fix names columns, so it holds only in a file that is as it was."""
        return None if self._line_map.differs(edit.file) else edit

    def _moved(self, place: Location) -> Location:
        path, start, end, _ = place
        moved = place._replace(file=self._line_map.path(path) or path)
        if not start or path not in self._texts:
            return moved
        if span := self._line_map.span(path, start, end or start):
            return moved._replace(start_line=span.start, end_line=span.end)
        last = max(len(split_lines(self._texts[path][1])), 1)
        line = min(self._line_map.between_neighbours(path, start, end or start).start, last)
        return moved._replace(start_line=line, end_line=line)


def _agree(old: Finding, new: Finding, same_words: bool) -> bool:
    """Of two findings with one rule, or none."""
    if same_words:
        return old.message == new.message
    return bool(old.rule) or shared_words(old.message, new.message) >= SIMILAR_WORDS
