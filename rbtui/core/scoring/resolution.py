"""From links and labels to the status of each finding, by ReviewBench's rules.

In the agent's order, a finding covers every golden finding that it is linked to, and claims the
first of them that is unclaimed. With nothing to claim it is unmatched, and its own label counts.
Where a link is undecided, every outcome that could follow is kept.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import getitem
from typing import Literal, TypeAlias

from rbtui.core.golden.entries import GoldenEntry
from rbtui.core.judgments import Assessment, Comparison
from rbtui.core.labels import NO_LABEL, Label
from rbtui.core.records import Finding, Review, comparable
from rbtui.core.scoring import outcomes as roles
from rbtui.core.scoring.outcomes import (
    OPEN,
    Facets,
    Outcome,
    PossibleOutcomes,
    facets_of,
    golden_facets,
)
from rbtui.core.triage.current_verdicts import NOBODY, CurrentVerdicts

Status: TypeAlias = Literal["matched_tp", "matched_fp", "novel_tp", "novel_fp", "pending"]
LabelSource: TypeAlias = Literal["golden", "person", "judge", "recorded", ""]
_STATUS_OF_ROLE: dict[int, Status] = {
    roles.MATCHED_TP: "matched_tp",
    roles.MATCHED_FP: "matched_fp",
    roles.NOVEL_TP: "novel_tp",
    roles.NOVEL_FP: "novel_fp",
}


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that one judge, and people, have said about a PR's findings. Keys are finding ids."""

    comparisons: Mapping[str, Mapping[str, Comparison]] = field(default_factory=dict)
    assessments: Mapping[str, Assessment] = field(default_factory=dict)
    verdicts: CurrentVerdicts = NOBODY

    def comparison(self, finding: Finding, golden: Finding) -> Comparison | None:
        return self.comparisons.get(finding.id, {}).get(golden.id)

    def label(self, finding: Finding) -> tuple[Label, LabelSource]:
        """An unmatched finding's label: a person's, else the judge's, else a recorded one."""
        assessment = self.assessments.get(finding.id)
        source: LabelSource
        if assessment and assessment.label.valid is not None:
            label, source = assessment.label, "judge"
        elif finding.label.valid is not None:
            label, source = finding.label, "recorded"
        else:
            label, source = NO_LABEL, ""
        if not self.verdicts.about(finding.id):
            return label, source
        if self.verdicts.get("valid", finding.id):
            source = "person"
        return self.verdicts.relabel(finding.id, label), source


@dataclass(slots=True)  # not frozen, which would make building one several times slower
class ResolvedFinding:
    """An agent's finding and how it counts. Integers index the PR's scored golden findings."""

    finding: Finding
    status: Status
    claimed: int | None
    linked: tuple[int, ...]
    undecided: tuple[int, ...]
    duplicate: bool
    may_be_unmatched: bool
    label: Label  # the golden finding's when matched, else its own
    label_source: LabelSource
    checked: bool  # a person decided a link of it, or its validity
    outcomes: PossibleOutcomes
    exchanged: bool = False  # shown as matched where scores take it as a duplicate, or the reverse

    @property
    def is_noise(self) -> bool:
        return self.status in ("novel_fp", "matched_fp")


@dataclass(frozen=True, slots=True)
class ResolvedReview:
    review: Review
    findings: tuple[ResolvedFinding, ...]
    covered: tuple[bool | None, ...]  # for each golden finding; None while that is undecided
    golden_outcomes: tuple[PossibleOutcomes, ...]


