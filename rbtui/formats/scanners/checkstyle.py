"""Checkstyle XML, which many linters write besides Checkstyle."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.core.text import one_line
from rbtui.formats.common.format import BinaryFormat
from rbtui.formats.common.items import SUPPRESSED, ParsedFinding, Reading
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_values, decode_text, too_deep
from rbtui.formats.scanners.alerts import UNREAD, ScanEnd, alert, conclude, reason_to_skip

_HEAD_BYTES = 64 * 1024
# A log may stand before it, but not a fence: a review that quotes a report is not that report.
_START = re.compile(
    r"^[ \t]*+(?:<\?xml[^>]{0,200}+>\s*+)?(?:<[?!][^>]{0,2000}+>\s*+){0,5}"
    r"<(?:!DOCTYPE )?checkstyle[\s>/]",
    re.MULTILINE,
)
_DECLARED = re.compile(rb"""<\?xml[^>]{0,99}? encoding=["'](?!utf)([\w-]{1,40})""", re.IGNORECASE)
_TOOLS = {
    "com.puppycrawl.tools.checkstyle.": "Checkstyle",
    "eslint.rules.": "ESLint",
    "ShellCheck.": "ShellCheck",
    "detekt.": "detekt",
    "swiftlint.rules.": "SwiftLint",
}


def _start_in(text: str) -> int | None:
    match = _START.search(text, 0, _HEAD_BYTES)
    return match.start() if match and "```" not in text[: match.start()] else None


def _elements(text: str, name: str) -> Iterator[tuple[str, Element]]:
    """Each element as it closes, with the name of its file."""
    depth, file = 0, ""
    check_values(text.count("<") + text.count("="), name)
    try:
        for event, element in iterparse(io.StringIO(text), ("start", "end")):
            if event == "start":
                depth += 1
                file = element.get("name", "") if element.tag == "file" else file
                if depth > limits.MAX_NESTING:
                    raise too_deep(name)
                continue
            yield file, element
            element.clear()
            depth -= 1
            file = "" if element.tag == "file" else file
    except DefusedXmlException:
        raise RbtuiError(f"{name} declares XML entities.", "Export it without them.") from None
    except ParseError as error:
        raise RbtuiError(f"{name} is not valid XML ({error}).", "Export it again.") from None


def read(data: bytes, reading: Reading) -> bool:
    # Without its NULs and its mark, the markup of UTF-16 is ASCII.
    head = data[:_HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if _start_in(head.decode("latin-1").replace("\r", "\n")) is None:
        return False
    declared = _DECLARED.match(data)
    encoding = reading.options.encoding or (declared[1].decode() if declared else None)
    text = decode_text(data, reading.name, reading.notes, encoding)
    start = _start_in(text) or 0
    body, closing, after = text[start:].rpartition("</checkstyle>")
    if not closing or "<" in after:
        body, closing, after = text[start:], "", ""
    if around := f"{text[:start]} {after}".strip():
        said = one_line(around, 100)
        reading.notes.append(f"{reading.name}: the text around its data was not read: {said!r}.")
    errors: list[str] = []
    files = 0
    for file, element in _elements((body + closing).strip(), reading.name):
        files += element.tag == "file"
        if element.tag == "exception":
            errors.append(f"{file}: {element.text or ''}")
        elif element.tag == "error":
            _add(file, Node(dict(element.attrib), reading.name, file), reading, errors)
    end = ScanEnd(errors, scanned=not errors or files > len(errors))
    conclude(end, min(reading.tools, default="The scanner"), reading, bool(reading.items))
    return True


def _add(file: str, node: Node, reading: Reading, errors: list[str]) -> None:
    source, level = node["source"].word(), node["severity"].word()
    prefix = next((prefix for prefix in _TOOLS if source.startswith(prefix)), "")
    tool, rule = _TOOLS.get(prefix, ""), source.removeprefix(prefix)
    if tool == "Checkstyle":
        rule = rule.rpartition(".")[2].removesuffix("Check")
    message = node["message"].text(required=True).removesuffix(f" ({rule})")
    if reason := SUPPRESSED if level == "ignore" else reason_to_skip(rule, message):
        reading.skipped[reason] += 1
        if reason == UNREAD:
            errors.append(f"{file}: {message}")
        return
    line = None if node["line"].word() in ("undefined", "-1") else node["line"].line()
    if tool:
        reading.tools.add(tool)
    finding = alert(tool, message or rule, file, (line, line), rule=rule, level=level)
    reading.add(node, ParsedFinding(finding))


FORMAT = BinaryFormat("Checkstyle", "Checkstyle XML", read, scanner=True)
