"""Secrets: read when a run starts, handed to the agent, and masked in all that comes back."""

import base64
import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError

MASK = b"[secret]"
# Masking a placeholder key such as "x" or "none" would garble findings and the JSON around them.
SHORTEST_MASKED = 6
_TOKEN = re.compile(r"[A-Za-z0-9+/_.~-]{16,}=*")


class Secrets:
    """The values of the secrets that an agent is granted."""

    def __init__(self, spec: AgentSpec) -> None:
        self.variables = {name: _variable(name, spec) for name in spec.secrets}
        self.too_short = [
            name for name, value in self.variables.items() if len(value) < SHORTEST_MASKED
        ]
        values = list(self.variables.values())
        values += [line for value in values if "\n" in value for line in _TOKEN.findall(value)]
        for path in spec.secret_files.values():
            text = _file(path, spec)
            values += [text, *_TOKEN.findall(text)]
        spellings = {
            spelling
            for value in values
            for text in (value, value.strip())
            if len(text) >= SHORTEST_MASKED
            for spelling in _spellings(text)
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def mask(self, data: bytes) -> bytes:
        for spelling in self._spellings:
            data = data.replace(spelling, MASK)
        return data


def _spellings(text: str) -> list[bytes]:
    raw = os.fsencode(text)
    escaped = json.dumps(text)[1:-1]
    return [
        raw,
        escaped.encode(),
        escaped.replace("/", "\\/").encode(),
        os.fsencode(json.dumps(text, ensure_ascii=False)[1:-1]),
        quote(raw, safe="").encode(),
        base64.b64encode(raw).rstrip(b"="),
    ]


def _variable(name: str, spec: AgentSpec) -> str:
    if not os.environ.get(name):
        raise RbtuiError(
            f"{spec.address} is granted the secret {name}, which is not set.",
            f"Export {name} in the shell that runs rbtui.",
        )
    return os.environ[name]


def _file(path: str, spec: AgentSpec) -> str:
    try:
        return Path(path).read_text("utf-8", errors="replace")
    except OSError as error:
        raise RbtuiError(
            f"{spec.address} is granted the secret file {path}: {error.strerror}.",
            "Put the file there, or register the agent with --secret-file PATH=FILE.",
        ) from error
