"""Findings that read like a claim on which people have decided."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.records import Claim, Finding, Review, RunKey, claim_of
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.likeness import SIMILAR_WORDS, shared_words

_NEAR = 5  # lines
# Findings that are not on the very same lines must have more words in common.
_SIMILAR_ELSEWHERE = 0.5


class EarlierClaim(NamedTuple):
    claim_id: str
    claim: Claim
    words: float  # the share that it has in common with the later finding
    alike: bool  # by those words alone


class Rewordings:
    def __init__(self, verdicts: CurrentVerdicts) -> None:
        self._by_file: dict[str | None, list[tuple[str, Claim]]] = defaultdict(list)
        self._said: dict[RunKey, set[Claim]] = {}
        for claim_id, claim in sorted(verdicts.wordings.items()):
            if verdicts.about(claim_id):
                self._by_file[claim.file].append((claim_id, claim))

    def __bool__(self) -> bool:
        return bool(self._by_file)

    def near(self, finding: Finding, review: Review) -> list[EarlierClaim]:
        """The decided claims that it may be another wording of, the most alike first."""
        found = list(self._near(claim_of(finding)))
        if found:  # a review that says both means two things
            if review.run not in self._said:
                self._said[review.run] = set(map(claim_of, review.findings))
            found = [one for one in found if one.claim not in self._said[review.run]]
        return sorted(found, key=lambda one: (not one.alike, -one.words))

    def _near(self, later: Claim) -> Iterator[EarlierClaim]:
        for claim_id, claim in self._by_file.get(later.file, ()):
            if not _are_near(claim, later) or claim == later:
                continue
            if claim.rule and later.rule and claim.rule != later.rule and claim[:4] != later[:4]:
                continue  # two rules are two complaints, unless one was renamed
            words = shared_words(claim.message, later.message)
            same_lines = later.start_line is not None and claim[:3] == later[:3]
            needed = SIMILAR_WORDS if same_lines else _SIMILAR_ELSEWHERE
            yield EarlierClaim(claim_id, claim, words, words >= needed)


def _are_near(one: Claim, other: Claim) -> bool:
    if one.start_line is None or other.start_line is None:
        return True
    end = min(one.end_line or one.start_line, other.end_line or other.start_line)
    return max(one.start_line, other.start_line) - end <= _NEAR
