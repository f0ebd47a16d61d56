"""A verdict that holds for every matching finding in a repository's scans."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rbtui.core.triage.query import Queried, Query
from rbtui.core.triage.verdicts import BY_RULE, OUTCOMES, NewVerdict, Verdict


class StandingRule(NamedTuple):
    """An empty `tool`, `rule` or `path` matches all. `verdict` is a key of `OUTCOMES`."""

    uid: str
    nwo: str
    tool: str
    rule: str
    path: str
    verdict: str
    reason: str = ""
    author: str = ""
    created_at: str = ""

    @property
    def scope(self) -> tuple[str, ...]:
        """Of two rules with one scope, only one stands."""
        return self.nwo, self.tool.casefold(), self.rule.casefold(), self.path

    @property
    def query(self) -> Query:
        return Query.of(tool=self.tool, rule=self.rule, path=self.path)

    def as_json(self) -> dict[str, str]:
        names = {"uid": "id", "nwo": "repository"}
        return {names.get(field, field): value for field, value in self._asdict().items()}


def rule_verdicts(
    rules: Sequence[StandingRule], pr_key: str, findings: Iterable[Queried]
) -> Iterator[Verdict]:
    """Of `rules`, oldest first, the newest that matches decides. These are never stored."""
    tests = [
        (rule, rule.query, f"Standing rule {rule.query}{': ' * bool(rule.reason)}{rule.reason}")
        for rule in reversed(rules)
        if rule.verdict in OUTCOMES  # a pack may hold any word
    ]
    deciding: dict[object, tuple[StandingRule, str] | None] = {}
    for one in findings:
        kind_of_finding = one.agent, one.finding.rule, one.finding.file
        if kind_of_finding not in deciding:
            matching = ((rule, why) for rule, query, why in tests if query.matches(one))
            deciding[kind_of_finding] = next(matching, None)
        if found := deciding[kind_of_finding]:
            (rule, why), subject = found, one.finding.id
            kind, value = OUTCOMES[rule.verdict]
            change = NewVerdict(kind, subject, value, reason=why)
            yield Verdict(
                f"{rule.uid}.{subject}", pr_key, change, rule.author, rule.created_at, BY_RULE
            )
