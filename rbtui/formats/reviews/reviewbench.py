"""ReviewBench's manifest entries, golden files and candidate files, read and written."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rbtui.core.labels import UNCLASSIFIED, Label, parse_severity
from rbtui.core.records import USAGE_FIELDS, Finding, PullRequest, Review, make_pr_key
from rbtui.core.triage.reviewer_labels import CATEGORY, claimed_label
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    ParsedFinding,
    PrHint,
    Reading,
    line_range,
    nwo_of,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import category_of, severity_of, validity_of

_SIZES = ("repo_size_kb", "lines_added", "lines_removed", "files_changed")
_CLAIMS = ("severity", "rule", "cwe", "suggestion")
_LABEL_WORDS = ("scope", "difficulty", "context_required")
_REASONS = {
    "reason": "tp_fp_justification",
    "severity_reason": "severity_justification",
    "category_reason": "category_justification",
}


def recognises(record: Node) -> bool:
    return record.has("findings") and (record.has("pr_key") or isinstance(record["pr"].value, dict))


def read_commit(node: Node) -> str:
    sha = node.text().strip().lower()
    if sha and not (7 <= len(sha) <= 64 and set(sha) <= set("0123456789abcdef")):
        raise node.expected("a commit's SHA")
    return sha


def read_hint(pr: Node, key: Node) -> PrHint:
    repo = pr["repo"].text().strip()
    hint = PrHint(
        key=key.text().strip(),
        repo=repo,
        nwo=pr["nwo"].text().strip() or nwo_of(repo),
        number=pr["pr_number"].integer(),
        base=read_commit(pr["base"]),
        head=read_commit(pr["head"]),
        url=pr["pr_url"].text().strip(),
    )
    # A key names a file on export.
    if not hint.key.isprintable() or set(hint.key) & set("/\\"):
        raise key.expected("a PR's key")
    if not hint.nwo.isprintable() or "\\" in hint.nwo or len(hint.nwo) > 200:
        raise pr["repo"].expected("a repository's address")
    return hint


def read_manifest_entry(entry: Node) -> PullRequest:
    pr = read_hint(entry, entry["pr_key"]).pull_request()
    if pr is None:
        raise entry.error("the entry names no PR", "Give it repo, pr_number, base and head.")
    return replace(
        pr,
        title=entry["title"].text(),
        body=entry["body"].text(),
        language=entry["language"].text(),
        repo_size_kb=entry["repo_size_kb"].integer(),
        lines_added=entry["lines_added"].integer(),
        lines_removed=entry["lines_removed"].integer(),
        files_changed=entry["files_changed"].integer(),
    )


def read_finding(node: Node) -> Finding:
    """Its place and message, exactly as written, and the claims of a reviewer that makes any."""
    start, end = line_range((node["start_line"] or node["line"]).line(), node["end_line"].line())
    is_golden = node.has("tp_fp")  # there, `severity` is a label
    claims = node["claims"] if is_golden else node
    source = node["source"].value if isinstance(node["source"].value, dict) else {}
    if not is_golden and (category := category_of(node["category"].word())):
        source = source | {CATEGORY: category}
    return Finding(
        message=node["message"].text(required=True),
        file=(node["file"] or node["path"]).text() or None,
        start_line=start,
        end_line=end,
        producer=node["producer"].text(),
        severity=severity_of(claims["severity"].word()),
        rule=claims["rule"].word() or None,
        cwe=claims["cwe"].word() or None,
        suggestion=claims["suggestion"].text() or None,
        source=source,
    )


def read_category(node: Node) -> str | None:
    category = node.word().lower()
    return None if category in ("", UNCLASSIFIED) else category


def read_label(node: Node) -> Label:
    texts: dict[str, Any] = {name: node[name].word().lower() or None for name in _LABEL_WORDS}
    texts |= {name: node[key].text() for name, key in _REASONS.items()}
    return Label(
        valid=validity_of(node["tp_fp"]) if node.has("tp_fp") else True,
        severity=parse_severity(node["severity"].word()),
        category=read_category(node["category"]),
        actionable=validity_of(node["actionable"]),
        **texts,
    )


def _read_usage(node: Node) -> dict[str, float]:
    usage = {}
    for name in USAGE_FIELDS:
        amount = node[name].number()
        if amount is not None:
            if amount < 0:
                raise node[name].expected("a number from 0 up")
            usage[name] = amount
    return usage


def read(record: Node, reading: Reading) -> None:
    """A candidate file or a golden file."""
    hint = read_hint(record["pr"], record["pr_key"])
    reading.repeated |= hint in reading.covered
    if isinstance(agent := record["agent"].value, str):
        reading.tools.add(agent)
    reading.covered.setdefault(hint, _read_usage(record["usage"]))
    for node in record["findings"].each(required=True):
        reading.add(node, ParsedFinding(read_finding(node), hint, label=read_label(node)))


def _pr_object(pr: PullRequest) -> dict[str, Any]:
    return {"repo": pr.repo, "pr_number": pr.number, "base": pr.base, "head": pr.head}


def manifest_entry(pr: PullRequest) -> dict[str, Any]:
    entry = _pr_object(pr) | {"pr_url": pr.url, "nwo": pr.nwo, "title": pr.title, "body": pr.body}
    if pr.key != make_pr_key(pr.nwo, pr.number, pr.head):
        entry["pr_key"] = pr.key
    return entry | provenance(language=pr.language, **{name: getattr(pr, name) for name in _SIZES})


def finding_object(finding: Finding) -> dict[str, Any]:
    """ReviewBench wants a string and two integers, so no place is written as "" and 0."""
    return {
        "file": finding.file or "",
        "start_line": finding.start_line or 0,
        "end_line": finding.end_line or finding.start_line or 0,
        "message": finding.message,
    }


def _claims(finding: Finding) -> dict[str, Any]:
    return provenance(**{name: getattr(finding, name) for name in _CLAIMS})


def tp_fp(valid: bool | None) -> str | None:
    return None if valid is None else "tp" if valid else "fp"


def _golden_object(finding: Finding) -> dict[str, Any]:
    label = finding.label
    return {
        **finding_object(finding),
        "tp_fp": tp_fp(label.valid),
        "severity": label.severity or UNCLASSIFIED,
        "category": label.category or UNCLASSIFIED,
        **provenance(**{name: getattr(label, name) for name in (*_LABEL_WORDS, "actionable")}),
        **provenance(**{key: getattr(label, name) for name, key in _REASONS.items()}),
        "producer": finding.producer,
        **provenance(source=dict(finding.source) or None, claims=_claims(finding) or None),
    }


def golden_file(pr: PullRequest, findings: Iterable[Finding]) -> dict[str, Any]:
    return {"pr_key": pr.key, "pr": _pr_object(pr), "findings": list(map(_golden_object, findings))}


def usage_of(review: Review) -> Mapping[str, float]:
    """What the reviewer reported, with the measured time where it reported none."""
    return provenance(time_in_ms=review.duration_ms) | dict(review.usage)


def candidate_file(pr: PullRequest, review: Review) -> dict[str, Any]:
    agent = review.run.agent
    findings = [
        finding_object(finding)
        | {"producer": finding.producer or agent}
        | _claims(finding)
        | provenance(category=claimed_label(finding).category)
        for finding in review.findings
    ]
    usage = provenance(usage=usage_of(review) or None)
    return {"pr_key": pr.key, "pr": _pr_object(pr), "agent": agent, "findings": findings, **usage}


FORMAT = RecordFormat(
    "ReviewBench",
    "ReviewBench candidate and golden files",
    recognises,
    read,
    exact_places=True,
    agent_contract=True,
    joins_files=True,
)
