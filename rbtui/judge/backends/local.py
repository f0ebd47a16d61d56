"""An instruct GGUF in this process, through llama.cpp's C API.

`llama_cpp.Llama` cannot give chosen logits without keeping those of every position.
"""

import ctypes
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError
from rbtui.judge.backends.backend import (
    DEFAULT_CONTEXT,
    SENTENCE_ENDS,
    ChatError,
    ChatQuestion,
    Dialect,
)
from rbtui.judge.backends.tokens import PromptTokens, Segments
from rbtui.judge.models.gguf_file import require_kind
from rbtui.judge.models.runtime import default_threads, quiet_llama, take_llama_errors

_SENTENCE = r'root ::= " " [^\x00-\x20] [^\x00-\x1f]{15,} "\n"*'
_BATCH = 512
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


def can_use_gpu() -> bool:
    return bool(quiet_llama().llama_supports_gpu_offload())


class LocalBackend:
    parallel = 1

    def __init__(
        self,
        path: Path,
        threads: int | None = None,
        gpu_layers: int = 0,
        context_size: int = DEFAULT_CONTEXT,
    ) -> None:
        info = require_kind(path, "chat")
        self._template = str(info.metadata.get("tokenizer.chat_template", ""))
        if not self._template:
            raise RbtuiError(
                f"{path} has no chat template, so it is not an instruct model.",
                "Use the model's instruct version.",
            )
        trained = info.metadata.get(f"{info.architecture}.context_length") or context_size
        self.context_size = min(context_size, int(trained))
        self._path = path
        self._threads = threads or default_threads()
        self._gpu_layers = gpu_layers
        self._resources = ExitStack()
        self._load_error: ChatError | None = None
        self._held: list[Sequence[int]] = []  # the segments in the key-value cache
        self.tokens = PromptTokens(self)

    def count_tokens(self, text: str) -> int:
        return len(self.tokens.text(text))

    def prompt_tokens(self, question: ChatQuestion) -> int:
        return sum(map(len, self.tokens.segments(question)))

    def weigh(self, question: ChatQuestion, options: Sequence[str]) -> list[float]:
        stem, tokens = self.tokens.options(options)
        return self.logits([*self.tokens.segments(question), stem], tokens)

    def write_sentence(self, question: ChatQuestion, max_tokens: int) -> tuple[str, bool]:
        return self.generate(self.tokens.segments(question), _SENTENCE, max_tokens, SENTENCE_ENDS)

    def write_json(self, question: ChatQuestion, schema: Mapping[str, Any], max_tokens: int) -> str:
        grammar = quiet_llama().llama_grammar.json_schema_to_gbnf(json.dumps(schema))
        return self.generate(self.tokens.segments(question), grammar, max_tokens)[0]

    @property
    def dialect(self) -> Dialect:
        llama = quiet_llama()
        bos, eos = (
            self._piece(token).decode(errors="replace") if token >= 0 else ""
            for token in (llama.llama_vocab_bos(self._vocab), llama.llama_vocab_eos(self._vocab))
        )
        return Dialect(self._template, bos, eos)

    def tokenize(self, text: str, special: bool = False, first: bool = False) -> list[int]:
        llama = quiet_llama()
        data = text.encode(errors="replace")
        room = (llama.llama_token * (len(data) + 8))()
        count = llama.llama_tokenize(self._vocab, data, len(data), room, len(room), first, special)
        if count < 0:
            raise ChatError("The model cannot split a text into tokens.", "Try another model.")
        return list(room[:count])

    def logits(self, prompt: Segments, tokens: Sequence[int]) -> list[float]:
        self._read(prompt)
        return [float(logit) for logit in self._last_logits()[list(tokens)]]

    def generate(
        self, prompt: Segments, grammar: str, max_tokens: int, stops: Sequence[str] = ()
    ) -> tuple[str, bool]:
        """The likeliest text that a GBNF grammar allows, up to any stop, and whether it ended."""
        llama = quiet_llama()
        sampler = llama.llama_sampler_init_grammar(self._vocab, grammar.encode(), b"root")
        if not sampler:
            raise ChatError(f"llama.cpp refused a grammar: {take_llama_errors()}.", "Simplify it.")
        text = b""
        try:
            self._read(prompt)
            for _ in range(max_tokens):
                token = self._likeliest_allowed(sampler)
                if llama.llama_vocab_is_eog(self._vocab, token):
                    return text.decode(errors="replace"), True
                llama.llama_sampler_accept(sampler, token)
                text += self._piece(token)
                if ends := [text.find(stop.encode()) for stop in stops if stop.encode() in text]:
                    return text[: min(ends)].decode(errors="replace"), True
                self._decode([token])
        finally:
            llama.llama_sampler_free(sampler)
        return text.decode(errors="ignore"), False

    def close(self) -> None:
        for name in ("_context", "_vocab", "_model"):
            self.__dict__.pop(name, None)
        self._held = []
        self._resources.close()

    @cached_property
    def _model(self) -> Any:
        if self._load_error:  # loading can take minutes, so fail the same way at once
            raise self._load_error
        llama = quiet_llama()
        settings = llama.llama_model_default_params()
        settings.n_gpu_layers = self._gpu_layers
        model = llama.llama_model_load_from_file(bytes(self._path), settings)
        if not model:
            self._load_error = ChatError(
                f"llama.cpp cannot load {self._path.name}: {take_llama_errors()}.",
                "Try fewer GPU layers, a smaller model, or a newer llama-cpp-python.",
            )
            raise self._load_error
        self._resources.callback(llama.llama_model_free, model)
        return model

    @cached_property
    def _vocab(self) -> Any:
        return quiet_llama().llama_model_get_vocab(self._model)

    @cached_property
    def _context(self) -> Any:
        llama = quiet_llama()
        settings = llama.llama_context_default_params()
        settings.n_ctx = self.context_size
        settings.n_batch = settings.n_ubatch = _BATCH
        settings.n_threads = settings.n_threads_batch = self._threads
        settings.swa_full = True  # or a sliding-window model could not return to a prefix
        context = llama.llama_init_from_model(self._model, settings)
        if not context:
            raise ChatError(
                f"llama.cpp cannot start {self._path.name}: {take_llama_errors()}.",
                "Choose a smaller context with `rbtui models use --context`.",
            )
        self._resources.callback(llama.llama_free, context)
        return context

    def _read(self, prompt: Segments) -> None:
        """Evaluate a prompt, keeping the segments that it shares with the last one.

        Rounding depends on how tokens are batched. Each segment is always its own batch, so an
        answer never depends on what was asked before.
        """
        llama = quiet_llama()
        segments = [list(segment) for segment in prompt if segment]
        shared = 0
        while shared < min(len(self._held), len(segments) - 1):
            if self._held[shared] != segments[shared]:
                break
            shared += 1
        memory = llama.llama_get_memory(self._context)
        if not llama.llama_memory_seq_rm(memory, 0, sum(map(len, segments[:shared])), -1):
            llama.llama_memory_clear(memory, True)  # a recurrent model cannot go back
            shared = 0
        del self._held[shared:]
        for segment in segments[shared:]:
            self._decode(segment)
            self._held.append(segment)

    def _decode(self, tokens: Sequence[int]) -> None:
        llama = quiet_llama()
        for start in range(0, len(tokens), _BATCH):
            part = tokens[start : start + _BATCH]
            array = (llama.llama_token * len(part))(*part)
            if llama.llama_decode(self._context, llama.llama_batch_get_one(array, len(part))):
                self._held = []
                raise ChatError(
                    f"llama.cpp failed on a prompt: {take_llama_errors()}.", "Judge again to retry."
                )

    def _last_logits(self) -> NDArray[np.float32]:
        llama = quiet_llama()
        size = llama.llama_vocab_n_tokens(self._vocab)
        return np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, -1), (size,))

    def _likeliest_allowed(self, grammar: Any) -> int:
        """Checking a whole vocabulary costs more than a decode, so the best token goes first."""
        llama = quiet_llama()
        logits = self._last_logits()
        for tokens in (np.array([logits.argmax()]), np.arange(len(logits))):
            candidates = np.zeros(len(tokens), _CANDIDATE)
            candidates["id"], candidates["logit"] = tokens, logits[tokens]
            data = candidates.ctypes.data_as(llama.llama_token_data_p)
            array = llama.llama_token_data_array(data=data, size=len(tokens), selected=-1)
            llama.llama_sampler_apply(grammar, ctypes.byref(array))
            best = candidates[candidates["logit"].argmax()]
            if np.isfinite(best["logit"]):
                return int(best["id"])
        raise ChatError("The model has no token that continues its answer.", "Try another model.")

    def _piece(self, token: int) -> bytes:
        llama = quiet_llama()
        size = -llama.llama_token_to_piece(self._vocab, token, None, 0, 0, True)
        room = ctypes.create_string_buffer(size)
        llama.llama_token_to_piece(self._vocab, token, room, size, 0, True)
        return room.raw
