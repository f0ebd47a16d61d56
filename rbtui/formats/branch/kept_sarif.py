"""Triaged findings as SARIF 2.1.0, with all that GitHub code scanning asks of a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import quote

from rbtui.core.records import Finding, digest
from rbtui.core.text import counted, one_line
from rbtui.core.triage.triaged import Status, Triaged
from rbtui.formats.branch.kept_model import KeptDocument, KeptText
from rbtui.formats.common.writing import json_text

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"high": "error", "medium": "warning", "low": "note"}
_SCORES = {"high": "8.0", "medium": "5.5", "low": "2.0"}  # amid GitHub's bands of those names
_SUPPRESSED: dict[Status, str] = {
    "false": "Marked false.",
    "duplicate": "Marked a duplicate.",
    "fixed": "Marked fixed.",
}
# GitHub's limits. A PR's findings are always fewer than those on a run's results and rules.
_MOST_RUNS, _SHOWN_RESULTS, _MOST_TAGS, _LONGEST_DESCRIPTION = 20, 5000, 10, 1000
_OWN_NAME = "rbtui"
_HEADING = re.compile(r"^#+ .*", re.MULTILINE)  # a rule's help is often Markdown


def write_sarif(document: KeptDocument) -> KeptText:
    """A run for each tool. An empty one reads as a clean scan, and closes that tool's alerts."""
    by_tool: dict[str, list[Triaged]] = defaultdict(list)
    for entry in document.entries:
        by_tool[entry.tool].append(entry)
    by_tool |= {tool: [] for tool in document.clean_tools if tool not in by_tool}
    notices = []
    if len(by_tool) > _MOST_RUNS:
        shared = sorted(by_tool)[_MOST_RUNS - 1 :]
        entries = [entry for tool in shared for entry in by_tool.pop(tool)]
        by_tool[_OWN_NAME] += entries
        notices.append(f"GitHub takes {_MOST_RUNS} runs, so {len(shared)} tools share the last.")
    runs = [_run(tool, own, document) for tool, own in (by_tool or {_OWN_NAME: []}).items()]
    if suppressed := sum(entry.status in _SUPPRESSED for entry in document.chosen):
        notices.append(
            f"It holds {counted(suppressed, 'suppressed result')}, which GitHub would show as "
            "open alerts. For GitHub, add --only open or --only confirmed."
        )
    if any(len(run["results"]) > _SHOWN_RESULTS for run in runs):
        notices.append(f"GitHub shows only a tool's {_SHOWN_RESULTS:,} most severe results.")
    if document.uncommitted:
        notices.append("Its lines include uncommitted changes: commit them before you upload it.")
    return KeptText(json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": runs}), notices)


def _run(tool: str, entries: list[Triaged], document: KeptDocument) -> dict[str, Any]:
    # Counted over all, so that no verdict changes another finding's fingerprint.
    prints = _fingerprints(entries, document)
    chosen = [entry for entry in entries if entry.status in document.statuses]
    rules: dict[str, list[Triaged]] = defaultdict(list)
    for entry in chosen:
        rules[_rule_id(entry)].append(entry)
    indices = {rule: index for index, rule in enumerate(rules)}
    return {
        "tool": {"driver": {"name": tool, "rules": [_rule(*one) for one in rules.items()]}},
        "automationDetails": {"id": f"{_OWN_NAME}/{quote(tool, safe='')}/"},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(entry, indices[_rule_id(entry)], prints[entry.finding.id], document)
            for entry in chosen
        ],
    }


def _rule_id(entry: Triaged) -> str:
    return entry.finding.rule or f"{entry.tool}/finding"


