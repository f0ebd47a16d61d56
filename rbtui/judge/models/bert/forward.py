"""BERT's forward pass on llama.cpp's kernels, for several texts at once.

llama.cpp's own graph attends across a whole batch, so a text's last digits depend on its
neighbours, and alone a text cannot repay reading the weights. Here the texts share each product
with a weight, which treats every token apart, and each attends only to itself.
"""

import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbtui.judge.models.bert.ggml import F32, I32, FileParams, Handle, InitParams, ggml

_FLOAT = 4  # bytes
_KEY_STEP = 4  # ggml's quick product takes its rows in fours
_NODES_PER_LAYER, _NODES_PER_TEXT = 32, 16  # upper bounds; the second is for each layer


class BertError(Exception):
    """Why a file cannot be run. ggml itself would abort the process."""


class Graph:
    """One calculation, on one thread. Its tensors have no memory until it is run."""

    def __init__(self, context: Handle, nodes: int) -> None:
        self.context = context
        self._graph = ggml().new_graph_custom(context, nodes, False)
        self._inputs: list[tuple[Handle, NDArray[Any]]] = []

    def given(self, values: NDArray[np.int32] | NDArray[np.float32]) -> Handle:
        rows, columns = np.atleast_2d(values).shape
        kind = I32 if values.dtype == np.int32 else F32
        tensor: Handle = ggml().new_tensor_2d(self.context, kind, columns, rows)
        ggml().set_input(tensor)
        self._inputs.append((tensor, values))
        return tensor

    def then(self, tensor: Handle) -> None:
        """Work this out before whatever is added later."""
        ggml().build_forward_expand(self._graph, tensor)

    def run(self, worker: "Worker") -> None:
        g = ggml()
        if not g.gallocr_alloc_graph(worker.memory, self._graph):
            raise BertError("there is not enough memory")
        for tensor, values in self._inputs:
            ctypes.memmove(g.get_data(tensor), values.ctypes.data, values.nbytes)
        if status := g.compute(worker.backend, self._graph):
            raise BertError(f"ggml gave the status {status}")


class Worker:
    """One thread's working memory, kept from one graph to the next."""

    def __init__(self) -> None:
        g = ggml()
        self.backend = g.backend_cpu_init()
        g.backend_cpu_set_n_threads(self.backend, 1)
        self.memory = g.gallocr_new(g.backend_cpu_buffer_type())

    def close(self) -> None:
        ggml().gallocr_free(self.memory)
        ggml().backend_free(self.backend)


@contextmanager
def _context(nodes: int) -> Iterator[Handle]:
    g = ggml()
    size = nodes * g.tensor_overhead() + g.graph_overhead_custom(nodes, False)
    context = g.init(InitParams(size, None, True))
    try:
        yield context
    finally:
        g.free(context)


@contextmanager
def _tensors_of(path: Path) -> Iterator[Handle]:
    g, context = ggml(), ctypes.c_void_p()
    file = g.read_file(os.fsencode(path), FileParams(False, ctypes.pointer(context)))
    if not (file and context.value):
        raise BertError("its tensors cannot be read")
    try:
        yield context.value
    finally:
        g.close_file(file)
        g.free(context)


