"""Choosing findings: `tool:bandit rule:B101 path:tests/ -sev:low "free text"`.

The workbench's filter, `rbtui decide` and standing rules all match through `Query`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import SEVERITIES, parse_severity
from rbtui.core.prs.names import is_short_for, number_in
from rbtui.core.records import SCAN_CONFIGURATION, Finding, normalise_path
from rbtui.core.text import one_of
from rbtui.core.triage.triaged import STATE_OF_STATUS

FIELDS = ("tool", "rule", "path", "sev", "is", "cwe", "pr")
_OTHER_NAMES = {"severity": "sev", "file": "path", "agent": "tool"}
NONE = "none"  # matches a finding that lacks the field
OPEN, DECIDED = "open", "decided"
# The values of `is:` that only decided findings have, and those that any may have.
DECIDED_STATES = (
    DECIDED, "true", "false", "fixed", "wont-fix", "duplicate", "same", "different", "bulk", "rule",
    "carried",
)  # fmt: skip
STATES = (OPEN, *DECIDED_STATES, "new", "reopened", "suggested", "match", "disputed")
_OTHER_STATES = {**STATE_OF_STATUS, "wontfix": "wont-fix"}
_QUOTED = r'"(?:[^"]|"")*"'
_TERM = re.compile(
    rf'(?P<minus>-(?=\S))?(?:(?P<field>[A-Za-z]+):(?!//|:))?(?P<value>(?:{_QUOTED}|[^\s"])*)'
)
_VALUE = re.compile(rf'(?:{_QUOTED}|[^,"])+')


def tool_name(agent: str) -> str:
    """A scan's reviewers have a configuration only to keep them apart from scored runs."""
    return agent.removesuffix(SCAN_CONFIGURATION)


class Queried(NamedTuple):
    """A finding, and what else a query can ask about it."""

    finding: Finding
    agent: str
    severity: str | None = None  # a person's, or else the reviewer's claim
    states: Collection[str] = ()
    pr_key: str = ""
    pr_number: int = 0

    def values(self, field: str) -> Collection[str]:
        """What it has for a field, as a person would type it."""
        if field == "is":
            return self.states
        if field == "pr" and self.pr_number:
            return self.pr_key, f"#{self.pr_number}"
        if field == "cwe":
            return self.finding.cwes or (NONE,)
        return (_ONE_VALUE[field](self) or NONE,)


_ONE_VALUE: dict[str, Callable[[Queried], str | None]] = {
    "tool": lambda one: tool_name(one.agent),
    "rule": lambda one: one.finding.rule,
    "path": lambda one: one.finding.file,
    "sev": lambda one: one.severity,
    "pr": lambda one: one.pr_key,
}


class Term(NamedTuple):
    """It holds when any of its values does. Free text has no field."""

    field: str
    values: tuple[str, ...]
    negated: bool = False

    def __str__(self) -> str:
        values = ",".join(quoted(value, bool(self.field)) for value in self.values)
        return "-" * self.negated + (f"{self.field}:" if self.field else "") + values


def quoted(value: str, in_field: bool = True) -> str:
    plain = re.fullmatch(r'(?!//|:)[^\s",]+' if in_field else r'[^\s":-][^\s":]*', value)
    return value if plain else '"' + value.replace('"', '""') + '"'


