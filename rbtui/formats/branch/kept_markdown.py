"""The findings that people kept, as Markdown for a pull request or a ticket."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rbtui.core.prs.names import shown_title
from rbtui.core.text import counted, visible_line
from rbtui.core.triage.severity_gate import worst_first
from rbtui.core.triage.triaged import Status, Triaged
from rbtui.formats.branch.kept_model import KeptDocument, KeptText
from rbtui.formats.reports.markdown_text import CODE_SPAN, escape, fenced

# Hosts look for mentions and references after they have rendered the backslashes away.
_NOTIFYING = re.compile(r"@|(?:[#!]|\bGH-)(?=\d)", re.IGNORECASE)
STATUS_WORDS: dict[Status, str] = {
    "confirmed": "confirmed",
    "disputed": "disputed",
    "unchecked": "not checked",
    "wont_fix": "won't fix",
    "false": "false",
    "duplicate": "duplicate",
    "fixed": "fixed",
}


def write_markdown(document: KeptDocument) -> KeptText:
    """A section for each kind of kept finding, worst first. The others are only counted."""
    blocks = [f"# {inert(shown_title(document.pr))}", summary(document)]
    blocks += sections(document.chosen, "##", partial(items, document))
    return KeptText("\n\n".join(blocks) + "\n")


def summary(document: KeptDocument) -> str:
    counts = Counter(entry.status for entry in document.entries)
    left_out = ", ".join(
        f"{counts[status]:,} {word}"
        for status, word in STATUS_WORDS.items()
        if counts[status] and status not in document.statuses
    )
    kept = f"Kept {len(document.chosen):,} of {counted(len(document.entries), 'finding')}."
    left_out = f"Left out: {left_out}." if left_out else ""
    return " ".join(filter(None, (kept, left_out, inert(document.incomplete))))


def sections(
    entries: Sequence[Triaged], heading: str, blocks_of: Callable[[list[Triaged]], Iterable[str]]
) -> list[str]:
    blocks = []
    for status, word in STATUS_WORDS.items():
        if own := worst_first(entry for entry in entries if entry.status == status):
            blocks += [f"{heading} {word.capitalize()} ({len(own):,})", *blocks_of(own)]
    return blocks


def headline(entry: Triaged, *more: str) -> str:
    finding = entry.finding
    facts = (*more, entry.severity, entry.category, entry.tool, finding.rule, finding.cwe)
    place = prose(f"`{finding.place}`") if finding.place else "The whole change"
    return f"**{place}** ({inert(', '.join(filter(None, facts)))})"


def items(document: KeptDocument, entries: list[Triaged]) -> list[str]:
    return [item(entry, document.fix(entry.finding)) for entry in entries]


def item(entry: Triaged, fix: str, *facts: str) -> str:
    """Every line is indented, so none of a reviewer's can be one of GitLab's quick actions."""
    finding = entry.finding
    blocks = [headline(entry, *facts), *_paragraphs(finding.message)]
    if code := fix or finding.suggestion:
        blocks += ["Suggested:", fenced(code, "diff" if fix else "")]
    blocks += (f"> {prose(note)}" for note in entry.notes)
    first, *rest = "\n\n".join(blocks).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}" if line else "" for line in rest)])


def _paragraphs(message: str) -> list[str]:
    """A reviewer's code stays code. Its other markup becomes plain text."""
    blocks = []
    for index, part in enumerate(re.split(r"^ {0,3}```[^`\n]*$", message, flags=re.MULTILINE)):
        if not part.strip():
            continue
        if index % 2:
            blocks.append(fenced(part))
        else:
            blocks += (prose(line) for line in part.split("\n") if line.strip())
    return blocks


def inert(text: str) -> str:
    """Escaped, and with a zero-width space wherever it would notify someone."""
    escaped = _NOTIFYING.sub(r"\g<0>&#8203;", escape(text))
    return f"\\{escaped}" if escaped.startswith("/") else escaped


def prose(text: str) -> str:
    """On one line, with everything outside its code spans escaped."""
    pieces = []
    for index, part in enumerate(CODE_SPAN.split(" ".join(text.split()))):
        if index % 2 or not part.strip():
            pieces.append(visible_line(part))
        else:  # `escape` trims the spaces that part it from a span
            pieces.append(
                (" " if part.startswith(" ") else "")
                + inert(part)
                + (" " if part.endswith(" ") else "")
            )
    return "".join(pieces)
