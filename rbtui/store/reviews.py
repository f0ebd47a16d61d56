"""Runs, and what each gave for each PR."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rbtui.core.analysis.prompts import UNDESCRIBED, Described
from rbtui.core.records import Finding, Review, ReviewStatus, RunKey, identify, split_agent
from rbtui.store.connection import Connection, now, to_json
from rbtui.store.findings.rows import (
    CONTENT_COLUMNS,
    FINDING_COLUMNS,
    SAVE_CLAIMS,
    SAVE_FINDING,
    finding_from_row,
    finding_values,
)

_CONTENT = ", ".join(CONTENT_COLUMNS)
_OF_REVIEW = "pr_key = ? AND run_id = (SELECT id FROM runs WHERE agent = ? AND round = ?)"


def _content(review: Review) -> tuple[Any, ...]:
    findings = [finding_values(finding) for finding in review.findings]
    return (
        review.status,
        review.duration_ms,
        to_json(dict(review.usage)),
        to_json(dict(review.details)),
        findings,
    )


class Reviews:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def save(self, review: Review) -> Review:
        """Store a review in place of the run's earlier one, and give it back with finding ids.

        Findings that stay keep their comparisons. Saving the same review again writes nothing.
        """
        split_agent(review.run.agent)
        findings = tuple(identify(review.run.owner, review.pr_key, review.findings))
        review = replace(review, findings=findings)
        *summary, values = _content(review)
        with self._db.transaction():
            earlier = self.get(review.run, review.pr_key)
            if earlier and _content(earlier) == (*summary, values):
                self._save_outside(review)
                return review
            self._db.write(
                "INSERT OR IGNORE INTO runs (agent, round, created_at) VALUES (?, ?, ?)",
                [*review.run, now()],
            )
            run_id = self._db.value("SELECT id FROM runs WHERE agent = ? AND round = ?", review.run)
            self._db.write(
                """INSERT INTO reviews VALUES (?, ?, ?, ?, ?, ?)
                ON CONFLICT (pr_key, run_id) DO UPDATE
                SET status = excluded.status, duration_ms = excluded.duration_ms,
                    usage = excluded.usage, details = excluded.details""",
                [review.pr_key, run_id, *summary],
            )
            if earlier:
                gone = {f.id for f in earlier.findings} - {f.id for f in findings}
                self._db.write_many("DELETE FROM findings WHERE id = ?", [(id_,) for id_ in gone])
            self._db.write_many(
                SAVE_FINDING,
                [
                    (finding.id, review.pr_key, run_id, None, False, position, *values[position])
                    for position, finding in enumerate(findings)
                ],
            )
            self._db.write(f"{SAVE_CLAIMS} WHERE {_OF_REVIEW}", [review.pr_key, *review.run])
            self._save_outside(review)
        return review

    def save_sources(self, findings: Sequence[Finding]) -> None:
        """Of stored findings, without writing the rest of their reviews again."""
        rows = [(to_json(dict(finding.source)), finding.id) for finding in findings]
        self._db.write_many("UPDATE findings SET source = ? WHERE id = ?", rows)

    def _save_outside(self, review: Review) -> None:
        if review.outside is None:
            return
        values, key = list(map(finding_values, review.outside)), [review.pr_key, *review.run]
        if values == list(map(finding_values, self.outside(review.run, review.pr_key))):
            return
        self._db.write(f"DELETE FROM outside_findings WHERE {_OF_REVIEW}", key)
        self._db.write_many(
            f"""INSERT INTO outside_findings (position, {_CONTENT}, pr_key, run_id)
            SELECT ?, {"?, " * len(CONTENT_COLUMNS)} pr_key, run_id
            FROM reviews WHERE {_OF_REVIEW}""",
            [(position, *own, *key) for position, own in enumerate(values)],
        )

    def outside(self, run: RunKey, pr_key: str) -> list[Finding]:
        """A review's alarms outside the change. Nothing refers to them, so they have no ids."""
        sql = f"SELECT {_CONTENT}, '' FROM outside_findings WHERE {_OF_REVIEW} ORDER BY position"
        return list(map(finding_from_row, self._db.rows(sql, [pr_key, *run])))

    def get(self, run: RunKey, pr_key: str) -> Review | None:
        found = self._select("pr_key = ? AND agent = ? AND round = ?", [pr_key, *run])
        return found[0] if found else None

    def of_pr(self, pr_key: str, agent: str | None = None) -> list[Review]:
        return self._select("pr_key = ? AND agent = coalesce(?, agent)", [pr_key, agent])

    def of_run(self, run: RunKey) -> list[Review]:
        return self._select("agent = ? AND round = ?", list(run))

    def _select(self, where: str, parameters: list[Any]) -> list[Review]:
        findings: dict[tuple[str, int], list[Finding]] = defaultdict(list)
        with self._db.snapshot():
            reviews = self._db.rows(
                f"""SELECT pr_key, run_id, agent, round, status, duration_ms, usage, details
                FROM reviews JOIN runs ON runs.id = run_id
                WHERE {where} ORDER BY agent, round, pr_key""",
                parameters,
            )
            for row in self._db.rows(
                f"""SELECT {FINDING_COLUMNS}, pr_key, run_id
                FROM reviews JOIN runs ON runs.id = run_id JOIN findings USING (pr_key, run_id)
                WHERE {where} ORDER BY position""",
                parameters,
            ):
                findings[row[-2:]].append(finding_from_row(row))
        return [
            Review(
                RunKey(agent, round_), key, tuple(findings[key, run_id]),
                status, duration, json.loads(usage), json.loads(details), outside=None,
            )
            for key, run_id, agent, round_, status, duration, usage, details in reviews
        ]  # fmt: skip

    def findings(self, pr_key: str, ids: Sequence[str]) -> dict[str, Finding]:
        """Some of a PR's, by id. They lie together on the disk, so the search goes by the PR."""
        sql = f"""SELECT {FINDING_COLUMNS} FROM findings
            WHERE pr_key = ? AND +id IN (SELECT value FROM json_each(?))"""
        found = map(finding_from_row, self._db.rows(sql, [pr_key, to_json(ids)]))
        return {finding.id: finding for finding in found}

    def statuses(self, run: RunKey) -> dict[str, ReviewStatus]:
        """By PR key, without loading findings."""
        sql = (
            "SELECT pr_key, status FROM reviews JOIN runs ON runs.id = run_id WHERE agent = ? "
            "AND round = ?"
        )
        return dict(self._db.rows(sql, run))

    def runs(self) -> dict[RunKey, str]:
        """Each run and when it began, oldest first."""
        rows = self._db.rows("SELECT agent, round, created_at FROM runs ORDER BY id")
        return {RunKey(agent, round_): created_at for agent, round_, created_at in rows}

    def agents_of(self, pr_keys: Sequence[str]) -> list[str]:
        """Those with a review of any of these PRs."""
        return self._db.column(
            """SELECT DISTINCT agent FROM reviews JOIN runs ON runs.id = run_id
            WHERE pr_key IN (SELECT value FROM json_each(?)) ORDER BY agent""",
            [to_json(pr_keys)],
        )

    def succeeded(self, agent: str) -> set[tuple[RunKey, str]]:
        """The run and the PR of each of an agent's ok reviews."""
        rows = self._db.rows(
            """SELECT round, pr_key FROM reviews JOIN runs ON runs.id = run_id
            WHERE agent = ? AND status = 'ok'""",
            [agent],
        )
        return {(RunKey(agent, round_), key) for round_, key in rows}

    def files_named(self, agent: str) -> list[str]:
        """Those that any of an agent's findings is in."""
        return self._db.column(
            """SELECT DISTINCT file FROM runs CROSS JOIN reviews ON runs.id = reviews.run_id
            CROSS JOIN findings USING (pr_key, run_id) WHERE agent = ? AND file IS NOT NULL""",
            [agent],
        )

    def agents(self) -> list[str]:
        return list(dict.fromkeys(run.agent for run in self.runs()))


class Prompts:
    """The prompt and the note under which each configuration's reviews were made."""

    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def of(self, address: str) -> Described:
        rows = self._db.rows("SELECT prompt, note FROM configurations WHERE agent = ?", [address])
        return next((Described(*row) for row in rows), UNDESCRIBED)

    def save(self, address: str, described: Described) -> None:
        if described == UNDESCRIBED:
            self._db.write("DELETE FROM configurations WHERE agent = ?", [address])
        else:
            self._db.write(
                "INSERT OR REPLACE INTO configurations VALUES (?, ?, ?)", [address, *described]
            )