def _rule(id_: str, entries: Sequence[Triaged]) -> dict[str, Any]:
    first = entries[0]
    messages = {entry.finding.message for entry in entries}
    # A description heads each of the rule's alerts, so one alert's words will not do for several.
    about = f"{first.tool} {id_}" if first.finding.rule else f"A finding of {first.tool}"
    about = first.finding.message if len(messages) == 1 else about
    help_ = next(filter(None, (entry.finding.rule_help for entry in entries)), about)
    full = _HEADING.sub("", help_).strip().partition("\n\n")[0] or help_
    tags = list(dict.fromkeys(tag for entry in entries for tag in _tags(entry.finding)))
    security = all(entry.finding.cwe or entry.category == "security" for entry in entries)
    # A rule's score would overrule the level of each result, so it needs them all to agree.
    severities = {entry.severity or "" for entry in entries}
    score = _SCORES.get(severities.pop()) if security and len(severities) == 1 else None
    return {
        "id": id_,
        "shortDescription": {"text": one_line(about, 200)},
        "fullDescription": {"text": one_line(full, _LONGEST_DESCRIPTION)[:_LONGEST_DESCRIPTION]},
        "help": {"text": help_},
        "properties": {
            "tags": [*(["security"] if security else []), *tags][:_MOST_TAGS],
            **({"security-severity": score} if score else {}),
        },
    }


def _tags(finding: Finding) -> list[str]:
    return [f"external/cwe/{finding.cwe.lower()}"] if finding.cwe else []


def _fingerprints(entries: Sequence[Triaged], document: KeptDocument) -> dict[str, str]:
    """By a finding's id. Each stays the same while its line does, wherever that moves.

    GitHub's own hash is of the raw code, from which a short secret could be worked out.
    """
    seen: Counter[str] = Counter()
    prints = {}
    for entry in sorted(entries, key=lambda entry: entry.finding.start_line or 0):
        finding = entry.finding
        line = "".join(document.code(replace(finding, end_line=None), 0).values())
        words = re.sub(r"\d+", "", finding.message)  # which may count lines
        text = digest(_rule_id(entry), finding.file, "".join(line.split()), words)[:16]
        seen[text] += 1
        prints[finding.id] = f"{text}:{seen[text]}"
    return prints


def _result(entry: Triaged, rule: int, fingerprint: str, document: KeptDocument) -> dict[str, Any]:
    finding, message = entry.finding, entry.finding.message
    justification = " ".join([_SUPPRESSED.get(entry.status, ""), *entry.notes])
    suppression = {"kind": "external", "status": "accepted", "justification": justification}
    if not _is_relative(finding.file):
        # GitHub refuses a whole file for one result without a location.
        message = f"About {finding.place or 'the whole change'}, not this line: {message}"
        finding = Finding("", next(iter(document.changed_files()), "."))
    return _known(
        ruleId=_rule_id(entry),
        ruleIndex=rule,
        level=_LEVELS.get(entry.severity or ""),
        message={"text": message},
        locations=[{"physicalLocation": _location(finding, document)}],
        partialFingerprints={"primaryLocationLineHash": fingerprint},
        # SARIF wants the list on every result or on none.
        suppressions=[suppression] if entry.status in _SUPPRESSED else [],
        properties=_known(
            verdict=entry.status,
            category=entry.category,
            notes=list(entry.notes) or None,
            tags=_tags(entry.finding) or None,
        ),
    )


def _is_relative(path: str | None) -> bool:
    either = PureWindowsPath(path or "")  # it knows both kinds of root
    return bool(path) and not either.anchor and ".." not in either.parts


def _location(finding: Finding, document: KeptDocument) -> dict[str, Any]:
    start = finding.start_line or 1
    end = finding.end_line or start
    last: Mapping[int, str] = document.code(Finding("", finding.file, end, end), 0)
    return {
        "artifactLocation": {"uri": quote(finding.file or ""), "uriBaseId": "%SRCROOT%"},
        "region": {
            "startLine": start,
            "startColumn": 1,
            "endLine": end,
            "endColumn": len(last.get(end, "")) + 1,
        },
    }


def _known(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
