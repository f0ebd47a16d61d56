"""Turns a folder of published weights into a GGUF file, whatever its architecture."""

import json
from importlib import import_module
from pathlib import Path

from rbtui.core.errors import RbtuiError

_CONVERTERS = {
    "BertModel": "rbtui.judge.models.convert_bert",
    "LlamaForCausalLM": "rbtui.judge.models.convert_llama",
    "SmolLM3ForCausalLM": "rbtui.judge.models.convert_llama",
}


def convert_weights(folder: Path, out_path: Path) -> None:
    try:
        architecture = json.loads((folder / "config.json").read_bytes())["architectures"][0]
        if architecture not in _CONVERTERS:
            raise RbtuiError(
                f"{folder} holds a {architecture!r} model, and rbtui converts only "
                f"{', '.join(_CONVERTERS)}.",
                "Add a GGUF file of the model instead.",
            )
        import_module(_CONVERTERS[architecture]).convert(folder, out_path)
    except FileNotFoundError as error:
        raise RbtuiError(
            f"{folder} has no {Path(error.filename).name}.",
            "Copy it from the model's page into that folder.",
        ) from error
    except (ValueError, LookupError, TypeError) as error:
        raise RbtuiError(
            f"The files in {folder} do not describe a model ({type(error).__name__}: {error}).",
            "Copy config.json, the tokenizer's files and the weights again, unchanged.",
        ) from error
