"""A tiny SmolLM3 with random weights, converted and then run by llama.cpp."""

import json
import signal
import subprocess
import sys
from contextlib import closing

import gguf
import numpy as np
import pytest
from gguf.vocab import bytes_to_unicode

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.judge.backends.local import LocalBackend
from rbtui.judge.models.convert import convert_weights
from rbtui.judge.models.convert_llama import _LLAMA3_WORDS
from rbtui.judge.models.folder import ModelFolder
from tests.support.hub import entry_for, safetensors_bytes, serve, write_folder

WIDTH, HEADS, KV_HEADS, LAYERS, VOCABULARY = 64, 4, 2, 4, 1100
HEAD = WIDTH // HEADS
CONFIG = {
    "architectures": ["SmolLM3ForCausalLM"],
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 256,
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "num_hidden_layers": LAYERS,
    "no_rope_layers": [1, 1, 1, 0],
    "rope_theta": 50.0,
    "rms_norm_eps": 1e-6,
    "bos_token_id": 258,
    "eos_token_id": 258,
}
SPLIT = {"type": "Split", "pattern": {"Regex": _LLAMA3_WORDS}}
BYTES = [bytes_to_unicode()[byte] for byte in range(256)]
TOKENIZER = {
    "pre_tokenizer": {"type": "Sequence", "pretokenizers": [SPLIT, {"type": "ByteLevel"}]},
    "model": {
        "type": "BPE",
        "vocab": {text: index for index, text in enumerate([*BYTES, "34", "12"])},
        "merges": [["3", "4"], ["1", "2"]],
    },
    "added_tokens": [{"id": 258, "content": "<|im_end|>", "special": True}],
}
TEMPLATE = "{% for turn in messages %}{{ turn.content }}<|im_end|>{% endfor %}"


