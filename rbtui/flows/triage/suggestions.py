"""An earlier verdict, offered for a finding that is like the one it was given on.

A suggestion counts for nothing until a person accepts it, and is then that person's verdict.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.records import Finding, claim_of
from rbtui.core.triage.verdicts import LABEL_KINDS, CurrentVerdict, Kind, Value
from rbtui.flows.prs.carry import SUGGESTED
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.flows.triage.rewordings import EarlierClaim, Rewordings
from rbtui.flows.triage.same_issue import words_matcher

_JUDGED = 5  # wordings that the matcher is asked about, while the person waits for the screen
_ALSO = frozenset(LABEL_KINDS) - {"valid"}


class SuggestedVerdict(NamedTuple):
    values: dict[tuple[Kind, str], Value]  # by kind, and by the golden finding of a link
    verdict: str  # in words
    by: str
    why: str
    earlier: Finding | None = None  # the wording that was decided
    golden: Finding | None = None  # one that the question does not show


def suggested_verdict(case: Case, question: QueueQuestion) -> SuggestedVerdict | None:
    """None once people have answered the question itself."""
    verdicts = case.evidence.verdicts
    if question.asks == "golden" or verdicts.get(question.asks, *question.key):
        return None
    if question.asks == "valid" and (carried := _from_another_revision(case, question.lead)):
        return carried
    offers = {}
    for later, earlier in _candidates(case, question):
        if offer := _offer(case, question, earlier):
            if earlier.alike:
                return offer
            offers[later, earlier.claim.as_finding] = offer
    pairs = list(offers)[:_JUDGED]
    answers = words_matcher().compare(case.pr, pairs) if pairs else ()
    return next(
        (offers[pair] for pair, one in zip(pairs, answers, strict=True) if one.linked), None
    )


def _candidates(case: Case, question: QueueQuestion) -> list[tuple[Finding, EarlierClaim]]:
    rewordings = Rewordings(case.evidence.verdicts)
    members = {claim_of(member.finding): member for member in question.members}
    found = [
        (finding, earlier)
        for run, finding in members.values()
        for earlier in rewordings.near(finding, case.reviews[run])
    ]
    return sorted(found, key=lambda pair: (not pair[1].alike, -pair[1].words))


def _offer(case: Case, question: QueueQuestion, earlier: EarlierClaim) -> SuggestedVerdict | None:
    said = {
        key: current
        for key, current in case.evidence.verdicts.about(earlier.claim_id).items()
        if not current.disputed
    }
    wording = earlier.claim.as_finding
    why = f"{wording.short_place or 'It'} had this verdict in these words:"
    if question.golden:
        if (link := said.get(("link", question.golden.id))) is None:
            return None
        words = "the same issue" if link.value else "different"
        values = _values({("link", question.golden.id): link})
        return SuggestedVerdict(values, words, link.authors, why, wording)
    for golden in _unlinked(case, question.lead):
        if (link := said.get(("link", golden.id))) and link.value:
            values = _values({("link", golden.id): link})
            words = "the same issue as a golden finding"
            return SuggestedVerdict(values, words, link.authors, why, wording, golden)
    if (valid := said.get(("valid", ""))) is None:
        return None
    own = case.evidence.verdicts.about(question.lead.id)
    labels = {key: one for key, one in said.items() if key[0] in _ALSO and key not in own}
    words = ", ".join(map(_label_word, [valid, *labels.values()]))
    by = dict.fromkeys(d.author for one in (valid, *labels.values()) for d in one.verdicts)
    values = _values({("valid", ""): valid, **labels})
    return SuggestedVerdict(values, words, ", ".join(by), why, wording)


def _unlinked(case: Case, finding: Finding) -> Iterator[Finding]:
    """The golden findings that it is not linked to, and on which nobody has said so."""
    links = case.resolver.links(finding)
    for index, entry in enumerate(case.golden):
        if not (
            links.get(index) or case.evidence.verdicts.get("link", finding.id, entry.finding.id)
        ):
            yield entry.finding


def _values(said: dict[tuple[Kind, str], CurrentVerdict]) -> dict[tuple[Kind, str], Value]:
    return {key: current.verdicts[-1].change.value for key, current in said.items()}


def _label_word(current: CurrentVerdict) -> str:
    kind, _, value, *_ = current.verdicts[-1].change
    if kind == "actionable":
        return "actionable" if value else "not actionable"
    return str(value).lower()


def _from_another_revision(case: Case, finding: Finding) -> SuggestedVerdict | None:
    """What carrying noted in the finding. That can come in a pack, so its shape is not trusted."""
    if not isinstance(noted := finding.source.get(SUGGESTED), dict):
        return None
    values: dict[tuple[Kind, str], Value] = {}
    words, verdicts = [], case.evidence.verdicts
    if isinstance(valid := noted.get("valid"), bool):
        values["valid", ""] = valid
        words.append(str(valid).lower())
    if noted.get("status") == "duplicate" and not verdicts.get("duplicate", finding.id):
        values["duplicate", ""] = True
        words.append("a duplicate")
    if noted.get("status") == "wont_fix" and not verdicts.get("resolution", finding.id):
        values["resolution", ""] = "wont_fix"
        words.append("won't fix")
    by, why = (str(noted.get(name, "")) for name in ("by", "why"))
    return SuggestedVerdict(values, ", ".join(words), by, why) if values else None
