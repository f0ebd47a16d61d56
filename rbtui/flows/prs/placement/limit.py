"""Limiting a scanner's alarms to those that a change wrote or caused."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from rbtui.core.details import Location, all_places, finding_details, further_places
from rbtui.core.prs.alarms import Alarm, CodeChange
from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.removed_names import RemovedNames
from rbtui.core.records import Finding
from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.baseline import Baseline, alarm_of
from rbtui.flows.prs.placement.offsets import OffsetLines
from rbtui.flows.prs.placement.paths import Tree, is_absolute, tidy
from rbtui.formats.common.items import ParsedFinding


class Located(NamedTuple):
    item: ParsedFinding  # as it was written
    finding: Finding  # in place
    files: list[str]  # those that its path may mean

    @property
    def alarm(self) -> Alarm:
        """One whose path could be several files goes by the first."""
        if len(self.files) > 1:
            return alarm_of(self.item.finding)._replace(path=self.files[0])
        return alarm_of(self.finding)


class Limit:
    """`root` is as for `place_findings`. `notes` receives what the receipt must say."""

    def __init__(self, code: PrCode, root: str, notes: list[str]) -> None:
        self._code, self._root, self._notes = code, tidy(root), notes
        self._change = CodeChange(code.diff())
        self._changed_names = {posixpath.basename(path) for path in self._change.files}
        self._lines: dict[str, list[str]] = {}

    def by_baseline(
        self,
        alarms: Sequence[Located],
        baselines: Sequence[Baseline],
        scan_base: Callable[[], Baseline] | None,
    ) -> list[bool]:
        """Which are the change's doing. The base is scanned only if that can matter.

        An alarm on code that the change wrote stays, even if the code before drew the same one.
        """
        settled = [self._settled(one) for one in alarms]
        old: set[int] = set()
        if None in settled:
            baselines = [scan_base()] if scan_base else baselines
            base = [alarm for baseline in baselines for alarm in self._on_base(baseline)]
            old = self._change.raised_before(base, [one.alarm for one in alarms])
        return [index not in old if own is None else own for index, own in enumerate(settled)]

    def by_itself(self, one: Located) -> bool:
        """Without a baseline. What cannot be placed stays, unless it cannot be in the change."""
        alarm = one.alarm
        if self._passes_through(one):
            return True
        if one.item.finding.file and not one.files:
            return self._has_changed_name(one)
        if one.item.new is not None:
            return one.item.new or self._change.wrote(alarm)
        unlined = (place.file for place in all_places(one.finding.details) if not place.start_line)
        if not one.files or any(path in self._change.files for path in unlined):
            return True
        if one.finding.start_line is None:
            return any(path in self._change.files for path in [alarm.path, *one.files])
        return bool(self._change.added_lines(alarm)) or (
            alarm.path in self._change.files
            and self._removed.named_by(alarm.path, alarm.message, self._flagged_code(alarm))
        )

    def at_change(self, one: Located) -> Located:
        """Of a fault's several places, the first that the change wrote becomes its own."""
        finding, further = one.finding, further_places(one.finding.details)
        written = next(filter(self._wrote, further), None)
        if written is None or self._change.wrote(one.alarm):
            return one
        first = Location(finding.file or "", finding.start_line, finding.end_line)
        rest = [place for place in (first, *further) if place.file and place is not written]
        others = {name: fact for name, fact in finding.details.items() if name != "also"}
        moved = replace(
            finding,
            file=written.file,
            start_line=written.start_line,
            end_line=written.end_line or written.start_line,
            details=others | finding_details(also=rest),
        )
        return Located(one.item, moved, [written.file])

    def _wrote(self, place: Location) -> bool:
        start = place.start_line or 0
        return self._change.wrote(Alarm(place.file, start, place.end_line or start, "", ""))

    def _passes_through(self, one: Located) -> bool:
        """New code can feed an old sink, or repeat an old block."""
        return any(map(self._wrote, all_places(one.finding.details)))

    def _settled(self, one: Located) -> bool | None:
        if self._passes_through(one):
            return True
        if one.item.finding.file and not one.files:
            return self._has_changed_name(one)
        return self._change.wrote(one.alarm) or None

    def _has_changed_name(self, one: Located) -> bool:
        return posixpath.basename(tidy(one.item.finding.file or "")) in self._changed_names

    @cached_property
    def _removed(self) -> RemovedNames:
        return RemovedNames(self._code.diff())

    def _flagged_code(self, alarm: Alarm) -> str:
        if alarm.path not in self._lines:
            self._lines[alarm.path] = split_lines(self._code.new_text(alarm.path) or "")
        return "\n".join(self._lines[alarm.path][alarm.start - 1 : alarm.end])

    def _on_base(self, baseline: Baseline) -> list[Alarm]:
        """Its alarms in the base's files. It may have been made in another checkout."""
        self._notes += [f"In the scan of the base: {note}" for note in baseline.notes]
        if baseline.commit and not self._code.merge_base.startswith(baseline.commit):
            self._notes.append(
                f"The baseline is a scan of {baseline.commit[:8]}, and the change starts from "
                f"{self._code.merge_base[:8]}. Alarms that differ between those count as new."
            )
        written = {alarm.path for alarm in baseline.alarms}
        code, name = self._code, self._code.pr.nwo.rpartition("/")[2]
        tree = Tree(code.mirror.paths(code.merge_base), written, name)
        subfolder = "" if is_absolute(self._root) else self._root
        files = {
            path: tree.resolve(path, subfolder, baseline.root or self._root) if path else [""]
            for path in written
        }
        lines, alarms = OffsetLines(code.mirror), []
        for alarm, offsets in zip_longest(baseline.alarms, baseline.offsets):
            for path in files[alarm.path]:
                span = offsets and path and lines.span(code.merge_base, path, offsets)
                start, end = span or (alarm.start, alarm.end)
                alarms.append(alarm._replace(path=path, start=start, end=end))
        return alarms
