"""Reading git's diff output.

Paths and modes come from the NUL-separated raw records, because a patch's own headers are
ambiguous for names such as `x b/y.txt`. The patch supplies only the hunks.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import islice

from rbtui.core.encoding import ASCII_COMPATIBLE, detect_encoding
from rbtui.core.prs.diffs import ChangeKind, DiffLine, FileDiff, Hunk

_CHANGES: dict[str, ChangeKind] = {
    "A": "added",
    "D": "deleted",
    "M": "modified",
    "R": "renamed",
    "T": "retyped",
}
_HUNK_HEADER = re.compile(rb"-(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)", re.DOTALL)
_BINARY_PROBE = 8000  # how far git looks for a NUL


def decode_code(data: bytes) -> str:
    """A source file's text. Code is shown whatever it holds, so a bad byte is not an error."""
    return data.decode(_code_encoding(data), "replace")


def _code_encoding(data: bytes) -> str:
    # Git splits lines at LF bytes, so only these fit its hunks. They all read ASCII alike.
    return "ascii" if data.isascii() else detect_encoding(data, ASCII_COMPATIBLE)


def decode_path(data: bytes) -> str:
    """A name as storable text. Bytes that are not UTF-8 read `\\xe9`, so names stay distinct."""
    return data.decode(errors="backslashreplace")


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:_BINARY_PROBE]


def parse_diff(
    output: bytes,
    read_blobs: Callable[[Collection[str]], Mapping[str, bytes]],
    most_lines: int | None = None,
) -> list[FileDiff]:
    """The files in the output of `git diff-tree -r -M --raw -z -p`, or in its first lines.

    Lines are read in the encoding of their whole file, which `read_blobs` gives by its SHA.
    """
    records, _, patch = output.partition(b"\0\0")
    if most_lines is not None:
        patch = b"\n".join(patch.split(b"\n", most_lines)[:most_lines])
    fields = iter(records.split(b"\0") if records else ())
    sections = iter((b"\n" + patch).split(b"\ndiff --git ")[1:])
    unread, blobs = [], set()
    for record in fields:
        old_mode, new_mode, old_blob, new_blob, status = record.decode().removeprefix(":").split()
        change = _CHANGES[status[0]]
        old_path = decode_path(next(fields))
        new_path = decode_path(next(fields)) if change == "renamed" else old_path
        # A file that becomes a link is one record, but a deletion and an addition in the patch.
        parts = list(islice(sections, 2 if change == "retyped" else 1))
        if not parts:
            break
        if not all(map(bytes.isascii, parts)):
            blobs |= {old_blob, new_blob}
        file = FileDiff(
            old_path=None if change == "added" else old_path,
            new_path=None if change == "deleted" else new_path,
            change=change,
            binary=any(b"\nBinary files " in part for part in parts),
            old_mode="" if change == "added" else old_mode,
            new_mode="" if change == "deleted" else new_mode,
        )
        hunks = [hunk for part in parts for hunk in part.split(b"\n@@ ")[1:]]
        unread.append((file, hunks, old_blob, new_blob))
    encodings = {blob: _code_encoding(content) for blob, content in read_blobs(blobs).items()}
    files = []
    for file, hunks, old_blob, new_blob in unread:
        sides = encodings.get(old_blob, "ascii"), encodings.get(new_blob, "ascii")
        files.append(replace(file, hunks=tuple(_parse_hunk(hunk, *sides) for hunk in hunks)))
    return files


def _parse_hunk(hunk: bytes, old_encoding: str, new_encoding: str) -> Hunk:
    header, *rows = hunk.split(b"\n")
    match = _HUNK_HEADER.match(header)
    assert match, "git writes every hunk header in this form"
    old_start, new_start = int(match[1]), int(match[2])
    old, new = old_start, new_start
    lines = []
    for row in rows:
        mark = row[:1]
        if mark == b"+":
            lines.append(DiffLine("+", row[1:].decode(new_encoding, "replace"), None, new))
            new += 1
        elif mark == b"-":
            lines.append(DiffLine("-", row[1:].decode(old_encoding, "replace"), old, None))
            old += 1
        elif mark == b" ":
            lines.append(DiffLine(" ", row[1:].decode(new_encoding, "replace"), old, new))
            old += 1
            new += 1
    heading = match[3].decode(old_encoding, "replace")
    return Hunk(old_start, old - old_start, new_start, new - new_start, heading, tuple(lines))
