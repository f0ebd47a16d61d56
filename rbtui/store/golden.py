"""Golden findings as they were stored. `core.golden.entries` applies people's verdicts on top."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.records import GOLDEN_OWNER, Finding, Membership, digest, identify
from rbtui.store.connection import Connection, now
from rbtui.store.findings.rows import (
    FINDING_COLUMNS,
    SAVE_FINDING,
    finding_from_row,
    finding_values,
    storable,
)

ImportOrigin: TypeAlias = Literal["benchmark", "file"]


class GoldenEvent(NamedTuple):
    pr_key: str
    author: str
    summary: str
    created_at: str


def _import_hash(findings: Iterable[Finding]) -> str:
    """It is stored, and leaves out the last value, the details, which format 1 did not have."""
    return digest([finding_values(finding)[:-1] for finding in findings])[:20]


class Golden:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def stored(self, pr_key: str) -> list[GoldenEntry]:
        """Every entry whatever its membership: imported ones first, each group in its order."""
        return self._entries("pr_key = ? ORDER BY imported DESC, position, id", pr_key)

    def imported(self, pr_key: str) -> list[Finding]:
        """What the last `replace` gave."""
        return [
            e.finding for e in self._entries("pr_key = ? AND imported ORDER BY position", pr_key)
        ]

    def _entries(self, where: str, pr_key: str) -> list[GoldenEntry]:
        sql = f"SELECT {FINDING_COLUMNS}, membership FROM findings WHERE run_id IS NULL AND {where}"
        return [GoldenEntry(finding_from_row(row), row[-1]) for row in self._db.rows(sql, [pr_key])]

    def reviewed_prs(self) -> set[str]:
        """The PRs that have a golden set, even an empty one."""
        return set(self._db.column("SELECT key FROM pull_requests WHERE has_golden"))

    def is_reviewed(self, pr_key: str) -> bool:
        return bool(self._db.value("SELECT has_golden FROM pull_requests WHERE key = ?", [pr_key]))

    def mark_reviewed(self, pr_key: str) -> bool:
        """Say that the PR has a golden set, so that having no findings means that it is clean."""
        sql = "UPDATE pull_requests SET has_golden = 1 WHERE key = ? AND NOT has_golden"
        return bool(self._db.write(sql, [pr_key]))

    def was_imported(self, pr_key: str, findings: Iterable[Finding]) -> bool:
        """Whether some `replace` gave exactly these."""
        sql = "SELECT 1 FROM golden_log WHERE pr_key = ? AND import_hash = ?"
        return bool(self._db.value(sql, [pr_key, _import_hash(findings)]))

    def last_origin(self, pr_key: str) -> ImportOrigin | None:
        """Where the last `replace` had its findings from."""
        origin: ImportOrigin | None = self._db.value(
            """SELECT origin FROM golden_log WHERE pr_key = ? AND origin <> ''
            ORDER BY created_at DESC, id DESC""",
            [pr_key],
        )
        return origin

    def replace(
        self,
        pr_key: str,
        findings: Iterable[Finding],
        author: str,
        summary: str,
        origin: ImportOrigin = "file",
    ) -> bool:
        """Make these the PR's imported golden findings. True if that changed anything.

        Earlier imported ones are kept as removed, and those that were added stay as they are.
        """
        identified = identify(GOLDEN_OWNER, pr_key, findings)
        values = [finding_values(finding) for finding in identified]
        with self._db.transaction():
            first = self.mark_reviewed(pr_key)
            if not first and values == [finding_values(known) for known in self.imported(pr_key)]:
                return False
            self._db.write(
                """UPDATE findings SET membership = 'removed', imported = 0
                WHERE pr_key = ? AND run_id IS NULL AND imported""",
                [pr_key],
            )
            self._save(pr_key, identified, "accepted", imported=True, start=0)
            self.log(GoldenEvent(pr_key, author, summary, now()), origin, _import_hash(identified))
            return True

    def add(
        self,
        pr_key: str,
        findings: Iterable[Finding],
        membership: Membership,
        author: str,
        summary: str,
    ) -> list[Finding]:
        """Append the findings that are not stored yet, and give all of them back with their ids.

        Stored as "removed", a finding is a draft that a person's verdict then accepts, so that
        undoing the verdict takes it out again.
        """
        identified = identify(GOLDEN_OWNER, pr_key, findings)
        with self._db.transaction():
            known = {entry.finding.id: entry.membership for entry in self.stored(pr_key)}
            new = [f for f in identified if known.get(f.id, "removed") == "removed"]
            last = self._db.value(
                "SELECT max(position) FROM findings WHERE pr_key = ? AND run_id IS NULL", [pr_key]
            )
            self._save(pr_key, new, membership, imported=False, start=(last or 0) + 1)
            if membership == "accepted":
                self.mark_reviewed(pr_key)
            if new and membership != "removed":
                self.log(GoldenEvent(pr_key, author, summary, now()))
        return identified

    def _save(
        self,
        pr_key: str,
        findings: Sequence[Finding],
        membership: Membership,
        *,
        imported: bool,
        start: int,
    ) -> None:
        self._db.write_many(
            SAVE_FINDING,
            [
                (finding.id, pr_key, None, membership, imported, position, *finding_values(finding))
                for position, finding in enumerate(findings, start)
            ],
        )

    def log(self, event: GoldenEvent, origin: str = "", import_hash: str = "") -> None:
        self._db.write(
            """INSERT INTO golden_log (pr_key, author, summary, created_at, origin, import_hash)
            VALUES (?, ?, ?, ?, ?, ?)""",
            [*map(storable, event), origin, import_hash],
        )

    def events(self) -> list[GoldenEvent]:
        """Imports and proposals, oldest first. People's own changes are verdicts."""
        sql = "SELECT pr_key, author, summary, created_at FROM golden_log ORDER BY created_at, id"
        return [GoldenEvent(*row) for row in self._db.rows(sql)]
