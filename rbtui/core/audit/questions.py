"""Every question that an audit could ask about one PR, as a table of numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b, sha256
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rbtui.core.audit import limits, strata
from rbtui.core.records import Claim, Finding, claim_of
from rbtui.core.scoring.outcomes import Facets, facets_of, golden_facets
from rbtui.core.scoring.resolution import Evidence, ResolvedFinding, ResolvedReview, Resolver
from rbtui.core.triage.verdicts import AUDIT, CurrentVerdict, Verdict

OPEN = -1  # in place of an answer
# In place of a seed: a verdict that somebody chose to give, or an answer of format 1, whose audit
# gave each of an agent's match questions the same chance.
CHOSEN, EQUAL_CHANCE = -1, -2
SEED_PATTERN = "[0-7][0-9a-f]{3}"
SEEDS = 1 << 15
_BITS = 63
_UNANSWERED = OPEN, CHOSEN, False  # as ANSWER, SEED and OWN

(
    ROUND,
    STRATUM,
    JUDGED,  # the judge's answer
    ANSWER,  # people's
    SEED,
    OWN,  # whether it was drawn for this review or an identical one, and not for a third
    COUNTED,  # whether scores take the answer as surely yes now
    DUPLICATE,  # of a validity question: whether its finding is one
    LABEL,  # of a match question: whether people say that the linked finding is true
    SIBLINGS,  # how many share its PR's weight in a macro average
    FACETS,
) = COLUMNS = range(11)
Rows = NDArray[np.int16]


class AgentRows(NamedTuple):
    ids: NDArray[np.int64]
    rows: Rows
    limits: Rows


NO_ROWS = AgentRows(
    np.zeros(0, np.int64),
    np.zeros((0, len(COLUMNS)), np.int16),
    np.zeros((0, len(limits.COLUMNS)), np.int16),
)


@dataclass(frozen=True, eq=False)
class AuditTable:
    """A row for each question in each review. Reviews that say the same share a question's id."""

    ids: NDArray[np.int64]
    rows: Rows  # those of one agent together
    limits: Rows  # of the reviews in which people have decided something
    agents: tuple[tuple[str, int, int], ...]  # each with where its rows end, and its limits
    facets: tuple[Facets, ...]
    answered: int  # blind, each once however many reviews it holds for
    disputed: tuple[int, ...]  # open, but not to be asked: no blind answer settles a dispute
    checksums: dict[str, int]  # by agent, of its own rows and limits alone

    def asks_about(self, agent: str) -> bool:
        """Whether any of its questions is left."""
        ids, rows, *_ = self.by_agent.get(agent, NO_ROWS)
        return not set(self.disputed).issuperset(ids[rows[:, ANSWER] == OPEN].tolist())

    @cached_property
    def by_agent(self) -> dict[str, AgentRows]:
        return {
            agent: AgentRows(self.ids[own], self.rows[own], self.limits[held])
            for agent, own, held in _parts(self.agents)
        }


def origin_of(seed: int) -> str:
    return f"{AUDIT}:{seed:04x}"


def claim_number(pr_key: str, finding: Finding) -> int:
    """Stands for a claim in question ids, which people keep in files. So it can never change."""
    return _number(f"{pr_key} {tuple(claim_of(finding))!a}")


def match_number(golden: Finding, claims: Iterable[int]) -> int:
    return _number(f"{golden.id} {sorted(claims)}")


