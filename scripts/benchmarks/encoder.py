"""Time the encoder beside `Llama.embed` and ONNX Runtime, or measure the memory of `fast`.

    python scripts/benchmarks/encoder.py speed DATA [--texts N] [--one-core]
    python scripts/benchmarks/encoder.py memory [--prs N]

`speed` needs `pip install onnxruntime`, and downloads MiniLM-L6 in both forms on its first run.
DATA holds `martian` and `aacr/dataset`. Prints the tables of docs/measured/encoder.md.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import synthetic
from platformdirs import user_cache_path

from rbtui.cli.common import follow, print_table
from rbtui.core.network import NetworkPolicy
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks import aacr, martian
from rbtui.judge.matchers.prose import read_sentences
from rbtui.judge.models.catalogue import CatalogueEntry, PublishedFile
from rbtui.judge.models.download import download
from rbtui.judge.models.encoder import WINDOW, Encoder, default_workers
from rbtui.judge.models.folder import ModelFolder
from rbtui.judge.models.runtime import quiet_llama

MINILM = CatalogueEntry(
    "minilm-l6",
    "encoder",
    "",
    "sentence-transformers/all-MiniLM-L6-v2",
    "main",
    "Apache-2.0",
    (
        PublishedFile(
            "config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"
        ),
        PublishedFile(
            "vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"
        ),
        PublishedFile(
            "model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"
        ),
    ),
)
MINILM_ONNX = CatalogueEntry(
    "minilm-l6-onnx",
    "encoder",
    "",
    "Xenova/all-MiniLM-L6-v2",
    "main",
    "Apache-2.0",
    (
        PublishedFile(
            "onnx/model.onnx", "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
        ),
    ),
)
ROUNDS = 3
REAL_WINDOWS = 200


def models() -> tuple[Path, Path]:
    folder = user_cache_path("rbtui") / "benchmark-models"
    gguf = follow(ModelFolder(folder).get(MINILM, NetworkPolicy()))
    onnx, (file,) = folder / "minilm-l6.onnx", MINILM_ONNX.files
    list(download(MINILM_ONNX.url(file), file, onnx, permit=lambda _url: None))
    return gguf, onnx


def real_texts(data: Path) -> list[str]:
    reviews = martian.read(data / "martian").hosted[0].reviews.values()
    findings = [finding for review in reviews for finding in review.findings]
    findings += [f for golden in aacr.read(data / "aacr/dataset").golden.values() for f in golden]
    texts = sorted({" ".join(read_sentences(finding.message)) for finding in findings})
    random.Random(0).shuffle(texts)
    return texts


def speed(data: Path, count: int, one_core: bool) -> None:
    import onnxruntime

    gguf, onnx = models()
    cores = 1 if one_core else default_workers()
    clock = time.process_time if one_core else time.perf_counter
    threads = {"n_threads": 1, "n_threads_batch": 1} if one_core else {}
    with closing(Encoder(gguf, cores)) as encoder:
        texts = [t for t in real_texts(data) if len(encoder.tokenize(t)) <= WINDOW - 2][:count]
        ends = [encoder.first_marker], [encoder.last_marker]
        ids = [np.r_[ends[0], encoder.tokenize(text), ends[1]].astype(np.int64) for text in texts]
        default = quiet_llama().Llama(str(gguf), embedding=True, verbose=False, **threads)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores
        session = onnxruntime.InferenceSession(onnx, options)

        def with_onnx(batch_size: int) -> list[np.ndarray]:
            means, by_length = {}, sorted(range(len(ids)), key=lambda n: len(ids[n]))
            for start in range(0, len(ids), batch_size):
                batch = by_length[start : start + batch_size]
                longest = len(ids[batch[-1]])
                tokens = np.array([np.pad(ids[n], (0, longest - len(ids[n]))) for n in batch])
                inputs = {
                    "input_ids": tokens,
                    "attention_mask": (tokens > 0).astype(np.int64),
                    "token_type_ids": np.zeros_like(tokens),
                }
                for n, vectors in zip(batch, session.run(None, inputs)[0], strict=True):
                    means[n] = vectors[: len(ids[n])].mean(axis=0)
            return [means[n] for n in range(len(ids))]

        ways: dict[str, Callable[[], list]] = {
            "rbtui": lambda: [v.mean(axis=0) for v in encoder.encode(map(encoder.tokenize, texts))],
            "Llama.embed, one text a call": lambda: [default.embed(text) for text in texts],
            "Llama.embed, one list": lambda: default.embed(texts),
            "ONNX Runtime, one text a call": lambda: with_onnx(1),
            "ONNX Runtime, 8 of like length": lambda: with_onnx(8),
        }
        seconds, vectors = dict.fromkeys(ways, np.inf), {}
        for _ in range(ROUNDS):
            for name, way in ways.items():
                started = clock()
                vectors[name] = np.array(way())
                seconds[name] = min(seconds[name], clock() - started)

    tokens = sum(map(len, ids))
    unit = {name: v / np.linalg.norm(v, axis=1, keepdims=True) for name, v in vectors.items()}
    print(f"{len(texts)} texts, {tokens:,} tokens, cores: {cores}, best of {ROUNDS}")
    rows = [
        [
            name,
            f"{tokens / seconds[name]:,.0f}",
            f"{seconds[name] / seconds['rbtui']:.2f}×",
            f"{(unit[name] * unit['rbtui']).sum(axis=1).min():.4f}",
        ]
        for name in ways
    ]
    print_table(["", "Tokens/s", "rbtui's speed-up", "Lowest cosine"], rows, right={1, 2, 3})


def memory(prs: int) -> None:
    """Encoding so much would take hours, so later texts get copies of earlier texts' vectors."""
    encode_batch, encoded, samples = Encoder._encode_batch, [0], []

    def replay(encoder: Encoder, texts: list[list[int]]) -> list[np.ndarray]:
        encoded[0] += len(texts)
        if len(samples) < REAL_WINDOWS:
            samples.extend(vectors := encode_batch(encoder, texts))
            return vectors
        return [np.resize(random.choice(samples), (len(text), encoder.width)) for text in texts]

    Encoder._encode_batch = replay
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        synthetic.fill(workspace, prs, judged=False)
        started = time.process_time()
        print(follow(judge_workspace(workspace, "fast")))
        seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6
    print(f"{prs:,} PRs, {encoded[0]:,} texts, {seconds:.0f} s of CPU, peak {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    timing = commands.add_parser("speed")
    timing.add_argument("data", type=Path)
    timing.add_argument("--texts", type=int, default=120)
    timing.add_argument("--one-core", action="store_true", help="One thread each, in CPU time.")
    sizing = commands.add_parser("memory")
    sizing.add_argument("--prs", type=int, default=219, help="219 is ReviewBench's size.")
    arguments = parser.parse_args()
    if arguments.command == "speed":
        speed(arguments.data, arguments.texts, arguments.one_core)
    else:
        memory(arguments.prs)


if __name__ == "__main__":
    main()
