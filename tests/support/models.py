"""The real models that tests run, downloaded once into the model folder."""

import os
import shutil
from functools import cache
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.judge.models.catalogue import ENCODER, catalogue
from rbtui.judge.models.folder import ModelFolder
from tests.support.needs import need

MODELS_DIR = Path(os.environ["RBTUI_TEST_MODELS"])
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


def install_encoder(workspace):
    """Puts the real encoder in a workspace's model folder, which tests start with empty."""
    workspace.models_dir.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(encoder_path(), workspace.models_dir))