def _number(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> (64 - _BITS)


def questions_in(pr_key: str, resolver: Resolver, reviews: Iterable[ResolvedReview]) -> AuditTable:
    ordered = sorted(reviews, key=lambda review: review.review.run)
    lister = _Lister(pr_key, resolver, ordered)
    rows: list[tuple[int, ...]] = []
    bounds: list[tuple[int, ...]] = []
    ends: dict[str, tuple[str, int, int]] = {}
    for review in ordered:
        rows += lister.rows(review)
        bounds += lister.limits(review)
        ends[review.review.run.agent] = review.review.run.agent, len(rows), len(bounds)
    table = np.array(rows, np.int64).reshape(len(rows), 1 + len(COLUMNS))
    ids, cells = table[:, 0].copy(), table[:, 1:].astype(np.int16)
    answered = len(lister.needless.union(ids[cells[:, SEED] != CHOSEN].tolist()))
    limit_rows = np.array(bounds, np.int16).reshape(len(bounds), len(limits.COLUMNS))
    agents, disputed = tuple(ends.values()), tuple(sorted(lister.disputed))
    facets = tuple(lister.facets)
    checksums = _checksums(table, limit_rows.astype(np.int64), agents, facets)
    return AuditTable(ids, cells, limit_rows, agents, facets, answered, disputed, checksums)


def _checksums(
    rows: NDArray[np.int64],
    bounds: NDArray[np.int64],
    agents: Iterable[tuple[str, int, int]],
    facets: Iterable[Facets],
) -> dict[str, int]:
    """Facets count by what they are, since one agent's verdict can renumber those of all.

    It overwrites their column. `rows` start with their ids.
    """
    numbers = np.array(list(map(_facets_number, facets)), np.int64)
    for table, column in ((rows, 1 + FACETS), (bounds, limits.FACETS)):
        table[:, column] = numbers[table[:, column]]
    return {
        agent: int.from_bytes(sha256(rows[own].tobytes() + bounds[held].tobytes()).digest()[:7])
        for agent, own, held in _parts(agents)
    }


@lru_cache(maxsize=8192)
def _facets_number(facets: Facets) -> int:
    return _number(ascii(facets))


def _parts(agents: Iterable[tuple[str, int, int]]) -> Iterator[tuple[str, slice, slice]]:
    """Each agent with where its rows lie, and its limits."""
    start, first_limit = 0, 0
    for agent, end, last_limit in agents:
        yield agent, slice(start, end), slice(first_limit, last_limit)
        start, first_limit = end, last_limit


class _Lister:
    def __init__(self, pr_key: str, resolver: Resolver, reviews: Sequence[ResolvedReview]) -> None:
        self._pr_key, self._resolver, self._reviews = pr_key, resolver, reviews
        self._evidence: Evidence = resolver.evidence
        self._golden = [entry.finding for entry in resolver.golden]
        self._true_count = max(sum(bool(g.label.valid) for g in self._golden), 1)
        self.needless: set[int] = set()  # answers on the validity of findings that are matched now
        self.disputed: set[int] = set()
        self.facets: dict[Facets, int] = {}
        self._golden_facets = [self._facets(golden_facets(g)) for g in self._golden]

    def _facets(self, facets: Facets) -> int:
        return self.facets.setdefault(facets, len(self.facets))

    @cached_property
    def _by_people(self) -> Resolver:
        return limits.without_judge(self._resolver)

    @cached_property
    def _said_with(self) -> dict[str, frozenset[Claim]]:
        """By a finding's id: all that its review says."""
        said: dict[str, frozenset[Claim]] = {}
        for findings in (review.review.findings for review in self._reviews):
            said |= dict.fromkeys([f.id for f in findings], frozenset(map(claim_of, findings)))
        return said

    def limits(self, review: ResolvedReview) -> Iterator[tuple[int, ...]]:
        if any(resolved.checked for resolved in review.findings):
            for first, roles, facets in limits.possible_outcomes(self._by_people, review.review):
                yield review.review.run.round, first, roles, self._facets(facets)

    def rows(self, review: ResolvedReview) -> Iterator[tuple[int, ...]]:
        round_, verdicts = review.review.run.round, self._evidence.verdicts
        candidates: dict[int, dict[int, Finding]] = {}
        beliefs: dict[int, int] = {}
        links: dict[int, int] = {}
        labels: dict[int, int] = {}
        checked = any(resolved.checked for resolved in review.findings)
        for resolved in review.findings:
            finding, near = resolved.finding, False
            claim = claim_number(self._pr_key, finding)
            judged = self._evidence.comparisons.get(finding.id, {})
            for index in self._resolver.comparable_with(finding):
                candidates.setdefault(index, {}).setdefault(claim, finding)
                answer = judged.get(self._golden[index].id)
                if answer and answer.linked is False and answer.probability is None:
                    continue  # a sure no, as nearly all are
                if answer is None or answer.linked is None or answer.unsure:
                    beliefs.setdefault(index, strata.UNSURE)
                    near = near or bool(answer and answer.unsure)
                elif answer.linked:
                    beliefs[index], near = strata.COVERED, True
                if not (answer and answer.linked is False):
                    links[index] = 1 if answer and answer.linked else links.get(index, OPEN)
            if resolved.checked and resolved.claimed is not None:
                label = verdicts.value("valid", finding.id)
                labels[resolved.claimed] = OPEN if label is None else bool(label)
            if resolved.checked and verdicts.disputed("valid", finding.id):
                self.disputed.add(claim)
            if resolved.may_be_unmatched:
                yield (
                    claim, round_, *self._validity(resolved, near), resolved.duplicate, OPEN,
                    len(review.findings),
                    self._facets(facets_of(self._evidence.label(finding)[0], golden=False)),
                )  # fmt: skip
            elif resolved.checked and (said := verdicts.get("valid", finding.id)):
                self.needless.update([claim] if self._seed([(finding, said)])[0] != CHOSEN else [])
        for index, by_claim in candidates.items():
            golden = self._golden[index]
            if golden.label.valid is None:
                continue  # people dispute it, which no answer here would settle
            stratum, number = beliefs.get(index, strata.NOT_COVERED), match_number(golden, by_claim)
            if checked and any(
                verdicts.disputed("link", one.id, golden.id) for one in by_claim.values()
            ):
                self.disputed.add(number)
            match = self._match(golden, list(by_claim.values())) if checked else _UNANSWERED
            yield (
                number, round_,
                stratum + (0 if golden.label.valid else strata.FALSE_GOLDEN), links.get(index, 0),
                *match, bool(review.covered[index]), False,
                labels.get(index, OPEN), self._true_count, self._golden_facets[index],
            )  # fmt: skip

    def _validity(self, resolved: ResolvedFinding, near: bool) -> tuple[int, ...]:
        finding = resolved.finding
        assessment = self._evidence.assessments.get(finding.id)
        guess = assessment.label.valid if assessment else None
        guess = finding.label.valid if guess is None else guess
        if guess is None:
            stratum = strata.NEAR if near else strata.UNLABELLED
        else:
            stratum = strata.LABELLED_TRUE if guess else strata.LABELLED_FALSE
        said = self._evidence.verdicts.get("valid", finding.id)
        judged = OPEN if guess is None else guess
        if said is None or said.disputed:
            return (
                stratum,
                judged,
                OPEN,
                CHOSEN,
                False,
                bool(self._evidence.label(finding)[0].valid),
            )
        return stratum, judged, bool(said.value), *self._seed([(finding, said)]), bool(said.value)

    def _match(self, golden: Finding, candidates: Sequence[Finding]) -> tuple[int, ...]:
        verdicts = self._evidence.verdicts
        said = [
            (finding, verdict)
            for finding in candidates
            if (verdict := verdicts.get("link", finding.id, golden.id)) and not verdict.disputed
        ]
        if any(verdict.value for _, verdict in said):
            return True, *self._seed(said)
        return (False, *self._seed(said)) if len(said) == len(candidates) else _UNANSWERED

    def _seed(self, said: Sequence[tuple[Finding, CurrentVerdict]]) -> tuple[int, bool]:
        """That of a blind answer among these verdicts, and whether it is the review's own."""
        found = []
        for finding, current in said:
            for verdict in current.verdicts:
                if drawn := re.fullmatch(f"{AUDIT}:({SEED_PATTERN})", verdict.origin):
                    found.append((int(drawn[1], 16), self._is_own(verdict, finding)))
                elif verdict.origin == AUDIT and self._is_own(verdict, finding):
                    found.append((EQUAL_CHANCE, True))
        return max(found, default=(CHOSEN, False))

    def _is_own(self, verdict: Verdict, finding: Finding) -> bool:
        """A review that is gone may have been this one, under another name."""
        if verdict.change.subject == finding.id:
            return True
        return self._said_with.get(verdict.change.subject) in (None, self._said_with[finding.id])
