"""Pull requests, and the named sets of them."""

from collections.abc import Iterable
from dataclasses import fields, replace

from rbtui.core.records import PullRequest
from rbtui.store.connection import Connection
from rbtui.store.findings.rows import storable

_NAMES = [field.name for field in fields(PullRequest)]
_SELECT = f"SELECT {', '.join(_NAMES)} FROM pull_requests"


class PullRequests:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def save(self, pr: PullRequest) -> bool:
        """Add a PR, or update it with the fields that are not blank. True if that changed it."""
        given = {name: storable(getattr(pr, name)) for name in _NAMES}
        with self._db.transaction():
            known = self.get(pr.key)
            if known and known.kind == "replayed":
                del given["kind"]  # a file that names the PR may not know that it is a replay
            merged = replace(known or pr, **{k: v for k, v in given.items() if v not in (None, "")})
            if merged == known:
                return False
            self._db.write(
                f"""INSERT INTO pull_requests ({", ".join(_NAMES)})
                VALUES ({", ".join("?" * len(_NAMES))}) ON CONFLICT (key)
                DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _NAMES[1:])}""",
                [getattr(merged, name) for name in _NAMES],
            )
            return True

    def get(self, key: str) -> PullRequest | None:
        rows = self._db.rows(f"{_SELECT} WHERE key = ?", [storable(key)])
        return PullRequest(*rows[0]) if rows else None

    def all(self) -> list[PullRequest]:
        """In the order in which they arrived."""
        return [PullRequest(*row) for row in self._db.rows(f"{_SELECT} ORDER BY rowid")]

    def keys(self) -> list[str]:
        return self._db.column("SELECT key FROM pull_requests ORDER BY rowid")

    def revisions(self, pr: PullRequest) -> list[PullRequest]:
        """Those of its repository with its number, itself too, in the order of their arrival."""
        sql = f"{_SELECT} WHERE nwo = ? AND number = ? ORDER BY rowid"
        return [PullRequest(*row) for row in self._db.rows(sql, [pr.nwo, pr.number])]

    def with_head(self, head: str) -> list[PullRequest]:
        return [PullRequest(*row) for row in self._db.rows(f"{_SELECT} WHERE head = ?", [head])]


class Sets:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def add(self, name: str, pr_keys: Iterable[str]) -> int:
        """Put PRs in a set, making it if need be. Gives how many were new to it."""
        with self._db.transaction():
            self._db.write("INSERT OR IGNORE INTO sets (name) VALUES (?)", [name])
            return self._db.write_many(
                "INSERT OR IGNORE INTO set_members SELECT id, ? FROM sets WHERE name = ?",
                [(key, name) for key in pr_keys],
            )

    def remove(self, name: str, pr_keys: Iterable[str]) -> int:
        return self._db.write_many(
            """DELETE FROM set_members
            WHERE pr_key = ? AND set_id IN (SELECT id FROM sets WHERE name = ?)""",
            [(key, name) for key in pr_keys],
        )

    def swap(self, name: str, old: str, new: str) -> None:
        """Put a PR in another's place, unless it has a place already. The other leaves."""
        with self._db.transaction():
            self._db.write(
                """UPDATE OR IGNORE set_members SET pr_key = ?
                WHERE pr_key = ? AND set_id IN (SELECT id FROM sets WHERE name = ?)""",
                [new, old, name],
            )
            self.remove(name, [old])

    def delete(self, name: str) -> None:
        """Forget the name. Its PRs stay."""
        self._db.write("DELETE FROM sets WHERE name = ?", [name])

    def names(self) -> list[str]:
        """Oldest first."""
        return self._db.column("SELECT name FROM sets ORDER BY id")

    def members(self, name: str) -> list[str]:
        return self._db.column(
            """SELECT pr_key FROM set_members JOIN sets ON sets.id = set_id
            WHERE name = ? ORDER BY set_members.rowid""",
            [name],
        )