class Resolver:
    """Resolves the reviews of one PR against its golden set."""

    def __init__(self, golden: Sequence[GoldenEntry], evidence: Evidence) -> None:
        self.golden = golden
        self.evidence = evidence
        self._ids = [entry.finding.id for entry in golden]
        self._index = {id_: index for index, id_ in enumerate(self._ids)}
        self._facets = [_golden_facets(entry) for entry in golden]
        self._by_file: dict[str | None, list[int]] = {}
        self._has_disputes = any(entry.disputed for entry in golden)
        self._golden_outcomes = [
            {covered: self.outcomes_of_golden(index, covered) for covered in (True, False, None)}
            for index in range(len(golden))
        ]

    def comparable_with(self, finding: Finding) -> list[int]:
        """The golden findings that a judge compares this finding with."""
        if finding.file not in self._by_file:
            self._by_file[finding.file] = [
                index
                for index, entry in enumerate(self.golden)
                if comparable(finding, entry.finding)
            ]
        return self._by_file[finding.file]

    def links(self, finding: Finding) -> dict[int, bool | None]:
        """Golden indices that are linked (True) or undecided (None), ascending."""
        judged = self.evidence.comparisons.get(finding.id, {})
        links: dict[int, bool | None] = {}
        ids = self._ids
        for index in self.comparable_with(finding):
            comparison = judged.get(ids[index])
            if comparison is None or comparison.linked is not False:
                links[index] = comparison.linked if comparison else None
        decided = self.evidence.verdicts.about(finding.id)
        if not (decided or (links and self._has_disputes)):
            return links
        for (kind, other), current in decided.items():
            if kind == "link" and other in self._index:
                links[self._index[other]] = None if current.disputed else bool(current.value)
        return {
            index: None if "membership" in self.golden[index].disputed else linked
            for index, linked in sorted(links.items())
            if linked is not False
        }

    def is_disputed(self, finding: Finding, index: int) -> bool:
        """Whether people disagree on this link or on its golden finding, which no judge settles."""
        return "membership" in self.golden[index].disputed or self.evidence.verdicts.disputed(
            "link", finding.id, self._ids[index]
        )

    def resolve(self, review: Review) -> ResolvedReview:
        covered: list[bool | None] = [False] * len(self.golden)
        surely_claimed: set[int] = set()
        maybe_claimed: set[int] = set()
        resolved = []
        for finding in review.findings:
            links = self.links(finding)
            options: list[int] = []
            must_claim = False
            for index, linked in links.items():
                covered[index] = covered[index] or linked
                if not must_claim and index not in surely_claimed:
                    options.append(index)
                    must_claim = bool(linked) and index not in maybe_claimed
            if options and links[options[0]]:
                surely_claimed.add(options[0])  # by this finding, unless by an earlier one
            maybe_claimed.update(options)
            resolved.append(self._finding(finding, links, options, must_claim))
        golden_outcomes = map(getitem, self._golden_outcomes, covered)
        return ResolvedReview(review, tuple(resolved), tuple(covered), tuple(golden_outcomes))

    def with_claim(self, resolved: ResolvedFinding, index: int | None) -> ResolvedFinding:
        """How a finding whose links are all decided would count with this claim, or with none."""
        links: dict[int, bool | None] = dict.fromkeys(resolved.linked, True)
        options = [] if index is None else [index]
        return self._finding(resolved.finding, links, options, must_claim=bool(options))

    def _finding(
        self, finding: Finding, links: dict[int, bool | None], options: list[int], must_claim: bool
    ) -> ResolvedFinding:
        decided = self.evidence.verdicts.about(finding.id)
        linked = tuple([index for index, link in links.items() if link]) if links else ()
        undecided = tuple(i for i in links if i not in linked) if len(linked) < len(links) else ()
        marked = decided.get(("duplicate", ""))
        repeats: bool | None = False if marked is None else _as_bool(marked.value)
        label, source = self.evidence.label(finding)

        possible = 0
        outcomes = []
        for index in options:
            valid = self.golden[index].finding.label.valid
            matched = _either(valid, roles.MATCHED_TP, roles.MATCHED_FP)
            possible |= matched
            outcomes.append(Outcome(_repeated(matched, repeats), self._facets[index]))
        if not must_claim:
            # Unmatched though linked: what it is linked to was claimed before.
            if linked:
                repeats = True
            elif undecided and not repeats:
                repeats = None
            novel, outcome = _as_novel(label.valid, facets_of(label, golden=False), repeats)
            possible |= novel
            outcomes.append(outcome)
        if undecided:
            outcomes.append(Outcome(roles.UNDECIDED))

        claimed = options[0] if must_claim and len(options) == 1 else None
        if claimed is not None:
            label, source = self.golden[claimed].finding.label, "golden"
        status = _STATUS_OF_ROLE.get(possible, "pending") if len(options) < 2 else "pending"
        duplicate = bool(marked and marked.value) or (bool(linked) and not options)
        checked = bool(decided) and any(kind in ("link", "valid") for kind, _ in decided)
        return ResolvedFinding(
            finding, status, claimed, linked, undecided, duplicate, not must_claim,
            label, source, checked, tuple(outcomes),
        )  # fmt: skip

    def outcomes_of_golden(self, index: int, covered: bool | None) -> PossibleOutcomes:
        entry = self.golden[index]
        valid = entry.finding.label.valid
        counts = None if valid is not False and "membership" in entry.disputed else valid
        as_true = _either(covered, roles.CAUGHT, roles.MISSED)
        outcome = Outcome(_either(counts, as_true, roles.ABSENT), self._facets[index])
        return (
            (outcome, Outcome(roles.UNDECIDED)) if entry.disputed or valid is None else (outcome,)
        )


@lru_cache(maxsize=8192)
def _as_novel(valid: bool | None, facets: Facets, repeats: bool | None) -> tuple[int, Outcome]:
    novel = _either(valid, roles.NOVEL_TP, roles.NOVEL_FP)
    return novel, Outcome(_repeated(novel, repeats), facets)


def _golden_facets(entry: GoldenEntry) -> Facets:
    facets = golden_facets(entry.finding)
    pairs = zip(Facets._fields, facets, strict=True)
    return Facets._make(OPEN if name in entry.disputed else value for name, value in pairs)


def _as_bool(value: object) -> bool | None:
    return None if value is None else bool(value)


def _either(condition: bool | None, if_true: int, if_false: int) -> int:
    if condition is None:
        return if_true | if_false
    return if_true if condition else if_false


def _repeated(role: int, duplicate: bool | None) -> int:
    return _either(duplicate, role * roles.DUPLICATE, role)
