"""Checks a GGUF file before llama.cpp sees it, and identifies it.

The header is read here because `gguf.GGUFReader` takes seconds over a vocabulary.
"""

import hashlib
import json
import math
import mmap
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbtui.core.errors import RbtuiError

_STRING, _ARRAY = 8, 9
_NUMBER_FORMATS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_LENGTH = struct.Struct("<Q")
_KIND_NAMES = {"encoder": "a text encoder", "chat": "a chat model", "other": "another kind of file"}


@dataclass(frozen=True, slots=True)
class GgufInfo:
    """`metadata` holds the file's single values; arrays, such as the vocabulary, are left out."""

    kind: str  # "encoder", "chat" or "other"
    architecture: str
    name: str
    metadata: Mapping[str, Any]


def inspect_gguf(path: Path) -> GgufInfo:
    """Read a file's header, and make sure that all the weights it promises are there."""
    try:
        with path.open("rb") as stream:
            if stream.read(4) != b"GGUF":
                raise RbtuiError(
                    f"{path} is not a GGUF file.",
                    "Give a .gguf model file. In a git clone, run `git lfs pull` first.",
                )
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
                metadata, expected_size = _Header(content).read()
                size = len(content)
    except OSError as error:
        raise RbtuiError(
            f"Cannot read {path}: {error.strerror}.", "Check the path, or see `rbtui models list`."
        ) from error
    except (struct.error, ValueError, KeyError, TypeError, ArithmeticError) as error:
        raise RbtuiError(
            f"{path} is cut short or damaged: its header cannot be read.",
            "Copy or download it again.",
        ) from error
    if size < expected_size:
        raise RbtuiError(
            f"{path} is cut short: it has {size:,} of {expected_size:,} bytes.",
            "Copy or download it again.",
        )
    architecture = str(metadata.get("general.architecture", ""))
    name = str(metadata.get("general.name", ""))
    return GgufInfo(_kind(architecture, metadata), architecture, name, metadata)


def require_kind(path: Path, kind: str) -> GgufInfo:
    info = inspect_gguf(path)
    if info.kind != kind:
        raise RbtuiError(
            f"{path} is {_KIND_NAMES[info.kind]}, and {_KIND_NAMES[kind]} is needed.",
            "See `rbtui models list` for the kind of each model.",
        )
    return info


def _kind(architecture: str, metadata: Mapping[str, Any]) -> str:
    if metadata.get("general.type", "model") != "model" or "tokenizer.ggml.model" not in metadata:
        return "other"  # an adapter, a vision projector or a later shard
    causal = metadata.get(f"{architecture}.attention.causal", True)
    return "chat" if causal and not metadata.get(f"{architecture}.pooling_type") else "encoder"


class _Header:
    def __init__(self, content: mmap.mmap) -> None:
        self._content = content
        self._at = len(b"GGUF")

    def read(self) -> tuple[dict[str, Any], int]:
        """The metadata, and the size of a whole file."""
        from gguf.constants import GGML_QUANT_SIZES

        if self._number("I") not in (2, 3):
            raise ValueError("unknown GGUF version")
        tensor_count, key_count = self._number("Q"), self._number("Q")
        fields = {self._string(): self._value(self._number("I")) for _ in range(key_count)}
        data_size = 0
        for _ in range(tensor_count):
            self._string()
            weights = math.prod(self._number("Q") for _ in range(min(self._number("I"), 8)))
            # A type newer than the gguf package still has its start checked.
            block_weights, block_bytes = GGML_QUANT_SIZES.get(self._number("I"), (1, 0))
            data_size = max(data_size, self._number("Q") + weights // block_weights * block_bytes)
        padding = -self._at % fields.get("general.alignment", 32) if tensor_count else 0
        metadata = {key: value for key, value in fields.items() if value is not None}
        return metadata, self._at + padding + data_size

    def _number(self, code: str) -> Any:
        (number,) = struct.unpack_from(f"<{code}", self._content, self._at)
        self._at += struct.calcsize(f"<{code}")
        return number

    def _string(self) -> str:
        size = self._number("Q")
        if self._at + size > len(self._content):
            raise ValueError("a string runs past the end")
        self._at += size
        return self._content[self._at - size : self._at].decode(errors="replace")

    def _value(self, value_type: int) -> Any:
        if value_type == _STRING:
            return self._string()
        if value_type != _ARRAY:
            return self._number(_NUMBER_FORMATS[value_type])
        item_type, count = self._number("I"), self._number("Q")
        if item_type == _STRING:
            at, content, length_at = self._at, self._content, _LENGTH.unpack_from
            for _ in range(count):  # a vocabulary, so each step counts
                at += _LENGTH.size + length_at(content, at)[0]
            self._at = at
        else:
            self._at += count * struct.calcsize(f"<{_NUMBER_FORMATS[item_type]}")
        return None


def stream_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_sha256(path: Path) -> str:
    """A model's SHA-256, remembered in a hidden file beside it until the model changes."""
    status = path.stat()
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    note = path.with_name(f".{path.name}.sha256")
    with suppress(OSError, ValueError, LookupError, TypeError):
        remembered = json.loads(note.read_bytes())
        if remembered["stamp"] == stamp:
            return str(remembered["sha256"])
    sha256 = stream_sha256(path)
    with suppress(OSError):  # a read-only model folder works, only more slowly
        note.write_text(json.dumps({"stamp": stamp, "sha256": sha256}), encoding="utf-8")
    return sha256
