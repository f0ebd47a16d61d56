"""Reading what was typed into a form's fields."""

from contextlib import suppress
from pathlib import Path

from rbtui.core.errors import RbtuiError


def typed_path(text: str) -> Path:
    """As typed or dragged into a terminal."""
    path = Path(text.strip("'\""))
    with suppress(RuntimeError):  # ~name of nobody here
        path = path.expanduser()
    with suppress(OSError):  # a name that is too long
        if path.exists():
            return path
    raise RbtuiError(f"{path} does not exist.", f"Give a whole path, or one from {Path.cwd()}.")


def typed_number(text: str, what: str, least: int = 1) -> int:
    digits = text.lstrip("#!")
    if not (digits.isdecimal() and len(digits) < 10 and int(digits) >= least):
        raise RbtuiError(f"{text!r} is no {what}.", f"Give a whole number from {least}.")
    return int(digits)


def typed_words(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())
