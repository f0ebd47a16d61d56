"""What sets one configuration of an agent apart: its prompt, and a note on what was changed."""

import difflib
from typing import NamedTuple


class Described(NamedTuple):
    prompt: str = ""
    note: str = ""


UNDESCRIBED = Described()


def prompt_diff(old: str, new: str) -> list[str]:
    """A unified diff without its file names. Empty if they are the same, or one is not known."""
    if not (old and new):
        return []
    return list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=1, lineterm=""))[2:]
