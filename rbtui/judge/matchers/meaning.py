"""Compares findings word by word, with the encoder's vector for each word in its sentence."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rbtui.judge.matchers.evidence import LEAST_MASS, Evidence, Overlap
from rbtui.judge.matchers.terms import NAME_WEIGHT, FindingTerms, Passage, repetition_weight
from rbtui.judge.models.encoder import WINDOW, Encoder, Vectors
from rbtui.judge.models.vector_cache import VectorCache, Window

PREFIX = "query:"  # e5 was trained with it, on both sides of a comparison
# About 4 seconds of one core. Words past it still count as terms, and the reason says so.
MAX_TOKENS = 4096


@dataclass(frozen=True, slots=True)
class Meaning:
    """A unit vector and a weight for each of a reading's words, up to the last one encoded."""

    vectors: Vectors
    weights: NDArray[np.float32]
    gist: Vectors  # the mean of all token vectors

    def reaches(self, passage: Passage) -> bool:
        return passage.first < len(self.weights)


@dataclass(frozen=True, slots=True)
class _Layout:
    """A reading's tokens, cut into windows behind the prefix, and where each word lies."""

    windows: list[Window]
    spans: list[tuple[int, int]]


class MeaningReader:
    """`folder` holds the vectors that are kept from one process to the next."""

    def __init__(self, encoder: Encoder, folder: Path | None = None) -> None:
        self._encoder = encoder
        self._cache = VectorCache(encoder, folder)
        self._prefix: list[int] = encoder.tokenize(PREFIX).tolist()
        # WordPiece never joins across words, so a text can be tokenized piece by piece.
        self._tokens = lru_cache(maxsize=65536)(lambda text: encoder.tokenize(text).tolist())

    def read(
        self, readings: Sequence[FindingTerms], keep: Iterable[bool] = ()
    ) -> Iterator[Meaning]:
        """`keep` says of each reading whether its vectors are worth keeping on disk."""
        layouts = [self._lay_out(reading) for reading in readings]
        encoded = self._cache.encode(
            [window for layout in layouts for window in layout.windows],
            keep={window for layout in compress(layouts, keep) for window in layout.windows},
        )
        for reading, layout in zip(readings, layouts, strict=True):
            windows = [next(encoded) for _ in layout.windows]
            tokens = np.concatenate([window[1 + len(self._prefix) : -1] for window in windows])
            totals = np.zeros((len(tokens) + 1, self._encoder.width), np.float32)
            np.cumsum(tokens, axis=0, out=totals[1:])
            starts, stops = np.array(layout.spans, int).reshape(-1, 2).T
            words = totals[stops] - totals[starts]
            gist = np.concatenate(windows).mean(axis=0)
            yield Meaning(_unit(words), _word_weights(reading)[: len(words)], _unit(gist))

    def _lay_out(self, reading: FindingTerms) -> _Layout:
        text = " ".join(reading.sentences)
        sentence_starts = [0, *accumulate(len(sentence) + 1 for sentence in reading.sentences)]
        marks = {edge for word in reading.words for edge in (word.start, word.end)}
        tokens: list[int] = []
        token_at = {0: 0}
        for start, stop in pairwise(sorted(marks.union(sentence_starts))):
            piece = self._tokens(text[start : min(stop, start + MAX_TOKENS)])
            if len(tokens) + len(piece) > MAX_TOKENS:
                break
            tokens += piece
            token_at[stop] = len(tokens)
        spans = [(token_at[w.start], token_at[w.end]) for w in reading.words if w.end in token_at]
        breaks = [token_at[start] for start in sentence_starts if start in token_at]

        windows, start, room = [], 0, WINDOW - 2 - len(self._prefix)
        while len(tokens) - start > room:
            stop = max((at for at in breaks if start < at <= start + room), default=start + room)
            windows.append(tokens[start:stop])
            start = stop
        windows.append(tokens[start:])
        return _Layout([(*self._prefix, *window) for window in windows], spans)


def meaning_evidence(first: Meaning, second: Meaning, overlap: Overlap) -> Evidence:
    """How well each passage's words are answered by their nearest word in the other."""
    one = slice(overlap.first.first, overlap.first.stop)
    other = slice(overlap.second.first, overlap.second.stop)
    # `@` would wake BLAS threads, which on a busy machine costs a hundred times the work.
    likeness = np.vecdot(first.vectors[one, None], second.vectors[None, other])
    (light, of_light), (heavy, of_heavy) = sorted(
        (float(weights.sum()), float(weights @ likeness.max(axis=axis) / weights.sum()))
        for weights, axis in ((first.weights[one], 1), (second.weights[other], 0))
    )
    trust = min(1.0, light / min(heavy, LEAST_MASS))
    return {"meaning": of_heavy + trust * (of_light - of_heavy) / 2}


def _word_weights(reading: FindingTerms) -> NDArray[np.float32]:
    """A term's weight is shared among its occurrences."""
    counts = Counter(word.term for word in reading.words)
    return np.array(
        [
            (NAME_WEIGHT if word.parts else 1)
            * repetition_weight(counts[word.term]) ** 2
            / counts[word.term]
            for word in reading.words
        ],
        np.float32,
    )


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit
