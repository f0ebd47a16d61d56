"""People's decisions, which are only ever appended."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rbtui.core.records import Claim, claim_id, make_claim
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.verdicts import CARRIED, CLAIM_KINDS, Kind, NewVerdict, Verdict, first_uid
from rbtui.store.connection import Connection, to_json
from rbtui.store.findings.rows import storable
from rbtui.store.standing_rules import StandingRules

CLAIM_COLUMNS = ", ".join(Claim._fields)
_NO_CLAIM = (None,) * len(Claim._fields)


def decision_from_row(row: Sequence[Any]) -> Verdict:
    uid, pr_key, kind, subject, value, other, reason, author, at, origin, settles = row[:11]
    change = NewVerdict(kind, subject, json.loads(value), other, reason)
    claim = make_claim(*row[11:-1]) if row[-1] else None
    settled = tuple(json.loads(settles))
    return Verdict(uid, pr_key, change, author, at, origin, settled, claim, row[-1])


class Decisions:
    def __init__(self, connection: Connection) -> None:
        self._db = connection
        # By PR and uid. A verdict never changes, and each key press reads them all.
        self._parsed: dict[str, dict[str, Verdict]] = {}

    def append(self, decisions: Iterable[Verdict]) -> int:
        """Gives how many were new. Known uids are skipped, so two histories merge."""
        sql = f"INSERT OR IGNORE INTO decisions VALUES ({', '.join('?' * 17)})"
        decisions = list(decisions)
        claims = self._claims([d.change.subject for d in decisions if d.change.kind in CLAIM_KINDS])
        return self._db.write_many(sql, [self._to_row(one, claims) for one in decisions])

    def _to_row(self, verdict: Verdict, claims: Mapping[str, Claim]) -> tuple[Any, ...]:
        kind, subject, value, other, reason = verdict.change
        claim = (verdict.claim or claims.get(subject)) if kind in CLAIM_KINDS else None
        return (
            verdict.uid, verdict.pr_key, kind, subject, to_json(value), other, storable(reason),
            storable(verdict.author), verdict.created_at, verdict.origin, to_json(verdict.settles),
            *(claim or _NO_CLAIM), claim_id(verdict.pr_key, *claim) if claim else "",
        )  # fmt: skip

    def _claims(self, finding_ids: Sequence[str]) -> dict[str, Claim]:
        """A golden finding makes none."""
        sql = f"""SELECT id, {CLAIM_COLUMNS} FROM findings
            WHERE id IN (SELECT value FROM json_each(?)) AND +run_id IS NOT NULL"""
        return {id_: Claim(*rest) for id_, *rest in self._db.rows(sql, [to_json(finding_ids)])}

    def current(self, pr_key: str, history: Sequence[Verdict] | None = None) -> CurrentVerdicts:
        """What stands on a PR, standing rules included. `history` is for a caller that has it."""
        with self._db.snapshot():
            history = self.of_pr(pr_key) if history is None else history
            sql = "SELECT finding_id, claim_id FROM claims WHERE pr_key = ?"
            ruled = StandingRules(self._db).verdicts(pr_key)
            claims = dict(self._db.rows(sql, [pr_key])) if history or ruled else {}
            return CurrentVerdicts(history, claims, ruled)

    def first_origins(self, verdicts: Iterable[Verdict]) -> dict[str, str]:
        """How each was given, by its uid. For a carried copy, that is how its original was."""
        verdicts = list(verdicts)
        firsts = [first_uid(verdict.uid) for verdict in verdicts if verdict.origin == CARRIED]
        sql = "SELECT uid, origin FROM decisions WHERE uid IN (SELECT value FROM json_each(?))"
        origins = dict(self._db.rows(sql, [to_json(firsts)])) if firsts else {}
        return {one.uid: origins.get(first_uid(one.uid), one.origin) for one in verdicts}

    def latest_by_author(self, pr_key: str) -> dict[str, str]:
        """When each person last gave a verdict on a PR."""
        sql = "SELECT author, max(created_at) FROM decisions WHERE pr_key = ? GROUP BY author"
        return dict(self._db.rows(sql, [pr_key]))

    def authors(self) -> list[str]:
        """Those who have said whether a finding is true, or matches."""
        sql = "SELECT DISTINCT author FROM decisions WHERE kind IN ('valid', 'link') ORDER BY 1"
        return self._db.column(sql)

    def reasons(self) -> list[str]:
        """Those that were given for false findings and not undone, in the order of first use."""
        sql = """SELECT value FROM decisions WHERE kind = 'reason' AND json_quote(uid) NOT IN
            (SELECT value FROM decisions WHERE kind = 'retraction')
            GROUP BY value ORDER BY min(created_at)"""
        return [str(json.loads(value)) for value in self._db.column(sql)]

    def rules_of_findings(self, finding_ids: Sequence[str]) -> dict[str, str | None]:
        """The rule of each of these findings that is still stored."""
        sql = "SELECT id, rule FROM findings WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._db.rows(sql, [to_json(finding_ids)]))

    def pr_keys(self, *kinds: Kind) -> set[str]:
        """The PRs on which a verdict of one of these kinds was ever given."""
        sql = "SELECT DISTINCT pr_key FROM decisions WHERE kind IN (SELECT value FROM json_each(?))"
        return set(self._db.column(sql, [to_json(kinds)]))

    def of_pr(self, pr_key: str) -> list[Verdict]:
        """Oldest first, retracted ones and retractions included."""
        sql = "SELECT uid FROM decisions WHERE pr_key = ? ORDER BY created_at, uid"
        known, uids = self._parsed.get(pr_key, {}), self._db.column(sql, [pr_key])
        if new := [uid for uid in uids if uid not in known]:
            sql = "SELECT * FROM decisions WHERE uid IN (SELECT value FROM json_each(?))"
            rows = self._db.rows(sql, [to_json(new)])
            known = known | {row[0]: decision_from_row(row) for row in rows}
        # A rescan goes back and forth between two PRs.
        other = [one for one in self._parsed.items() if one[0] != pr_key][-1:]
        self._parsed = dict([*other, (pr_key, known)])
        return list(map(known.__getitem__, uids))

    def last_number(self) -> int:
        """Verdicts are numbered as they arrive."""
        return int(self._db.value("SELECT coalesce(max(rowid), 0) FROM decisions"))

    def originals(self, pr_keys: Sequence[str]) -> list[tuple[str, str, int, str | None]]:
        """These PRs' own verdicts, and the copies whose original none of them has.

        Each is given as its PR's key, its uid, its number and its finding's file.
        """
        sql = """WITH keys AS (SELECT value FROM json_each(?1))
            SELECT pr_key, uid, rowid, (SELECT file FROM findings WHERE id = subject)
            FROM decisions AS one WHERE pr_key IN keys AND (
                origin <> ?2 OR NOT EXISTS (
                    SELECT 1 FROM decisions
                    WHERE uid >= substr(one.uid, 1, instr(one.uid, '.') - 1)
                        AND uid < substr(one.uid, 1, instr(one.uid, '.') - 1) || '/'
                        AND origin <> ?2 AND +pr_key IN keys))"""
        return self._db.rows(sql, [to_json(pr_keys), CARRIED])

    def all(self) -> list[Verdict]:
        sql = "SELECT * FROM decisions ORDER BY created_at, uid"
        return [decision_from_row(row) for row in self._db.rows(sql)]
