"""Loads llama.cpp, with its log kept off the terminal."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.installation import require_llama

WITHOUT_LLAMA = "Reinstall llama-cpp-python, or use `--judge words`, which needs no model."
_ERROR_LEVEL = 4  # GGML_LOG_LEVEL_ERROR in ggml.h
_errors: deque[str] = deque(maxlen=4)
_callbacks: list[Any] = []  # C holds only a pointer, so Python must keep the object
_cores_kept_free = 0


@cache
def quiet_llama() -> ModuleType:
    """The `llama_cpp` module, ready for use."""
    try:
        import llama_cpp
    except (ImportError, OSError, RuntimeError) as error:
        require_llama("Running a model")
        raise RbtuiError(f"llama.cpp cannot be loaded: {error}.", WITHOUT_LLAMA) from error

    def keep_errors(level: int, text: bytes, _user_data: object) -> None:
        if level == _ERROR_LEVEL:
            _errors.append(text.decode(errors="replace").strip())

    _callbacks.append(llama_cpp.llama_log_callback(keep_errors))
    llama_cpp.llama_log_set(_callbacks[0], None)
    llama_cpp.llama_backend_init()
    return llama_cpp


def take_llama_errors() -> str:
    """What llama.cpp logged as errors since the last call."""
    text = "; ".join(_errors)
    _errors.clear()
    return text or "llama.cpp gave no reason"


def built_with(feature: str) -> bool:
    """Whether llama.cpp uses this feature of the processor, such as AVX2."""
    return f" {feature} = 1" in quiet_llama().llama_print_system_info().decode()


def default_threads() -> int:
    """The cores that this process may use, or RBTUI_THREADS."""
    chosen = os.environ.get("RBTUI_THREADS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) - _cores_kept_free)


@contextmanager
def one_core_free() -> Iterator[None]:
    """For an interface: beside a model on every core, a key takes twice as long."""
    global _cores_kept_free
    _cores_kept_free += 1
    try:
        yield
    finally:
        _cores_kept_free -= 1
