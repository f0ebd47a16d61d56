"""Recognising a fault that an earlier trace, or mining, has proposed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rbtui.core.golden import proposals
from rbtui.core.mining.fault_messages import ADVISORY_ID
from rbtui.core.mining.routes import routes_of, taken_route, traced_source
from rbtui.flows.golden.edit import GoldenRow, rows_of
from rbtui.flows.mining.faults.rows import Fault, names_of
from rbtui.flows.workspace import Workspace


class _Stored(NamedTuple):
    row: GoldenRow
    fixes: set[str]
    names: set[str]
    title: object


def _texts(values: Iterable[Any]) -> set[str]:
    """Sources are open, so each value may be a text, a list of them or anything else."""
    flat = (one for value in values for one in (value if isinstance(value, list) else [value]))
    return {one.upper() for one in flat if isinstance(one, str)}


class EarlierFaults:
    """The golden findings of one repository that came from fixes."""

    def __init__(self, workspace: Workspace, nwo: str) -> None:
        keys = [pr.key for pr in workspace.store.prs.all() if pr.nwo == nwo]
        self._stored = [
            _Stored(
                row,
                _texts([source.get("commit"), source.get("fixes")]),
                _texts([bug.get("id"), bug.get("aliases")]),
                bug.get("title"),
            )
            for row in rows_of(workspace, keys)
            # A mined proposal may have been discarded only for being on the wrong PR.
            if row.entry.membership != "removed" or traced_source(row.finding)
            for source in proposals.sources_of(row.finding)
            if source.get("type") in (proposals.LATER_FIX, proposals.REVERT)
            for bug in [source["bug"] if isinstance(source.get("bug"), dict) else {}]
        ]

    @property
    def traced_fixes(self) -> set[str]:
        traced = (one for one in self._stored if traced_source(one.row.finding))
        return {sha.lower() for one in traced for sha in one.fixes}

    @property
    def suspects(self) -> set[str]:
        """Commits that more likely than not brought a fault which stands on another PR."""
        findings = (
            one.row.finding for one in self._stored if one.row.entry.membership != "removed"
        )
        return {
            route.commit
            for finding in findings
            for route in routes_of(finding)
            if route.head and route.probability > 0.5 and route != taken_route(finding)
        }

    def claim(self, fault: Fault) -> GoldenRow | None:
        """The fault's finding, which then is no other fault's."""
        names, fixes = names_of(fault.bug), _texts(fault.shas)

        def is_same(one: _Stored) -> bool:
            if shared := names & one.names:
                # Two lists may both number their rows from 1.
                unique = any(map(ADVISORY_ID.fullmatch, shared)) or one.title == fault.bug.title
                return unique or bool(fixes & one.fixes)
            return bool(fixes & one.fixes) and not (names and one.names)

        same = sorted(
            filter(is_same, self._stored), key=lambda s: s.row.entry.membership == "removed"
        )
        self._stored = [one for one in self._stored if one not in same]
        return same[0].row if same else None
