"""Proposals for a golden set, and the sources that each one keeps when it is merged.

A golden finding's `source["sources"]` lists them. Each holds its own message and place, its
evidence, and an `id` by which it is recognised when it is gathered again.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, TypeAlias

from rbtui.core.golden.tags import TAGS
from rbtui.core.labels import Label
from rbtui.core.prs.diffs import FileDiff
from rbtui.core.records import Finding, digest
from rbtui.core.triage.current_verdicts import CurrentVerdicts

Source: TypeAlias = Mapping[str, Any]

COMMENT, FOLLOW_UP, LATER_FIX, REVERT = "review_comment", "follow_up_commit", "later_fix", "revert"
AGENT, TOOL, AUDIT, BY_HAND = "agent", "tool", "audit", "by_hand"
# In the order in which they earn a merged finding's credit. Reviewers that may be scored come last.
SOURCE_NAMES = {
    BY_HAND: "written by hand",
    COMMENT: "review comment",
    AUDIT: "audit",
    LATER_FIX: "later fix",
    REVERT: "revert",
    FOLLOW_UP: "follow-up commit",
    TOOL: "analyser",
    AGENT: "agent",
}
SUGGESTED = "suggested_label"
MERGED_INTO = "merged into "  # how a removal's reason starts, before the id of what stays
_SPLIT_FROM = "split_from"
_CONTENT = ("message", "file", "start_line", "end_line", "producer")
_EVIDENCE_LINES, _EVIDENCE_WIDTH = 120, 240


def sourced(finding: Finding, kind: str, identity: object, **evidence: Any) -> Finding:
    """The finding with itself as its one source. `identity` tells that source from any other."""
    facts = {**finding.source, **evidence, "type": kind}
    own = {name: fact for name, fact in facts.items() if fact not in (None, "", [], {})}
    own |= {name: getattr(finding, name) for name in _CONTENT} | {"id": digest(identity)[:16]}
    return with_sources(replace(finding, id="", source={}), [own])


def with_sources(finding: Finding, sources: Iterable[Source]) -> Finding:
    """The first source's type also stands at the top, where ReviewBench has it."""
    listed = list({source_id(one): dict(one) for one in sources}.values())
    kind = {"type": listed[0]["type"]} if "type" in listed[0] else {}
    return replace(finding, source={**finding.source, **kind, "sources": listed})


def source_id(source: Source) -> str:
    return str(source.get("id") or digest(source))


def sources_of(finding: Finding) -> list[Source]:
    """An imported or promoted finding is its own one source."""
    listed = finding.source.get("sources")
    if isinstance(listed, list) and listed and all(isinstance(one, dict) for one in listed):
        return list(listed)
    own = {name: fact for name, fact in finding.source.items() if name != TAGS}
    return [{**own, **{name: getattr(finding, name) for name in _CONTENT}}]


def source_name(source: Source) -> str:
    kind = str(source.get("type") or "imported")
    return SOURCE_NAMES.get(kind, kind.replace("_", " "))


def merged(findings: Sequence[Finding]) -> Finding:
    """The first finding, with every source, and with the labels that only the others have."""
    labels = [finding.label for finding in findings]
    label = replace(
        labels[0],
        valid=next((one.valid for one in labels if one.valid is not None), None),
        severity=next(filter(None, (one.severity for one in labels)), None),
        category=next(filter(None, (one.category for one in labels)), None),
    )
    sources = [source for finding in findings for source in sources_of(finding)]
    cwe = next(filter(None, (finding.cwe for finding in findings)), None)
    return with_sources(replace(findings[0], label=label, cwe=cwe), sources)


def by_credit(findings: Iterable[Finding]) -> list[Finding]:
    kinds = list(SOURCE_NAMES)
    return sorted(findings, key=lambda finding: kinds.index(finding.source["type"]))


def parts_of(whole: Finding) -> list[Finding]:
    """A merged finding's sources as the findings that they were. The first keeps its wording."""
    first, *others = sources_of(whole)
    parts = {(whole.place, whole.message): whole}
    for source in others:
        content = {name: source.get(name, getattr(whole, name)) for name in _CONTENT}
        part = with_sources(replace(whole, **content, source={_SPLIT_FROM: whole.id}), [source])
        wording = (part.place, part.message)
        if any(content[name] != first.get(name) for name in _CONTENT[:-1]):
            parts[wording] = merged([parts[wording], part]) if wording in parts else part
    return list(parts.values())


def with_standing_sources(
    findings: Sequence[Finding], verdicts: CurrentVerdicts
) -> Sequence[Finding]:
    """Sources follow people's merges and splits, so undoing one puts them back too."""
    joined: dict[str, list[Finding]] = defaultdict(list)
    gone: dict[object, set[str]] = defaultdict(set)
    for finding in findings:
        if current := verdicts.get("membership", finding.id):
            reason = current.verdicts[-1].change.reason
            if current.value == "removed" and reason.startswith(MERGED_INTO):
                joined[reason.removeprefix(MERGED_INTO).partition(",")[0]].append(finding)
            if whole := finding.source.get(_SPLIT_FROM):
                gone[str(whole)].update(map(source_id, sources_of(finding)))

    def sources(finding: Finding, seen: frozenset[str]) -> list[Source]:
        own = [one for one in sources_of(finding) if source_id(one) not in gone.get(finding.id, ())]
        others = [other for other in joined.get(finding.id, ()) if other.id not in seen]
        return own + [one for other in others for one in sources(other, seen | {other.id})]

    return [
        with_sources(finding, sources(finding, frozenset([finding.id])) or sources_of(finding))
        if finding.id in joined or finding.id in gone
        else finding
        for finding in findings
    ]


def suggestion(finding: Finding) -> tuple[Label, str]:
    """The label that a judge suggested, and the judge's name."""
    given = finding.source.get(SUGGESTED)
    given = given if isinstance(given, dict) else {}
    fields = {name: given[name] for name in asdict(Label()) if name in given}
    return Label(**fields), str(given.get("judge", ""))


def diff_text(files: Iterable[FileDiff]) -> str:
    """A change as evidence: short enough to keep with each finding."""
    lines = []
    for file in files:
        for hunk in file.hunks:
            lines.append(f"@@ {file.path}:{hunk.old_start}")
            lines += [line.kind + line.text.rstrip("\r")[:_EVIDENCE_WIDTH] for line in hunk.lines]
    more = len(lines) - _EVIDENCE_LINES
    return "\n".join(lines[:_EVIDENCE_LINES] + ([f"… {more:,} more lines"] if more > 0 else []))
