"""Which product a server is, and which of its models is meant."""

from dataclasses import replace
from typing import Any

from rbtui.core.records import digest
from rbtui.judge.backends.server.api import OpenAiApi, Request, Served, listed_models
from rbtui.judge.backends.server.connection import ServerConnection, Unavailable
from rbtui.judge.backends.server.llama_server import LlamaServerApi, gguf_name
from rbtui.judge.backends.server.ollama import OllamaApi

_LM_STUDIO_MODELS = "/api/v1/models"
_VLLM_SLOTS = 8  # it batches whatever arrives, and publishes no limit


class VllmApi(OpenAiApi):
    def describe(self) -> Served:
        return replace(super().describe(), slots=_VLLM_SLOTS)

    def _body(self, request: Request) -> dict[str, Any]:
        continuing = {"continue_final_message": True, "add_generation_prompt": False}
        return super()._body(request) | (continuing if request.start else {})


class LmStudioApi(OpenAiApi):
    def describe(self) -> Served:
        """A model answers to its key, and to the id of each loaded instance."""
        reply = self.connection.request(_LM_STUDIO_MODELS)
        with self.connection.reading():
            named = [
                {**model, **instance}
                for model in reply["models"]
                for instance in (*model["loaded_instances"], {"id": model["key"], "config": {}})
            ]
            entry = self._entry(named, "id")
            facts = [entry.get(k) for k in ("key", "architecture", "quantization", "size_bytes")]
            config = entry["config"]
            return Served(
                self.model,
                digest(facts),
                int(config.get("context_length") or 0) or None,
                int(config.get("parallel") or 1),
            )


def open_api(connection: ServerConnection, name: str | None, or_only: bool = False) -> OpenAiApi:
    """The named model. With no name, or with `or_only`, a server's only model will do."""
    entries = listed_models(connection)
    product = _product(connection, entries)
    if product is LmStudioApi:  # it comes with an embedding model
        models = connection.offers(_LM_STUDIO_MODELS, "models") or ()
        embedding = {one["key"] for one in models if one.get("type") == "embedding"}
        entries = [entry for entry in entries if entry["id"] not in embedding]
    ids = [entry["id"] for entry in entries]
    with connection.reading():
        fitting = [entry["id"] for entry in entries if name in _spellings(entry)]
    if name in ids:
        return product(connection, str(name))
    if len(fitting) == 1:
        return product(connection, fitting[0])
    if len(ids) == 1 and (or_only or not name):
        return product(connection, ids[0])
    if not ids:
        raise Unavailable(f"{connection.address} has no model.", "Load or import one there.")
    lacking = f"no model named {name}. It has" if name else "several models"
    raise Unavailable(
        f"{connection.address} has {lacking}: {', '.join(sorted(ids))}.",
        f"Name one: `rbtui models use NAME --server {connection.address}`.",
    )


def _spellings(entry: dict[str, Any]) -> list[str]:
    names = [entry["id"].removesuffix(":latest"), *(entry.get("aliases") or ())]
    if entry["id"].endswith(".gguf"):
        names.append(gguf_name(entry["id"]))
    return names


def _product(connection: ServerConnection, entries: list[dict[str, Any]]) -> type[OpenAiApi]:
    """Behind a gateway that passes only /v1, any product is a plain OpenAI server."""
    owners = [entry.get("owned_by") for entry in entries]
    if "vllm" in owners:
        return VllmApi
    if "llamacpp" in owners:
        return LlamaServerApi if connection.offers("/props", "model_path") else OpenAiApi
    if _lists(connection.offers("/api/tags", "models"), "digest"):
        return OllamaApi
    if _lists(connection.offers(_LM_STUDIO_MODELS, "models"), "key"):
        return LmStudioApi
    return OpenAiApi


def _lists(models: object, key: str) -> bool:
    entries = models if isinstance(models, list) else []
    return bool(entries) and all(isinstance(one, dict) and one.get(key) for one in entries)
