"""One round of one agent as ReviewBench's `results.json` and `results.details.json`."""

import hashlib
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.labels import UNCLASSIFIED
from rbtui.core.records import USAGE_FIELDS, PullRequest, RunKey
from rbtui.core.scoring.counts import COUNT_NAMES, Counts, count_reviews
from rbtui.core.scoring.metrics import Estimate, ratio, score_rounds, total
from rbtui.core.scoring.outcomes import EVERYTHING, OPEN, UNKNOWN, Slice
from rbtui.core.scoring.resolution import ResolvedReview
from rbtui.core.text import counted
from rbtui.flows.reports.export import Exported, find_run
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks import reviewbench_details
from rbtui.formats.common.writing import json_text, write_json_files
from rbtui.formats.reviews import reviewbench

_COUNTS = {name: name for name in COUNT_NAMES[:8]} | {"novel_tp_count": "unmatched_tp_count"}
# ReviewBench's, whatever columns the leaderboard has.
_RATIOS = (
    "grounded_precision", "grounded_recall", "augmented_precision", "augmented_recall",
    "novel_tp_yield",
)  # fmt: skip


def export_results(
    cache: CaseCache, agent: str, round_: int, out: Path, set_name: str | None = None
) -> Exported:
    """As in ReviewBench, a PR without a result is left out. `missing_prs` names each."""
    reviews: list[ResolvedReview] = []
    prs, details, golden_texts, missing = [], [], {}, []
    with cache.workspace.store.snapshot():
        run = find_run(cache.workspace, agent, round_)
        board = leaderboard(cache, View(set_name or _set_of(cache.workspace, run)))
        for key in sorted(summary.pr.key for summary in board.prs):
            case = cache.case(key)
            if run not in case.resolved or case.reviews[run].details.get("awaits_code"):
                missing.append(key)
                continue
            golden = [entry.finding for entry in case.golden]
            prs.append(case.pr)
            reviews.append(case.resolved[run])
            details.append(reviewbench_details.entry(case.resolved[run], case.shown[run], golden))
            golden_texts[key] = json_text(reviewbench.golden_file(case.pr, golden))
    if not reviews:
        raise RbtuiError(
            f"{run.agent} has no result in round {round_} on the set {board.set_name}.",
            "Check --set, or run it again.",
        )
    judge = cache.judge
    config: dict[str, Any] = {}
    for role in ("classifier", "matcher"):
        config |= {f"{role}_model": f"rbtui/{judge.name}", f"{role}_prompt_hash": judge.fingerprint}
    config |= {
        "golden_hash": _hash_of_lines(golden_texts.values()),
        "evaluated_prs_hash": _hash_of_lines(golden_texts),
        "set": board.set_name,
        "judge_only": cache.judge_only,
    }
    if cache.exclude_producers:
        config["excluded_producers"] = list(cache.exclude_producers)
    results = {
        **_scores(reviews),
        "pr_count": len(reviews),
        "missing_prs": missing,
        "candidate_usage": _usage(reviews),
        "corpus_stats": _corpus(prs),
        "eval_config": config,
    }
    files = write_json_files(
        cache.workspace.home, out, [("results.json", results), (reviewbench_details.FILE, details)]
    )
    notes = [board.version_note] if board.version_note else []
    if missing:
        notes.append(f"Incomplete run: left out {counted(len(missing), 'PR')} with no result.")
    if pending := results["micro"]["overall"]["pending_count"]:
        notes.append(f"{counted(pending, 'item')} pending: what they affect is null, with bounds.")
    summary = (
        f"Wrote results.json and {reviewbench_details.FILE} to {out}: {run.agent}, round {round_} "
        f"· set {board.set_name} · {counted(len(reviews), 'PR')} · judge {judge.name}."
    )
    return Exported(summary, files, notes)


def _set_of(workspace: Workspace, run: RunKey) -> str:
    """The default set, unless the run is only in another."""
    sets, reviewed = workspace.store.sets, workspace.store.reviews.statuses(run).keys()
    names = (workspace.find_set(), *sets.names())
    return next((name for name in names if not reviewed.isdisjoint(sets.members(name))), names[0])


