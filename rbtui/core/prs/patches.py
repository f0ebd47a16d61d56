"""Reading git's diff output.

Paths and modes come from the NUL-separated raw records, because a patch's own headers are
ambiguous for names such as `x b/y.txt`. The patch supplies only the hunks.
"""

import re
from itertools import islice

from rbtui.core.prs.diffs import ChangeKind, DiffLine, FileDiff, Hunk, split_lines

_CHANGES: dict[str, ChangeKind] = {
    "A": "added",
    "D": "deleted",
    "M": "modified",
    "R": "renamed",
    "T": "retyped",
}
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)", re.DOTALL)
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}
_BINARY_PROBE = 8000  # how far git looks for a NUL


def decode_code(data: bytes) -> str:
    """UTF-8, with stray bytes read as Windows-1252. A line reads the same alone or in its file."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(_STRAY_BYTES)


def decode_path(data: bytes) -> str:
    """A name as storable text. Bytes that are not UTF-8 read `\\xe9`, so names stay distinct."""
    return data.decode(errors="backslashreplace")


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:_BINARY_PROBE]


def parse_diff(output: bytes, most_lines: int | None = None) -> list[FileDiff]:
    """The files in the output of `git diff-tree -r -M --raw -z -p`, or in its first lines."""
    records, _, patch = output.partition(b"\0\0")
    if most_lines is not None:
        patch = b"\n".join(patch.split(b"\n", most_lines)[:most_lines])
    fields = iter(records.split(b"\0") if records else ())
    sections = iter(("\n" + decode_code(patch) + "\n").split("\ndiff --git ")[1:])
    files = []
    for record in fields:
        old_mode, new_mode, _, _, status = record.decode().removeprefix(":").split()
        change = _CHANGES[status[0]]
        old_path = decode_path(next(fields))
        new_path = decode_path(next(fields)) if change == "renamed" else old_path
        # A file that becomes a link is one record, but a deletion and an addition in the patch.
        parts = list(map(_parse_section, islice(sections, 2 if change == "retyped" else 1)))
        if not parts:
            break
        files.append(
            FileDiff(
                old_path=None if change == "added" else old_path,
                new_path=None if change == "deleted" else new_path,
                change=change,
                hunks=tuple(hunk for hunks, _ in parts for hunk in hunks),
                binary=any(binary for _, binary in parts),
                old_mode="" if change == "added" else old_mode,
                new_mode="" if change == "deleted" else new_mode,
            )
        )
    return files


def _parse_section(section: str) -> tuple[list[Hunk], bool]:
    header, *hunks = section.split("\n@@ ")
    return [_parse_hunk("@@ " + hunk) for hunk in hunks], "\nBinary files " in header


def _parse_hunk(text: str) -> Hunk:
    header, *rows = split_lines(text)
    match = _HUNK_HEADER.match(header)
    assert match, "git writes every hunk header in this form"
    old_start, new_start = int(match[1]), int(match[2])
    old, new = old_start, new_start
    lines = []
    for row in rows:
        mark = row[:1]
        if mark == "+":
            lines.append(DiffLine("+", row[1:], None, new))
            new += 1
        elif mark == "-":
            lines.append(DiffLine("-", row[1:], old, None))
            old += 1
        elif mark == " ":
            lines.append(DiffLine(" ", row[1:], old, new))
            old += 1
            new += 1
    return Hunk(old_start, old - old_start, new_start, new - new_start, match[3], tuple(lines))
