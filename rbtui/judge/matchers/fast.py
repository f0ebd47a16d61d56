"""The judge that adds an encoder's sense of each word to the evidence of `words`."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.judge.base import CodeContext
from rbtui.judge.matchers.evidence import distance
from rbtui.judge.matchers.fitted import fitted
from rbtui.judge.matchers.languages import ENGLISH
from rbtui.judge.matchers.matching import Matcher, Observation, method, observe
from rbtui.judge.matchers.meaning import MAX_TOKENS, Meaning, MeaningReader, meaning_evidence
from rbtui.judge.matchers.suggest import Suggester
from rbtui.judge.matchers.terms import FindingTerms, read_finding
from rbtui.judge.matchers.topic import Topics
from rbtui.judge.models.catalogue import ENCODER
from rbtui.judge.models.encoder import Encoder, Vectors, default_workers
from rbtui.judge.models.gguf_file import file_sha256, require_kind

Question = TypeVar("Question", bound=tuple[Finding, ...])

PROBE = "The lock is released before the cache is written, so two requests can race."
_MIN_PROBE_COSINE = 0.99  # a quantized copy passes, and another model does not
_CACHED_WORDS = 80_000  # about 170 MB
_TEXTS_PER_WORKER = 32  # encoded between two answers; enough to fill the encoder's batches


class Text(NamedTuple):
    """`meaning` and `topic` are None for a text that is not in English."""

    reading: FindingTerms
    meaning: Meaning | None
    topic: Vectors | None = None


def observe_texts(pair: tuple[Finding, Finding], texts: Mapping[str, Text]) -> Observation:
    """The evidence of `words`, and the encoder's where it could read both passages."""
    first, second = (texts[finding.message] for finding in pair)
    seen = observe(pair, first.reading, second.reading)
    one, other = first.meaning, second.meaning
    if one is None or other is None or first.topic is None or second.topic is None:
        caveat = "compared by words alone, as the encoder reads only English"
        return seen._replace(caveat=seen.caveat or caveat)
    if not (one.reaches(seen.overlap.first) and other.reaches(seen.overlap.second)):
        caveat = f"compared by words alone, as the encoder reads the first {MAX_TOKENS:,} tokens"
        return seen._replace(caveat=caveat)
    seen.evidence.update(meaning_evidence(one, other, seen.overlap))
    seen.evidence["topic"] = float(np.vecdot(first.topic, second.topic))
    return seen


def read_texts(
    reader: MeaningReader, topics: Topics, messages: Iterable[str], keep: Container[str] = ()
) -> dict[str, Text]:
    """The vectors of the messages in `keep` go to the reader's folder."""
    readings = {message: read_finding(message) for message in messages}
    english = {message: one for message, one in readings.items() if one.language == ENGLISH}
    read = reader.read(list(english.values()), [message in keep for message in english])
    texts = {message: Text(one, None) for message, one in readings.items()}
    for (message, reading), meaning in zip(english.items(), read, strict=True):
        texts[message] = Text(reading, meaning, topics.of(meaning.gist))
    return texts


@cache
def version() -> str:
    """All that the answers depend on but the encoder's file, so it is known without one."""
    weights = fitted("matcher")["regressions"], fitted("topics"), fitted("labels")
    return digest("fast", method(), *weights)


def check_encoder(path: Path) -> None:
    """Raise unless the file is the encoder that the weights were fitted to."""
    _open_encoder(path).close()


def _open_encoder(path: Path, vectors_folder: Path | None = None) -> Encoder:
    expected = np.array(fitted("matcher")["probe"])
    encoder = Encoder(path)
    if encoder.width == len(expected):
        (probe,) = MeaningReader(encoder, vectors_folder).read([read_finding(PROBE)], [True])
        if probe.gist @ expected >= _MIN_PROBE_COSINE:
            return encoder
    encoder.close()
    raise RbtuiError(
        f"{path} is not {ENCODER}, the only encoder that the fast judge is calibrated for.",
        "Get that one with `rbtui models get`, after deleting this file if it is in the model "
        "folder.",
    )


