"""What findings say is secret: the values in their messages and on their lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core.credentials import looks_random, private_key_lines
from rbtui.core.flagged_code import FlaggedFile, Value
from rbtui.core.flagged_messages import quoted_values, stated_values
from rbtui.core.masking import Mask

# A reviewer's line numbers are often a little off.
_SLACK_LINES = 2
_FEW_LINES, _MOST_LINES = 4, 500


class Flag(NamedTuple):
    """A finding that reports or mentions a credential."""

    message: str
    start_line: int | None
    end_line: int | None
    reports: bool


def learn_secrets(mask: Mask, pr_key: str, flags: Iterable[Flag], file: FlaggedFile) -> None:
    """Teach the mask what the findings in one file flag. Without code, the file has no lines."""
    values: set[str] = set()
    places: set[Value] = set()
    for flag in flags:
        stated = stated_values(flag.message)
        values.update(stated, quoted_values(flag.message, flag.reports, file))
        places.update(_places(flag, stated, file))
    text = "\n".join(file.lines)
    values.update(text[start:end] for start, end in private_key_lines(text))
    for place in places:
        mask.add_place(file.lines[place.line - 1], place.start, place.end)
    for value in values.union(map(file.text, places)):
        mask.add_value(value, pr_key, is_name=file.has_name(value))


def _places(flag: Flag, stated: list[str], file: FlaggedFile) -> list[Value]:
    first = flag.start_line or 1
    last = (flag.end_line or first) if flag.start_line else len(file.lines)
    flagged = range(first, min(last, first + _MOST_LINES) + 1)
    named = file.named(flagged)
    if not flag.reports:
        return [value for value in named if looks_random(file.text(value), 6)]
    others = file.unnamed(flagged)
    if stated and (same := [value for value in named + others if file.text(value) in stated]):
        return same + named
    said = set(re.split(r"""[\s/,()`"']+|[.:](?!\S)""", flag.message))
    nearby = file.named(range(first - _SLACK_LINES, flagged.stop + _SLACK_LINES))
    # With no name to go by, any value on a few lines may be the one that is meant.
    everything = not named and len(flagged) <= _FEW_LINES
    return [
        *(value for value in nearby if not named or looks_random(file.text(value), 6)),
        *named,
        *(
            value
            for value in others
            if everything or _is_password(text := file.text(value)) or (not named and text in said)
        ),
    ]


def _is_password(text: str) -> bool:
    """Random, and no host, address, path or URL."""
    return looks_random(text, 6) and not re.search(r"\.[a-z]{2,8}\b|://|^/", text)
