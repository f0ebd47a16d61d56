"""What scanners and compilers print on a terminal."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, pairwise
from urllib.parse import unquote

from rbtui.core import limits
from rbtui.core.details import Location
from rbtui.formats.common.format import TextFormat
from rbtui.formats.common.items import OTHER_TEXT, SUPPRESSED, ParsedFinding, Reading
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_values
from rbtui.formats.scanners import text_layouts as layouts
from rbtui.formats.scanners.alerts import NOTES, UNREAD, ScanEnd, alert, conclude, reason_to_skip

_FILE_NAME = re.compile(r"(?:\.[A-Za-z]\w{0,11}|[/\\][A-Za-z][\w.-]{0,99}|[a-z]file)$")
_SHORT_LEVELS = {
    "F": "fatal",
    **dict.fromkeys("E✖×", "error"),
    **dict.fromkeys("W⚠‼", "warning"),
    **dict.fromkeys([*"CRI", "notice"], "info"),
}
_PYTHON = (".py", ".pyi")
_MOST_NOTES = 20  # on one finding; a template's instantiation can have hundreds
_WRAPPED_LINES = 10
_LOG_CHARS = 100_000

Groups = dict[str, str]


def _groups(match: re.Match[str] | None) -> Groups:
    return {name: text for name, text in match.groupdict().items() if text} if match else {}


def _first(patterns: Iterable[re.Pattern[str]], line: str) -> Groups:
    return _groups(next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None))


def _first_with_tool(rows: Iterable[tuple[str, re.Pattern[str]]], line: str) -> Groups:
    for tool, pattern in rows:
        if match := pattern.fullmatch(line):
            return _groups(match) | {"tool": tool}
    return {}


def _is_file(path: str, is_signed: bool) -> bool:
    """Times, addresses and sentences also hold colons and numbers."""
    word, _, more = path.partition(" ")
    if more and not ("/" in word or "\\" in word or (is_signed and word[0].isalpha())):
        return False
    return bool(_FILE_NAME.search(path[-120:])) or (is_signed and not more and word[0].isalpha())


def _annotated(command: re.Match[str]) -> Groups:
    def plain(text: str) -> str:
        return layouts.ANNOTATION_ESCAPE.sub(lambda escape: unquote(escape[0]), text)

    facts = map(_groups, layouts.ANNOTATION_FACT.finditer(command["facts"]))
    fields = {name: plain(text) for fact in facts for name, text in fact.items()}
    if "path" not in fields:
        return {}
    message, _, more = plain(command[3]).partition("\n")
    said = _first(layouts.PLACES, message).get("rest", message)  # ruff repeats the place
    said = said.removeprefix(fields.get("rule", "")).lstrip(": ") or message
    return fields | {"message": f"{said}\n{more}", "grade": command["level"], "arrow": "yes"}


def _located(line: str) -> Groups:
    """The fields of a line that starts with a place."""
    if command := layouts.ANNOTATION.fullmatch(line):
        return _annotated(command)
    if not (place := _first(layouts.PLACES, line)):
        return {}
    rest = place.pop("rest")
    said = _first_with_tool(layouts.MESSAGES, rest)
    if place["path"].endswith((".go", "go.mod")) and (go := layouts.GO_MESSAGE.fullmatch(rest)):
        said = _groups(go) | {"tool": "golangci-lint"}
    elif "grade" in place:
        said = _groups(layouts.JAVA_MESSAGE.fullmatch(rest)) or {"message": rest}
    if not _is_file(place["path"], bool(said)):
        return {}
    return place | (said or {"message": rest})


@dataclass(slots=True)
class _Alert:
    number: int  # of its line in the text
    fields: Groups
    more: list[str] = field(default_factory=list)  # further lines of its message
    notes: list[Groups] = field(default_factory=list)

    @property
    def is_signed(self) -> bool:
        """Whether it has what only a tool writes."""
        return bool(self.fields.get("tool") or self.fields.keys() & {"rule", "arrow"})


@dataclass(slots=True)
class _Output:
    """A text, sorted line by line."""

    alerts: list[_Alert] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    tools: set[str] = field(default_factory=set)  # that its summaries and errors show
    signs: set[str] = field(default_factory=set)  # the groups that those matched
    counts: Counter[str] = field(default_factory=Counter)
    _head: _Alert | None = None  # a message that waits for its place
    _file: Groups = field(default_factory=dict)  # that the lines below it are about
    _open: _Alert | None = None  # the alert whose message may go on
    _wrapped: list[str] = field(default_factory=list)

    def take(self, number: int, line: str, next_line: str) -> None:
        going_on, self._open = self._open, None
        if (self._head and self._complete(self._head, line)) or not line:
            return
        under = layouts.UNDER_CODE if "line" in self._file else layouts.UNDER_FILE
        if self._file and (fields := _first_with_tool(under, line)):
            self._add(_Alert(number, self._file | fields))
        elif layouts.CARETS.fullmatch(next_line) and not _located(line).get("column"):
            self.signs.add("carets")  # a line of code, which may look like anything
        elif self._take_ending(line):
            return
        elif fields := _located(line):
            self._open = self._add(_Alert(number, fields))
        elif fields := _first_with_tool(layouts.HEADS, line):
            self._head = _Alert(number, fields)
        elif self.alerts and (clippy := layouts.CLIPPY_RULE.fullmatch(line)):
            self.alerts[-1].fields |= _groups(clippy)
        elif layouts.FRAME.fullmatch(line):
            return
        elif going_on and self._continues(going_on, line):
            self._open = going_on
        elif not layouts.CHATTER.fullmatch(line):
            self._take_other(line, next_line)

    def _add(self, found: _Alert) -> _Alert:
        fields = found.fields
        self._wrapped = []
        if fields.get("level") not in ("note", "help") or fields.get("tool") == "ShellCheck":
            self.alerts.append(found)
        elif self.alerts and self._explains(fields, self.alerts[-1].fields):
            self.alerts[-1].notes.append(fields)
        else:
            self.counts[NOTES] += 1
        return found

    @staticmethod
    def _explains(note: Groups, last: Groups) -> bool:
        """mypy also makes notes that stand alone, which compilers do not."""
        same_place = all(note.get(name) == last.get(name) for name in ("path", "line"))
        return same_place or not note["path"].endswith(_PYTHON)

    def _complete(self, head: _Alert, line: str) -> bool:
        """Whether the line belongs to it."""
        if fields := _first(layouts.HEAD_FIELDS, line):
            head.fields |= fields
        elif place := layouts.PLACE_BELOW.fullmatch(line):
            head.fields |= _groups(place) | {"arrow": "yes"}
            self._add(head)
            self._head = None
        elif (
            (line.startswith(" ") or head.fields["tool"] == "bandit")
            and (layouts.CARETS.fullmatch(line) or not layouts.FRAME.fullmatch(line))
            and len(head.more) < _WRAPPED_LINES
        ):
            head.more.append(line.strip())
        else:  # a remark on the run, such as "warning: 2 warnings emitted"
            self.counts[OTHER_TEXT] += head.fields.get("level") in (None, "error")
            self._head = None
            return False
        return True

    def _continues(self, last: _Alert, line: str) -> bool:
        if line[0].isspace():
            goes_on = last.fields.get("tool") == "tsc" or not last.is_signed
            last.more += [line.strip()] * goes_on
            return goes_on
        # `mypy --pretty` wraps a message, which then ends in its code.
        if (
            last.is_signed
            or last.fields.get("level") != "error"
            or not last.fields["path"].endswith(_PYTHON)
            or len(self._wrapped) >= _WRAPPED_LINES
            or layouts.MARKDOWN.match(line)
        ):
            return False
        self._wrapped.append(line if line[0] != "[" else f" {line}")
        whole = " ".join([f"error: {last.fields['message']}", *self._wrapped])
        if (fields := _first_with_tool(layouts.MESSAGES, whole)).get("tool") == "mypy":
            last.fields |= fields
        return True

    def _take_ending(self, line: str) -> bool:
        error = _first_with_tool(layouts.ERRORS, line)
        if fields := error or _first_with_tool(layouts.SUMMARIES, line):
            self.tools |= {fields["tool"]} - {""}
            self.signs |= fields.keys()
            if error or "failed" in fields:
                self.errors.append(line.strip())
        return bool(fields)

    def _take_other(self, line: str, next_line: str) -> None:
        if place := _first(layouts.PLACES_ABOVE, line):
            self._file = place
        elif "line" in self._file and not line.startswith("```"):
            return  # ShellCheck prints code and its fixes without a margin
        elif _first_with_tool(layouts.UNDER_FILE, next_line) and not line[0].isspace():
            self._file = {"path": line.removesuffix(":")}
        else:
            self.counts[OTHER_TEXT] += 1
            is_title = not self.alerts and layouts.TITLE.match(line)
            self.counts["markdown"] += bool(is_title or layouts.MARKDOWN.match(line))
            self.counts["sentences"] += bool(layouts.SENTENCE.fullmatch(line))

    def is_a_tools(self) -> bool:
        """And not a person's or an agent's list, nor a review that quotes a tool."""
        if self.counts["markdown"]:
            return False
        if not self.alerts:
            is_clean = "clean" in self.signs and not self.counts[OTHER_TEXT]
            return is_clean or "failed" in self.signs
        if self.counts["sentences"] >= len(self.alerts) and not self.tools:
            return False
        plain = sum(not (one.is_signed or "column" in one.fields) for one in self.alerts)
        is_signed = any(one.is_signed for one in self.alerts)
        is_compilers = "carets" in self.signs and all("level" in one.fields for one in self.alerts)
        return (
            not plain
            or is_compilers
            or bool(self.tools)
            or (is_signed and 2 * plain <= len(self.alerts))
        )


def _line(fields: Groups, name: str = "line") -> int | None:
    return int(fields.get(name, 0)) or None


def _add(found: _Alert, default_tool: str, output: _Output, reading: Reading) -> None:
    fields = found.fields
    tool = fields.get("tool") or default_tool
    reading.tools |= {tool} - {""}
    rule, level = fields.get("rule") or fields.get("name", ""), fields.get("level", "")
    level = fields.get("grade", level)
    level = _SHORT_LEVELS.get(rule[0] if tool == "pylint" and rule else level, level)
    message = "\n".join([fields["message"], *found.more])
    reason = UNREAD if (tool, level) == ("pylint", "fatal") else reason_to_skip(rule, message)
    if reason := SUPPRESSED if "suppressed" in fields else reason:
        reading.skipped[reason] += 1
        if reason == UNREAD:
            output.errors.append(f"{fields['path']}: {message}")
            output.signs.add("failed" if rule else "nothing")
        return
    finding = alert(
        tool,
        message,
        fields["path"],
        (_line(fields), _line(fields, "end")),
        rule=rule,
        level=level,
        cwes=[fields.get("cwe", "")],
        help_url=fields.get("url", ""),
        related=[
            Location(note["path"], _line(note), _line(note), note["message"])
            for note in found.notes[:_MOST_NOTES]
        ],
    )
    reading.add(Node(None, reading.name, f"line {found.number}"), ParsedFinding(finding))


def failure_in(log: str) -> str:
    """The line in which a tool's log says that its run failed."""
    for line in layouts.DECORATION.sub("", log[-_LOG_CHARS:]).splitlines():
        if "failed" in _first_with_tool(layouts.ERRORS, line) or layouts.GAVE_UP.fullmatch(line):
            return line
    return ""


