"""The number format in which this processor multiplies an encoder's weights fastest."""

import os
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.bert.ggml import BF16, F32
from rbtui.judge.models.runtime import built_with

_PRECISIONS = {"f32": F32, "bf16": BF16}
_CPU_INFO = Path("/proc/cpuinfo")


def chosen_precision() -> int:
    """RBTUI_ENCODER_PRECISION, or bfloat16 where the processor is faster with it.

    Never the file's own half precision, which x86 converts again in every product.
    """
    asked = os.environ.get("RBTUI_ENCODER_PRECISION", "").strip().lower()
    if not asked:
        return BF16 if built_with("AVX512_BF16") and _is_amd() else F32
    if asked not in _PRECISIONS:
        raise RbtuiError(
            f"RBTUI_ENCODER_PRECISION is {asked!r}.",
            f"Set it to {' or '.join(_PRECISIONS)}, or unset it.",
        )
    return _PRECISIONS[asked]


def _is_amd() -> bool:
    """Intel's processors have the bfloat16 instructions too, but are slower with them."""
    try:
        return b"AuthenticAMD" in _CPU_INFO.read_bytes()
    except OSError:
        return False
