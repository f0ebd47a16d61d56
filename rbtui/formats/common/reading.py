"""Bytes to text, JSON and YAML, as people and their tools save them, within the limits."""

import json
import math
import os
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from rbtui.core import limits
from rbtui.core.encoding import decode
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.node import Node

_NOT_TEXT = (
    (
        b"PK\x03\x04",
        "a zip archive that is no XLSX or ODS workbook",
        "Save the sheet as XLSX or CSV, or unpack the archive.",
    ),
    (
        b"\xd0\xcf\x11\xe0",
        "an XLS workbook or another old Office document",
        "Save the sheet as XLSX or CSV.",
    ),
    (b"\x1f\x8b", "compressed", "Unpack it first."),
    (b"%PDF-", "a PDF", "Export the findings as SARIF, JSON or CSV."),
)
_CHUNK = 1024**2
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{},"'))
_DEPTH_STEP = {**dict.fromkeys(b"[{", 1), **dict.fromkeys(b"]}", -1), ord(","): 0}
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)
JSON_START = re.compile(r"\s*+(?:\{|\[\s*+(?:[{\]\"]|\[\s*+[\[{\]]|\Z))")
JSON_LINE = re.compile(r"^(?:\{\s*+\"|\[\s*+(?:\[\s*+)?\{|\[\] *+$)", re.MULTILINE)
# What is left of JSON that lost a bracket or a piece. A log does not look so.
_BROKEN_JSON = re.compile(
    r'\A[,:\]}"]|\A[^\n{]*?": ?["\[{\d]|^[ \t]*+(?:"[^"\n]*+" *+:|[\]}],?$)', re.MULTILINE
)
_GAP = re.compile(r"[\s\ufeff\x1a\x1e]*")


def _finite(text: str) -> float | None:
    """Data frames write NaN for a missing number."""
    number = float(text)
    return number if math.isfinite(number) else None


_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def check_size(size: int, name: str, limit: int = limits.MAX_FILE_BYTES) -> None:
    if size > limit:
        raise RbtuiError(
            f"{name} is larger than the limit of {limit // 1024**2} MiB.",
            "Split it, or export fewer findings.",
        )


def check_values(count: int, name: str) -> None:
    if count > limits.MAX_VALUES:
        raise RbtuiError(
            f"{name} holds more than {limits.MAX_VALUES:,} values, cells or lines.",
            "Split it, or export fewer findings.",
        )


def too_deep(name: str) -> RbtuiError:
    return RbtuiError(
        f"{name} is nested deeper than the limit of {limits.MAX_NESTING} levels.",
        "Check that it is a reviewer's output.",
    )


def read_stream(stream: BinaryIO, name: str) -> bytes:
    """All of a pipe or file, stopping as soon as it passes the limit."""
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        check_size(size, name)
        chunks.append(chunk)
    return b"".join(chunks)


