"""What exists for a query to name: completions, and why nothing matches."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.text import some_of
from rbtui.core.triage.query import FIELDS, NONE, STATES, Queried, Query, Term, last_term, quoted

_VALUES_NAMED = 12
_PLURALS = {"sev": "severities", "is": "states", "cwe": "CWEs", "pr": "PRs"}


class Completion(NamedTuple):
    text: str  # the whole query with it
    name: str
    findings: int | None = None


def completions(typed: str, findings: Sequence[Queried]) -> list[Completion]:
    """For the last term. Values are those of the findings that the earlier terms leave."""
    before, field, start = last_term(typed)
    if field is None:
        several_prs = len({one.pr_key for one in findings}) > 1
        return [
            Completion(f"{before}{name}:", f"{name}:")
            for name in FIELDS
            if name.startswith(start.lower()) and (name != "pr" or several_prs)
        ]
    if field not in FIELDS:
        return []
    if field == "is":  # the list may lack decided findings, so these have no counts
        return [
            Completion(before + name, name) for name in STATES if name.startswith(start.lower())
        ]
    try:
        earlier = Query(t for t in Query.parse(f"{before}{NONE}").terms if t.field != field)
    except RbtuiError:
        return []
    counts = _counts(field, filter(earlier.matches, findings))
    start = start.casefold()
    found = _next_level(counts, start) if field == "path" else counts
    offered = [(name, n) for name, n in found.most_common() if name.casefold().startswith(start)]
    offered = offered or [(name, n) for name, n in counts.most_common() if start in name.casefold()]
    return [Completion(before + quoted(name), name, count) for name, count in offered]


def why_nothing(query: Query, findings: Sequence[Queried]) -> str:
    """Names the first term that leaves no finding, and the values that would leave some."""
    earlier: list[Term] = []
    for term in query.terms:
        left = list(filter(Query([*earlier, term]).matches, findings))
        if not left:
            among = f" with {Query(earlier)}" if earlier else ""
            said = f"No finding{among} matches {term}."
            if not (term.field and findings):
                return said
            counts = _counts(term.field, filter(Query(earlier).matches, findings))
            named = [f"{name} ({n:,})" for name, n in counts.most_common()]
            plural = _PLURALS.get(term.field, f"{term.field}s")
            return f"{said} The {plural} are: {some_of(named, _VALUES_NAMED)}."
        earlier.append(term)
    return "There are no findings."


def _counts(field: str, findings: Iterable[Queried]) -> Counter[str]:
    return Counter(value for one in findings for value in one.values(field))


def _next_level(files: Counter[str], start: str) -> Counter[str]:
    """Each path up to its first slash after `start`, as a shell completes."""
    levels: Counter[str] = Counter()
    for path, count in files.items():
        slash = path.find("/", len(start))
        levels[path if slash < 0 else path[: slash + 1]] += count
    return levels
