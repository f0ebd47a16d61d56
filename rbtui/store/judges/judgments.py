"""Judges, and their comparisons and labels."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from rbtui.core.judgments import UNSURE_BAND, Assessment, Comparison, JudgeIdentity
from rbtui.store.connection import Connection, to_json
from rbtui.store.findings.rows import label_from_json, label_to_json, storable

_OF_REVIEWS = """pr_key = :pr
    AND (:agent IS NULL OR run_id IN (SELECT id FROM runs WHERE agent = :agent))"""
_OF_PR = f"judge_id = :judge AND {_OF_REVIEWS}"
# An answer counts only while both findings read as they did when it was given.
_CURRENT = """comparisons.input_hash = findings.input_hash
    || (SELECT input_hash FROM findings AS golden WHERE golden.id = golden_id)"""
_UNLINKED = {linked: Comparison(linked) for linked in (False, None)}


class Judges:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def register(self, judge: JudgeIdentity, *, current: bool = True) -> None:
        """Record a judge, and make its name stand for this fingerprint.

        With `current` false it does so only if the name is new. Answers of other fingerprints stay.
        """
        details = to_json(dict(judge.details))
        with self._db.transaction():
            self._db.write(
                """INSERT INTO judges (name, fingerprint, details, current) VALUES (?, ?, ?, 0)
                ON CONFLICT (name, fingerprint) DO UPDATE SET details = excluded.details""",
                [judge.name, judge.fingerprint, details],
            )
            if current or self.current(judge.name) is None:
                self._db.write(
                    "UPDATE judges SET current = (fingerprint = ?) WHERE name = ?",
                    [judge.fingerprint, judge.name],
                )

    def all(self, *, past: bool = False) -> list[JudgeIdentity]:
        """Each name's current fingerprint; with `past`, the earlier ones too."""
        rows = self._db.rows(
            "SELECT name, fingerprint, details FROM judges WHERE current OR ? ORDER BY id", [past]
        )
        return [JudgeIdentity(name, mark, json.loads(details)) for name, mark, details in rows]

    def current(self, name: str) -> JudgeIdentity | None:
        return next((judge for judge in self.all() if judge.name == name), None)

    def _id(self, judge: JudgeIdentity) -> int | None:
        sql = "SELECT id FROM judges WHERE name = ? AND fingerprint = ?"
        judge_id: int | None = self._db.value(sql, [judge.name, judge.fingerprint])
        return judge_id

    def save_comparisons(
        self, judge: JudgeIdentity, answers: Iterable[tuple[str, str, Comparison]]
    ) -> int:
        """Store (finding id, golden id, answer) for a registered judge. Gives how many changed.

        An answer about a finding that was replaced meanwhile is dropped.
        """
        judge_id, time_now = self._id(judge), int(time.time())
        return self._db.write_many(
            """INSERT INTO comparisons
            SELECT finding.id, ?, golden.id, ?, ?, ?, ?, finding.input_hash || golden.input_hash
            FROM findings AS finding, findings AS golden WHERE finding.id = ? AND golden.id = ?
            ON CONFLICT (finding_id, judge_id, golden_id) DO UPDATE
            SET linked = excluded.linked, probability = excluded.probability,
                reason = excluded.reason, judged_at = excluded.judged_at,
                input_hash = excluded.input_hash
            WHERE (linked, probability, reason, input_hash) IS NOT
                (excluded.linked, excluded.probability, excluded.reason, excluded.input_hash)""",
            (
                (judge_id, a.linked, a.probability, storable(a.reason), time_now, finding, golden)
                for finding, golden, a in answers
            ),
        )

    def save_assessments(
        self, judge: JudgeIdentity, answers: Iterable[tuple[str, Assessment]], context: str = ""
    ) -> int:
        """Like `save_comparisons`, for (finding id, answer).

        `context` is a hash of the PR's description and code, if the judge read them.
        """
        judge_id, time_now = self._id(judge), int(time.time())
        return self._db.write_many(
            """INSERT INTO assessments
            SELECT id, ?, ?, ?, ?, ?, input_hash, ? FROM findings WHERE id = ?
            ON CONFLICT (finding_id, judge_id) DO UPDATE
            SET label = excluded.label, probability = excluded.probability,
                error = excluded.error, judged_at = excluded.judged_at,
                input_hash = excluded.input_hash, context_hash = excluded.context_hash
            WHERE (label, probability, error, input_hash, context_hash) IS NOT (excluded.label,
                excluded.probability, excluded.error, excluded.input_hash, excluded.context_hash)
            """,
            (
                (
                    judge_id,
                    label_to_json(a.label),
                    a.probability,
                    storable(a.error),
                    time_now,
                    context,
                    finding_id,
                )
                for finding_id, a in answers
            ),
        )

    def drop_assessments(
        self, judge: JudgeIdentity, pr_key: str, context: Callable[[], str]
    ) -> None:
        """Those for which the judge read another description or other code than `context` gives."""
        read = f"FROM findings CROSS JOIN assessments ON finding_id = id WHERE {_OF_PR}"
        scope = {"pr": pr_key, "judge": self._id(judge), "agent": None}
        if self._db.value(f"SELECT 1 {read} AND context_hash <> '' LIMIT 1", scope):
            self._db.write(
                f"""DELETE FROM assessments WHERE judge_id = :judge AND finding_id IN
                (SELECT id {read} AND context_hash NOT IN ('', :context))""",
                scope | {"context": context()},
            )

    def comparisons(
        self, judge: JudgeIdentity, pr_key: str, agent: str | None = None
    ) -> dict[str, dict[str, Comparison]]:
        """By finding id, then golden id."""
        found: dict[str, dict[str, Comparison]] = defaultdict(dict)
        # Ids and reasons repeat, and a workspace holds hundreds of thousands of them.
        shared: Callable[[str, str], str] = {}.setdefault  # type: ignore[assignment]
        record = partial(tuple.__new__, Comparison)  # half the cost of calling the class
        for finding_id, golden_id, linked, probability, reason in self._db.rows(
            f"""SELECT finding_id, golden_id, linked, probability, reason
            FROM findings CROSS JOIN comparisons ON finding_id = id
            WHERE {_OF_PR} AND {_CURRENT}""",
            {"pr": pr_key, "judge": self._id(judge), "agent": agent},
        ):
            found[finding_id][shared(golden_id, golden_id)] = record(
                (None if linked is None else linked != 0, probability, shared(reason, reason))
            )
        return dict(found)

    def links(
        self, judge: JudgeIdentity, pr_key: str, agent: str | None = None
    ) -> dict[str, dict[str, Comparison]]:
        """`comparisons` in half the time, without reasons or the probability of a sure no."""
        # One number for each answer: a link's probability, an unsure no's negated, or 0 for no.
        rows = self._db.rows(
            f"""SELECT id, (
                SELECT json_group_object(golden_id,
                    CASE WHEN linked THEN coalesce(nullif(probability, 0), 1)
                    WHEN NOT linked AND probability > :unsure THEN -probability ELSE linked END)
                FROM comparisons
                WHERE finding_id = findings.id AND judge_id = :judge AND {_CURRENT}
            ) FROM findings WHERE {_OF_REVIEWS} AND run_id NOT NULL""",
            {"pr": pr_key, "judge": self._id(judge), "agent": agent, "unsure": UNSURE_BAND[0]},
        )
        decoded = json.loads(f"[{','.join([answers for _, answers in rows])}]")
        return {
            finding_id: {
                golden_id: Comparison(sure > 0, abs(sure)) if sure else _UNLINKED[sure]
                for golden_id, sure in answers.items()
            }
            for (finding_id, _), answers in zip(rows, decoded, strict=True)
            if answers
        }

    def assessments(
        self, judge: JudgeIdentity, pr_key: str, agent: str | None = None
    ) -> dict[str, Assessment]:
        rows = self._db.rows(
            f"""SELECT finding_id, assessments.label, probability, error
            FROM findings CROSS JOIN assessments ON finding_id = id
            WHERE {_OF_PR} AND assessments.input_hash = findings.input_hash""",
            {"pr": pr_key, "judge": self._id(judge), "agent": agent},
        )
        return {id_: Assessment(label_from_json(label), p, error) for id_, label, p, error in rows}
