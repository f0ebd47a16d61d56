"""Chat models' raw answers, kept so that no question is paid for twice."""

import json
from typing import Any

from rbtui.store.connection import Connection, to_json


class ChatAnswers:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def get(self, key: str) -> Any | None:
        text = self._db.value("SELECT answer FROM chat_answers WHERE key = ?", [key])
        return None if text is None else json.loads(text)

    def put(self, key: str, answer: Any) -> None:
        self._db.write("INSERT OR REPLACE INTO chat_answers VALUES (?, ?)", [key, to_json(answer)])