def random_weights():
    """Matrices take only values that 4 bits hold exactly, so a reference can be held close."""
    rng = np.random.default_rng(0)

    def matrix(rows):
        steps = rng.integers(-7, 8, (rows, WIDTH))
        steps[:, ::32] = -8
        return (steps / 32 * rng.choice([-1, 1], (rows, 1))).astype("<f4")

    def norm():
        return rng.uniform(0.5, 1.5, WIDTH).astype("<f4")

    weights = {"embed_tokens": matrix(VOCABULARY), "norm": norm()}
    for layer in (f"layers.{n}" for n in range(LAYERS)):
        for name in ("self_attn.q", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down"):
            weights[f"{layer}.{name}_proj"] = matrix(WIDTH)
        for name in "kv":
            weights[f"{layer}.self_attn.{name}_proj"] = matrix(KV_HEADS * HEAD)
        for name in ("input", "post_attention"):
            weights[f"{layer}.{name}_layernorm"] = norm()
    return weights


WEIGHTS = random_weights()


def published(config=CONFIG, tokenizer=TOKENIZER, without=""):
    tensors = [(f"model.{name}.weight", ("F32", values)) for name, values in WEIGHTS.items()]
    files = {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b"{}",
        "chat_template.jinja": TEMPLATE.encode(),
        "model-1.safetensors": safetensors_bytes(dict(tensors[:20])),
        "model-2.safetensors": safetensors_bytes(dict(tensors[20:])),
    }
    return {name: content for name, content in files.items() if name != without}


def reference_logits(tokens):
    """The published architecture, on the published layout of its weights."""
    count = len(tokens)
    angles = np.outer(range(count), CONFIG["rope_theta"] ** (-np.arange(0, HEAD, 2) / HEAD))

    def normed(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * WEIGHTS[name]

    def rotated(x):
        first, second = np.split(x, 2, -1)
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)

    def projected(x, layer, name):
        return x @ WEIGHTS[f"layers.{layer}.{name}_proj"].T

    x = WEIGHTS["embed_tokens"][tokens]
    for layer, rotates in enumerate(CONFIG["no_rope_layers"]):
        h = normed(x, f"layers.{layer}.input_layernorm")
        q, k, v = (
            projected(h, layer, f"self_attn.{name}").reshape(count, -1, HEAD).swapaxes(0, 1)
            for name in "qkv"
        )
        if rotates:
            q, k = rotated(q), rotated(k)
        k, v = (one.repeat(HEADS // KV_HEADS, 0) for one in (k, v))
        shares = np.tril(np.exp(q @ k.swapaxes(1, 2) / HEAD**0.5))
        attended = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1)
        x = x + projected(attended.reshape(count, -1), layer, "self_attn.o")
        h = normed(x, f"layers.{layer}.post_attention_layernorm")
        gate, up = projected(h, layer, "mlp.gate"), projected(h, layer, "mlp.up")
        x = x + projected(gate / (1 + np.exp(-gate)) * up, layer, "mlp.down")
    return normed(x[-1], "norm") @ WEIGHTS["embed_tokens"].T


def test_a_sharded_model_downloads_to_four_bits_and_answers_as_published(tmp_path, monkeypatch):
    folder = ModelFolder(tmp_path)
    with serve(published()) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        path = finish(folder.get(entry_for(published()), NetworkPolicy()))
    assert not [one for one in tmp_path.iterdir() if one.is_dir()]
    kinds = {one.name: one.tensor_type.name for one in gguf.GGUFReader(path).tensors}
    assert (kinds["blk.3.ffn_up.weight"], kinds["token_embd.weight"]) == ("Q4_0", "Q8_0")
    with closing(LocalBackend(path)) as backend:
        assert backend.dialect.template == TEMPLATE
        # Digits split in threes before they merge, so "34" does not form.
        assert backend.tokenize("1234<|im_end|>", special=True) == [257, ord("3"), ord("4"), 258]
        tokens = [*b"a race on the cache", VOCABULARY - 1]
        logits = backend.logits([tokens], range(VOCABULARY))
    assert np.corrcoef(logits, reference_logits(tokens))[0, 1] > 0.99


def test_settings_saved_by_a_newer_transformers_give_the_same_model(tmp_path):
    newer = {name: value for name, value in CONFIG.items() if name != "rope_theta"}
    newer["rope_parameters"] = {"rope_type": "default", "rope_theta": CONFIG["rope_theta"]}
    for name, config in {"old": CONFIG, "new": newer}.items():
        convert_weights(write_folder(tmp_path / name, published(config)), tmp_path / f"{name}.gguf")
    assert (tmp_path / "old.gguf").read_bytes() == (tmp_path / "new.gguf").read_bytes()


OTHER_SPLIT = {"pretokenizers": [SPLIT | {"pattern": {"Regex": r"\w+"}}, {"type": "ByteLevel"}]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"config": {"architectures": ["LlamaForCausalLM"]}}, "does not hold a model"),
        ({"config": CONFIG | {"rope_scaling": {"factor": 8}}}, "position encoding"),
        ({"config": CONFIG | {"rope_parameters": {"rope_type": "yarn"}}}, "position encoding"),
        ({"config": CONFIG | {"no_rope_layers": [1, 0, 1, 0]}}, "position encoding"),
        ({"tokenizer": TOKENIZER | {"pre_tokenizer": None}}, "tokenizer"),
        ({"tokenizer": TOKENIZER | {"pre_tokenizer": OTHER_SPLIT}}, "tokenizer"),
        ({"without": "chat_template.jinja"}, "no chat template"),
        ({"without": "model-2.safetensors"}, "Copy every .safetensors"),
    ],
)
def test_what_would_convert_wrongly_is_refused(tmp_path, changes, cause):
    with pytest.raises(RbtuiError, match=cause):
        convert_weights(write_folder(tmp_path / "in", published(**changes)), tmp_path / "out.gguf")
    assert not (tmp_path / "out.gguf").exists()


KILLED = """
import os, signal, sys
from pathlib import Path
from rbtui.judge.models.folder import ModelFolder
with ModelFolder(Path(sys.argv[1])).converted(Path(sys.argv[2])):
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_conversions_draft_is_removed_and_a_running_ones_is_not(tmp_path):
    folder, weights = ModelFolder(tmp_path / "models"), write_folder(tmp_path / "in", published())
    killed = subprocess.run([sys.executable, "-c", KILLED, folder.path, weights], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert len(list(folder.path.iterdir())) == 1
    with folder.converted(weights) as first, folder.converted(weights) as second:
        assert set(folder.path.iterdir()) == {first.parent, second.parent}
        assert first.is_file()
    assert not list(folder.path.iterdir())