class Bert:
    """A file's weights, with the layers' matrices in the number format `precision`."""

    def __init__(
        self, path: Path, metadata: Mapping[str, Any], token_count: int, precision: int
    ) -> None:
        sizes = ("embedding_length", "attention.head_count", "block_count", "feed_forward_length")
        try:
            self.width, self._heads, self._layers, inner = (metadata[f"bert.{k}"] for k in sizes)
            self._epsilon = metadata["bert.attention.layer_norm_epsilon"]
            self.longest: int = metadata["bert.context_length"]
        except KeyError as error:
            raise BertError("it is not a BERT encoder") from error
        if not self._heads or self.width % self._heads:
            raise BertError("its heads do not divide its width")
        self._weights: dict[str, Handle] = {}
        with ExitStack() as held:
            self._load(path, self._shapes(inner, token_count), precision, held)
            self._held = held.pop_all()

    def close(self) -> None:
        self._held.close()

    def _shapes(self, inner: int, token_count: int) -> dict[str, tuple[int, int | None]]:
        """Each weight's columns, and its rows where they are known."""
        width = self.width
        shapes: dict[str, tuple[int, int | None]] = {
            "token_embd.weight": (width, token_count),
            "position_embd.weight": (width, self.longest),
            "token_types.weight": (width, None),
        }
        parts = {"token_embd_norm": (width, 1)}
        for layer in range(self._layers):
            own = dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), (width, width))
            own |= dict.fromkeys(("attn_output_norm", "layer_output_norm"), (width, 1))
            own |= {"ffn_up": (width, inner), "ffn_down": (inner, width)}
            parts |= {f"blk.{layer}.{name}": shape for name, shape in own.items()}
        for name, (columns, rows) in parts.items():
            shapes[f"{name}.weight"] = columns, rows
            shapes[f"{name}.bias"] = rows if rows > 1 else columns, 1
        return shapes

    def _load(
        self,
        path: Path,
        shapes: Mapping[str, tuple[int, int | None]],
        precision: int,
        held: ExitStack,
    ) -> None:
        g, nodes = ggml(), 4 * len(shapes)
        kept = held.enter_context(_context(len(shapes)))
        with _tensors_of(path) as file, _context(nodes) as scratch, ExitStack() as cleanup:
            sources = {}
            for name, (columns, rows) in shapes.items():
                source = g.get_tensor(file, name.encode())
                found = source and g.nrows(source)
                if not found or g.nelements(source) != columns * found or rows not in (None, found):
                    raise BertError(f"its tensor {name} is missing, or has another shape")
                if name == "token_embd.weight":  # large, and only looked up
                    self._weights[name], sources[name] = g.dup_tensor(kept, source), source
                else:
                    kind = precision if name.startswith("blk.") and found > 1 else F32
                    self._weights[name] = g.new_tensor_2d(kept, kind, columns, found)
                    sources[name] = g.cast(scratch, source, F32)
            memory = g.backend_alloc_ctx_tensors_from_buft(kept, g.backend_cpu_buffer_type())
            if not memory:
                raise BertError("there is not enough memory")
            held.callback(g.backend_buffer_free, memory)
            graph, worker = Graph(scratch, 2 * nodes), Worker()
            cleanup.callback(worker.close)
            for name, source in sources.items():
                graph.then(g.cpy(scratch, source, self._weights[name]))
            graph.run(worker)

    def encode(self, texts: Sequence[Sequence[int]], worker: Worker) -> list[NDArray[np.float32]]:
        """For each text's tokens, their vectors."""
        lengths = list(map(len, texts))
        if max(lengths) > self.longest:
            raise BertError(f"it reads at most {self.longest} tokens")
        nodes = (self._layers + 1) * (_NODES_PER_LAYER + _NODES_PER_TEXT * len(texts))
        with _context(nodes) as context:
            graph = Graph(context, nodes)
            # The last text's keys are rounded up too, so tokens must follow it.
            result = self._forward(graph, [*texts, [0] * (-lengths[-1] % _KEY_STEP)])
            ggml().set_output(result)
            graph.then(result)
            graph.run(worker)
            start = ctypes.cast(ggml().get_data(result), ctypes.POINTER(ctypes.c_float))
            vectors = np.ctypeslib.as_array(start, (sum(lengths), self.width))
            return [part.copy() for part in np.split(vectors, list(accumulate(lengths[:-1])))]

    def _forward(self, graph: Graph, texts: Sequence[Sequence[int]]) -> Handle:
        g, c, weights = ggml(), graph.context, self._weights

        def looked_up(table: str, rows: list[int]) -> Any:
            return g.get_rows(c, weights[f"{table}.weight"], graph.given(np.array(rows, np.int32)))

        def linear(name: str, x: Handle) -> Any:
            return g.add(c, g.mul_mat(c, weights[f"{name}.weight"], x), weights[f"{name}.bias"])

        def normed(name: str, x: Handle) -> Any:
            scaled = g.mul(c, g.norm(c, x, self._epsilon), weights[f"{name}.weight"])
            return g.add(c, scaled, weights[f"{name}.bias"])

        x = looked_up("token_embd", [token for text in texts for token in text])
        x = g.add(c, x, looked_up("token_types", [0]))
        x = g.add(c, x, looked_up("position_embd", [n for text in texts for n in range(len(text))]))
        hidden: Handle = normed("token_embd_norm", x)
        lengths = [len(text) for text in texts[:-1]]
        masks = {length: graph.given(_mask(length)) for length in set(lengths)}
        for layer in (f"blk.{n}" for n in range(self._layers)):
            queries, keys, values = (linear(f"{layer}.attn_{part}", hidden) for part in "qkv")
            for start, length in zip(accumulate(lengths, initial=0), lengths, strict=False):
                graph.then(self._attend(c, queries, keys, values, start, length, masks[length]))
            x = g.add(c, linear(f"{layer}.attn_output", queries), hidden)
            x = normed(f"{layer}.attn_output_norm", x)
            fed = linear(f"{layer}.ffn_down", g.gelu(c, linear(f"{layer}.ffn_up", x)))
            hidden = normed(f"{layer}.layer_output_norm", g.add(c, fed, x))
        return hidden

    def _attend(
        self,
        c: Handle,
        queries: Handle,
        keys: Handle,
        values: Handle,
        start: int,
        length: int,
        mask: Handle,
    ) -> Handle:
        """One text's attention, which is written over its queries."""
        g, head, token = ggml(), self.width // self._heads, self.width * _FLOAT

        def by_head(tensor: Handle, count: int) -> Any:
            strides = token, head * _FLOAT
            return g.view_3d(c, tensor, head, count, self._heads, *strides, start * token)

        own, reach = by_head(queries, length), length + -length % _KEY_STEP
        scores = g.mul_mat(c, by_head(keys, reach), g.cont(c, own))
        shares = g.soft_max_ext(c, scores, mask, head**-0.5, 0.0)
        turned = g.cont(c, g.permute(c, by_head(values, reach), 1, 0, 2, 3))
        written: Handle = g.cpy(c, g.mul_mat(c, turned, shares), own)
        return written


def _mask(length: int) -> NDArray[np.float32]:
    """Gives the next text's keys, which rounding up takes in, a share of exactly 0."""
    mask = np.zeros((length, length + -length % _KEY_STEP), np.float32)
    mask[:, length:] = -np.inf
    return mask
