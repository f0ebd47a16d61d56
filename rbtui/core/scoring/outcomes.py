"""The ways in which one finding can count, and the slices that it can count in."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from rbtui.core.cwe import cwe_family
from rbtui.core.golden.tags import UNTAGGED, tags_of
from rbtui.core.labels import UNCLASSIFIED, Label
from rbtui.core.records import Finding

# Roles are bits, so that "any of these" is one integer. An agent's finding has one of the first
# four, or the same one times DUPLICATE; a true golden finding is caught or missed.
MATCHED_TP, MATCHED_FP, NOVEL_TP, NOVEL_FP = 1, 2, 4, 8
DUPLICATE = 16
CAUGHT, MISSED = 1 << 8, 1 << 9
ABSENT = 1 << 10  # counts nowhere: outside the slice, or a false golden finding
REVIEW = 1 << 11  # the review itself, so that reviews are counted like everything else
UNDECIDED = 1 << 12  # not a role: marks a finding with an open link or a dispute

OPEN = "?"  # a facet that is not labelled yet, and so may be in any slice or in none
UNKNOWN = "unknown"  # a facet that the golden set does not give


class Facets(NamedTuple):
    severity: str
    category: str
    scope: str
    context: str
    cwe: str = OPEN  # only a golden finding's counts, and is empty when it has none
    tags: tuple[str, ...] = ()  # a golden finding has UNTAGGED at least, and any other's are open


def facets_of(label: Label, *, golden: bool) -> Facets:
    return _facets(golden, label.severity, label.category, label.scope, label.context_required)


def golden_facets(finding: Finding) -> Facets:
    labelled = facets_of(finding.label, golden=True)
    return labelled._replace(cwe=finding.cwe or "", tags=tags_of(finding) or (UNTAGGED,))


@lru_cache(maxsize=4096)
def _facets(golden: bool, *given: str | None) -> Facets:
    missing = (UNKNOWN, UNCLASSIFIED, UNKNOWN, UNKNOWN) if golden else (OPEN,) * 4
    known = (value or otherwise for value, otherwise in zip(given, missing, strict=True))
    return Facets._make([*known, OPEN, ()])


def was_caught(possible: int) -> bool | None:
    """Of a true golden finding with these possible roles. None while anything about it is open."""
    return {CAUGHT: True, MISSED: False}.get(possible)


class Outcome(NamedTuple):
    """The roles that a finding may have. Without facets they hold in every slice."""

    roles: int
    facets: Facets | None = None


# Every outcome that is still possible for a finding. A decided one has one, with one role.
PossibleOutcomes: TypeAlias = tuple[Outcome, ...]


@dataclass(frozen=True, slots=True)
class Slice:
    """The findings to count. An empty field lets everything through."""

    severities: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    families: tuple[str, ...] = ()  # of CWEs
    tags: tuple[str, ...] = ()  # any of them

    def roles(self, outcome: Outcome) -> int:
        """An outcome's roles as seen from this slice."""
        if outcome.facets is None:
            return outcome.roles
        roles, facets = outcome.roles, outcome.facets
        if self.families and facets.cwe != OPEN:  # only then is the catalogue read
            facets = facets._replace(cwe=cwe_family(facets.cwe))
        wanted = (self.severities, self.categories, self.scopes, self.contexts, self.families)
        if self.tags and not facets.tags:
            roles |= ABSENT
        elif self.tags and set(self.tags).isdisjoint(facets.tags):
            return ABSENT
        for allowed, value in zip(wanted, facets[: len(wanted)], strict=True):
            if allowed and value == OPEN:
                roles |= ABSENT
            elif allowed and value not in allowed:
                return ABSENT
        return roles

    def possible_roles(self, possible: PossibleOutcomes) -> int:
        roles = 0
        for outcome in possible:
            roles |= self.roles(outcome)
        return roles

    def may_count(self, possible: PossibleOutcomes) -> bool:
        return self.possible_roles(possible) & ~UNDECIDED != ABSENT


EVERYTHING = Slice()
