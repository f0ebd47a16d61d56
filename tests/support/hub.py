"""A model hub on loopback, and a tiny BERT to publish on it."""

import hashlib
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from rbtui.judge.models.catalogue import CatalogueEntry, PublishedFile

WIDTH = 32
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "lock", "race", "##s", "cache"]


def safetensors_bytes(tensors):
    """`tensors` maps a name to its dtype's name and its array."""
    header, body = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, array) in tensors.items():
        offsets = [len(body), len(body) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        body += array.tobytes()
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + body


def tiny_bert():
    """The files of a one-layer encoder with random weights."""
    rng, layer = np.random.default_rng(0), "encoder.layer.0"
    shapes = {
        "embeddings.word_embeddings.weight": (len(VOCABULARY), WIDTH),
        "embeddings.position_embeddings.weight": (512, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
    }
    dense = ["attention.self.query", "attention.self.key", "attention.self.value"]
    for name in [*dense, "attention.output.dense", "intermediate.dense", "output.dense"]:
        shapes |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ["embeddings", f"{layer}.attention.output", f"{layer}.output"]:
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    shapes["pooler.dense.weight"] = (WIDTH, WIDTH)
    config = {
        "architectures": ["BertModel"],
        "num_hidden_layers": 1,
        "max_position_embeddings": 512,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 1,
        "layer_norm_eps": 1e-12,
        "type_vocab_size": 2,
    }
    tensors = {
        name: ("F32", rng.normal(size=shape).astype("<f4")) for name, shape in shapes.items()
    }
    return {
        "config.json": json.dumps(config).encode(),
        "vocab.txt": "\n".join([*VOCABULARY, ""]).encode(),
        "model.safetensors": safetensors_bytes(tensors),
    }


def write_folder(folder, files):
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def entry_for(files, pinned=True):
    published = tuple(
        PublishedFile(name, hashlib.sha256(content).hexdigest(), len(content))
        if pinned
        else PublishedFile(name)
        for name, content in files.items()
    )
    return CatalogueEntry("tiny", "encoder", "", "acme/tiny", "main", "MIT", published)


@dataclass
class Hub:
    files: dict
    url: str = ""
    requests: list = field(default_factory=list)  # each file's name, and the first byte asked for
    hang_up_after: int | None = None
    honours_ranges: bool = True
    redirect_to: str = ""
    announces_checksums: bool = False


@contextmanager
def serve(files):
    hub = Hub(dict(files))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            hub.requests.append((name, start))
            if name not in hub.files:
                self.send_error(404)
                return
            start *= hub.honours_ranges
            body = b"" if hub.redirect_to else hub.files[name][start:]
            self.send_response(302 if hub.redirect_to else 206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            if hub.redirect_to:
                self.send_header("Location", f"{hub.redirect_to}/{name}")
            if hub.announces_checksums:
                self.send_header("X-Linked-Etag", f'"{hashlib.sha256(files[name]).hexdigest()}"')
            self.end_headers()
            self.wfile.write(body[: hub.hang_up_after])

        def log_message(self, *_arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            server.shutdown()
