"""Reading a workspace's records for a pack, as they stood at one moment."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from rbtui.store.connection import Connection

# What stays behind: a cache that cannot be cut to some PRs, and the record of migrations.
LOCAL_TABLES = ("chat_answers", "pr_stamps", "_sqlite_migrations")

_PRS = "(SELECT value FROM json_each(:prs))"
_SETS = "(SELECT value FROM json_each(:sets))"
_WHOLE_SETS = "(SELECT value FROM json_each(:whole_sets))"
_RUN = "JOIN (SELECT id AS run_id, agent, round FROM runs) USING (run_id)"
_AGENTS = "(SELECT value FROM json_each(:agents))"
_REVIEWERS = f"(SELECT agent FROM reviews {_RUN} WHERE pr_key IN {_PRS})"
_OF_FINDINGS = f"finding_id IN (SELECT id FROM findings WHERE pr_key IN {_PRS})"
_SOURCES = {
    "settings": "settings WHERE name IN (SELECT value FROM json_each(:settings))",
    "pull_requests": f"pull_requests WHERE key IN {_PRS} ORDER BY rowid",
    "sets": f"sets WHERE name IN {_SETS} ORDER BY id",
    "set_members": f"""set_members JOIN sets ON sets.id = set_id
        WHERE name IN {_SETS} AND pr_key IN {_PRS} ORDER BY set_members.rowid""",
    "mined_prs": f"mined_prs WHERE pr_key IN {_PRS} ORDER BY rowid",
    "golden": f"findings WHERE run_id IS NULL AND pr_key IN {_PRS}",
    "golden_log": f"golden_log WHERE pr_key IN {_PRS} ORDER BY id",
    "agents": f"agents WHERE address IN {_AGENTS} ORDER BY rowid",
    "configurations": f"configurations WHERE agent IN {_AGENTS} OR agent IN {_REVIEWERS}",
    "runs": f"runs WHERE id IN (SELECT run_id FROM reviews WHERE pr_key IN {_PRS}) ORDER BY id",
    "reviews": f"reviews {_RUN} WHERE pr_key IN {_PRS}",
    "findings": f"findings {_RUN} WHERE pr_key IN {_PRS}",
    "outside_findings": f"outside_findings {_RUN} WHERE pr_key IN {_PRS}",
    "claims": f"claims WHERE pr_key IN {_PRS}",
    "attempts": f"attempts WHERE pr_key IN {_PRS} ORDER BY id",
    "judges": f"""judges WHERE name IN (
            SELECT name FROM judges JOIN (
                SELECT judge_id FROM comparisons WHERE {_OF_FINDINGS}
                UNION SELECT judge_id FROM assessments WHERE {_OF_FINDINGS}
            ) ON judge_id = id
            UNION SELECT json_extract(value, '$') FROM settings WHERE name = 'default_judge'
            UNION SELECT judge FROM hosted_coverage WHERE pr_key IN {_PRS}
            UNION SELECT judge FROM score_snapshots WHERE set_name IN {_WHOLE_SETS}
        ) ORDER BY id""",
    "comparisons": f"comparisons WHERE {_OF_FINDINGS}",
    "assessments": f"assessments WHERE {_OF_FINDINGS}",
    "hosted_coverage": f"hosted_coverage WHERE pr_key IN {_PRS}",
    "decisions": f"decisions WHERE pr_key IN {_PRS} ORDER BY created_at, uid",
    "standing_rules": f"""standing_rules
        WHERE nwo IN (SELECT nwo FROM pull_requests WHERE kind = 'scan' AND key IN {_PRS})""",
    "score_snapshots": f"score_snapshots WHERE set_name IN {_WHOLE_SETS} ORDER BY snapshot, agent",
    "publications": f"publications WHERE set_name IN {_WHOLE_SETS} ORDER BY published_at, uid",
}
_WITHOUT_LOGS = {"log": "''", "output": "x''"}


class Dump:
    """Scores and publications are of a set as a whole, so they go only with `whole_sets`."""

    def __init__(self, connection: Connection, logs: bool, **scope: Collection[str]) -> None:
        """`scope` names the `prs`, `sets`, `whole_sets`, `agents` and `settings` to give."""
        self._db = connection
        self._blank = {} if logs else _WITHOUT_LOGS
        self._scope = {name: json.dumps(list(values)) for name, values in scope.items()}

    def rows(self, kind: str, columns: Iterable[str]) -> Iterator[Any]:
        selected = ", ".join(self._blank.get(column, column) for column in columns)
        sql = f"SELECT {selected} FROM {_SOURCES[kind]}"
        with self._db.explained():
            cursor = self._db.database.conn.execute(sql, self._scope)
            # `yield from cursor` would close it when collected, which fails once the database is.
            yield from iter(cursor.fetchone, None)
