"""Wording a known fault as a reviewer's finding."""

import re

from rbtui.core.cwe import cwe_short_name
from rbtui.core.mining.fix_messages import shortened

ADVISORY_ID = re.compile(
    r"\b(?:CVE-\d{4}-\d{4,9}|GHSA(?:-[0-9a-z]{4}){3}|(?:PYSEC|RUSTSEC|GO|OSV)-\d{4}-\d{1,9})\b",
    re.IGNORECASE | re.ASCII,
)
_TERSE_WORDS = 8
_CODE_BLOCK = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^ *(?:#+ .*|\*\*[\w ]+:?\*\*:?|[-=*_]{3,}) *$", re.MULTILINE)
_OTHER_SECTION = re.compile(
    r"^[ #*]*(?:poc|proof of concept|patch(?:es)?|workarounds?|references|credits?)[ :*]*$",
    re.MULTILINE | re.IGNORECASE,
)


def fault_message(title: str, description: str, cwe: str | None, fix: str) -> str:
    """The row's own words where it has any, since `fix`, the fix's message, tells of the repair."""
    title = title if re.search(r"\w", ADVISORY_ID.sub("", title)) else ""
    explanation = _first_paragraphs(description)
    if explanation.startswith(title.rstrip(".…")):  # a title that was cut from it
        title, explanation = explanation, ""
    if not title:
        title, _, explanation = fix.partition("\n\n")
    elif not explanation and _is_terse(title) and title.casefold() not in fix.casefold():
        explanation = fix
    kind = cwe_short_name(cwe or "")
    if _is_terse(title) and kind.casefold() not in title.casefold():
        title = f"{title.rstrip('.')} ({kind})"
    return f"{title}\n\n{explanation}".strip()


def _is_terse(title: str) -> bool:
    return len(title.split()) < _TERSE_WORDS


def _first_paragraphs(description: str) -> str:
    """An advisory goes on to exploits and patches, which no review would mention."""
    text = _CODE_BLOCK.sub("", description[:20_000].replace("\r\n", "\n"))
    text = _HEADING.sub("", _OTHER_SECTION.split(text)[0])
    paragraphs = filter(None, (" ".join(part.split()) for part in re.split(r"\n\s*\n", text)))
    return shortened("\n\n".join(list(paragraphs)[:2]))
