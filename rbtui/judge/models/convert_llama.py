"""Convert a Llama or SmolLM3 instruct model from safetensors to a quantised GGUF.

Tensors are read, quantised and written one at a time, so memory does not grow with the layers.
"""

import json
import math
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.safetensors import StoredTensor, stored_tensors

_REMEDY = "Get a GGUF of it, or make one with llama.cpp's convert_hf_to_gguf.py, and add that."
_LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp names each way of splitting text before byte-pair merging.
_PRE_TOKENIZERS = {
    ("Digits", "ByteLevel"): "smollm",
    ("ByteLevel",): "gpt-2",
    (_LLAMA3_WORDS, "ByteLevel"): "smaug-bpe",
}
_NO_ROTATION_EVERY = 4  # layers of SmolLM3; llama.cpp has no setting for it
_LAYER_PARTS = (
    *("attn_norm", "attn_q", "attn_k", "attn_v", "attn_output"),
    *("ffn_norm", "ffn_gate", "ffn_up", "ffn_down"),
)
_ROWS_AT_ONCE = 1024
_Type = gguf.GGMLQuantizationType


class _Family(NamedTuple):
    architecture: gguf.MODEL_ARCH
    layer_type: _Type


_FAMILIES = {
    "LlamaForCausalLM": _Family(gguf.MODEL_ARCH.LLAMA, _Type.Q8_0),
    "SmolLM3ForCausalLM": _Family(gguf.MODEL_ARCH.SMOLLM3, _Type.Q4_0),
}


def convert(folder: Path, out_path: Path) -> None:
    try:
        config = _read_json(folder / "config.json")
        family = _FAMILIES[config["architectures"][0]]
        writer = gguf.GGUFWriter(out_path, gguf.MODEL_ARCH_NAMES[family.architecture])
        with closing(writer):
            writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{family.layer_type.name}"])
            _add_shape(writer, config)
            _add_tokenizer(writer, folder, config)
            _write(writer, _named_tensors(folder, config, family), config, family)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise RbtuiError(
            f"{folder} does not hold a model that rbtui can convert ({error!r}).", _REMEDY
        ) from error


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
    rope = config.get("rope_parameters") or config  # Transformers 5 saves them apart
    rotated = config.get("no_rope_layers") or []
    if (
        config.get("rope_scaling")
        or rope.get("rope_type", "default") != "default"
        or config.get("head_dim") not in (None, head_size)
        or config.get("use_sliding_window")
        or any(bool(on) != bool(n % _NO_ROTATION_EVERY) for n, on in enumerate(rotated, 1))
    ):
        raise RbtuiError("rbtui cannot convert this model's position encoding.", _REMEDY)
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
    writer.add_rope_freq_base(rope.get("rope_theta", 10000.0))


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    settings = _read_json(folder / "tokenizer_config.json")
    splitter = tokenizer["pre_tokenizer"] or {}
    steps = tuple(
        step.get("pattern", {}).get("Regex") or step.get("type")
        for step in splitter.get("pretokenizers", [splitter])
    )
    if tokenizer["model"]["type"] != "BPE" or steps not in _PRE_TOKENIZERS:
        raise RbtuiError("rbtui cannot convert this model's tokenizer.", _REMEDY)
    own_file = folder / "chat_template.jinja"
    template = (
        own_file.read_text("utf-8-sig") if own_file.is_file() else settings.get("chat_template")
    )
    if not isinstance(template, str):
        raise RbtuiError(
            "This model has no chat template.",
            "Use its instruct version, with its chat_template.jinja if it has one.",
        )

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
    writer.add_chat_template(template)


def _named_tensors(
    folder: Path, config: dict[str, Any], family: _Family
) -> dict[str, StoredTensor]:
    layers = config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(family.architecture, layers)
    tensors = {}
    for tensor in stored_tensors(folder):
        if tensor.name.endswith("rotary_emb.inv_freq"):  # llama.cpp computes these itself
            continue
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise RbtuiError(f"rbtui cannot convert the tensor {tensor.name}.", _REMEDY)
        tensors[name] = tensor
    needed = [f"blk.{layer}.{part}" for layer in range(layers) for part in _LAYER_PARTS]
    for name in ("token_embd", *needed, "output_norm"):
        if f"{name}.weight" not in tensors:
            raise RbtuiError(
                f"The weights in {folder} lack the tensor {name}.",
                "Copy every .safetensors file from the model's page into that folder.",
            )
    return tensors


def _stored_type(name: str, shape: tuple[int, ...], family: _Family) -> _Type:
    """The vocabulary's table gives the answer's logits, so it keeps 8 bits."""
    kind = family.layer_type if name.startswith("blk.") else _Type.Q8_0
    return kind if len(shape) == 2 and shape[1] % gguf.GGML_QUANT_SIZES[kind][0] == 0 else _Type.F32


def _write(
    writer: gguf.GGUFWriter,
    tensors: dict[str, StoredTensor],
    config: dict[str, Any],
    family: _Family,
) -> None:
    kinds = {name: _stored_type(name, one.shape, family) for name, one in tensors.items()}
    for name, tensor in tensors.items():
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name]))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kinds[name])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    heads = dict(zip(("attn_q", "attn_k"), _head_counts(config), strict=True))
    for name, tensor in tensors.items():
        values = _quantised(tensor, kinds[name])
        count = heads.get(name.split(".")[-2])
        writer.write_tensor_data(_interleave(values, count) if count else values)


def _quantised(tensor: StoredTensor, kind: _Type) -> NDArray[Any]:
    """By rows, as a vocabulary's table takes a gigabyte in float32."""
    starts = range(0, tensor.shape[0], _ROWS_AT_ONCE)
    parts = (tensor.read(slice(start, start + _ROWS_AT_ONCE)) for start in starts)
    return np.concatenate([gguf.quants.quantize(part, kind) for part in parts])


def _interleave(values: NDArray[Any], heads: int) -> NDArray[Any]:
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbouring rows."""
    halves = values.reshape(heads, 2, -1, *values.shape[1:])
    return halves.swapaxes(1, 2).reshape(values.shape)
