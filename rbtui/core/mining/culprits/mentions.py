"""The earlier changes that a fix's message names."""

import re
from typing import NamedTuple

_REFERENCE = r"(?:\S*/commit/)?(?P<sha>[0-9a-f]{7,40})\b|(?:\S*/pull/|#|gh-)(?P<number>\d{1,7})\b"
_MENTION = re.compile(rf"(?<![\w/])(?:{_REFERENCE})", re.IGNORECASE)
_NOUN = r"[\s:(]*(?:(?:the\s+)?(?:commit|pr|pull\s+request)s?[\s:]*)?\Z"
_BLAMES = re.compile(
    r"(?:\bthis\s+reverts|\b(?:regress(?:ion|ed)|broken?)(?:\s+(?:was\s+)?(?:introduced|caused"
    r"|added|brought))?[\s-]+(?:from|since|in|by|with)|\b(?:bug|issue|problem|error|flaw|mistake"
    r"|leak)\s+(?:was\s+)?(?:introduced|caused|added|brought)\s+(?:in|by|with)"
    rf"|(?:^|[.,]\s+)(?:introduced|caused)[\s-]+(?:in|by|with)){_NOUN}",
    re.IGNORECASE | re.MULTILINE,
)
_TRAILER = re.compile(rf"^fixes{_NOUN}", re.IGNORECASE | re.MULTILINE)
_FOLLOWS = re.compile(
    rf"\b(?:follow[\s-]?up(?:\s+(?:to|from|of|on))?|(?:introduced|added)\s+(?:in|by)|since){_NOUN}",
    re.IGNORECASE,
)
_LONGEST_MESSAGE, _LEAD = 20_000, 80


class Mention(NamedTuple):
    """The start of a hash, or else a PR's number. `sure`: it is said to have brought the fault."""

    sha: str
    number: int
    sure: bool


def mentions(message: str) -> list[Mention]:
    """Those that the message blames or follows up. `Fixes #12` names an issue, and is none."""
    found = []
    for match in _MENTION.finditer(message[:_LONGEST_MESSAGE]):
        lead = message[max(match.start() - _LEAD, 0) : match.start()]
        sure = bool(_BLAMES.search(lead) or (match["sha"] and _TRAILER.search(lead)))
        if sure or _FOLLOWS.search(lead):
            found.append(Mention((match["sha"] or "").lower(), int(match["number"] or 0), sure))
    return found


def without_references(message: str) -> str:
    """The message without the lines that hold a hash or a PR's number."""
    return "\n".join(line for line in message.split("\n") if not _MENTION.search(line))
