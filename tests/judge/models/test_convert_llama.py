"""Refusals. The chat tests run a model that this converter made."""

import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.convert_llama import convert

CONFIG = dict.fromkeys(
    ("vocab_size", "max_position_embeddings", "hidden_size", "intermediate_size"), 32
) | {"num_attention_heads": 2, "num_hidden_layers": 1, "rms_norm_eps": 1e-5}
TOKENIZER = {"pre_tokenizer": {"type": "ByteLevel"}, "model": {"type": "BPE"}}


@pytest.mark.parametrize(
    ("config", "tokenizer", "cause"),
    [
        ({}, TOKENIZER, "does not hold a model"),
        (CONFIG | {"rope_scaling": {"factor": 8}}, TOKENIZER, "position encoding"),
        (CONFIG, TOKENIZER | {"pre_tokenizer": None}, "tokenizer"),
        (CONFIG, TOKENIZER, "no chat template"),
    ],
)
def test_what_would_convert_wrongly_is_refused(tmp_path, config, tokenizer, cause):
    for name, content in {"config": config, "tokenizer": tokenizer, "tokenizer_config": {}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    with pytest.raises(RbtuiError, match=cause):
        convert(tmp_path, tmp_path / "out.gguf")
    assert not (tmp_path / "out.gguf").exists()
