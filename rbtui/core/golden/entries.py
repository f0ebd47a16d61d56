"""A PR's golden set: what was stored, with people's verdicts on top."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import cast

from rbtui.core.golden.proposals import with_standing_sources
from rbtui.core.golden.tags import with_standing_tags
from rbtui.core.judgments import Comparison
from rbtui.core.labels import Label
from rbtui.core.records import Finding, Membership, Review, digest
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.likeness import most_alike
from rbtui.core.triage.verdicts import LABEL_KINDS

_label_values = attrgetter(*(field.name for field in fields(Label)))


@dataclass(frozen=True, slots=True)
class GoldenEntry:
    """A golden finding whose label and membership are the ones that stand.

    `disputed` names the kinds of verdict on which people disagree. One whose membership is
    disputed counts as accepted, with every outcome left open.
    """

    finding: Finding
    membership: Membership = "accepted"
    disputed: frozenset[str] = frozenset()


def apply_verdicts(stored: Iterable[GoldenEntry], verdicts: CurrentVerdicts) -> list[GoldenEntry]:
    entries, by_id = [], {entry.finding.id: entry for entry in stored}
    for entry in map(by_id.__getitem__, verdicts.succession.in_order(list(by_id))):
        finding = entry.finding
        if not verdicts.about(finding.id):
            entries.append(entry)
            continue
        membership = entry.membership
        if current := verdicts.get("membership", finding.id):
            membership = cast(Membership, current.value or "accepted")
        disputed = [k for k in (*LABEL_KINDS, "membership") if verdicts.disputed(k, finding.id)]
        relabelled = replace(finding, label=verdicts.relabel(finding.id, finding.label))
        entries.append(
            GoldenEntry(with_standing_tags(relabelled, verdicts), membership, frozenset(disputed))
        )
    findings = with_standing_sources([entry.finding for entry in entries], verdicts)
    return [
        entry if entry.finding is finding else replace(entry, finding=finding)
        for entry, finding in zip(entries, findings, strict=True)
    ]


def inherited_answers(
    answers: Mapping[str, Mapping[str, Comparison]],
    reviews: Iterable[Review],
    entries: Iterable[GoldenEntry],
    verdicts: CurrentVerdicts,
    people: CurrentVerdicts,
) -> Mapping[str, Mapping[str, Comparison]]:
    """An imported judge's answers, which hold for what each golden finding has become.

    `people` are the verdicts that overrule the judge: `verdicts`, or nobody's.
    """
    if not verdicts.succession.replacements:
        return answers
    golden = {entry.finding.id: entry.finding for entry in entries}

    def inherited(finding: Finding) -> Mapping[str, Comparison]:
        def closest(parts: Sequence[str]) -> str | None:
            known = [golden[part] for part in parts if part in golden]
            return most_alike(finding, known).id if known else None

        overruled = {other for kind, other in people.about(finding.id) if kind == "link"}
        return verdicts.succession.answers(answers[finding.id], closest, overruled)

    return {f.id: inherited(f) for review in reviews for f in review.findings if f.id in answers}


def scored(
    entries: Iterable[GoldenEntry], exclude_producers: Sequence[str] = ()
) -> list[GoldenEntry]:
    """The accepted entries, in order, less those whose producer starts with a given prefix."""
    prefixes = tuple(exclude_producers)
    return [
        entry
        for entry in entries
        if entry.membership == "accepted" and not entry.finding.producer.startswith(prefixes)
    ]


def pr_golden_hash(entries: Iterable[GoldenEntry]) -> str:
    """Changes with anything that can change a score: content, order or labels."""
    return digest(
        [(e.finding.id, _label_values(e.finding.label), sorted(e.disputed)) for e in entries]
    )


def set_golden_hash(pr_hashes: dict[str, str]) -> str:
    """The version of a whole set's golden findings, from each PR's by key."""
    return digest(pr_hashes)
