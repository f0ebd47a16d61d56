"""Martian's code review benchmark: golden comments, tools' findings, and hosted judgments."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from rbtui.core import limits
from rbtui.core.judgments import Comparison
from rbtui.core.labels import Label, parse_severity
from rbtui.core.records import Finding, comparable
from rbtui.core.text import counted
from rbtui.formats.benchmarks.benchmark import Benchmark, FolderFormat, HostedResults, HostedReview
from rbtui.formats.common.items import check_finding, hint_from_url
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import check_values, list_files
from rbtui.formats.common.vocabulary import category_of

_GOLDEN = "golden_comments"
_NO_LINK = Comparison(linked=False)


def recognises(folder: Path) -> bool:
    return (folder / _GOLDEN).is_dir()


def read(folder: Path, encoding: str | None = None) -> Benchmark:
    bench = Benchmark(FORMAT.name, encoding)
    for path in list_files(folder / _GOLDEN):
        if path.suffix.lower() == ".json":
            for entry in bench.load(path).each(required=True):
                _read_pr(entry, bench)
    bench.sets[FORMAT.name.lower()] = list(bench.prs)
    results = {path.parent for path in folder.glob("results/*/candidates.json")}
    results |= {path.parent for path in folder.glob("results/*/evaluations.json")}
    bench.hosted = [_read_results(path, bench) for path in sorted(results)]
    return bench


def _read_pr(entry: Node, bench: Benchmark) -> None:
    url = entry["url"].text(required=True)
    hint = hint_from_url(url)
    pr = hint.pull_request() if hint else None
    if pr is None:
        raise entry["url"].expected("a pull request's address")
    if pr.key in bench.prs:
        raise entry.error(f"{url} is listed twice", "Remove one of the entries.")
    bench.prs[pr.key] = replace(pr, url=url, title=entry["pr_title"].text())
    bench.golden[pr.key] = [_golden(node) for node in entry["comments"].each(required=True)]


def _golden(node: Node) -> Finding:
    label = Label(
        valid=True,
        severity=parse_severity(node["severity"].word()),
        category=category_of(node["category"].word()),
    )
    message = node["comment"].text(required=True)
    return check_finding(node, Finding(message, producer=FORMAT.name.lower(), label=label))


def _read_results(folder: Path, bench: Benchmark) -> HostedResults:
    candidates, evaluations = (
        bench.load(path) if path.is_file() else Node(None, str(path))
        for path in (folder / "candidates.json", folder / "evaluations.json")
    )
    urls = {*candidates.mapping(), *evaluations.mapping()}
    tools = {
        tool
        for url in urls
        for file in (candidates, evaluations)
        for tool in file.entry(url).mapping()
    }
    check_values(len(urls) * len(tools) * 10, candidates.name)
    results = HostedResults(folder.name, {}, judged=bool(evaluations))
    oddities: Counter[str] = Counter()
    for key, pr in bench.prs.items():
        for tool in sorted(tools) if pr.url in urls else ():
            listed, judgments = (
                file.entry(pr.url).entry(tool) for file in (candidates, evaluations)
            )
            if evaluations and not listed and (not judgments or judgments["skipped"].flag()):
                oddities["with no result, which leaves its tool unranked"] += 1
                continue
            review = HostedReview(_findings(listed, judgments, tool))
            limits.check_findings_per_pr(len(review.findings), key)
            if not listed and review.findings:
                oddities["taken from evaluations.json, as candidates.json lacks the tool"] += 1
            elif not listed:
                oddities["recorded as finding nothing, as no file holds a text"] += 1
            if judgments and not judgments["skipped"].flag():
                _decide(review, bench.golden[key], judgments)
            results.reviews[key, tool] = review
    results.notes = [f"{counted(count, 'review')} {what}." for what, count in oddities.items()]
    if strays := len(urls - {pr.url for pr in bench.prs.values()}):
        results.notes.append(
            f"Results for {counted(strays, 'PR')} without golden comments left out."
        )
    return results


def _findings(listed: Node, judgments: Node, tool: str) -> list[Finding]:
    findings = []
    for node in listed.each():
        line = node["line"].line()
        message, path = node["text"].text(required=True), node["path"].text() or None
        findings.append(check_finding(node, Finding(message, path, line, line, producer=tool)))
    if findings:
        return findings
    # One candidate can be the best match of several golden comments.
    matched = {
        node["matched_candidate"].text(required=True): node
        for node in judgments["true_positives"].each()
    }
    unmatched = [
        (node["candidate"].text(required=True), node)
        for node in judgments["false_positives"].each()
    ]
    return [
        check_finding(node, Finding(text, producer=tool))
        for text, node in (*matched.items(), *unmatched)
    ]


def _decide(review: HostedReview, golden: list[Finding], judgments: Node) -> None:
    """Only each golden comment's best candidate is recorded, so every other pair is no link."""
    check_values(len(review.findings) * len(golden), judgments.name)
    answers: dict[tuple[str, str], Comparison] = {}
    unnamed_error = None
    for node in judgments["errors"].each():
        if node.has("golden") and node.has("candidate"):
            pair = (node["candidate"].text(), node["golden"].text())
            answers[pair] = Comparison(None, reason=node["error"].word() or "The judge failed.")
        else:
            unnamed_error = Comparison(None, reason="The judge failed on a pair of this review.")
    texts = {finding.message for finding in review.findings}
    found, lost = set(), set()
    for node in judgments["true_positives"].each():
        candidate, comment = node["matched_candidate"].text(), node["golden_comment"].text()
        confidence = node["confidence"].number()
        if confidence is not None and not 0 <= confidence <= 1:
            confidence = None
        answers[candidate, comment] = Comparison(True, confidence, node["reasoning"].text())
        found.add(comment)
        if candidate not in texts:
            lost.add(comment)
    missed = {node["golden_comment"].text() for node in judgments["false_negatives"].each()}
    for column, truth in enumerate(golden):
        if truth.message not in found and truth.message not in missed:
            continue  # the comment was reworded after the judge saw it
        answered = {
            (row, column): answers.get((finding.message, truth.message), unnamed_error or _NO_LINK)
            for row, finding in enumerate(review.findings)
            if comparable(finding, truth)
        }
        if truth.message not in lost:
            review.comparisons |= answered
        if truth.message in found or all(one.linked is False for one in answered.values()):
            review.covered[column] = truth.message in found


FORMAT = FolderFormat("Martian", "golden_comments/", recognises, read, subfolder="offline")
