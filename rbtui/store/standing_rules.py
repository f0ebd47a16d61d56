"""Standing rules. A withdrawn one keeps its row, so that a pack cannot bring it back."""

from rbtui.core.records import Finding
from rbtui.core.triage.query import Queried
from rbtui.core.triage.standing_rules import StandingRule, rule_verdicts
from rbtui.core.triage.verdicts import Verdict
from rbtui.store.connection import Connection, now
from rbtui.store.findings.rows import storable

_COLUMNS = ", ".join(StandingRule._fields)


class StandingRules:
    def __init__(self, connection: Connection) -> None:
        self._db = connection

    def add(self, rule: StandingRule) -> None:
        sql = f"INSERT INTO standing_rules ({_COLUMNS}) VALUES (?{', ?' * (len(rule) - 1)})"
        self._db.write(sql, list(map(storable, rule)))

    def withdraw(self, uid: str) -> None:
        sql = "UPDATE standing_rules SET withdrawn_at = ? WHERE uid = ? AND withdrawn_at IS NULL"
        self._db.write(sql, [now(), uid])

    def standing(self, nwo: str | None = None) -> list[StandingRule]:
        """Oldest first, of one repository or of all."""
        sql = f"""SELECT {_COLUMNS} FROM standing_rules
            WHERE withdrawn_at IS NULL AND nwo = coalesce(?, nwo) ORDER BY created_at, uid"""
        return [StandingRule(*row) for row in self._db.rows(sql, [nwo])]

    def verdicts(self, pr_key: str) -> list[Verdict]:
        """What the rules say about a scan's findings. They say nothing about any other PR."""
        sql = "SELECT nwo FROM pull_requests WHERE key = ? AND kind = 'scan'"
        if not ((nwo := self._db.value(sql, [pr_key])) and (rules := self.standing(nwo))):
            return []
        sql = """SELECT findings.id, file, rule, agent FROM findings JOIN runs ON runs.id = run_id
            WHERE pr_key = ?"""
        findings = (
            Queried(Finding("", file, rule=rule, id=id_), agent)
            for id_, file, rule, agent in self._db.rows(sql, [pr_key])
        )
        return list(rule_verdicts(rules, pr_key, findings))
