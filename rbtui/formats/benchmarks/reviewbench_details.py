"""ReviewBench's `results.details.json`: how each finding counted. Read and written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rbtui.core.labels import UNCLASSIFIED, Label, parse_severity
from rbtui.core.records import Finding
from rbtui.core.scoring.outcomes import DUPLICATE, MATCHED_FP, MATCHED_TP
from rbtui.core.scoring.resolution import ResolvedFinding, ResolvedReview
from rbtui.formats.common.items import check_finding
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import validity_of
from rbtui.formats.reviews.reviewbench import finding_object, read_category, read_finding, tp_fp

FILE = "results.details.json"
_MATCHED = (MATCHED_TP | MATCHED_FP) * (1 + DUPLICATE)
_VALIDITY = {"tp": True, "fp": False}
_STATUSES = ("matched_tp", "matched_fp", "novel_tp", "novel_fp", "pending")


class Judgment(NamedTuple):
    """Integers index the PR's golden findings, as the judge had them."""

    node: Node
    finding: Finding
    linked: frozenset[int]
    undecided: frozenset[int]
    claimed: int | None
    claimed_valid: bool | None
    label: Label | None  # the classifier's


class PrJudgments(NamedTuple):
    node: Node
    pr_key: str
    judgments: list[Judgment]
    golden_ids: list[str] | None  # rbtui's addition, which ties the indices down


def read(document: Node) -> list[PrJudgments]:
    if document.has("per_pr", "macro"):
        raise document.error("these are the totals", f"Name the {FILE} that lies beside it.")
    prs: dict[str, PrJudgments] = {}
    for entry in document.each(required=True):
        key = entry["pr_key"].text(required=True)
        if key in prs:
            raise entry.error(f"{key} is listed twice", "Keep each round in a file of its own.")
        judgments = list(map(_judgment, entry["candidate_findings"].each(required=True)))
        ids = entry["golden_ids"]
        prs[key] = PrJudgments(
            entry, key, judgments, [i.text() for i in ids.each()] if ids else None
        )
    return list(prs.values())


def _indices(node: Node) -> set[int]:
    indices = set()
    for element in node.each():
        index = element.integer()
        if index is None or index < 0:
            raise element.expected("a golden finding's index")
        indices.add(index)
    return indices


def _judgment(node: Node) -> Judgment:
    status = node["status"].word().lower()
    if status not in _STATUSES:
        raise node["status"].expected(f"one of {', '.join(_STATUSES)}")
    kind, _, truth = status.partition("_")
    linked, claimed = _indices(node["covered_golden_indices"]), None
    if kind == "matched":
        claimed = node["matched_golden_index"].integer()
        linked |= set() if claimed is None else {claimed}
        if not linked or min(linked) < 0:
            raise node["matched_golden_index"].expected("a golden finding's index")
    valid = _VALIDITY[truth] if kind == "novel" else validity_of(node["classifier_tp_fp"])
    severity, category = (
        node[f"classifier_{facet}"] or node[f"result_{facet}"] for facet in ("severity", "category")
    )
    label = Label(valid, parse_severity(severity.word()), read_category(category))
    return Judgment(
        node,
        check_finding(node, replace(read_finding(node), source={})),
        frozenset(linked),
        frozenset(_indices(node["pending_golden_indices"])),
        claimed,
        _VALIDITY[truth] if kind == "matched" else None,
        None if valid is None else label,
    )


def _facets(prefix: str, label: Label) -> dict[str, str | None]:
    unknown = None if label.valid is None else UNCLASSIFIED
    return {
        f"{prefix}_severity": label.severity or unknown,
        f"{prefix}_category": label.category or unknown,
    }


def _matched(resolved: ResolvedFinding) -> bool | None:
    if not resolved.may_be_unmatched:
        return True
    roles = (outcome.roles for outcome in resolved.outcomes)
    return None if any(role & _MATCHED for role in roles) else False


def _item(scored: ResolvedFinding, resolved: ResolvedFinding) -> dict[str, Any]:
    label, truth = resolved.label, tp_fp(resolved.label.valid)
    matched = _matched(resolved)
    item = {
        **finding_object(resolved.finding),
        "status": resolved.status,
        "covered_golden_indices": list(resolved.linked),
        "matched_to_ground_truth": matched,
        "llm_judged_match": matched,
        "match_method": None if matched is None else "llm" if matched else "none",
    }
    if resolved.undecided:
        item["pending_golden_indices"] = list(resolved.undecided)
    if resolved.claimed is not None:
        item |= {"matched_golden_index": resolved.claimed, "matched_truth_label": truth}
        item |= {"golden_tp_fp": truth, **_facets("golden", label)}
    # Whoever resolves these links again needs the label of what the agent's order leaves unmatched.
    if own := next((one.label for one in (resolved, scored) if one.may_be_unmatched), None):
        item |= dict.fromkeys(("llm_classification", "classifier_tp_fp"), tp_fp(own.valid))
        item |= _facets("classifier", own)
    settled = resolved.claimed is not None or matched is False
    return item | _facets("result", label if settled else Label())


def entry(
    review: ResolvedReview, shown: ResolvedReview, golden: Sequence[Finding]
) -> dict[str, Any]:
    """`shown` is the review with the strongest links as its matches."""
    return {
        "pr_key": review.review.pr_key,
        "candidate_findings": list(map(_item, review.findings, shown.findings)),
        "golden_ids": [finding.id for finding in golden],
    }