def read_file(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        with path.open("rb") as stream:
            return read_stream(stream, str(path))
    except OSError as error:
        raise _unreadable(error, path) from None


def _unreadable(error: OSError, path: Path) -> RbtuiError:
    return RbtuiError(
        f"{error.filename or path} cannot be read: {error.strerror}.",
        "Check the path and its permissions.",
    )


def list_files(folder: Path) -> list[Path]:
    """A folder's files at any depth, in order, without hidden ones and editors' lock files."""

    def refuse(error: OSError) -> None:
        raise _unreadable(error, folder)

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths = (Path(parent, name) for name in names if not name.startswith((".", "~$")))
        files += filter(Path.is_file, paths)
        if len(files) > limits.MAX_FILES:
            raise RbtuiError(
                f"{folder} holds more than {limits.MAX_FILES:,} files.", "Name a smaller folder."
            )
    return sorted(files)


def decode_text(
    data: bytes, name: str, notes: list[str] | None = None, encoding: str | None = None
) -> str:
    """Text with LF line ends. Without `encoding` it is detected, and a guess gets a note."""
    check_size(len(data), name)
    for magic, kind, remedy in _NOT_TEXT:
        if data.startswith(magic):
            raise RbtuiError(f"{name} is {kind}, not text.", remedy)
    text = decode(data, name, encoding, notes)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise RbtuiError(
            f"{name}, line {line}: a NUL byte, which text does not hold.", "Save it as UTF-8 text."
        )
    text = text.removesuffix("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    check_values(text.count("\n") // 2, name)  # indented JSON has up to two lines for a value
    return text


def _check_shape(text: str, name: str) -> None:
    """Refuse what would exhaust the stack or memory, before the parser builds any of it."""
    depth = values = in_string = 0
    escape = b""
    for start in range(0, len(text), _CHUNK):
        chunk = (escape + text[start : start + _CHUNK].encode()).replace(b"\\\\", b"")
        escape = b"\\" if chunk.endswith(b"\\") else b""
        pieces = chunk.replace(b'\\"', b"").translate(None, _NOT_STRUCTURE).split(b'"')
        structure = b"".join(pieces[in_string::2])
        in_string = (in_string + len(pieces) - 1) % 2
        depths = list(accumulate(map(_DEPTH_STEP.__getitem__, structure), initial=depth))
        if max(depths) > limits.MAX_NESTING:
            raise too_deep(name)
        depth = depths[-1]
        values += len(structure.translate(None, b"]}"))
        check_values(values, name)


def parse_json(text: str, name: str, after: list[str] | None = None) -> list[Node]:
    """Every document in the text: one, one a line, or several run together.

    With `after`, a sentence or a log may follow them, and is added to it.
    """
    _check_shape(text, name)
    if _SURROGATE.search(text):  # half an emoji, cut by a tool, cannot be stored as UTF-8
        text = _ESCAPE.sub(lambda match: r"\ufffd" if match[1] else match[0], text)
    documents = list(_documents(text, name, after))
    if len(documents) == 1:
        return [Node(documents[0].value, name)]
    return documents


def _is_log(text: str) -> bool:
    text = text.partition("\n```")[0]
    return not (JSON_LINE.search(text) or _BROKEN_JSON.search(text))


def _documents(text: str, name: str, after: list[str] | None) -> Iterator[Node]:
    position = counted = count = 0
    line = 1
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        if count and after is not None and not JSON_START.match(text, start):
            if _is_log(text[start:]):
                after.append(text[start:])
                return
            after = None  # the decoder says what is wrong
        line += text.count("\n", counted, start)
        counted, count = start, count + 1
        check_values(count * 10, name)  # a document costs as much as ten values
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            raise RbtuiError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON "
                f"({error.msg.removesuffix(' at').lower()}).",
                "The file seems cut short: export it again." if cut else "Correct it there.",
            ) from None
        except ValueError:
            raise Node(None, name, f"line {line}").error("a number is too long") from None
        yield Node(value, name, f"line {line}")


def load_json(
    data: bytes, name: str, notes: list[str] | None = None, encoding: str | None = None
) -> Node:
    """A file that holds one JSON document."""
    documents = parse_json(decode_text(data, name, notes, encoding), name)
    if not documents:
        raise RbtuiError(f"{name} is empty.", "Export it again.")
    if len(documents) > 1:
        raise documents[1].error("more follows the end of the JSON", "Keep one document a file.")
    return documents[0]


def load_json_file(path: Path, notes: list[str] | None = None, encoding: str | None = None) -> Node:
    return load_json(read_file(path), str(path), notes, encoding)


def records_of(documents: list[Node]) -> list[Node]:
    """The elements of a list, however it was paged: `[..]`, `[..][..]`, `[[..],[..]]` or lines."""
    records: list[Node] = []
    for document in documents:
        if isinstance(document.value, list):
            check_values((len(records) + len(document.value)) * 10, document.name)
            records += records_of(list(document.each()))
        else:
            records.append(document)
    return records


def load_json_records(data: bytes, name: str, encoding: str | None = None) -> list[Node]:
    return records_of(parse_json(decode_text(data, name, encoding=encoding), name))


def load_yaml(text: str, name: str) -> Node:
    """Scalars stay text, so that `No` is not false. Aliases, which can explode, are refused."""
    import yaml

    check_size(len(text), name, limits.MAX_YAML_BYTES)
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.MAX_NESTING:
                raise too_deep(name)
            if isinstance(event, yaml.AliasEvent):
                raise RbtuiError(f"{name} uses YAML aliases.", "Write their values out.")
        value = yaml.load(text, yaml.BaseLoader)
        _check_encodable(value)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        where = Node(None, name, f"line {mark.line + 1}" if mark else "")
        problem = getattr(error, "problem", None) or "a character is not allowed"
        raise where.error(f"not valid YAML ({problem})") from None
    return Node(value, name)


def _check_encodable(value: object) -> None:
    """YAML's escapes can spell half a surrogate pair, which nothing can store."""
    if isinstance(value, str):
        value.encode()
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_encodable(inner)
