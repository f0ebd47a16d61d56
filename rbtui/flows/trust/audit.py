"""The audit's questions as a person sees them, and the verdicts that answer them.

Answers are ordinary verdicts whose origin names the order that drew them, so they undo, merge and
travel in packs like any other.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from rbtui.core.audit import questions as q
from rbtui.core.audit.strata import QuestionKind
from rbtui.core.records import Finding, PullRequest, RunKey, digest
from rbtui.core.text import counted
from rbtui.core.triage.verdicts import SECOND_OPINION, NewVerdict
from rbtui.core.trust.blinding import blinded
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.verdicts import Seen, Step, VerdictRecorder
from rbtui.flows.trust.sample import Drawn

# The seed or a second opinion's `s`, a few digits that lead to its PR, and the question's number.
_ID = re.compile(rf"(?:q({q.SEED_PATTERN})|s)-([0-9a-f]{{3}})-([0-9a-f]{{16}})")


@dataclass(frozen=True, slots=True)
class AuditQuestion:
    """Is this finding true? Or, with a golden one: which of these findings are that issue?

    What it shows tells neither whose the findings are, nor what the judge said.
    """

    seed: int | None  # None for a second opinion
    number: int
    pr: PullRequest
    golden: Finding | None
    candidates: tuple[Finding, ...]
    seen: Seen = field(compare=False, repr=False)

    @property
    def id(self) -> str:
        order = "s" if self.seed is None else f"q{self.seed:04x}"
        return f"{order}-{pr_digits(self.pr.key)}-{self.number:016x}"

    @property
    def origin(self) -> str:
        """Someone chose what a second opinion is on, so it is no part of the estimates' sample."""
        return SECOND_OPINION if self.seed is None else q.origin_of(self.seed)

    @property
    def kind(self) -> QuestionKind:
        return "match" if self.golden else "validity"

    def changes(self, chosen: Collection[str]) -> list[NewVerdict]:
        """`chosen` holds the ids of the candidates that are true, or that are the golden issue."""
        if self.golden is None:
            return [NewVerdict("valid", one.id, one.id in chosen) for one in self.candidates]
        return [
            NewVerdict("link", one.id, one.id in chosen, self.golden.id) for one in self.candidates
        ]

    def decide(self, recorder: VerdictRecorder, chosen: Collection[str]) -> Step:
        if self.golden is None:
            summary = f"Answered: {'true' if chosen else 'false'}"
        else:
            summary = (
                f"Answered: {counted(len(chosen), 'match', 'matches') if chosen else 'no match'}"
            )
        return recorder.decide(self.pr.key, self.changes(chosen), summary, self.origin)


def pr_digits(pr_key: str) -> str:
    return digest(pr_key)[:3]


def parse_id(text: str) -> tuple[int | None, str, int] | None:
    """Its seed, its PR's digits and its number."""
    found = _ID.fullmatch(text.strip().lower())
    return found and (int(found[1], 16) if found[1] else None, found[2], int(found[3], 16))


def worded(case: Case, drawn: Drawn, seed: int) -> AuditQuestion | None:
    """None if it is no longer open, or its findings have changed since it was drawn."""
    if (review := case.resolved.get(drawn.run)) is None:
        return None
    listed = q.questions_in(case.pr.key, case.resolver, [review])
    is_open = (listed.rows[listed.ids == drawn.number, q.ANSWER] == q.OPEN).any()
    if not is_open or drawn.number in listed.disputed:
        return None
    return next(questions_about(case, seed, [drawn.run], [drawn.number]))


def questions_about(
    case: Case, seed: int, runs: Collection[RunKey], numbers: Collection[int]
) -> Iterator[AuditQuestion]:
    """Also those that need no answer now: one may have been given before that was so."""
    for run in runs:
        claims: dict[int, Finding] = {}
        candidates: dict[int, set[int]] = {}
        for finding in case.reviews[run].findings:
            claims.setdefault(claim := q.claim_number(case.pr.key, finding), finding)
            for index in case.resolver.comparable_with(finding):
                candidates.setdefault(index, set()).add(claim)
        asked: list[tuple[int, Finding | None, Collection[int]]] = [(c, None, [c]) for c in claims]
        for index, own in candidates.items():
            golden = case.golden[index].finding
            asked.append((q.match_number(golden, own), golden, own))
        for number, reference, own_claims in asked:
            if number in numbers:
                # An answer counts candidates, so their order must follow from the id alone.
                order = sorted(own_claims, key=lambda claim: (claims[claim].start_line or 0, claim))
                findings = [claims[claim] for claim in order]
                yield _question(case.pr, seed, number, run, reference, findings)


def single_questions(
    case: Case,
    numbers: Collection[int] | None,
    is_wanted: Callable[[str, str], bool] = lambda _finding_id, _golden_id: True,
) -> Iterator[AuditQuestion]:
    """For second opinions: each claim's validity, and its link to each golden finding."""
    seen: set[int] = set()
    for run, review in case.reviews.items():
        for finding in review.findings if review.status == "ok" else ():
            for golden in (None, *(entry.finding for entry in case.golden)):
                if not is_wanted(finding.id, golden.id if golden else ""):
                    continue
                claim = q.claim_number(case.pr.key, finding)
                number = q.match_number(golden, [claim]) if golden else claim
                if number not in seen and (numbers is None or number in numbers):
                    seen.add(number)
                    yield _question(case.pr, None, number, run, golden, [finding])


def _question(
    pr: PullRequest,
    seed: int | None,
    number: int,
    run: RunKey,
    golden: Finding | None,
    findings: list[Finding],
) -> AuditQuestion:
    seen = Seen(pr.key, [(run, f) for f in findings], {golden.id: "accepted"} if golden else {})
    shown = tuple(blinded(finding, [run.agent]) for finding in findings)
    return AuditQuestion(seed, number, pr, golden and blinded(golden), shown, seen)
