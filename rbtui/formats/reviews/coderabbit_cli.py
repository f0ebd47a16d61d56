"""The output of CodeRabbit's command line, read."""

import re
import textwrap

from rbtui.core.details import Location, finding_details
from rbtui.core.records import Finding
from rbtui.core.text import counted, one_line
from rbtui.formats.comments.bot_markup import severity_among, take_also
from rbtui.formats.common.format import RecordFormat, TextFormat
from rbtui.formats.common.items import ParsedFinding, Reading, ReviewFailure, line_range
from rbtui.formats.common.node import Node
from rbtui.formats.common.places import line_ranges
from rbtui.formats.common.vocabulary import severity_of

_UNFINISHED = "CodeRabbit's output ends before its review does"
# For each kind of event, the keys that tell it from another tool's.
_EVENTS = {
    "finding": ("fileName",),
    "review_context": ("type",),
    "status": ("phase", "status", "message"),
    "heartbeat": ("type",),
    "complete": ("findings", "status", "outcome"),
    "error": ("errorType", "recoverable"),
}
_PREAMBLE = re.compile(r"(?:Verify each finding|Treat finding text)(?:[^\n]++\n)++\s*+")
# "In @a.py around lines 3 - 5, ", "Review comment at @a.py at line 3:" or "At line 3, ".
_PLACE = re.compile(
    r"(?:(?:In|Review comment at)\s\S[^\n]{0,500}?\s)?(?:(?:around|at|on|near)\s)?lines?\s"
    r"(\d{1,9})(?:\s?(?:-|–|to)\s?(\d{1,9}))?(?P<whole>[,:]\s++(?!\d))?",
    re.IGNORECASE,
)
_RULE = re.compile(r"^(?:={20,}+|─{20,}+)[ \t]*+$", re.MULTILINE)
_HEADS = (
    re.compile(
        r"\s*+File: (?P<path>[^\n]++)\s++(?:Lines?:(?P<lines>[^\n]*+)\s++)?Type: (?P<kind>[^\n]*+)"
    ),
    re.compile(
        r"\s*+(?P<kind>\w{1,20})(?: \[[^\n]*+)?\n *+→ (?P<path>[^\n]{1,4096}?)"
        r"(?::(?P<lines>\d{1,9}(?:-\d{1,9})?))? *+$",
        re.MULTILINE,
    ),
)
_BANNER = re.compile(
    r"^(?:Starting CodeRabbit review|Connecting to CodeRabbit|─{20,}+\nCodeRabbit Review$)", re.M
)
_PROGRESS = re.compile(r"^[A-Z][\w ]{1,40}\.\.\. [\dhms ]{1,12} elapsed[^\n]*+\n?", re.MULTILINE)
_END = re.compile(r"^Review completed?\b(?:: |\n)?(?:(\d{1,6}) finding)?", re.MULTILINE)
_ERROR = re.compile(
    r"^(?:\[[^\]\n]{1,40}\] )?[^\w\n]{0,6}"
    r"((?:REVIEW )?ERROR\b|Error:|Failed to |Rate limit|Review (?:failed|limit|cancel))[^\n]*+",
    re.MULTILINE,
)
_PROMPT = re.compile(r"^(?:▶ )?Prompt for AI [Aa]gents?:?[ \t]*+$", re.MULTILINE)
_FIX = re.compile(
    r"^(?:[^\x00-\x7f]{1,3} )?(?:Proposed|Suggested|Possible) [^\n]{1,100}\n\s*?\n(?=[-+ @])", re.M
)
_ESCAPES = re.compile(r"\x1b(?:\[[\d;?]*+[A-Za-z]|\]8;[^\x07\x1b]*+(?:\x07|\x1b\\))")


def _instruction(text: str) -> tuple[str, int | None, int | None]:
    """A prompt for an agent without its opening, and the lines that the opening names."""
    text = text.strip()
    if preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :]
    if not (place := _PLACE.match(text)):
        return text, None, None
    rest = text[place.end() :] if place["whole"] else ""
    return rest or text, *line_range(int(place[1]), int(place[2] or 0))


def _fail(reading: Reading, reason: str) -> None:
    reading.failures.append(ReviewFailure(one_line(reason, 200)))


def _reconcile(reading: Reading, announced: int | None) -> None:
    if announced is not None and announced > len(reading.items):
        said = counted(announced, "finding")
        _fail(reading, f"CodeRabbit announces {said}, and {len(reading.items):,} could be read")


