"""Convert a Llama-architecture instruct model from safetensors to an 8-bit GGUF."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.safetensors import read_tensors

_REMEDY = "Get a GGUF of it, or make one with llama.cpp's convert_hf_to_gguf.py, and add that."
# llama.cpp names each way of splitting text before byte-pair merging.
_PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, out_path: Path) -> None:
    writer = gguf.GGUFWriter(out_path, "llama")
    try:
        config = _read_json(folder / "config.json")
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config)
        _add_tensors(writer, folder, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise RbtuiError(
            f"{folder} does not hold a model that rbtui can convert ({error!r}).", _REMEDY
        ) from error
    finally:
        writer.close()


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except OSError as error:
        raise RbtuiError(
            f"Cannot read {path}: {error.strerror}.", "Copy the model's whole folder."
        ) from error


def _head_counts(config: dict[str, Any]) -> tuple[int, int]:
    heads = config["num_attention_heads"]
    return heads, config.get("num_key_value_heads") or heads


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads, kv_heads = _head_counts(config)
    head_size = config["hidden_size"] // heads
    if config.get("rope_scaling") or config.get("head_dim") not in (None, head_size):
        raise RbtuiError("rbtui cannot convert this model's position encoding.", _REMEDY)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_theta", 10000.0))


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    settings = _read_json(folder / "tokenizer_config.json")
    splitter = tokenizer["pre_tokenizer"] or {}
    steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
    if tokenizer["model"]["type"] != "BPE" or steps not in _PRE_TOKENIZERS:
        raise RbtuiError("rbtui cannot convert this model's tokenizer.", _REMEDY)
    if not isinstance(settings.get("chat_template"), str):
        raise RbtuiError("This model has no chat template.", "Use its instruct version.")

    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    merges = tokenizer["model"]["merges"]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[steps])
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(int(np.ravel(config["eos_token_id"])[-1]))
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))
    writer.add_chat_template(settings["chat_template"])


def _add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads, kv_heads = _head_counts(config)
    for source_name, values in read_tensors(folder):
        if source_name.endswith("rotary_emb.inv_freq"):  # llama.cpp computes these itself
            continue
        name = names.get_name(source_name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise RbtuiError(f"rbtui cannot convert the tensor {source_name}.", _REMEDY)
        if ".attn_q." in name:
            values = _interleave(values, heads)
        elif ".attn_k." in name:
            values = _interleave(values, kv_heads)
        if values.ndim == 2 and values.shape[1] % gguf.GGML_QUANT_SIZES[_Q8][0] == 0:
            writer.add_tensor(name, gguf.quants.quantize(values, _Q8), raw_dtype=_Q8)
        else:
            writer.add_tensor(name, values)


def _interleave(values: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbouring rows."""
    halves = values.reshape(heads, 2, -1, *values.shape[1:])
    return halves.swapaxes(1, 2).reshape(values.shape)
