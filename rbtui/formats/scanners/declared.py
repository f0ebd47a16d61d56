"""The one reader of scanners' JSON. Each scanner is a table of where it keeps each field.

A path is keys joined by dots, such as `Pos.Line`. In it, a number is one element of a list, `*`
is each element, `@` is each value of an object, and `^` is the object around. Of paths joined by
`|`, the first found counts.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from rbtui.core.details import SuggestedFix
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading, anchors_at, paragraphs
from rbtui.formats.common.node import Node, fold
from rbtui.formats.scanners.alerts import UNREAD, ScanEnd, alert, conclude

Source: TypeAlias = str | Callable[[Node], str]  # a path, or a function where none will do
Extras: TypeAlias = Callable[[Node], dict[str, Any]]  # from a finding, more arguments of `alert`
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})", re.ASCII)
_COMMIT = re.compile(r"(?!0+$)[0-9a-f]{7,64}")


@cache
def _steps(paths: str) -> list[list[str]]:
    return [path.split(".") for path in paths.split("|") if path]


def _follow(node: Node, steps: Sequence[str]) -> Iterator[Node]:
    for index, step in enumerate(steps):
        if step == "*":
            for one in node.each() if isinstance(node.value, list | None) else [node]:
                yield from _follow(one, steps[index + 1 :])
            return
        if step == "@":
            for key in node.value if isinstance(node.value, dict) else ():
                yield from _follow(node.entry(key), steps[index + 1 :])
            return
        if step == "^":
            node = node.holder
        elif step.isdigit():
            node = node.at(int(step))
        elif isinstance(node.value, dict):
            node = node[step]
        else:
            return
    if node.value not in (None, "", [], {}):
        yield node


def each_at(node: Node, paths: str) -> Iterator[Node]:
    return (one for steps in _steps(paths) for one in _follow(node, steps))


def first_at(node: Node, paths: str) -> Node:
    return next(each_at(node, paths), None) or Node(None, node.name)


def word_at(node: Node, source: Source) -> str:
    if not source:
        return ""
    return first_at(node, source).word() if isinstance(source, str) else source(node)


@cache
def _key_sets(keys: str) -> list[set[str]]:
    return [set(map(fold, one.split())) for one in keys.split("|") if one]


def has_all(node: Node, keys: str) -> bool:
    """Whether an object has each of the keys, even as null, in any of the sets joined by `|`."""
    return any(map(node.folded_keys().keys().__ge__, _key_sets(keys)))


@dataclass(frozen=True, slots=True)
class Fields:
    """Of one kind of finding."""

    message: Sequence[Source]  # its paragraphs
    file: Source
    start: str = ""
    end: str = ""
    rule: Source = ""
    level: Source = ""
    cwes: str = ""  # all of these paths count
    help: str = ""
    help_url: str = ""
    suggestion: str = ""
    commit: str = ""
    tool: Source = ""  # in a format that several tools write
    skip: Callable[[Node], str | None] = lambda _: None  # the reason to leave it out
    fixes: Callable[[Node], list[SuggestedFix]] = lambda _: []
    # From a report, its extras. They look things up in tables that are built once for it.
    extras: Callable[[Node], Extras] = lambda _: lambda _: {}


@dataclass(frozen=True, slots=True)
class Scanner:
    name: str
    lists: Mapping[str, Fields]  # by their paths in a report
    is_report: Callable[[Node], bool] = lambda _: False  # even a clean or failed one
    finding_keys: str = ""  # that mark a finding of the first list, which may also stand alone
    left_out: Mapping[str, str] = field(default_factory=dict)  # lists to count, with the reason
    ending: Callable[[list[Node]], ScanEnd] = lambda _: ScanEnd()  # from all records of a file
    remark: Callable[[list[Node]], str] = lambda _: ""  # a note on them
    commit: str = ""  # that the whole report is of
    tool: Source | None = None  # of a report, if it is not the name
    title: str = ""
    parse: Callable[[str, str], Node | None] | None = None  # as in RecordFormat

    def format(self) -> RecordFormat:
        return RecordFormat(
            self.name,
            self.title or self.name,
            self._recognises,
            self._read,
            parse=self.parse,
            finish=self._finish,
            scanner=True,
        )

    def _is_finding(self, node: Node) -> bool:
        return has_all(node, self.finding_keys)

    def _recognises(self, record: Node) -> bool:
        if self._is_finding(record) or self.is_report(record):
            return True
        path = next(iter(self.lists))
        return record.has(path.partition(".")[0]) and self._is_finding(first_at(record, path))

    def _tool(self, record: Node) -> str:
        return self.name if self.tool is None else word_at(record, self.tool)[:200]

    def _entries(self, record: Node) -> Iterator[tuple[Fields, Iterator[Node]]]:
        if self._is_finding(record):
            yield next(iter(self.lists.values())), iter([record])
        else:
            yield from ((fields, each_at(record, path)) for path, fields in self.lists.items())

    def _read(self, record: Node, reading: Reading) -> None:
        tool, commit = self._tool(record), _commit(record, self.commit)
        reading.commit = reading.commit or commit
        tools = {tool}
        for fields, entries in self._entries(record):
            extras = fields.extras(record)
            for entry in entries:
                entry.mapping()  # refuses anything else
                if reason := fields.skip(entry):
                    reading.skipped[reason] += 1
                    continue
                item = _item(entry, fields, {"tool": tool, "commit": commit}, extras(entry))
                reading.add(entry, item)
                tools.add(item.finding.source.get("tool", ""))
        reading.tools |= tools - {""}
        for path, reason in self.left_out.items():
            if count := sum(1 for _ in each_at(record, path)):
                reading.skipped[reason] += count

    def _finish(self, records: list[Node], reading: Reading) -> None:
        found = any(
            not fields.skip(entry)
            for record in records
            for fields, entries in self._entries(record)
            for entry in entries
        )
        conclude(self.ending(records), self._tool(records[0]) or self.name, reading, found)
        if remark := self.remark(records):
            reading.notes.append(f"{reading.name} {remark}")


def _commit(node: Node, path: str) -> str:
    """Tools write zeros or nothing for code that is not committed."""
    commit = word_at(node, path).lower()
    return commit if _COMMIT.fullmatch(commit) else ""


def _lines(entry: Node, fields: Fields) -> tuple[int | None, int | None]:
    start = first_at(entry, fields.start)
    if isinstance(start.value, str) and (span := _RANGE.fullmatch(start.value)):
        return int(span[1]), int(span[2])
    if start.integer() == -1:  # mypy's word for none
        return None, None
    line = start.line()
    end = first_at(entry, fields.end)
    return line, end.line() if line and end.integer() != -1 else None


def _item(
    entry: Node, fields: Fields, of_report: dict[str, str], extras: dict[str, Any]
) -> ParsedFinding:
    parts = dict.fromkeys(word_at(entry, part) for part in fields.message)
    cwes = (node.word() for node in each_at(entry, fields.cwes))
    commit = _commit(entry, fields.commit) or of_report["commit"]
    facts: dict[str, Any] = {
        "tool": word_at(entry, fields.tool) or of_report["tool"],
        "message": paragraphs(*parts),
        "file": word_at(entry, fields.file),
        "lines": _lines(entry, fields),
        "rule": word_at(entry, fields.rule),
        "level": word_at(entry, fields.level),
        "cwes": [f"CWE-{cwe}" if cwe.isdigit() else cwe for cwe in cwes],
        "suggestion": first_at(entry, fields.suggestion).text(),
        "commit": commit,
        "rule_help": word_at(entry, fields.help),
        "help_url": word_at(entry, fields.help_url),
        "fixes": fields.fixes(entry),
    } | extras
    facts["message"] = facts["message"] or facts["rule"]
    if not facts["message"]:
        raise entry.error("there is no message, and no rule to stand for one")
    finding = alert(**facts)
    return ParsedFinding(
        finding, anchors=anchors_at((commit, finding.start_line, finding.end_line))
    )


def errors_at(records: list[Node], path: str, *parts: str) -> list[str]:
    """Each error in a list, as the parts of it that are there."""
    errors = (error for record in records for error in each_at(record, path))
    return [described(error, *parts) for error in errors]


def skipped_errors(
    records: list[Node], path: str, skip: Callable[[Node], str | None], *parts: str
) -> list[str]:
    """The errors that a tool lists among its findings."""
    entries = (one for record in records for one in each_at(record, path))
    return [described(one, *parts) for one in entries if skip(one) == UNREAD]


def described(error: Node, *parts: str) -> str:
    words = (str(first_at(error, part).value or "") for part in parts)
    return ": ".join(filter(None, words)) or str(error.value)
