"""What a registered agent is: how it starts, what it is granted and how its output is read."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import PurePath
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from rbtui.core.errors import RbtuiError
from rbtui.core.records import digest, split_agent

DEFAULT_TIMEOUT_SECONDS = 900
# ReviewBench's own runner pulls a private image with this. It is listed among an agent's secrets.
PULL_TOKEN = "GHCR_PULL_TOKEN"
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HOST = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?(:(?P<port>\d{1,5}))?")


@dataclass(frozen=True, slots=True)
class AgentSpec:
    """A command, a container image or the built-in reviewer. Holds no secret's value."""

    address: str
    command: tuple[str, ...] = ()  # with an image: its arguments
    image: str = ""
    engine: str = ""  # podman or docker; empty takes the first that has the image
    model: str = ""
    preset: str = ""
    environment: Mapping[str, str] = field(default_factory=dict, hash=False)
    configuration: Mapping[str, str] = field(default_factory=dict, hash=False)
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS

    output: str = ""  # "stdout" or a file in the checkout; empty looks for it
    ok_exit_codes: tuple[int, ...] = ()
    allow_empty: bool = False
    keep_all: bool = False

    endpoint: str = ""
    hosts: tuple[str, ...] = ()
    egress: tuple[str, ...] = ()  # the hosts that its manifest asks for, which is no grant
    network: bool = False
    folders: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    # Where the agent expects each file, and where it lies on this machine.
    secret_files: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        split_agent(self.address)
        if bool(self.model) == bool(self.command or self.image):
            raise RbtuiError(
                f"{self.address} needs one way to run.",
                "Give a command, a preset, an image or a model.",
            )
        if self.image.startswith("-") or self.engine not in ("", "podman", "docker"):
            raise RbtuiError(
                f"{self.address} has no usable image or engine.",
                "Name an image as podman or docker lists it.",
            )
        if not 0 < self.timeout_seconds <= 7 * 86400:
            raise RbtuiError(
                f"{self.timeout_seconds} is not a time limit.", "Give seconds, up to a week."
            )
        if PurePath(self.output).anchor or ".." in PurePath(self.output).parts:
            raise RbtuiError(
                f"{self.output} is outside the checkout, so reviews would share it or lose it.",
                "Have the agent write to a relative path, or to $RB_OUT.",
            )
        if self.endpoint:
            _check_endpoint(self.endpoint)
        for host in (*self.hosts, *self.egress):
            if not (match := _HOST.fullmatch(host)) or int(match["port"] or 0) > 65535:
                raise RbtuiError(f"{host!r} is not a host.", "Give HOST or HOST:PORT.")
        # The rejected text is not repeated, since it may be the secret itself.
        if not all(map(VARIABLE_NAME.fullmatch, self.secrets)):
            raise RbtuiError(
                "A secret is granted by its name, never by its value.",
                "Put it in an environment variable, and give that variable's name.",
            )
        if self.image and PULL_TOKEN in self.secrets:
            raise RbtuiError(
                f"{PULL_TOKEN} is for pulling an image, so it is never passed to one.",
                "Pull the image yourself. If the agent needs a token too, give it another name.",
            )
        if len(self.config_variables) < len(self.configuration) or "" in self.configuration:
            raise RbtuiError(
                "Two configuration keys give one RB_CONFIG_ variable, or a key is empty.",
                "Use keys that differ in more than letter case and punctuation.",
            )

    @property
    def name(self) -> str:
        return split_agent(self.address)[0]

    @property
    def kind(self) -> Literal["command", "image", "model"]:
        return "model" if self.model else "image" if self.image else "command"

    @property
    def summary(self) -> str:
        """What runs, on one line."""
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return self.model or shlex.join([*settings, *filter(None, [self.image]), *self.command])

    @property
    def grants(self) -> list[str]:
        """Everything that the agent may reach besides the pull request and its own program."""
        return [
            *(["the whole network"] if self.network else []),
            *([f"endpoint {self.endpoint}"] if self.endpoint else []),
            *(f"host {host}" for host in self.hosts),
            *(f"folder {folder}" for folder in self.folders),
            *(f"secret {name}" for name in self.secrets),
            *(f"secret file {path}" for path in self.secret_files.values()),
        ]

    @property
    def addresses(self) -> list[str]:
        """The servers that it is granted, as URLs."""
        return [*filter(None, [self.endpoint]), *(f"https://{host}" for host in self.hosts)]

    @property
    def withheld_hosts(self) -> list[str]:
        """Those that its manifest asks for, and that it cannot reach."""
        reached = {host.lower().removesuffix(":443") for host in self.hosts}
        reached.add(urlsplit(self.endpoint).hostname or "")
        return [] if self.network else [h for h in self.egress if h.lower() not in reached]

    @property
    def config_variables(self) -> dict[str, str]:
        return {
            "RB_CONFIG_" + re.sub("[^A-Z0-9]", "_", key.upper()): value
            for key, value in self.configuration.items()
        }

    @property
    def definition(self) -> tuple[object, ...]:
        """The fields that make it one reviewer and not another."""
        # A preset is the same reviewer wherever its scanner is installed.
        command = (self.preset, *self.command[1:]) if self.preset else self.command
        runs = (command, self.image, self.model, dict(self.environment))
        return runs, dict(self.configuration), self.keep_all, self.network

    @property
    def fingerprint(self) -> str:
        return digest(*self.definition)[:16]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The spec that `to_json` wrote. Every field is checked, since packs carry them."""
        values: dict[str, Any] = {"address": ""}
        for name, value in stored.items():
            if not _SHAPES.get(name, lambda _: False)(value):
                raise RbtuiError(
                    f"The agent {stored.get('address')} has an unknown or malformed {name!r}.",
                    "Upgrade rbtui, or register the agent again.",
                )
            values[name] = tuple(value) if isinstance(value, list) else value
        if values.get("image"):
            values["secrets"] = tuple(s for s in values.get("secrets", ()) if s != PULL_TOKEN)
        return cls(**values)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


_SHAPE_OF_TYPE: dict[object, Any] = {
    str: _is_text,
    bool: lambda value: isinstance(value, bool),
    float: lambda value: isinstance(value, int | float),
    tuple[str, ...]: lambda value: isinstance(value, list | tuple) and all(map(_is_text, value)),
    tuple[int, ...]: lambda value: (
        isinstance(value, list | tuple) and all(isinstance(item, int) for item in value)
    ),
    Mapping[str, str]: lambda value: (
        isinstance(value, dict) and all(map(_is_text, [*value, *value.values()]))
    ),
}
_SHAPES = {item.name: _SHAPE_OF_TYPE[item.type] for item in fields(AgentSpec)}


def _check_endpoint(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if usable and (parts.username or parts.password or parts.query):
        raise RbtuiError(
            "The endpoint holds a password or a query, which would be stored.",
            "Give the bare URL, and grant the credential with --secret NAME.",
        )
    if not usable:
        raise RbtuiError(
            "The endpoint is not an http or https URL.", "Give one like http://127.0.0.1:8080/v1."
        )
