"""Puts an encoder's weights in the number format that this processor multiplies fastest."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.runtime import built_with, quiet_llama, take_llama_errors

_PRECISIONS = {"f32": "LLAMA_FTYPE_ALL_F32", "bf16": "LLAMA_FTYPE_MOSTLY_BF16"}
_CPU_INFO = Path("/proc/cpuinfo")


def chosen_precision() -> str:
    """RBTUI_ENCODER_PRECISION, or bfloat16 where the processor is faster with it.

    Never the file's own half precision, which x86 converts again in every product.
    """
    asked = os.environ.get("RBTUI_ENCODER_PRECISION", "").strip().lower()
    if not asked:
        return "bf16" if built_with("AVX512_BF16") and _is_amd() else "f32"
    if asked not in _PRECISIONS:
        raise RbtuiError(
            f"RBTUI_ENCODER_PRECISION is {asked!r}.",
            f"Set it to {' or '.join(_PRECISIONS)}, or unset it.",
        )
    return asked


def _is_amd() -> bool:
    """Intel's processors have the bfloat16 instructions too, but are slower with them."""
    try:
        return b"AuthenticAMD" in _CPU_INFO.read_bytes()
    except OSError:
        return False


@contextmanager
def in_fastest_precision(path: Path) -> Iterator[Path]:
    """A temporary copy of a model. Without room for one, the model itself, which is only slower."""
    llama = quiet_llama()
    settings = llama.llama_model_quantize_default_params()
    settings.nthread = 1
    settings.ftype = getattr(llama, _PRECISIONS[chosen_precision()])
    settings.pure = settings.allow_requantize = True
    with ExitStack() as cleanup:
        with suppress(OSError):
            copy = Path(cleanup.enter_context(TemporaryDirectory(prefix="rbtui-")), "encoder.gguf")
            names = os.fsencode(path), os.fsencode(copy)
            if not llama.llama_model_quantize(*names, ctypes.byref(settings)):
                path = copy
        take_llama_errors()
        yield path