class Query:
    """Every term must hold. A field that is named twice takes either value, except for `is:`."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self.terms = tuple(terms)
        self._tests = [(_test(term), term.negated) for term in _merged(self.terms)]

    @classmethod
    def parse(cls, text: str) -> "Query":
        if text.count('"') % 2:
            raise RbtuiError("A quote is not closed.", 'End it with ".')
        return cls(_term(found) for found in _TERM.finditer(text) if found[0])

    @classmethod
    def of(cls, **values: str) -> "Query":
        """From one value for each field. An empty one matches all."""
        return cls(Term(field, (value,)) for field, value in values.items() if value)

    def __str__(self) -> str:
        return " ".join(map(str, self.terms))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def matches(self, one: Queried) -> bool:
        for test, negated in self._tests:  # noqa: SIM110  # `all` takes twice as long
            if test(one) == negated:
                return False
        return True

    def values(self, field: str) -> list[str]:
        """Those that it asks for."""
        return [v for t in self.terms if t.field == field and not t.negated for v in t.values]

    @property
    def wants_decided(self) -> bool:
        """A list holds only what is open, unless the query names a state of decided findings."""
        return any(
            value == OPEN if term.negated else value in DECIDED_STATES
            for term in self.terms
            for value in term.values
            if term.field == "is"
        )

    def with_decided(self, wanted: bool) -> "Query":
        """The same over what was decided, or over what is open."""
        states = {OPEN, *DECIDED_STATES}
        kept = [t for t in self.terms if t.field != "is" or states.isdisjoint(t.values)]
        return Query([*kept, *[Term("is", (DECIDED,))] * wanted])


def last_term(text: str) -> tuple[str, str | None, str]:
    """For completion: all before the value being typed, its field if it has one, and the value."""
    closed = text + '"' * (text.count('"') % 2)
    last = [found for found in _TERM.finditer(closed) if found[0]][-1:]
    if not last or last[0].end() < len(closed):
        return text, None, ""
    start, field = last[0].start("value"), last[0]["field"]
    if field:
        values = [*_VALUE.finditer(closed, start)]
        start = len(closed) if closed.endswith(",") or not values else values[-1].start()
    return text[:start], field and _field_name(field), _unquoted(closed[start:])


def _field_name(typed: str) -> str:
    return _OTHER_NAMES.get(typed.lower(), typed.lower())


def _unquoted(text: str) -> str:
    return re.sub(_QUOTED, lambda found: found[0][1:-1].replace('""', '"'), text)


def _term(found: re.Match[str]) -> Term:
    negated = bool(found["minus"])
    if not found["field"]:
        return Term("", (_unquoted(found["value"]),), negated)
    field = _field_name(found["field"])
    if field not in FIELDS:
        near = get_close_matches(field, FIELDS, 1, 0.8)
        raise RbtuiError(
            f"There is no filter {field}:.",
            f"Did you mean {near[0]}:?"
            if near
            else f"Use {one_of(f'{name}:' for name in FIELDS)}, or quote it to search for it.",
        )
    values = [value for value in map(_unquoted, _VALUE.findall(found["value"])) if value]
    if not values:
        raise RbtuiError(f"{field}: needs a value.", "Write it straight after the colon.")
    return Term(field, tuple(_checked(field, value) for value in values), negated)


def _checked(field: str, value: str) -> str:
    if field not in ("sev", "is"):
        return value
    word = value.lower()
    known = (*SEVERITIES, NONE) if field == "sev" else STATES
    word = (parse_severity(word) if field == "sev" else _OTHER_STATES.get(word)) or word
    if word not in known:
        raise RbtuiError(f"There is no {field}:{value}.", f"Use {one_of(known)}.")
    return word


def _merged(terms: Sequence[Term]) -> Iterator[Term]:
    either: dict[str, tuple[str, ...]] = {}
    for term in terms:
        if term.negated or term.field in ("", "is"):
            yield term
        else:
            either[term.field] = either.get(term.field, ()) + term.values
    yield from map(Term, either, either.values())


def _test(term: Term) -> Callable[[Queried], bool]:
    if not term.field:
        return partial(_has_text, term.values[0].casefold())
    field, fits = term.field, _FITS.get(term.field, _fits_name)

    @cache  # thousands of findings share a few dozen values
    def wanted(value: str) -> bool:
        return any(fits(value, pattern) for pattern in term.values)

    return lambda one: any(map(wanted, one.values(field)))


def _has_text(text: str, one: Queried) -> bool:
    finding = one.finding
    said = (tool_name(one.agent), finding.rule, finding.cwe, finding.place, finding.message)
    return text in " ".join(filter(None, said)).casefold()


def _fits(name: str, pattern: str) -> bool:
    """Only `*` and `?` are wild, since brackets are part of many paths: `app/[id]/page.tsx`."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def _fits_name(name: str, pattern: str) -> bool:
    return _fits(name.casefold(), pattern.casefold())


def _fits_path(path: str, pattern: str) -> bool:
    """A pattern names a file or a folder above it. A wild one without a slash does so anywhere."""
    parts, wanted = normalise_path(path).split("/"), normalise_path(pattern).split("/")
    if wanted == ["."]:
        return True
    if not re.search(r"[/\\]", pattern.rstrip("/")) and re.search(r"[*?]", pattern):
        wanted.insert(0, "**")
    depths = {0}  # how many parts of the path the pattern so far can have matched
    for one in wanted:
        if one == "**":
            depths = set(range(min(depths, default=len(parts) + 1), len(parts) + 1))
        else:
            depths = {at + 1 for at in depths if at < len(parts) and _fits(parts[at], one)}
    return bool(depths)


def _fits_pr(name: str, wanted: str) -> bool:
    """`name` is its key, or its number as `#12`."""
    if name[0] == "#":
        return name == f"#{number_in(wanted)}"
    if re.search(r"[*?]", wanted):
        return _fits_name(name, f"{wanted}*")
    return is_short_for(wanted.casefold(), name.casefold())


_FITS: dict[str, Callable[[str, str], bool]] = {
    "path": _fits_path,
    "tool": lambda name, wanted: (
        _fits_name(name, tool_name(wanted)) or _fits_name(name.partition("@")[0], wanted)
    ),
    "cwe": lambda cwe, wanted: _fits_name(cwe, wanted) or cwe == f"CWE-{wanted.lstrip('0')}",
    "pr": _fits_pr,
}
