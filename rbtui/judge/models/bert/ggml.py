"""The few functions of ggml, llama.cpp's tensor library, that the encoder calls."""

import ctypes
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.runtime import WITHOUT_LLAMA, quiet_llama

Handle: TypeAlias = int  # the address of a tensor, a graph or a context

F32, I32, BF16 = 0, 26, 30  # of `enum ggml_type`, which GGUF files fix


class InitParams(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool))


class FileParams(ctypes.Structure):
    _fields_ = (("no_alloc", c_bool), ("ctx", ctypes.POINTER(c_void_p)))


_P = c_void_p
# Each line is a result's type, the arguments' types, and the functions that have them.
_SIGNATURES: tuple[tuple[Any, tuple[Any, ...], str], ...] = (
    (_P, (), "backend_cpu_init backend_cpu_buffer_type"),
    (_P, (InitParams,), "init"),
    (_P, (_P,), "get_data gallocr_new"),
    (_P, (_P, _P), "cont gelu dup_tensor backend_alloc_ctx_tensors_from_buft"),
    (_P, (_P, _P, _P), "add mul mul_mat get_rows cpy"),
    (_P, (_P, c_char_p), "get_tensor"),
    (_P, (_P, _P, c_int), "cast"),
    (_P, (_P, _P, c_float), "norm"),
    (_P, (_P, _P, _P, c_float, c_float), "soft_max_ext"),
    (_P, (_P, _P, *[c_int] * 4), "permute"),
    (_P, (_P, _P, *[c_int64] * 3, *[c_size_t] * 3), "view_3d"),
    (_P, (_P, c_int, c_int64, c_int64), "new_tensor_2d"),
    (_P, (_P, c_size_t, c_bool), "new_graph_custom"),
    (c_int64, (_P,), "nelements nrows"),
    (c_size_t, (), "tensor_overhead"),
    (c_size_t, (c_size_t, c_bool), "graph_overhead_custom"),
    (c_bool, (_P, _P), "gallocr_alloc_graph"),
    (None, (_P,), "free set_input set_output gallocr_free backend_free backend_buffer_free"),
    (None, (_P, _P), "build_forward_expand"),
    (None, (_P, c_int), "backend_cpu_set_n_threads"),
)


@cache
def ggml() -> SimpleNamespace:
    """Named without `ggml_`.

    Only the long ones let go of the GIL. A graph takes thousands of short calls, and each would
    otherwise wait its turn behind the other threads.
    """
    library = quiet_llama().llama_cpp._lib
    short, long = ctypes.PYFUNCTYPE, ctypes.CFUNCTYPE
    try:
        return SimpleNamespace(
            compute=long(c_int, _P, _P)(("ggml_backend_graph_compute", library)),
            read_file=long(_P, c_char_p, FileParams)(("gguf_init_from_file", library)),
            close_file=short(None, _P)(("gguf_free", library)),
            **{
                name: short(result, *arguments)((f"ggml_{name}", library))
                for result, arguments, names in _SIGNATURES
                for name in names.split()
            },
        )
    except AttributeError as error:
        raise RbtuiError(f"This llama.cpp lacks a function: {error}.", WITHOUT_LLAMA) from error
