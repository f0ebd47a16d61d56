"""Reads safetensors weights without PyTorch.

The `safetensors` package cannot give BF16 to NumPy, and most chat models are stored in it.
"""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError

_FLOAT_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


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


def read_tensors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Each floating-point tensor in a folder, read when it is asked for."""
    for path in weight_files(folder):
        try:
            yield from _read_file(path)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise RbtuiError(
                f"{path} is cut short, or is not a safetensors file.",
                "Copy it again. In a git clone, run `git lfs pull` first.",
            ) from error


def _read_file(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    with path.open("rb") as stream:
        header_size = int.from_bytes(stream.read(8), "little")
        if header_size > path.stat().st_size:
            raise ValueError("the header is longer than the file")
        header = json.loads(stream.read(header_size))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] not in _FLOAT_TYPES:
                continue  # buffers such as position ids
            stream.seek(8 + header_size + entry["data_offsets"][0])
            stored = np.fromfile(stream, _FLOAT_TYPES[entry["dtype"]], math.prod(entry["shape"]))
            if entry["dtype"] == "BF16":  # the upper half of a float32
                stored = (stored.astype(np.uint32) << 16).view(np.float32)
            yield name, stored.astype(np.float32, copy=False).reshape(entry["shape"])
