"""The rows on show: filtered, grouped and sorted, with their folds and ticks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from rbtui.core.labels import severity_order
from rbtui.core.triage.query import Queried, Query, tool_name
from rbtui.flows.triage.listing.rows import RowSource, by_place
from rbtui.flows.triage.open_questions import best_chance
from rbtui.flows.triage.queue import UNSURE, QueueQuestion
from rbtui.flows.triage.workbench_state import WorkbenchState

GROUPINGS = ("rule", "file", "tool", "severity", "")
SORTS = ("", "count", "severity", "name")  # the first is the queue's own order
_GROUPED_FROM = 30  # rows of a scan
_MOST_TOOLS = 2  # that a group names; with a dozen reviewers, each row would be a group


@dataclass(frozen=True, slots=True, eq=False)
class RowGroup:
    """A row of two tools' findings is in the group that names both, and in no other."""

    name: str
    rows: list[QueueQuestion]
    size: int
    severity: str | None  # the worst


Item: TypeAlias = QueueQuestion | RowGroup


class Listing:
    """Set `query`, `group_by` and `sort_by` through `arrange`."""

    def __init__(self, state: WorkbenchState) -> None:
        self._state = state
        self.source = RowSource(state)
        self.query, self.group_by, self.sort_by = Query(), "", ""
        self.opened: set[str] = set()  # names of groups
        # Every key of each row, since grouping may change which finding leads it.
        self.ticked: set[tuple[str, str]] = set()
        self._arranged = False
        self._version: object = None
        self._rows: Sequence[QueueQuestion] = ()
        self._groups: list[RowGroup] = []
        self._items: Sequence[Item] | None = None
        self._index: dict[object, int] | None = None
        self._group_places: dict[str, int] = {}

    def arrange(
        self, query: Query | None = None, group_by: str | None = None, sort_by: str | None = None
    ) -> None:
        if query is not None:
            self.query, self.opened = query, set()
        if group_by is not None:
            self.group_by, self.opened = group_by, set()
        self.sort_by = self.sort_by if sort_by is None else sort_by
        if self.sort_by == "count" and not self.group_by:
            self.sort_by = ""
        self._arranged, self._version, self._group_places = True, None, {}

    def group_if_large(self) -> None:
        """Groups a large scan, unless the person has arranged the list."""
        queue = self._state.queue
        if not self._arranged and len(queue) >= _GROUPED_FROM:
            mostly_rules = 2 * sum(bool(row.lead.rule) for row in queue) >= len(queue)
            self.arrange(group_by="rule" if mostly_rules else "file")

    def fold(self, name: str, opened: bool) -> None:
        (self.opened.add if opened else self.opened.discard)(name)
        self._items = self._index = None

    def split(self, row: QueueQuestion) -> None:
        """Give each of its findings a row of its own, whether it is open or decided."""
        self._state.questions.split(row)
        self.source.forget(row.pr_key)
        self._version = None

    def tick(self, rows: Sequence[QueueQuestion]) -> None:
        """Takes the ticks off if all have one."""
        keys = {key for row in rows for key in row.keys}
        self.ticked = self.ticked - keys if all(map(self.is_ticked, rows)) else self.ticked | keys

    def is_ticked(self, row: QueueQuestion) -> bool:
        return not self.ticked.isdisjoint(row.keys)

    @property
    def rows(self) -> Sequence[QueueQuestion]:
        """Those that the filter leaves, in folded groups too."""
        self._catch_up()
        return self._rows

    @property
    def groups(self) -> list[RowGroup]:
        self._catch_up()
        return self._groups

    @property
    def items(self) -> Sequence[Item]:
        """One for each line. It is the same list for as long as nothing in it changes."""
        self._catch_up()
        if self._items is None:
            self._items = (
                self._rows
                if not self.group_by
                else [
                    item
                    for group in self._groups
                    for item in (group, *(group.rows if group.name in self.opened else ()))
                ]
            )
        return self._items

    def unfiltered(self, query: Query | None = None) -> Sequence[QueueQuestion]:
        """The rows that a query chooses from."""
        if (self.query if query is None else query).wants_decided:
            decided = self.source.decided()  # first, since reading a PR may change the queue
            return [*self._state.queue, *decided]
        return self._state.queue

    def findings(self, rows: Iterable[QueueQuestion]) -> list[Queried]:
        return [one for row in rows for one in self.source.queried(row)]

    def narrowed(self, rows: Iterable[QueueQuestion]) -> list[QueueQuestion]:
        """A row is listed if any of its findings matches. These have only those that do."""
        narrowed = []
        for row in rows:
            if self.query and len(row.members) > 1:
                pairs = zip(row.members, self.source.queried(row), strict=True)
                row = row._replace(members=tuple(m for m, one in pairs if self.query.matches(one)))
            narrowed.append(row)
        return narrowed

    def size(self, rows: Sequence[QueueQuestion], *, whole: bool = False) -> int:
        """A scan counts findings, as its receipt does. A benchmark counts questions."""
        if (
            not self._state.only_pr
            or self._state.cache.summary(self._state.only_pr).pr.kind != "scan"
        ):
            return len(rows)
        return sum(len(row.members) for row in (rows if whole else self.narrowed(rows)))

    def line_of(self, item: Item) -> int | None:
        """Where something that was drawn earlier is now."""
        if isinstance(item, RowGroup):
            return self._lines().get(item.name)
        ids = [finding.id for finding in item.findings or [item.lead]]
        return self.line_about(item.pr_key, ids, item.key[1])

    def line_about(
        self, pr_key: str, finding_ids: Sequence[str], golden_id: str | None
    ) -> int | None:
        """The line of a finding's row, or of its folded group. None stands for any golden id."""
        if self.items is self._state.queue and not self._state.only_pr:  # too long to go through
            return self._state.questions.row_of(pr_key, finding_ids, golden_id)
        lines = self._lines()
        return next(
            (lines[id_, golden_id] for id_ in finding_ids if (id_, golden_id) in lines), None
        )

    def _lines(self) -> dict[object, int]:
        items = self.items
        if self._index is None:
            index: dict[object, int] = {}
            for line, item in reversed([*enumerate(items)]):
                rows: Sequence[QueueQuestion]
                if isinstance(item, RowGroup):
                    index[item.name], rows = line, () if item.name in self.opened else item.rows
                else:
                    rows = (item,)
                for row in rows:
                    for id_, golden_id in row.keys:
                        index[id_, golden_id] = index[id_, None] = line
            self._index = index
        return self._index

    def _catch_up(self) -> None:
        source = self.source
        if self._version == source.version():
            return
        source.catch_up()
        rows = self.unfiltered()
        self._version = source.version()
        if self.query:
            rows = source.matching(rows, self.query)
        if self.sort_by == "severity":
            rows = sorted(rows, key=lambda row: severity_order(source.severity(row)))
        elif self.sort_by == "name":
            rows = sorted(rows, key=by_place)
        self._rows, self._groups = rows, self._grouped(rows) if self.group_by else []
        self._items = self._index = None
        if self.ticked:  # what is out of sight is never decided
            self.ticked &= {key for row in rows for key in row.keys}

    def _grouped(self, rows: Sequence[QueueQuestion]) -> list[RowGroup]:
        """A group keeps its place while it is worked on, until the list is arranged anew."""
        by_name: dict[str, list[QueueQuestion]] = defaultdict(list)
        name_of = self._namer()
        for row in rows:
            by_name[name_of(row)].append(row)
        groups = [
            RowGroup(name, own, self.size(own), self.source.severity(*own))
            for name, own in by_name.items()
        ]
        places = self._group_places
        for group in sorted((g for g in groups if g.name not in places), key=self._group_turn):
            places[group.name] = len(places)
        return sorted(groups, key=lambda group: places[group.name])

    def _namer(self) -> Callable[[QueueQuestion], str]:
        if self.group_by == "severity":
            return lambda row: self.source.severity(row) or "no severity"
        if self.group_by == "file":
            return lambda row: row.lead.file or "no file"
        return rules_of if self.group_by == "rule" else _tools_of

    def _group_turn(self, group: RowGroup) -> tuple[Any, ...]:
        if self.sort_by == "name":
            return (group.name.casefold(),)
        if self.sort_by == "count":
            return (-group.size,)
        worst = severity_order(group.severity)
        if "severity" in (self.sort_by, self.group_by):
            return worst, -group.size
        first = group.rows[0]
        likeliest = best_chance(self._state.questions.record, first)
        return min(first.priority[0], UNSURE), -likeliest, worst, -group.size


def rules_of(row: QueueQuestion) -> str:
    """Beside a rule, a finding that has none goes by its tool."""
    if len(row.members) < 2:
        return row.lead.rule or "no rule"
    if not (rules := sorted({finding.rule for _, finding in row.members if finding.rule})):
        return "no rule"
    tools = sorted({tool_name(run.agent) for run, finding in row.members if not finding.rule})
    return " + ".join([*rules, *tools])


def _tools_of(row: QueueQuestion) -> str:
    tools = sorted({tool_name(run.agent) for run, _ in row.members})
    if len(tools) > _MOST_TOOLS:
        return f"{_MOST_TOOLS + 1} tools or more"
    return " + ".join(tools) or "golden"
