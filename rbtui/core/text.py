"""The one sanitiser for text that users, reviewers and repositories wrote."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

TAB_WIDTH = 4
# Controls, bidi overrides, invisible characters, line separators and lone surrogates. Joiners
# (U+200C, U+200D) stay, since scripts and emoji need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_ASCII = re.compile("[ -~]+")

_TITLE_END = re.compile(r"\A([^\n]*[\w`)])\n\n")


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x20:
        return chr(0x2400 + code)
    return "␡" if code == 0x7F else f"<U+{code:04X}>"


def visible_line(text: str, column: int = 0) -> str:
    """One line, safe for a terminal: controls become pictures and tabs reach their stops.

    `column` is where the text starts, for a line that is drawn in pieces.
    """
    text = _HIDDEN.sub(_picture, text)
    if "\t" not in text:
        return text
    *pieces, last = text.split("\t")
    padded = []
    for piece in pieces:
        column += cell_len(piece)
        gap = TAB_WIDTH - column % TAB_WIDTH
        padded.append(piece + " " * gap)
        column += gap
    return "".join(padded) + last


def cells(text: str) -> int:
    """A visible text's width. Rich looks up every character once there is one unusual one."""
    if text.isascii():
        return len(text)
    if "\u200d" in text or "\ufe0f" in text:  # they change their neighbours' widths
        return cell_len(text)
    unusual = _ASCII.sub("", text)
    return len(text) - len(unusual) + cell_len(unusual)


def visible(text: str) -> str:
    """Like `visible_line`, keeping line breaks."""
    return "\n".join(map(visible_line, text.replace("\r\n", "\n").split("\n")))


def one_line(text: str, limit: int = 400) -> str:
    """The start of a text on one line, for lists and tables."""
    if len(text) <= limit and text.isprintable() and "  " not in text:
        return text.strip()
    flat = " ".join(text[: limit * 4].split())
    return visible_line(flat if len(flat) <= limit else flat[: limit - 1] + "…")


def message_line(message: str, limit: int = 400) -> str:
    """A finding on one line, where its title would run into its text without a full stop."""
    return one_line(_TITLE_END.sub(r"\1. ", message[: limit * 4]), limit)


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 finding', '1,200 findings'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def one_of(choices: Iterable[str]) -> str:
    """'a', 'a or b', 'a, b or c'."""
    return _series(list(choices), "or")


def all_of(names: Iterable[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    return _series(list(names), "and")


def _series(words: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def some_of(names: Sequence[str], most: int = 3) -> str:
    """'a, b, c and 5 more'."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
