"""One selected block of a review, as a finding."""

import re
import textwrap
from collections.abc import Iterator

from rbtui.core.details import Location, Replacement, SuggestedFix, finding_details
from rbtui.core.records import Finding
from rbtui.core.triage import reviewer_labels
from rbtui.formats.common.items import ParsedFinding, provenance
from rbtui.formats.common.vocabulary import category_of, cwe_in
from rbtui.formats.prose.file_names import leading_place
from rbtui.formats.prose.labels import METADATA, rank_of_label
from rbtui.formats.prose.markup import FOLD_END, FOLD_START
from rbtui.formats.prose.mentions import whereabouts
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.selection.blocks import Selected
from rbtui.formats.prose.selection.setting import own_labels
from rbtui.formats.prose.titles import marked_severity, read_title, severity_in, tag_severity

_CWE = re.compile(r"\bCWE[- ]\d{1,5}", re.I)
_LINES_FIRST = re.compile(r"\(?(?:lines? |L)\d[\d ,L–-]{0,40}\)?(?::| [-–—]) ", re.I)
_LAST_BRACKETS = re.compile(r"(?<=\S) \(([^()\n]{1,300})\)$")
_FOOTER = re.compile(r"\W*+(?:Generated (?:with|by)|If this code review was useful)", re.I)


def finding_of(selected: Selected, lines: list[str]) -> ParsedFinding:
    block, setting = selected.block, selected.setting
    labels = {one.kind: one.value for one in reversed([*block.labels, *own_labels(block)])}
    title = read_title(block.text)
    words, severity = title.text, title.severity
    opening = leading_place(words)
    if opening and (opening.joined or not opening.rest or opening.location.start_line):
        is_subject = not opening.joined and opening.rest and not opening.rest[0].isupper()
        after = read_title(opening.rest)
        words, severity = words if is_subject else opening.rest, severity or after.severity
    elif numbered := _LINES_FIRST.match(words):
        words = words[numbered.end() :]
        severity = severity or read_title(words).severity
    if block.labels and block.labels[0].kind == "problem":
        words = block.labels[0].value
    where = whereabouts(selected)
    words = _without_last_place(words, where.place)
    parts = _own_parts(block)
    suggestion = next((one for part in parts for one in part.walk() if _is_suggestion(one)), None)
    body = "\n".join(_body(parts, lines, block.end, suggestion)).strip("\n")
    is_attached = parts and parts[0].start == block.end and block.form is BlockForm.ITEM
    joint = "\n" if is_attached and not selected.table else "\n\n"
    message = f"{words}{joint}{body}".strip() or block.text
    stated = labels.get("severity", "")
    severity = (
        tag_severity(stated)
        or severity_in(stated)
        or marked_severity(stated)
        or severity
        or rank_of_label(block.prose.lstrip())
        or setting.severity
        or title.marked
    )
    file, start, end, _ = where.place or (None, None, None, "")
    stated_text = " ".join([block.prose, *labels.values()])
    cwes = list(dict.fromkeys(filter(None, map(cwe_in, _CWE.findall(stated_text)))))
    edits = (
        [Replacement(file, suggestion.text, start, end)] if suggestion and file and start else []
    )
    finding = Finding(
        message,
        file,
        start,
        end,
        severity=severity,
        rule=labels.get("rule", "").strip("` ")[:200] or None,
        cwe=cwes[0] if cwes else None,
        suggestion=suggestion.text.rstrip("\n") if suggestion else None,
        source=provenance(**{reviewer_labels.CATEGORY: _category(selected, labels)}),
        details=finding_details(
            cwes=cwes,
            also=where.also,
            related=where.related,
            fixes=[SuggestedFix(edits)] if edits else [],
        ),
    )
    return ParsedFinding(finding, mentions=where.mentions)


def _without_last_place(title: str, place: Location | None) -> str:
    """In the message, it would make any two remarks on that line read alike."""
    last = _LAST_BRACKETS.search(title)
    named = leading_place(last[1]) if last else None
    is_own = named and not named.rest and named.location.start_line and named.location == place
    return title[: last.start()] if last and is_own else title


def _category(selected: Selected, labels: dict[str, str]) -> str | None:
    title = read_title(selected.block.text)
    stated = labels.get("category", "")
    words = [*re.findall(r"\w+", stated[:80]), *title.tags, title.text[:30].partition(":")[0]]
    known = (category_of(word) for word in [stated, *words, *selected.setting.subject.split()])
    return next((one for one in known if one not in (None, "other")), category_of(stated))


def _is_suggestion(block: TextBlock) -> bool:
    return block.language == "suggestion"


def _own_parts(block: TextBlock) -> list[TextBlock]:
    """Without the review's closing words, which stand under its last heading."""
    parts: list[TextBlock] = []
    for part in block.children:
        if _FOOTER.match(part.text):
            break
        parts.append(part)
    rule = max(
        (at for at, part in enumerate(parts) if part.form is BlockForm.RULE), default=len(parts)
    )
    goes_on = any(part.form is BlockForm.CODE or part.labels for part in parts[rule:][:2])
    return parts if goes_on or not rule else parts[:rule]


def _body(
    parts: list[TextBlock], lines: list[str], above: int, omit: TextBlock | None
) -> Iterator[str]:
    """The source of the parts, without those that only state the place or the severity."""
    if any(part.start == part.end and part.labels for part in parts):  # a row's cells
        yield "\n\n".join(part.text for part in parts if not _only_states(part))
        return
    kept = [
        at
        for part in parts
        if not _only_states(part)
        for one in part.walk()
        if one is not omit
        for at in range(one.start, one.end)
    ]
    source = []
    for at in kept:
        line = lines[at].replace(FOLD_START, "").replace(FOLD_END, "").rstrip()
        source.append(f"\n{line}" if at > above else line)
        above = at + 1
    yield textwrap.dedent("\n".join(source))


def _only_states(part: TextBlock) -> bool:
    if part.labels:
        is_short = len(part.prose.split()) < 25
        return is_short and all(label.kind in (*METADATA, "number") for label in part.labels)
    place = leading_place(part.text) if part.form is BlockForm.TEXT else None
    return bool(place and not place.rest)
