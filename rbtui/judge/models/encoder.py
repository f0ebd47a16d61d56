"""Runs a BERT-style encoder in llama.cpp, and gives a vector for each token.

Each text is encoded alone on one thread, so its vectors never depend on its neighbours or on
the number of cores. Cores work on different texts, which also spares them ggml's barriers.
"""

import ctypes
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError
from rbtui.core.records import digest
from rbtui.judge.models.gguf_file import file_sha256, require_kind
from rbtui.judge.models.precision import in_fastest_precision
from rbtui.judge.models.runtime import default_threads, quiet_llama, take_llama_errors

Tokens = NDArray[np.int32]
Vectors = NDArray[np.float32]

WINDOW = 256  # the most tokens in one call, markers included
_MAX_WORKERS = 8


def default_workers() -> int:
    return min(default_threads(), _MAX_WORKERS)


class Encoder:
    def __init__(self, path: Path, workers: int | None = None) -> None:
        require_kind(path, "encoder")
        self._llama = llama = quiet_llama()
        self._path = path
        settings = llama.llama_model_default_params()
        settings.n_gpu_layers = 0
        settings.load_mode = llama.LLAMA_LOAD_MODE_NONE  # the copy is deleted at once
        with in_fastest_precision(path) as weights:
            self._model = llama.llama_model_load_from_file(os.fsencode(weights), settings)
        if not self._model:
            raise self._failure()
        self._vocabulary = llama.llama_model_get_vocab(self._model)
        self.width: int = llama.llama_model_n_embd(self._model)
        self.first_marker, self.last_marker = self._tokenize(b"", markers=True)[[0, -1]]
        # All that the last digits of a vector depend on.
        self.fingerprint = digest(
            file_sha256(path),
            llama.llama_model_size(self._model),  # tells the number formats apart
            llama.__version__,
            llama.llama_print_system_info().decode(),
        )
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._pool = ThreadPoolExecutor(workers or default_workers())

    def tokenize(self, text: str) -> Tokens:
        """Without markers. A text's own `[SEP]` stays text."""
        return self._tokenize(text.encode(errors="replace"), markers=False)

    def encode(self, windows: Iterable[Sequence[int] | Tokens]) -> Iterator[Vectors]:
        """For each run of at most WINDOW - 2 tokens, its vectors and those of its two markers."""
        return self._pool.map(self._encode_one, windows)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._llama.llama_free(self._idle.get())
        if self._model:
            self._llama.llama_model_free(self._model)
            self._model = None

    def _tokenize(self, text: bytes, markers: bool) -> Tokens:
        tokens = np.empty(len(text) + 8, np.int32)
        count = self._llama.llama_tokenize(
            self._vocabulary, text, len(text), _pointer(tokens), len(tokens), markers, False
        )
        return tokens[:count].copy()

    def _encode_one(self, window: Sequence[int] | Tokens) -> Vectors:
        tokens = np.array([self.first_marker, *window, self.last_marker], np.int32)
        if len(tokens) > WINDOW:  # llama.cpp would abort the process
            raise ValueError(f"a window holds at most {WINDOW} tokens")
        try:
            context = self._idle.get_nowait()
        except Empty:
            context = self._new_context()
        try:
            batch = self._llama.llama_batch_get_one(_pointer(tokens), len(tokens))
            if self._llama.llama_encode(context, batch):
                raise self._failure()
            vectors = self._llama.llama_get_embeddings(context)
            return np.ctypeslib.as_array(vectors, (len(tokens), self.width)).copy()
        finally:
            self._idle.put(context)

    def _new_context(self) -> Any:
        llama = self._llama
        settings = llama.llama_context_default_params()
        settings.n_ctx = settings.n_batch = settings.n_ubatch = WINDOW
        settings.n_threads = settings.n_threads_batch = 1
        settings.embeddings = True
        settings.pooling_type = llama.LLAMA_POOLING_TYPE_NONE
        settings.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_ENABLED
        context = llama.llama_init_from_model(self._model, settings)
        if not context:
            raise self._failure()
        return context

    def _failure(self) -> RbtuiError:
        return RbtuiError(
            f"llama.cpp cannot run {self._path}: {take_llama_errors()}.",
            "Delete the file and run `rbtui models get`, or use `--judge words`.",
        )


def _pointer(tokens: Tokens) -> Any:
    return tokens.ctypes.data_as(ctypes.POINTER(ctypes.c_int32))
