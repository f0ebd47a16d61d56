"""Merging a pack's records into the workspace. The caller holds a transaction around it all."""

from collections import Counter

from rbtui.core.text import counted
from rbtui.store.connection import now
from rbtui.store.findings.rows import CONTENT_COLUMNS, INPUT_HASH, SAVE_CLAIMS
from rbtui.store.packs.incoming import Incoming

_PR_BLANKS = """repo base head title body url language lines_added lines_removed files_changed
repo_size_kb landed""".split()  # noqa: SIM905
_CONTENT = ("position", *CONTENT_COLUMNS)
_FINDING = ", ".join(_CONTENT)
_THEIR_FINDING = ", ".join(f"{name} = excluded.{name}" for name in (*_CONTENT, "input_hash"))
_OUR_GOLDEN = "(SELECT * FROM main.findings WHERE run_id IS NULL)"


def _differ(ours: str, theirs: str) -> str:
    return f"(EXISTS ({ours} EXCEPT {theirs}) OR EXISTS ({theirs} EXCEPT {ours}))"


def _imported(golden: str) -> str:
    return f"SELECT id, position, label FROM {golden} WHERE pr_key = theirs.key AND imported"


def _states_golden(golden: str, side: str) -> str:
    """It has imported golden findings, or says that the PR is clean."""
    none = f"NOT EXISTS (SELECT 1 FROM {golden} WHERE pr_key = theirs.key AND NOT imported)"
    return f"(EXISTS ({_imported(golden)}) OR ({side}.has_golden AND {none}))"


_BOTH_PRS = "pack.pull_requests AS theirs JOIN main.pull_requests AS ours USING (key)"
_OTHER_COMMITS = f"""SELECT key FROM {_BOTH_PRS}
    WHERE nullif(ours.base, '') <> nullif(theirs.base, '')
        OR nullif(ours.head, '') <> nullif(theirs.head, '')"""
_OTHER_GOLDEN = f"""SELECT key FROM {_BOTH_PRS}
    WHERE {_states_golden(_OUR_GOLDEN, "ours")} AND {_states_golden("pack.golden", "theirs")}
        AND {_differ(_imported(_OUR_GOLDEN), _imported("pack.golden"))}"""
# As when two people promote one finding, each with a label of their own.
_OTHER_LABELS = """SELECT id, ours.pr_key AS key, theirs.label
    FROM pack.golden AS theirs JOIN main.findings AS ours USING (id)
    WHERE ours.label <> theirs.label AND NOT (ours.imported AND theirs.imported)"""
_CONTESTED = "(SELECT key FROM pack.other_golden UNION SELECT key FROM pack.other_labels)"
_OTHER_FINDINGS = _differ(
    """SELECT id, position, label FROM main.findings
    WHERE pr_key = theirs.pr_key AND run_id = theirs.run_id""",
    """SELECT id, position, label FROM pack.findings
    WHERE pr_key = theirs.pr_key AND agent = theirs.agent AND round = theirs.round""",
)
_NEW_REVIEWS = "(SELECT pr_key, agent, round, run_id FROM pack.reviews WHERE standing = 'new')"
_VALID = "json_extract({}.label, '$.valid')"