class FastJudge:
    """`vectors_folder` keeps golden findings' vectors, which every later agent is compared with."""

    def __init__(self, encoder_path: Path, vectors_folder: Path | None = None) -> None:
        require_kind(encoder_path, "encoder")
        self._path = encoder_path
        self._vectors_folder = vectors_folder
        self._encoder: Encoder | None = None
        self._reader: MeaningReader | None = None
        self._recent: OrderedDict[str, Text] = OrderedDict()
        self._recent_words = 0
        # Labelling comes after all matching. Kept apart from `_recent`, these spare it a
        # second encoding of every text.
        self._suggestions: dict[bytes, Assessment] = {}

        weights, labels, sha256 = fitted("matcher"), fitted("labels"), file_sha256(encoder_path)
        self._matcher = Matcher(weights["regressions"])
        self._topics = Topics(fitted("topics"))
        self._suggester = Suggester(labels)
        self.identity = JudgeIdentity(
            "fast",
            digest(version(), sha256),
            {"models": {ENCODER: sha256}, "agreement": weights["agreement"]["fast"]},
        )

    def compare(
        self, pr: PullRequest, pairs: Sequence[tuple[Finding, Finding]]
    ) -> Iterator[Comparison]:
        answered, keep = 0, {golden.message for _, golden in pairs}
        try:
            for block in _blocks(pairs, self._recent.__contains__):
                texts = self._read((finding.message for pair in block for finding in pair), keep)
                for pair in block:
                    yield self._matcher.compare(observe_texts(pair, texts), distance(*pair))
                    answered += 1
        except RbtuiError as error:
            yield from [Comparison(None, reason=str(error))] * (len(pairs) - answered)

    def assess(
        self, pr: PullRequest, findings: Sequence[Finding], code: Callable[[Finding], CodeContext]
    ) -> Iterator[Assessment]:
        """Suggests a category. Text cannot tell whether a finding is valid."""

        def known(message: str) -> bool:
            return _key(message) in self._suggestions

        answered = 0
        try:
            for block in _blocks([(finding,) for finding in findings], known):
                self._read(finding.message for (finding,) in block if not known(finding.message))
                yield from (self._suggestions[_key(finding.message)] for (finding,) in block)
                answered += len(block)
        except RbtuiError as error:
            yield from [Assessment(error=str(error))] * (len(findings) - answered)

    def close(self) -> None:
        if self._encoder:
            self._encoder.close()
        self._encoder = self._reader = None

    def _read(self, messages: Iterable[str], keep: Container[str] = ()) -> dict[str, Text]:
        wanted = dict.fromkeys(messages)
        if new := [message for message in wanted if message not in self._recent]:
            if self._reader is None:
                self._encoder = _open_encoder(self._path, self._vectors_folder)
                self._reader = MeaningReader(self._encoder, self._vectors_folder)
            for message, text in read_texts(self._reader, self._topics, new, keep).items():
                self._recent[message] = text
                self._recent_words += len(text.reading.words)
                self._suggestions[_key(message)] = (
                    self._suggester.suggest(text.meaning.gist) if text.meaning else Assessment()
                )
        texts = {message: self._recent[message] for message in wanted}
        for message in wanted:
            self._recent.move_to_end(message)
        while self._recent_words > _CACHED_WORDS:
            self._recent_words -= len(self._recent.popitem(last=False)[1].reading.words)
        return texts


def _key(message: str) -> bytes:
    return hashlib.blake2b(message.encode(errors="replace"), digest_size=12).digest()


def _blocks(
    questions: Sequence[Question], known: Callable[[str], bool]
) -> Iterator[list[Question]]:
    """Runs of questions with enough new texts to keep every core busy, and no more."""
    block: list[Question] = []
    new: set[str] = set()
    enough = _TEXTS_PER_WORKER * default_workers()
    for question in questions:
        block.append(question)
        new.update(finding.message for finding in question if not known(finding.message))
        if len(new) >= enough:
            yield block
            block, new = [], set()
    if block:
        yield block
