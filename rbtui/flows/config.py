"""The user's settings: config.toml in their config folder, then the workspace's, then variables."""

import getpass
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from rbtui.core.encoding import decode
from rbtui.core.errors import RbtuiError
from rbtui.core.workspace_files import CONFIG_FILE

_EXPECTED: dict[str, tuple[type, str]] = {
    "author": (str, 'author = "your name"'),
    "theme": (str, 'theme = "rbtui-light"'),
    "offline": (bool, "offline = true"),
    "allowed_addresses": (list, 'allowed_addresses = ["git.internal", "127.0.0.1:8080"]'),
    "keys": (dict, '[keys] and, below it, true = "y"'),
}


@dataclass(frozen=True, slots=True)
class Config:
    author: str
    theme: str = ""
    offline: bool = False
    allowed_addresses: tuple[str, ...] = ()
    keys: Mapping[str, str] = field(default_factory=dict)


def user_config_path() -> Path:
    return platformdirs.user_config_path("rbtui", appauthor=False) / CONFIG_FILE


def load_config(home: Path) -> Config:
    general, local = _read(user_config_path()), _read(home / CONFIG_FILE)
    merged = general | local
    forced = os.environ.get("RBTUI_OFFLINE", "").lower() not in ("", "0", "false", "no", "off")
    # A workspace that was handed over can neither turn offline off nor widen the user's list.
    users_own = (forced or general.get("offline", False)) and "allowed_addresses" in general
    return Config(
        author=os.environ.get("RBTUI_AUTHOR") or merged.get("author") or _login(),
        theme=merged.get("theme", ""),
        offline=forced or general.get("offline", False) or local.get("offline", False),
        allowed_addresses=tuple((general if users_own else merged).get("allowed_addresses", ())),
        keys=general.get("keys", {}) | local.get("keys", {}),
    )


def _login() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # a container's user may have no name
        return "user"


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        settings = tomllib.loads(decode(path.read_bytes(), str(path)))
    except tomllib.TOMLDecodeError as error:
        raise RbtuiError(
            f"{path} is not valid TOML: {error}.", "Correct it, and save it as UTF-8."
        ) from error
    for name, value in settings.items():
        if name not in _EXPECTED:
            raise RbtuiError(
                f"{path} has an unknown setting, {name!r}.",
                f"The settings are: {', '.join(_EXPECTED)}.",
            )
        kind, example = _EXPECTED[name]
        items = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        if not isinstance(value, kind) or not all(isinstance(item, str) for item in items):
            raise RbtuiError(
                f"{path} has the wrong kind of value for {name}.", f"Write it like this: {example}"
            )
    return settings
