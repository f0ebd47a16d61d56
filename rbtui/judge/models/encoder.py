"""Runs a BERT-style encoder in llama.cpp, and gives a vector for each token.

A text's vectors never depend on its neighbours or on the number of cores. Each core works on a
batch of its own, which also spares them ggml's barriers.
"""

import ctypes
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError
from rbtui.core.records import digest
from rbtui.core.version import VERSION
from rbtui.judge.models.bert.forward import Bert, BertError, Worker
from rbtui.judge.models.bert.precision import chosen_precision
from rbtui.judge.models.gguf_file import file_sha256, require_kind
from rbtui.judge.models.runtime import default_threads, quiet_llama, take_llama_errors

Tokens = NDArray[np.int32]
Vectors = NDArray[np.float32]

WINDOW = 256  # the most tokens that are read together, markers included
_BATCH_TOKENS = 512  # more gains nothing
_MAX_WORKERS = 8


def default_workers() -> int:
    return min(default_threads(), _MAX_WORKERS)


class Encoder:
    def __init__(self, path: Path, workers: int | None = None) -> None:
        metadata, precision = require_kind(path, "encoder").metadata, chosen_precision()
        self._llama = llama = quiet_llama()
        self._path = path
        # All that the last digits of a vector depend on.
        build = VERSION, llama.__version__, llama.llama_print_system_info().decode()
        self.fingerprint = digest(file_sha256(path), precision, *build)
        settings = llama.llama_model_default_params()
        settings.vocab_only = True
        self._model = llama.llama_model_load_from_file(os.fsencode(path), settings)
        if not self._model:
            raise self._failure(take_llama_errors())
        self._vocabulary = llama.llama_model_get_vocab(self._model)
        try:
            token_count = llama.llama_vocab_n_tokens(self._vocabulary)
            self._bert = Bert(path, metadata, token_count, precision)
        except BertError as error:
            llama.llama_model_free(self._model)
            raise self._failure(str(error)) from error
        self.width: int = self._bert.width
        self.first_marker, self.last_marker = self._tokenize(b"", markers=True)[[0, -1]]
        self._workers = workers or default_workers()
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._pool = ThreadPoolExecutor(self._workers)

    def tokenize(self, text: str) -> Tokens:
        """Without markers. A text's own `[SEP]` stays text."""
        return self._tokenize(text.encode(errors="replace"), markers=False)

    def encode(self, windows: Iterable[Sequence[int] | Tokens]) -> Iterator[Vectors]:
        """For each run of at most WINDOW - 2 tokens, its vectors and those of its two markers."""
        texts = [[self.first_marker, *window, self.last_marker] for window in windows]
        if any(len(text) > WINDOW for text in texts):
            raise ValueError(f"a window holds at most {WINDOW} tokens")
        batches = _batches(texts, self._workers)
        return chain.from_iterable(self._pool.map(self._encode_batch, batches))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().close()
        self._bert.close()
        if self._model:
            self._llama.llama_model_free(self._model)
            self._model = None

    def _tokenize(self, text: bytes, markers: bool) -> Tokens:
        tokens = np.empty(len(text) + 8, np.int32)
        count = self._llama.llama_tokenize(
            self._vocabulary, text, len(text), _pointer(tokens), len(tokens), markers, False
        )
        return tokens[:count].copy()

    def _encode_batch(self, texts: Sequence[Sequence[int]]) -> list[Vectors]:
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = Worker()
        try:
            return self._bert.encode(texts, worker)
        except BertError as error:
            raise self._failure(str(error)) from error
        finally:
            self._idle.put(worker)

    def _failure(self, cause: str) -> RbtuiError:
        return RbtuiError(
            f"llama.cpp cannot run {self._path}: {cause}.",
            "Delete the file and run `rbtui models get`, or use `--judge words`.",
        )


def _batches(texts: Sequence[list[int]], workers: int) -> list[list[list[int]]]:
    """Runs of texts with about as many tokens each, and as many of them for each worker."""
    total = sum(map(len, texts))
    count = workers * -(-total // (workers * _BATCH_TOKENS))
    batches: dict[int, list[list[int]]] = {}
    before = 0
    for text in texts:
        batches.setdefault((before + len(text) // 2) * count // total, []).append(text)
        before += len(text)
    return list(batches.values())


def _pointer(tokens: Tokens) -> Any:
    return tokens.ctypes.data_as(ctypes.POINTER(ctypes.c_int32))
