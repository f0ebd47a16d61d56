"""AACR-Bench: accepted comments are true golden findings, and rejected ones are false."""

from dataclasses import replace
from pathlib import Path

from rbtui.core.labels import Label
from rbtui.core.records import Finding
from rbtui.core.text import counted
from rbtui.formats.benchmarks.benchmark import Benchmark, FolderFormat
from rbtui.formats.common.items import check_finding, hint_from_url, line_range, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import category_of, context_of
from rbtui.formats.reviews.reviewbench import read_commit

_SAMPLES = {"positive_samples.json": True, "negative_samples.json": False}


def recognises(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _SAMPLES)


def read(folder: Path, encoding: str | None = None) -> Benchmark:
    bench = Benchmark(FORMAT.name, encoding)
    for name, valid in _SAMPLES.items():
        if not (folder / name).is_file():
            bench.notes.append(f"The folder has no {name}.")
            continue
        for entry in bench.load(folder / name).each(required=True):
            key = _read_pr(entry, bench)
            comments = entry["comments"].each(required=True)
            bench.golden.setdefault(key, []).extend(_finding(node, valid) for node in comments)
    bench.sets[FORMAT.name.lower()] = list(bench.prs)
    findings = (finding for golden in bench.golden.values() for finding in golden)
    if left := sum("old_lines" in finding.source for finding in findings):
        bench.notes.append(f"{counted(left, 'comment')} on the old side kept without lines.")
    return bench


def _read_pr(entry: Node, bench: Benchmark) -> str:
    url = entry["githubPrUrl"].text(required=True)
    hint = hint_from_url(url)
    base, head = read_commit(entry["source_commit"]), read_commit(entry["target_commit"])
    pr = replace(hint, base=base, head=head, url=url).pull_request() if hint else None
    if pr is None:
        raise entry["githubPrUrl"].expected("a pull request's address")
    bench.prs.setdefault(pr.key, replace(pr, language=entry["project_main_language"].text()))
    return pr.key


def _finding(node: Node, valid: bool) -> Finding:
    start, end = line_range(node["from_line"].line(), node["to_line"].line())
    model = node["source_model"].word()
    by_model = node["is_ai_comment"].flag()
    source = provenance(type="llm_review" if by_model else "review_comment", model=model)
    if node["side"].word().lower() == "left":  # lines refer to head, and these do not
        source["old_lines"] = [start, end]
        start = end = None
    finding = Finding(
        node["note"].text(required=True),
        node["path"].text() or None,
        start,
        end,
        producer=f"llm_review:{model or 'unknown'}" if by_model else "human_review",
        label=Label(
            valid,
            category=category_of(node["category"].word()),
            context_required=context_of(node["context"].word()),
        ),
        source=source,
    )
    return check_finding(node, finding)


FORMAT = FolderFormat(
    "AACR", "dataset/positive_samples.json", recognises, read, subfolder="dataset"
)