def read(text: str, reading: Reading) -> bool:
    output = _Output()
    lines = (
        line.rstrip()[: 2 * limits.MAX_MESSAGE_CHARS]  # a longer message is refused anyway
        for line in io.StringIO(layouts.DECORATION.sub("", text))
    )
    is_named = reading.options.format == FORMAT.key
    for number, (line, next_line) in enumerate(pairwise(chain(lines, [""])), 1):
        check_values(number * 2, reading.name)
        output.take(number, line, next_line)
        if output.counts["markdown"] and not is_named:
            return False
    if not (output.is_a_tools() or (is_named and (output.alerts or "clean" in output.signs))):
        return False
    if any(found.fields.get("tool") in ("tsc", "Biome") for found in output.alerts):
        output.tools.discard("ruff")  # their summaries are alike
    tool = next(iter(output.tools)) if len(output.tools) == 1 else ""
    reading.tools |= output.tools
    for found in output.alerts:
        _add(found, tool, output, reading)
    reading.skipped += Counter({reason: output.counts[reason] for reason in (NOTES, OTHER_TEXT)})
    end = ScanEnd(output.errors, "nothing" not in output.signs, "failed" in output.signs)
    conclude(end, min(reading.tools, default="The scanner"), reading, bool(reading.items))
    return True


FORMAT = TextFormat("scanner text", "A scanner's or compiler's text", read, scanner=True)