def _hash_of_lines(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()


def _metric_set(counts: Counts, ratios: dict[str, Estimate]) -> dict[str, Any]:
    sums = {name: total(counts, counted_as) for name, counted_as in _COUNTS.items()}
    return {
        **{name: None if e.value is None else round(e.value) for name, e in sums.items()},
        **{name: estimate.value for name, estimate in ratios.items()},
        "pending_count": round(counts.high("pending_count").sum()),
        "bounds": {name: [e.low, e.high] for name, e in (sums | ratios).items() if e.pending},
    }


def _strata(review: ResolvedReview) -> set[tuple[str, str]]:
    """The severities and categories among a PR's golden and unmatched findings."""
    possibilities = (
        *review.golden_outcomes,
        *(finding.outcomes for finding in review.findings),
    )
    facets = {
        outcome.facets for possible in possibilities for outcome in possible if outcome.facets
    }
    strata = {("severity", f.severity) for f in facets} | {("category", f.category) for f in facets}
    return {stratum for stratum in strata if stratum[1] != OPEN}


def _scores(reviews: list[ResolvedReview]) -> dict[str, Any]:
    def tree() -> dict[str, Any]:
        return {"overall": None, "by_severity": {}, "by_category": {}}

    def put(into: dict[str, Any], stratum: tuple[str, str] | None, metrics: dict[str, Any]) -> None:
        if stratum is None:
            into["overall"] = metrics
        else:
            facet, value = stratum
            into[f"by_{facet}"][UNCLASSIFIED if value == UNKNOWN else value] = metrics

    present = list(map(_strata, reviews))
    macro, micro, per_pr = tree(), tree(), [tree() for _ in reviews]
    for stratum in (None, *sorted(set().union(*present))):
        counts = count_reviews(reviews, _slice(stratum))
        for average, pooled in ((macro, False), (micro, True)):
            spans = score_rounds(counts, micro=pooled)
            put(average, stratum, _metric_set(counts, {n: spans[n].at(0, 0) for n in _RATIOS}))
        spans = {name: ratio(counts, name) for name in _RATIOS}
        for index, strata in enumerate(present):
            if stratum is None or stratum in strata:
                ratios = {name: span.at(0, index) for name, span in spans.items()}
                put(per_pr[index], stratum, _metric_set(counts.of_prs([index]), ratios))
    keys = (review.review.pr_key for review in reviews)
    listed = [{"pr_key": key, "metrics": own} for key, own in zip(keys, per_pr, strict=True)]
    return {"macro": macro, "micro": micro, "per_pr": listed}


def _slice(stratum: tuple[str, str] | None) -> Slice:
    if stratum is None:
        return EVERYTHING
    facet, value = stratum
    return Slice(severities=(value,)) if facet == "severity" else Slice(categories=(value,))


def _usage(reviews: list[ResolvedReview]) -> dict[str, Any]:
    usages = [reviewbench.usage_of(review.review) for review in reviews]
    amounts = defaultdict(list)
    for name in USAGE_FIELDS:
        for usage in usages:
            if name in usage:
                amounts[name].append(usage[name])
    return {
        "pr_count": len(usages),
        "reported_pr_count": sum(map(bool, usages)),
        "coverage": {name: len(values) for name, values in amounts.items()},
        "total": {name: sum(values) for name, values in amounts.items()},
        "per_pr_mean": {name: statistics.fmean(values) for name, values in amounts.items()},
    }


def _corpus(prs: list[PullRequest]) -> dict[str, Any]:
    stats: dict[str, Any] = {
        "pr_count": len(prs),
        "repos": len({pr.nwo for pr in prs}),
        "languages": dict(Counter(pr.language for pr in prs if pr.language)),
    }
    for what in ("lines_changed", "files_changed"):
        known = [size for pr in prs if (size := getattr(pr, what)) is not None]
        stats[f"total_{what}"] = sum(known)
        stats[f"avg_{what}"] = int(statistics.fmean(known) + 0.5) if known else 0
    sizes = [pr.repo_size_kb for pr in prs if pr.repo_size_kb is not None]
    return stats | {"repo_size_kb_p50": statistics.median_high(sizes) if sizes else None}
