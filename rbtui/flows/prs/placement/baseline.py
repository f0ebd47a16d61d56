"""A scan of the code before a change, which shows the alarms that the change did not cause."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.alarms import Alarm
from rbtui.core.records import Finding, PullRequest
from rbtui.formats.common.items import Offsets, Reading, ReadOptions
from rbtui.formats.common.reading import read_file
from rbtui.formats.detect import EMPTY_LIST, read_findings


def alarm_of(finding: Finding) -> Alarm:
    start = finding.start_line or 0
    end = finding.end_line or start
    return Alarm(finding.file or "", start, end, finding.rule or "", finding.message)


def _tool_of(finding: Finding) -> str:
    return str(finding.source.get("tool", "")).casefold()


def tools_of(reading: Reading) -> set[str]:
    """The scanners that a report names, even if they found nothing."""
    return {*map(str.casefold, reading.tools), *map(_tool_of, reading.findings)}


class Baseline(NamedTuple):
    name: str
    format: str
    tools: list[str]  # none: a clean report that does not say whose it is
    commit: str
    root: str  # where the scanner saw the repository, if that is known
    alarms: list[Alarm]  # with their paths as written
    notes: list[str]  # such as files that the scanner could not read
    offsets: Sequence[Offsets | None] = ()  # of each alarm, if any has them in place of lines

    @classmethod
    def of(cls, reading: Reading, root: str = "") -> Self:
        root = root or next((item.root for item in reading.items if item.root), "")
        name, tools = Path(reading.name).name, sorted(tools_of(reading))
        alarms = list(map(alarm_of, reading.findings))
        offsets = [item.offsets for item in reading.items]
        known = cls(name, reading.format, tools, reading.commit, root, alarms, reading.notes)
        return known._replace(offsets=offsets) if any(offsets) else known

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Self:
        name, format_, tools, commit, root, alarms, notes, offsets = stored
        known = cls(name, format_, tools, commit, root, [Alarm(*one) for one in alarms], notes)
        return known._replace(offsets=[one and Offsets(*one) for one in offsets])

    def covers(self, format_: str, finding: Finding) -> bool:
        """Another scanner's alarms, or another format's wording, would all look new."""
        same_tool = not self.tools or _tool_of(finding) in self.tools
        return same_tool and self.format in (format_, EMPTY_LIST)


def read_baselines(paths: Iterable[Path], options: ReadOptions | None = None) -> list[Baseline]:
    baselines = []
    for path in dict.fromkeys(paths):
        reading = read_findings(read_file(path), str(path), options)
        if reading.by_author:
            raise RbtuiError(f"{path} holds comments, not a scan.", "Give a scanner's report.")
        if reading.incomplete:
            raise RbtuiError(
                f"{path} says that its scan failed, so old alarms would look new.",
                "Scan the base again, or leave out --baseline.",
            )
        baselines.append(Baseline.of(reading))
    return baselines


def check_baselines(
    baselines: Sequence[Baseline], readings: Sequence[Reading], prs: Sequence[PullRequest]
) -> None:
    """A baseline that fits nothing, or the wrong code, would hide or add findings unseen."""
    if baselines and len({(pr.nwo, pr.base) for pr in prs}) > 1:
        raise RbtuiError(
            "These PRs have different bases, so one baseline cannot be right for them all.",
            "Import each PR's scan by itself, with the scan of its own base.",
        )
    for baseline in baselines:
        if baseline.commit and any(
            pr.head.startswith(baseline.commit) and pr.head != pr.base for pr in prs
        ):
            raise RbtuiError(
                f"The baseline {baseline.name} is a scan of the head, {baseline.commit[:8]}.",
                "Give --baseline a scan of the code before the change. Are the two swapped?",
            )
        fits = (
            baseline.covers(reading.format, finding)
            for reading in readings
            if not reading.by_author
            for finding in reading.findings
        )
        if all(reading.items for reading in readings) and not any(fits):
            raise RbtuiError(
                f"The baseline {baseline.name} is from another scanner than the findings, or in "
                f"another format ({baseline.format}).",
                "Scan the base with the same command as the change.",
            )
