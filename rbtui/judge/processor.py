"""Whether this processor can run the installed llama.cpp.

A build for a newer processor kills its process, so it is tried in another: this module, as a
program.
"""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rbtui.core.errors import RbtuiError

# llama.cpp's names for the features that a build can require, and NumPy's.
_FEATURES = {
    "SSSE3": "SSSE3",
    "AVX": "AVX",
    "F16C": "F16C",
    "FMA": "FMA3",
    "AVX2": "AVX2",
    "AVX512": "AVX512F",
    "AVX512_VNNI": "AVX512VNNI",
    "NEON": "ASIMD",
    "DOTPROD": "ASIMDDP",
    "SVE": "SVE",
}
_PATIENCE_SECONDS = 300


class ProcessorTrial(NamedTuple):
    built_for: list[str]
    failure: str  # empty when llama.cpp loaded
    encoder_failure: str


def processor_features() -> list[str]:
    # NumPy asks the processor itself, on every system.
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    return [name for name, numpys in _FEATURES.items() if __cpu_features__.get(numpys)]


def try_llama(encoder: Path | None) -> ProcessorTrial:
    """Load llama.cpp and, if there is an encoder, encode a sentence with it."""
    command = [sys.executable, "-P", "-m", __name__, *([str(encoder)] if encoder else [])]
    try:
        done = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return ProcessorTrial([], f"It gave no answer in {_PATIENCE_SECONDS} s.", "")
    with suppress(ValueError, TypeError, IndexError):
        return ProcessorTrial(*json.loads(done.stdout.splitlines()[-1]))
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    reason = "an illegal instruction" if done.returncode in (-4, 0xC000001D) else said
    return ProcessorTrial([], f"It crashed here ({reason or f'exit code {done.returncode}'}).", "")


def _trial(encoder: Path | None) -> ProcessorTrial:
    from rbtui.judge.matchers.fast import check_encoder
    from rbtui.judge.models.runtime import built_with

    try:
        built_for = list(filter(built_with, _FEATURES))
    except RbtuiError as error:
        return ProcessorTrial([], error.cause, "")
    try:
        if encoder:
            check_encoder(encoder)
    except RbtuiError as error:
        return ProcessorTrial(built_for, "", error.cause)
    return ProcessorTrial(built_for, "", "")


if __name__ == "__main__":
    print(json.dumps(_trial(Path(sys.argv[1]) if sys.argv[1:] else None)))