class Merge:
    """Call `conflicts`, then `apply`. `added` and `notices` then say what it did."""

    def __init__(self, incoming: Incoming) -> None:
        self._db = incoming.db
        self._replace = False
        self.added: Counter[str] = Counter()
        self.notices: list[str] = []

    def conflicts(self) -> list[str]:
        """The results that both sides have, and that differ."""
        db = self._db
        db.write(
            """INSERT OR IGNORE INTO main.runs (agent, round, created_at)
            SELECT * FROM pack.runs ORDER BY rowid"""
        )
        db.write(
            """UPDATE pack.reviews AS theirs SET run_id =
            (SELECT id FROM main.runs WHERE agent = theirs.agent AND round = theirs.round)"""
        )
        # A result takes the place of a failure, and a failure the place of nothing.
        db.write(
            f"""UPDATE pack.reviews AS theirs SET standing = coalesce((
                SELECT CASE WHEN theirs.status <> 'ok' THEN 'known'
                    WHEN ours.status <> 'ok' THEN 'new'
                    WHEN {_OTHER_FINDINGS} THEN 'conflict' ELSE 'known' END
                FROM main.reviews AS ours WHERE pr_key = theirs.pr_key AND run_id = theirs.run_id
            ), 'new')"""
        )
        db.write(f"CREATE TABLE pack.other_commits AS {_OTHER_COMMITS}")
        db.write(f"CREATE TABLE pack.other_golden AS {_OTHER_GOLDEN}")
        db.write(f"CREATE TABLE pack.other_labels AS {_OTHER_LABELS}")
        return db.column(
            f"""SELECT 'the commits of ' || key FROM pack.other_commits
            UNION ALL SELECT 'the golden findings of ' || key FROM {_CONTESTED}
            UNION ALL SELECT agent || '''s findings for ' || pr_key || ' in round ' || round
            FROM pack.reviews WHERE standing = 'conflict'"""
        )

    def apply(self, replace: bool, author: str) -> None:
        """Where results conflict, the pack's win if `replace`, and otherwise those here."""
        self._replace = replace
        self._pull_requests()
        self._golden(author)
        self._reviews()
        self._judges()
        self._answers()
        self._configurations_and_rules()
        self._scores()

    def _write(self, sql: str, counted_as: str = "") -> None:
        changed = self._db.write(sql, {"replace": self._replace})
        if counted_as:
            self.added[counted_as] += changed

    def _pull_requests(self) -> None:
        columns = ", ".join(["key", "nwo", "number", "kind", "has_golden", *_PR_BLANKS])
        self._write(
            f"""INSERT OR IGNORE INTO main.pull_requests ({columns})
            SELECT {columns} FROM pack.pull_requests ORDER BY rowid""",
            "PR",
        )
        for name in _PR_BLANKS:
            self._write(
                f"""UPDATE main.pull_requests AS ours SET {name} = theirs.{name}
                FROM pack.pull_requests AS theirs
                WHERE theirs.key = ours.key AND theirs.{name} <> '' AND (
                    coalesce(ours.{name}, '') = '' OR (:replace AND ours.key IN pack.other_commits)
                )"""
            )
        self._write(
            """UPDATE main.pull_requests SET has_golden = 1
            WHERE NOT has_golden AND key IN (SELECT key FROM pack.pull_requests WHERE has_golden)"""
        )
        self._write(
            "INSERT OR IGNORE INTO main.sets (name) SELECT name FROM pack.sets ORDER BY rowid",
            "set",
        )
        self._write(
            """INSERT OR IGNORE INTO main.set_members
            SELECT id, pr_key FROM pack.set_members AS theirs JOIN main.sets USING (name)
            ORDER BY theirs.rowid""",
            "set member",
        )
        self._write(
            """INSERT OR IGNORE INTO main.mined_prs
            SELECT set_name, pr_key, last_commit FROM pack.mined_prs"""
        )

    def _golden(self, author: str) -> None:
        self._write(
            """INSERT INTO main.golden_log
                (pr_key, author, summary, created_at, origin, import_hash)
            SELECT * FROM pack.golden_log
            WHERE (pr_key, author, summary, created_at) NOT IN
                (SELECT pr_key, author, summary, created_at FROM main.golden_log)
            ORDER BY rowid"""
        )
        if self._replace:
            self._db.write(
                f"""INSERT INTO main.golden_log (pr_key, author, summary, created_at, origin)
                SELECT key, ?, 'Replaced from a pack', ?, 'file' FROM {_CONTESTED}""",
                [author, now()],
            )
        # The losing side's imported findings stay as removed ones, as after any other import.
        self._write(
            """UPDATE main.findings SET membership = 'removed', imported = 0
            WHERE :replace AND run_id IS NULL AND imported AND pr_key IN pack.other_golden"""
        )
        self._write(
            """UPDATE pack.golden SET membership = 'removed', imported = 0
            WHERE NOT :replace AND imported AND pr_key IN pack.other_golden"""
        )
        self._write(
            f"""INSERT INTO main.findings (id, pr_key, membership, imported, {_FINDING}, input_hash)
            SELECT id, pr_key, membership, imported, {_FINDING}, {INPUT_HASH}
            FROM pack.golden WHERE true
            ON CONFLICT (id) DO UPDATE
            SET membership = excluded.membership, imported = excluded.imported, {_THEIR_FINDING}
            WHERE NOT imported AND excluded.imported
                AND (:replace OR label = excluded.label)""",
            "golden finding",
        )
        self._write(
            """UPDATE main.findings AS ours SET label = theirs.label
            FROM pack.other_labels AS theirs
            WHERE :replace AND theirs.id = ours.id AND theirs.label <> ours.label""",
            "golden finding",
        )
        # A proposal can have been accepted, or have gained evidence, on the other side.
        self._write(
            """UPDATE main.findings AS ours SET membership = theirs.membership
            FROM pack.golden AS theirs WHERE theirs.id = ours.id AND NOT ours.imported
            AND (ours.membership, theirs.membership) IN (VALUES
                ('removed', 'proposed'), ('removed', 'accepted'), ('proposed', 'accepted'))""",
            "golden finding",
        )
        self._write(
            """UPDATE main.findings AS ours SET source = theirs.source
            FROM pack.golden AS theirs WHERE theirs.id = ours.id AND NOT ours.imported
            AND coalesce(json_array_length(theirs.source, '$.sources'), 0)
                > coalesce(json_array_length(ours.source, '$.sources'), 0)"""
        )

    def _reviews(self) -> None:
        self._write(
            "UPDATE pack.reviews SET standing = 'new' WHERE :replace AND standing = 'conflict'"
        )
        self._write(
            """INSERT INTO main.reviews (pr_key, run_id, status, duration_ms, usage, details)
            SELECT pr_key, run_id, status, duration_ms, usage, details FROM pack.reviews
            WHERE standing = 'new'
            ON CONFLICT (pr_key, run_id) DO UPDATE
            SET status = excluded.status, duration_ms = excluded.duration_ms,
                usage = excluded.usage, details = excluded.details""",
            "review",
        )
        self._write(
            """DELETE FROM main.findings WHERE id IN (
                SELECT id FROM pack.reviews JOIN main.findings USING (pr_key, run_id)
                WHERE standing = 'new' AND id NOT IN (SELECT id FROM pack.findings))"""
        )
        self._write(
            f"""INSERT INTO main.findings (id, pr_key, run_id, {_FINDING}, input_hash)
            SELECT id, pr_key, run_id, {_FINDING}, {INPUT_HASH}
            FROM pack.findings JOIN {_NEW_REVIEWS} USING (pr_key, agent, round) WHERE true
            ON CONFLICT (id) DO UPDATE SET {_THEIR_FINDING}""",
            "finding",
        )
        new = f"(pr_key, run_id) IN (SELECT pr_key, run_id FROM {_NEW_REVIEWS})"
        self._write(f"{SAVE_CLAIMS} WHERE {new}")
        self._write("INSERT OR IGNORE INTO main.claims SELECT * FROM pack.claims")
        self._write(f"DELETE FROM main.outside_findings WHERE {new}")
        self._write(
            f"""INSERT INTO main.outside_findings (pr_key, run_id, {_FINDING})
            SELECT pr_key, run_id, {_FINDING}
            FROM pack.outside_findings JOIN {_NEW_REVIEWS} USING (pr_key, agent, round)"""
        )
        columns = """pr_key, agent, round, number, ended_at, status, exit_code, duration_ms, error,
            usage, log, output"""
        self._write(
            f"""INSERT INTO main.attempts ({columns}) SELECT {columns} FROM pack.attempts
            WHERE (pr_key, agent, round) NOT IN
                (SELECT pr_key, agent, round FROM pack.reviews WHERE standing = 'conflict')
            ORDER BY rowid
            ON CONFLICT (agent, round, pr_key, ended_at, number) DO UPDATE
            SET log = excluded.log, output = excluded.output
            WHERE (log, output) = ('', x'') AND (excluded.log, excluded.output) <> ('', x'')""",
            "attempt",
        )

    def _judges(self) -> None:
        self._write(
            """INSERT OR IGNORE INTO main.judges (name, fingerprint, details, current)
            SELECT name, fingerprint, details, current AND name NOT IN
                (SELECT name FROM main.judges WHERE current)
            FROM pack.judges ORDER BY id"""
        )
        self._write(
            """UPDATE pack.judges AS theirs SET local_id = (SELECT id FROM main.judges
            WHERE name = theirs.name AND fingerprint = theirs.fingerprint)"""
        )
        for name in self._db.column(
            """SELECT name FROM pack.judges
            WHERE current AND local_id NOT IN (SELECT id FROM main.judges WHERE current)"""
        ):
            self.notices.append(
                f"The pack's judge {name} has another fingerprint than the one here, so its "
                "answers "
                "are stored but not used."
            )

    def _answers(self) -> None:
        """One judge should give one answer, but processors round differently."""
        judged = """CROSS JOIN pack.judges AS judge ON judge.id = theirs.judge_id
            CROSS JOIN main.findings AS finding ON finding.id = theirs.finding_id"""
        same = """ours.finding_id = theirs.finding_id AND ours.judge_id = local_id
            AND ours.input_hash = theirs.input_hash"""
        differing = self._db.value(
            f"""SELECT (
                SELECT count(*) FROM pack.comparisons AS theirs {judged}
                CROSS JOIN main.comparisons AS ours ON {same} AND ours.golden_id = theirs.golden_id
                WHERE ours.linked <> theirs.linked
            ) + (
                SELECT count(*) FROM pack.assessments AS theirs {judged}
                CROSS JOIN main.assessments AS ours ON {same}
                WHERE {_VALID.format("ours")} <> {_VALID.format("theirs")}
            ) + (
                SELECT count(*) FROM pack.hosted_coverage AS theirs
                JOIN main.hosted_coverage AS ours USING (judge, pr_key, agent, golden_id)
                WHERE ours.covered <> theirs.covered
            )"""
        )
        if differing:
            won = "The pack's were taken" if self._replace else "Those here were kept"
            self.notices.append(
                f"The same judge answered {counted(differing, 'question')} differently. {won}."
            )
        self._write(
            f"""INSERT INTO main.comparisons
            SELECT finding_id, local_id, golden_id, linked, probability, reason, judged_at,
                theirs.input_hash
            FROM pack.comparisons AS theirs {judged}
            CROSS JOIN main.findings AS golden ON golden.id = golden_id
            WHERE theirs.input_hash = finding.input_hash || golden.input_hash
            ON CONFLICT (finding_id, judge_id, golden_id) DO UPDATE
            SET linked = excluded.linked, probability = excluded.probability,
                reason = excluded.reason, judged_at = excluded.judged_at,
                input_hash = excluded.input_hash
            WHERE input_hash <> excluded.input_hash
                OR (linked IS NULL AND excluded.linked IS NOT NULL)
                OR (:replace AND linked <> excluded.linked)""",
            "judgment",
        )
        self._write(
            f"""INSERT INTO main.assessments AS ours
            SELECT finding_id, local_id, theirs.label, probability, error, judged_at,
                theirs.input_hash, context_hash
            FROM pack.assessments AS theirs {judged} WHERE theirs.input_hash = finding.input_hash
            ON CONFLICT (finding_id, judge_id) DO UPDATE
            SET label = excluded.label, probability = excluded.probability,
                error = excluded.error, judged_at = excluded.judged_at,
                input_hash = excluded.input_hash, context_hash = excluded.context_hash
            WHERE ours.input_hash <> excluded.input_hash OR (error <> '' AND excluded.error = '')
                OR (:replace AND {_VALID.format("ours")} <> {_VALID.format("excluded")})""",
            "judgment",
        )
        self._write(
            """INSERT INTO main.hosted_coverage SELECT * FROM pack.hosted_coverage WHERE true
            ON CONFLICT (judge, pr_key, agent, golden_id) DO UPDATE SET covered = excluded.covered
            WHERE :replace AND covered <> excluded.covered""",
            "judgment",
        )

    def _configurations_and_rules(self) -> None:
        self._write(
            """INSERT INTO main.configurations SELECT * FROM pack.configurations WHERE true
            ON CONFLICT (agent) DO UPDATE SET prompt = iif(prompt = '', excluded.prompt, prompt),
                note = iif(note = '' OR (:replace AND excluded.note <> ''), excluded.note, note)"""
        )
        self._write(
            """INSERT INTO main.standing_rules SELECT * FROM pack.standing_rules WHERE true
            ON CONFLICT (uid) DO UPDATE SET withdrawn_at = excluded.withdrawn_at
            WHERE withdrawn_at IS NULL AND excluded.withdrawn_at IS NOT NULL""",
            "standing rule",
        )

    def _scores(self) -> None:
        columns = self._columns("publications")
        self._write(
            f"INSERT OR IGNORE INTO main.publications ({columns}) SELECT * FROM pack.publications",
            "publication",
        )
        columns = self._columns("score_snapshots")
        self._write(
            f"""INSERT INTO main.score_snapshots ({columns})
            SELECT (SELECT coalesce(max(snapshot), 0) + 1 FROM main.score_snapshots) + {columns}
            FROM pack.score_snapshots WHERE (taken_at, set_name, judge) NOT IN
                (SELECT taken_at, set_name, judge FROM main.score_snapshots)""",
            "stored score",
        )
        if self.added["stored score"]:
            # The highest number is the latest, so the two histories are numbered again as one.
            self._write(
                """UPDATE main.score_snapshots AS ours SET snapshot = -place FROM (
                    SELECT snapshot, row_number() OVER (ORDER BY min(taken_at), snapshot) AS place
                    FROM main.score_snapshots GROUP BY snapshot
                ) AS ordered WHERE ordered.snapshot = ours.snapshot"""
            )
            self._write("UPDATE main.score_snapshots SET snapshot = -snapshot")

    def _columns(self, table: str) -> str:
        return ", ".join(self._db.column("SELECT name FROM pragma_table_info(?, 'pack')", [table]))
