"""Writes a BERT encoder's published weights as a GGUF file."""

import json
from pathlib import Path

import gguf
import numpy as np

from rbtui.judge.models.safetensors import stored_tensors

_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
# llama.cpp adds these tables to float32 activations as they are.
_KEPT_FLOAT32 = ("position_embd.weight", "token_types.weight")


def convert(folder: Path, out_path: Path) -> None:
    """`folder` holds config.json, vocab.txt and the safetensors. Matrices are stored as F16."""
    config = json.loads((folder / "config.json").read_bytes())
    layers = config["num_hidden_layers"]
    writer = gguf.GGUFWriter(out_path, "bert")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_token_type_count(config["type_vocab_size"])
    _add_vocabulary(writer, folder / "vocab.txt")

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, layers)
    for stored in stored_tensors(folder):
        published = stored.name.removeprefix("bert.")
        name = names.get_name(published, try_suffixes=(".weight", ".bias"))
        if name is None or published.startswith(("pooler.", "cls.")):
            continue  # heads that encoding does not use
        tensor = stored.read()
        halved = tensor.ndim == 2 and name not in _KEPT_FLOAT32
        writer.add_tensor(name, tensor.astype(np.float16) if halved else tensor)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _add_vocabulary(writer: gguf.GGUFWriter, path: Path) -> None:
    pieces = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    writer.add_tokenizer_model("bert")
    writer.add_token_list([_respelled(piece) for piece in pieces])
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if piece in _SPECIAL_TOKENS else gguf.TokenType.NORMAL
            for piece in pieces
        ]
    )
    pad, unknown, first, last, mask = map(pieces.index, _SPECIAL_TOKENS)
    writer.add_pad_token_id(pad)
    writer.add_unk_token_id(unknown)
    writer.add_bos_token_id(first)
    writer.add_sep_token_id(last)
    writer.add_mask_token_id(mask)


def _respelled(piece: str) -> str:
    """BERT marks the pieces that continue a word, and llama.cpp those that start one."""
    if piece.startswith("[") and piece.endswith("]"):
        return piece
    return piece[2:] if piece.startswith("##") else f"\u2581{piece}"