def recognises(record: Node) -> bool:
    kind = record["type"].value
    return isinstance(kind, str) and kind in _EVENTS and record.has(*_EVENTS[kind])


def read(record: Node, reading: Reading) -> None:
    if record["type"].value != "finding":
        return
    instruction, start, end = _instruction(record["codegenInstructions"].text())
    if record["startLine"] or record["line"]:
        first = record["startLine"] or record["line"]
        start, end = line_range(first.line(), record["endLine"].line())
    if not (message := record["comment"].text().strip() or instruction):
        raise record["codegenInstructions"].expected("text")
    fixes = [one.value for one in record["suggestions"].each() if isinstance(one.value, str)]
    finding = Finding(
        message,
        record["fileName"].text() or None,
        start,
        end,
        severity=severity_of(record["severity"].word()),
        suggestion=next(iter(fixes), None) or None,
    )
    reading.add(record, ParsedFinding(finding))


def finish(events: list[Node], reading: Reading) -> None:
    by_kind = {event["type"].value: event for event in events}
    reading.repeated |= sum(event["type"].value == "complete" for event in events) > 1
    last, error = by_kind.get("complete"), by_kind.get("error")
    if error and not (last and error["recoverable"].flag()):
        _fail(reading, error["message"].word() or error["errorType"].word() or "an error")
    elif last is None:
        if by_kind.keys() != {"finding"}:  # people also keep only the findings
            _fail(reading, _UNFINISHED)
    elif last["outcome"].word() == "failed" or last["status"].word() == "review_skipped":
        _fail(reading, last["message"].word() or "CodeRabbit did not review the change")
    elif unreviewed := last["unreviewedFileCount"].integer():
        _fail(reading, f"CodeRabbit left {counted(unreviewed, 'file')} unreviewed")
    elif not isinstance(last["findings"].value, list):
        _reconcile(reading, last["findings"].integer())


def _finding_in(head: re.Match[str], text: str) -> Finding:
    comment, *prompts = _PROMPT.split(textwrap.dedent(text))
    comment, also_at = take_also(comment.strip().removeprefix("Comment:"))
    comment, *fixes = _FIX.split(comment.rstrip(), maxsplit=1)
    message = comment.strip() or _instruction("".join(prompts))[0]
    path, lines = head["path"].strip(), line_ranges(head["lines"] or "")
    also = (Location(path, *at) for at in line_ranges(", ".join(also_at)) or ())
    return Finding(
        re.sub(r"\n(?:[ \t]*+\n){2,}", "\n\n", message),
        path,
        *line_range(*lines[0] if lines else (0, 0)),
        severity=severity_among(head["kind"]),
        suggestion=fixes[0] if fixes else None,
        details=finding_details(also=also),
    )


def read_text(text: str, reading: Reading) -> bool:
    if not any(mark in text for mark in ("CodeRabbit", "=" * 20, "─" * 20)):
        return False
    text = _PROGRESS.sub("", _ESCAPES.sub("", text))
    blocks = [
        (next(filter(None, (head.match(block) for head in _HEADS)), None), block)
        for block in _RULE.split(text)
    ]
    has_banner = _BANNER.search(text[:2000])
    if not (has_banner or any(head for head, _ in blocks[1:])):
        return False
    for number, (head, block) in enumerate(blocks):
        if head is None:
            continue
        ending = _END.search(block, head.end())
        finding = _finding_in(head, block[head.end() : ending.start() if ending else None])
        if finding.message:
            reading.add(Node(None, reading.name, f"finding {number}"), ParsedFinding(finding))
        else:
            reading.skipped["findings without text"] += 1
    if ends := _END.findall(text):
        reading.repeated |= len(ends) > 1
        if ends[-1]:
            _reconcile(reading, int(ends[-1]) - reading.skipped["findings without text"])
    elif error := _ERROR.search(blocks[-1][1] if reading.items else text):
        _fail(reading, error[0])
    elif not reading.items:
        _fail(reading, _UNFINISHED)
    elif has_banner:
        reading.notes.append(f"{reading.name}: {_UNFINISHED}, so findings may be missing.")
    return True


FORMAT = RecordFormat("CodeRabbit CLI", "CodeRabbit CLI events", recognises, read, finish=finish)
TEXT_FORMAT = TextFormat("CodeRabbit CLI text", "CodeRabbit CLI text", read_text)
