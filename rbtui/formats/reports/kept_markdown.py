"""The findings that people kept, as Markdown for a pull request or a ticket."""

import re
from collections import Counter
from collections.abc import Sequence

from rbtui.core.labels import severity_order
from rbtui.core.prs.names import shown_title
from rbtui.core.records import PullRequest
from rbtui.core.text import counted, visible, visible_line
from rbtui.core.triage.triaged import KEPT, Status, Triaged
from rbtui.formats.reports.markdown_text import escape

_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_WORDS: dict[Status, str] = {
    "confirmed": "confirmed",
    "disputed": "disputed",
    "unchecked": "not checked",
    "wont_fix": "won't fix",
    "false": "false",
    "duplicate": "duplicate",
    "fixed": "fixed",
}


def write_markdown(pr: PullRequest, entries: Sequence[Triaged]) -> str:
    """A section for each kind of kept finding, worst first. The others are only counted."""
    counts = Counter(entry.status for entry in entries)
    kept = sum(counts[status] for status in KEPT)
    left_out = [
        f"{counts[s]:,} {word}" for s, word in _WORDS.items() if counts[s] and s not in KEPT
    ]
    summary = f"Kept {kept:,} of {counted(len(entries), 'finding')}."
    blocks = [
        f"# {escape(shown_title(pr))}",
        summary + (f" Left out: {', '.join(left_out)}." if left_out else ""),
    ]
    for status in filter(counts.__getitem__, KEPT):
        blocks.append(f"## {_WORDS[status].capitalize()} ({counts[status]:,})")
        blocks += map(_item, sorted((e for e in entries if e.status == status), key=_order))
    return "\n\n".join(blocks) + "\n"


def _order(entry: Triaged) -> tuple[int, str, int]:
    return severity_order(entry.severity), entry.finding.file or "", entry.finding.start_line or 0


def _item(entry: Triaged) -> str:
    finding = entry.finding
    facts = ", ".join(
        filter(None, (entry.severity, entry.category, entry.tool, finding.rule, finding.cwe))
    )
    place = _prose(f"`{finding.place}`") if finding.place else "The whole change"
    blocks = [f"**{place}** ({escape(facts)})"]
    blocks += _paragraphs(finding.message)
    if finding.suggestion:
        blocks += ["Suggested:", _fenced(finding.suggestion)]
    blocks += (f"> {_prose(note)}" for note in entry.notes)
    first, *rest = "\n\n".join(blocks).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}" if line else "" for line in rest)])


def _paragraphs(message: str) -> list[str]:
    """A reviewer's code stays code. Its other markup becomes plain text."""
    blocks = []
    for index, part in enumerate(re.split(r"^ {0,3}```[^`\n]*$", message, flags=re.MULTILINE)):
        if not part.strip():
            continue
        if index % 2:
            blocks.append(_fenced(part))
        else:
            blocks += (_prose(line) for line in part.split("\n") if line.strip())
    return blocks


def _prose(text: str) -> str:
    """On one line, with everything outside its code spans escaped."""
    pieces = []
    for index, part in enumerate(_CODE_SPAN.split(" ".join(text.split()))):
        if index % 2 or not part.strip():
            pieces.append(visible_line(part))
        else:  # `escape` trims the spaces that part it from a span
            pieces.append(
                (" " if part.startswith(" ") else "")
                + escape(part)
                + (" " if part.endswith(" ") else "")
            )
    return "".join(pieces)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    lines = visible(code).strip("\n")
    return f"{fence}\n{lines}\n{fence}"
