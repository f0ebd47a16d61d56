"""The real models that tests run, downloaded once into the model folder."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.judge.catalogue import ENCODER, catalogue
from rbtui.judge.model_folder import ModelFolder
from tests.support.needs import need

# Read on import, before any fixture points the variable at an empty folder.
MODELS_DIR = Path(os.environ.get("RBTUI_MODELS") or user_cache_path("rbtui") / "test-models")
TINY_CHAT = "smollm2-135m-instruct"


@cache
def _obtain(name):
    try:
        return finish(ModelFolder(MODELS_DIR).get(catalogue()[name], NetworkPolicy())), ""
    except RbtuiError as error:
        return None, error.cause


def model_file(name):
    path, cause = _obtain(name)
    need(path is not None, f"the model {name} ({cause})")
    return path


def encoder_path():
    return model_file(ENCODER)


def tiny_chat_path():
    return model_file(TINY_CHAT)
