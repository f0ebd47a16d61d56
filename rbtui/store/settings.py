"""Choices that belong to a workspace, such as its judge and its default set."""

import json
from typing import Any

from rbtui.store.connection import Connection, to_json


class Settings:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def get(self, name: str, default: Any = None) -> Any:
        text = self._db.value("SELECT value FROM settings WHERE name = ?", [name])
        return default if text is None else json.loads(text)

    def set(self, name: str, value: object) -> None:
        self._db.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, to_json(value)])
