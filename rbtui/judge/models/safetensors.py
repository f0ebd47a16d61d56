"""Reads safetensors weights without PyTorch.

The `safetensors` package cannot give BF16 to NumPy, and most chat models are stored in it.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError

_FLOAT_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_EVERY_ROW = slice(None)


@dataclass(frozen=True, slots=True)
class StoredTensor:
    """A floating-point tensor that is still on disk."""

    name: str
    shape: tuple[int, ...]
    number_type: str
    path: Path
    offset: int

    def read(self, rows: slice = _EVERY_ROW) -> NDArray[np.float32]:
        start, stop, _ = rows.indices(self.shape[0] if self.shape else 1)
        stored_as, row_size = np.dtype(_FLOAT_TYPES[self.number_type]), math.prod(self.shape[1:])
        offset = self.offset + start * row_size * stored_as.itemsize
        values = np.fromfile(self.path, stored_as, (stop - start) * row_size, offset=offset)
        if self.number_type == "BF16":  # the upper half of a float32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(stop - start, *self.shape[1:])


def weight_files(folder: Path) -> list[Path]:
    """One file or several shards, without the `._` companions that macOS leaves on drives."""
    files = sorted(path for path in folder.glob("*.safetensors") if not path.name.startswith("."))
    if not files:
        raise RbtuiError(
            f"{folder} has no .safetensors file.",
            "Copy model.safetensors from the model's page into it. PyTorch .bin files can run "
            "code, and are never read.",
        )
    return files


def stored_tensors(folder: Path) -> Iterator[StoredTensor]:
    """Each floating-point tensor in a folder. Only the files' headers are read."""
    for path in weight_files(folder):
        try:
            yield from _tensors_in(path)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise RbtuiError(
                f"{path} is cut short, or is not a safetensors file.",
                "Copy it again. In a git clone, run `git lfs pull` first.",
            ) from error


def _tensors_in(path: Path) -> Iterator[StoredTensor]:
    file_size = path.stat().st_size
    with path.open("rb") as stream:
        header_size = int.from_bytes(stream.read(8), "little")
        if header_size > file_size:
            raise ValueError("the header is longer than the file")
        header = json.loads(stream.read(header_size))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] not in _FLOAT_TYPES:
            continue  # buffers such as position ids
        offset, shape = 8 + header_size + entry["data_offsets"][0], tuple(entry["shape"])
        if offset + math.prod(shape) * np.dtype(_FLOAT_TYPES[entry["dtype"]]).itemsize > file_size:
            raise ValueError("a tensor runs past the end")
        yield StoredTensor(name, shape, entry["dtype"], path, offset)
