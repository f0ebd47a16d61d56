"""What findings say is secret: the values in their messages and on their lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core.secrets.credentials import looks_random, private_key_lines
from rbtui.core.secrets.flagged_code import FlaggedFile, Value
from rbtui.core.secrets.flagged_messages import TERM, Concern, quoted_values, stated_values
from rbtui.core.secrets.masking import Mask

# A reviewer's line numbers are often a little off.
_SLACK_LINES = 2
_FEW_LINES, _MOST_LINES = 4, 500
_LONG_KEY = 20  # characters, which few names of hosts or users have


class Flag(NamedTuple):
    """A finding that reports or mentions a credential."""

    message: str
    start_line: int | None
    end_line: int | None
    concern: Concern


def learn_secrets(mask: Mask, pr_key: str, flags: Iterable[Flag], file: FlaggedFile) -> None:
    """Teach the mask what the findings in one file flag. Without code, the file has no lines."""
    values: set[str] = set()
    places: set[Value] = set()
    for flag in flags:
        stated = stated_values(flag.message)
        values.update(stated, quoted_values(flag.message, flag.concern, file))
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
    if flag.concern == "mentions":
        return [value for value in named if _is_evident(value, file)]
    others = file.unnamed(flagged)
    if stated and (same := [value for value in named + others if file.text(value) in stated]):
        return same + named
    around = file.statement(flagged)
    nearby = file.named(range(first - _SLACK_LINES, around.stop + _SLACK_LINES))
    # The flagged line may lie inside a string that begins above it.
    within = not named and any(value.line in flagged for value in nearby)
    named += [value for value in nearby if within or _is_evident(value, file)]
    others = [value for value in others if not TERM.fullmatch(file.text(value))]
    unusual = [value for value in others if looks_random(file.text(value), 6)]
    if len(flagged) > _FEW_LINES:
        said = set(re.split(r"""[\s/,()`"']+|[.:](?!\S)""", flag.message))
        return named + unusual + [v for v in others if not named and file.text(v) in said]
    if any(value.line in flagged for value in named):
        return named + [value for value in unusual if value.end - value.start >= _LONG_KEY]
    # With no name to go by, any value on a few lines may be the one that is meant. A scanner often
    # gives only the first line of a call.
    if not named:
        below = file.unnamed(range(flagged.stop, around.stop))
        others += [value for value in below if not TERM.fullmatch(file.text(value))]
    words = [value for value in others if " " not in file.text(value)]
    return named + (words or (file.unnamed(flagged) if flag.concern == "detects" else []))


def _is_evident(value: Value, file: FlaggedFile) -> bool:
    text = file.text(value)
    return file.is_assigned(value) or (looks_random(text, 6) and not TERM.fullmatch(text))
