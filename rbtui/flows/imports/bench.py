"""Importing a benchmark folder: its PRs, sets, golden findings, and any hosted results."""

from dataclasses import dataclass, field
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import GOLDEN_OWNER, Review, RunKey, identify
from rbtui.core.text import counted
from rbtui.flows.imports.golden import same_golden
from rbtui.flows.imports.reviews import save_review
from rbtui.flows.judges.hosted import register_imported_judge
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.prs.placement.again import place_again
from rbtui.flows.prs.sets import check_set_name
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks.benchmark import Benchmark, HostedResults
from rbtui.formats.benchmarks.reviewbench_folder import TEST_SUFFIX
from rbtui.formats.detect_bench import read_benchmark
from rbtui.store.judges.hosted import HostedCoverage

_OTHER_FOLDER = (
    "Each judge folder words the tools' findings anew. `rbtui agreement` compares the folders as "
    "they are. To score another, import it into its own workspace with --home, or add --replace, "
    "after which the earlier judge's scores are pending."
)


@dataclass(slots=True)
class BenchImport:
    kind: str
    sets: dict[str, int]  # each set's name and size
    golden_count: int
    false_count: int
    results: str = ""  # the judge folder whose findings were taken
    agents: list[str] = field(default_factory=list)
    finding_count: int = 0
    judge: str = ""
    changed: bool = False
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        sets = ", ".join(f"{name} ({counted(size, 'PR')})" for name, size in self.sets.items())
        lines = [
            f"{self.kind} benchmark: {'sets' if len(self.sets) > 1 else 'set'} {sets}, with "
            f"{counted(self.golden_count, 'golden finding')} ({self.false_count:,} false)."
        ]
        if self.results:
            lines.append(
                f"From results/{self.results}: {counted(self.finding_count, 'finding')} by "
                f"{counted(len(self.agents), 'agent')}."
            )
        if self.judge:
            lines.append(f"Its judgments are a judge: `rbtui score --judge {self.judge}`.")
        return (
            lines
            + self.notes
            + (["Nothing changed: it was imported before."] if not self.changed else [])
        )


def import_bench(
    workspace: Workspace,
    folder: Path,
    set_name: str | None = None,
    results: str | None = None,
    replace: bool = False,
    encoding: str | None = None,
) -> Flow[BenchImport]:
    """`results` picks one of Martian's judge folders, by the start or any part of its name."""
    yield Progress(f"Reading {folder.name}")
    bench = read_benchmark(folder, encoding)
    chosen = _choose_results(bench, results)
    sets = _renamed(bench.sets, set_name)
    for name in sets:
        check_set_name(name)
    golden = [finding for findings in bench.golden.values() for finding in findings]
    done = BenchImport(
        bench.kind,
        {name: len(keys) for name, keys in sets.items()},
        len(golden),
        sum(finding.label.valid is False for finding in golden),
        notes=list(bench.notes),
    )
    yield Progress(f"Storing {folder.name}")
    store = workspace.store
    with store.transaction():
        changes = sum(store.prs.save(pr) for pr in bench.prs.values())
        changes += sum(store.sets.add(name, keys) for name, keys in sets.items())
        changes += _save_golden(workspace, bench, replace, done)
        if chosen:
            changes += _save_results(workspace, bench, chosen, replace, done)
    done.changed = bool(changes)
    yield from place_again(workspace)
    yield from carry_to_new_results(workspace, bench.prs)
    return done


def _renamed(sets: dict[str, list[str]], name: str | None) -> dict[str, list[str]]:
    if name is None:
        return sets
    full = next(iter(sets))
    names = {full: name, full + TEST_SUFFIX: name + TEST_SUFFIX}
    return {names.get(old, old): keys for old, keys in sets.items() if old in names or old != name}


def _choose_results(bench: Benchmark, wanted: str | None) -> HostedResults | None:
    if wanted is None:
        return next(iter(bench.hosted), None)
    matches = [one for one in bench.hosted if one.name == wanted]
    matches = matches or [one for one in bench.hosted if wanted.lower() in one.name.lower()]
    if len(matches) != 1:
        names = ", ".join(one.name for one in bench.hosted)
        raise RbtuiError(
            f"{counted(len(matches), 'judge folder')} match {wanted!r}.",
            f"Name one of: {names}." if names else "This benchmark has none: leave --results out.",
        )
    return matches[0]


def _save_golden(workspace: Workspace, bench: Benchmark, replace: bool, done: BenchImport) -> int:
    """A new edition replaces a benchmark's earlier one. What came since is not dropped unasked."""
    golden, changes, revised, kept = workspace.store.golden, 0, 0, 0
    for key, findings in bench.golden.items():
        earlier, origin = golden.imported(key), golden.last_origin(key)
        if origin and not replace and not same_golden(earlier, findings):
            if golden.was_imported(key, findings):
                kept += 1
                continue
            if origin == "file":
                raise RbtuiError(
                    f"{key} has other golden findings, which did not come from a benchmark. "
                    "Nothing was imported.",
                    "Add --replace to take the benchmark's, or import it into another workspace "
                    "with --home.",
                )
        summary = f"Imported {counted(len(findings), 'finding')} from a {bench.kind} folder"
        if golden.replace(key, findings, workspace.author, summary, "benchmark"):
            changes += 1
            revised += bool(earlier)
    if kept:
        done.notes.append(
            f"The golden findings of {counted(kept, 'PR')} were replaced after this benchmark's "
            "were imported, and stay as they are. --replace goes back to the benchmark's."
        )
    if revised:
        done.notes.append(
            f"The golden findings of {counted(revised, 'PR')} differed from those imported "
            "before, and replace them. People's verdicts stay."
        )
    return changes


def _save_results(
    workspace: Workspace, bench: Benchmark, chosen: HostedResults, replace: bool, done: BenchImport
) -> int:
    golden_ids = {
        key: [finding.id for finding in identify(GOLDEN_OWNER, key, findings)]
        for key, findings in bench.golden.items()
    }
    judge = None
    if chosen.judged:
        judge = register_imported_judge(workspace, chosen.name, benchmark=bench.kind)
    changes = 0
    for (key, tool), hosted in chosen.reviews.items():
        review = Review(RunKey(tool), key, tuple(hosted.findings), details={"format": bench.kind})
        review, changed = save_review(workspace, review, replace, _OTHER_FOLDER)
        changes += changed
        if judge:
            answers = (
                (review.findings[row].id, golden_ids[key][column], answer)
                for (row, column), answer in hosted.comparisons.items()
            )
            changes += workspace.store.judges.save_comparisons(judge, answers)
    for results in bench.hosted:
        coverage = {
            (key, tool, golden_ids[key][column]): covered
            for (key, tool), hosted in results.reviews.items()
            for column, covered in hosted.covered.items()
        }
        changes += HostedCoverage(workspace.store.connection).save(results.name, coverage)
    done.results, done.judge = chosen.name, judge.name if judge else ""
    done.agents = sorted({tool for _, tool in chosen.reviews})
    done.finding_count = sum(len(hosted.findings) for hosted in chosen.reviews.values())
    done.notes += chosen.notes
    if others := [one.name for one in bench.hosted if one.judged and one is not chosen]:
        done.notes.append(f"Kept for `rbtui agreement` only: {', '.join(others)}.")
    return changes
