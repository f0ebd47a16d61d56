"""A leaderboard for each value of a facet, such as each severity or each language."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from rbtui.core.analysis.sections import Grid, Section
from rbtui.core.cwe import NO_FAMILY, cwe_family
from rbtui.core.errors import RbtuiError
from rbtui.core.golden.tags import UNTAGGED
from rbtui.core.labels import CATEGORIES, CONTEXTS, SCOPES, SEVERITIES, UNCLASSIFIED
from rbtui.core.prs.sizes import SIZES
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import PER_PR
from rbtui.core.scoring.outcomes import UNKNOWN
from rbtui.flows.scoring.case_cache import CaseCache, CaseSummary
from rbtui.flows.scoring.results import SMALL_SLICE, Leaderboard, View, leaderboard
from rbtui.flows.scoring.routes import ROUTES

Breakdowns: TypeAlias = dict[str, dict[str, Leaderboard]]  # by facet, then by value
SMALL_MARK = "*"
SMALL_NOTE = (
    f"{SMALL_MARK} Fewer than {SMALL_SLICE} true golden findings: too few to tell close reviewers "
    "apart."
)


class Facet(NamedTuple):
    title: str
    field: str  # of a view's slice or, for a property of PRs, of the view
    values: tuple[str, ...]
    of_prs: bool = False


FACETS = {
    "severity": Facet("severity", "severities", (*SEVERITIES, UNKNOWN)),
    "category": Facet("category", "categories", (*CATEGORIES, UNCLASSIFIED)),
    "scope": Facet("scope", "scopes", SCOPES),
    "context": Facet("context required", "contexts", CONTEXTS),
    "cwe": Facet("CWE family", "families", ()),
    "tag": Facet("tag", "tags", ()),
    "language": Facet("language", "languages", (), of_prs=True),
    "size": Facet("PR size", "sizes", SIZES, of_prs=True),
    "route": Facet("route", "routes", ROUTES, of_prs=True),
}


def narrowed(view: View, facet: str, value: str) -> View:
    """The view with one value in place of its own filter on that facet."""
    change: dict[str, Any] = {FACETS[facet].field: (value,)}
    if FACETS[facet].of_prs:
        return replace(view, **change)
    return replace(view, slice=replace(view.slice, **change))


def is_small(board: Leaderboard) -> bool:
    return board.golden_tp_count < SMALL_SLICE


def breakdown(cache: CaseCache, board: Leaderboard, facet: str) -> dict[str, Leaderboard]:
    """A board for each value, within the board's own filters, that has true golden findings."""
    view, about = board.view, FACETS[facet]
    chosen = getattr(view if about.of_prs else view.slice, about.field)
    values = chosen or about.values or _VALUES_ON_BOARD[facet](board)
    boards = {value: leaderboard(cache, narrowed(view, facet, value)) for value in values}
    return {value: part for value, part in boards.items() if part.golden_tp_count}


def _languages(board: Leaderboard) -> list[str]:
    spellings = {s.pr.language.lower(): s.pr.language for s in board.prs if s.pr.language}
    return sorted(spellings.values())


def _families(board: Leaderboard) -> list[str]:
    """The largest first."""
    sizes = Counter(cwe_family(facets.cwe) for s in board.prs for facets in s.true_golden)
    return sorted(sizes, key=lambda family: (family == NO_FAMILY, -sizes[family], family))


def tags_in(prs: Iterable[CaseSummary]) -> list[str]:
    """Those of scored golden findings, the commonest first."""
    golden = (facets for s in prs for facets in (*s.true_golden, *s.false_golden))
    sizes = Counter(tag for facets in golden for tag in facets.tags if tag != UNTAGGED)
    return sorted(sizes, key=lambda tag: (-sizes[tag], tag))


def _tags(board: Leaderboard) -> list[str]:
    tags = tags_in(board.prs)
    return tags and [*tags, UNTAGGED]


_VALUES_ON_BOARD = {"cwe": _families, "tag": _tags, "language": _languages}


def check_tags(cache: CaseCache, view: View) -> None:
    """A mistyped tag would leave nothing to score, and so let a gate pass."""
    if not view.slice.tags:
        return
    set_name = cache.find_set(view.set_name)
    known = tags_in(map(cache.summary, cache.sets[set_name]))
    if unknown := [tag for tag in view.slice.tags if tag not in (*known, UNTAGGED)]:
        raise RbtuiError(
            f"No golden finding in the set {set_name} has the tag {unknown[0]!r}.",
            f"The tags are: {', '.join(known)}." if known else "`rbtui golden tag` gives tags.",
        )


def breakdown_section(
    board: Leaderboard, facet: str, parts: dict[str, Leaderboard], column: str
) -> Section:
    title = f"{columns.title(column, board.view.beta)} by {FACETS[facet].title}"
    averaged = [] if column in PER_PR else [columns.AVERAGES[board.view.micro]]
    if not parts:
        return Section(title, [f"No golden finding here has a known {FACETS[facet].title}."])
    cells = [{row.agent: part.cell(row, column) for row in part.rows} for part in parts.values()]
    rows = [
        ["True golden findings", *(f"{part.golden_tp_count:,}" for part in parts.values())],
        *(
            [["PRs", *(f"{len(part.prs):,}" for part in parts.values())]]
            if FACETS[facet].of_prs
            else []
        ),
        *([row.title, *(of[row.agent] for of in cells)] for row in board.rows),
    ]
    headers = [
        "",
        *(value + (SMALL_MARK if is_small(part) else "") for value, part in parts.items()),
    ]
    notes = [SMALL_NOTE] if any(map(is_small, parts.values())) else []
    notes += ["A golden finding counts under each of its tags."] * (facet == "tag")
    return Section(title, grid=Grid(headers, rows), notes=averaged + notes)


def breakdowns(cache: CaseCache, board: Leaderboard) -> Breakdowns:
    """All but the CWE families, which stand beside the grid of vulnerabilities."""
    return {facet: breakdown(cache, board, facet) for facet in FACETS if facet != "cwe"}


def slice_sections(board: Leaderboard, by_facet: Breakdowns, column: str) -> list[Section]:
    """A facet with one value would only repeat the leaderboard."""
    return [
        breakdown_section(board, facet, parts, column)
        for facet, parts in by_facet.items()
        if len(parts) > 1
    ]
