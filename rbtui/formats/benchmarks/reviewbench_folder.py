"""ReviewBench's folder layout, read and written."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.formats.benchmarks.benchmark import Benchmark, FolderFormat
from rbtui.formats.common.items import Reading, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import list_files
from rbtui.formats.reviews import reviewbench

MANIFEST = "corpus/manifest.json"
GOLDEN = "golden"
TEST_LISTS = ("corpus/test/test.json", "corpus/showcase/manifest.json")
SETS = "corpus/sets.json"  # rbtui's addition: the sets, their members and their replays
TEST_SUFFIX = "-test"


def recognises(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or any((folder / GOLDEN).glob("*.json"))


def read(folder: Path, encoding: str | None = None) -> Benchmark:
    bench = Benchmark(FORMAT.name, encoding)
    if (folder / MANIFEST).is_file():
        for entry in bench.load(folder / MANIFEST).each(required=True):
            pr = reviewbench.read_manifest_entry(entry)
            if pr.key in bench.prs:
                raise entry.error(f"{pr.key} is listed twice", "Remove one of the entries.")
            bench.prs[pr.key] = pr
    if (folder / GOLDEN).is_dir():
        for path in list_files(folder / GOLDEN):
            if path.suffix.lower() == ".json":
                _read_golden(bench.load(path), path.stem, bench)
    _read_sets(folder, bench)
    if unlabelled := len(bench.prs) - len(bench.golden):
        bench.notes.append(
            f"{counted(unlabelled, 'PR')} without a golden file cannot be scored yet."
        )
    return bench


def _read_golden(document: Node, stem: str, bench: Benchmark) -> None:
    reading = Reading(document.name)
    reviewbench.read(document, reading)
    [hint] = reading.covered
    named = hint.pull_request()
    pr = bench.prs.get(hint.key or (named.key if named else stem)) or named
    if pr is None:
        raise document["pr"].error(
            "it names no PR of the manifest", "Give it repo, pr_number, base and head."
        )
    if hint.head not in ("", pr.head) or hint.number not in (None, pr.number):
        raise document["pr"].error(
            f"its number or head differs from the manifest's for {pr.key}",
            "Take both files from one revision of the benchmark.",
        )
    if pr.key in bench.golden:
        raise document.error(f"a second golden file for {pr.key}", "Remove one of them.")
    bench.prs[pr.key] = pr
    bench.golden[pr.key] = [item.as_golden() for item in reading.items]


def _member(entry: Node, bench: Benchmark) -> str:
    if isinstance(entry.value, str):
        key = entry.value
    else:
        key = entry["pr_key"].text() or reviewbench.read_manifest_entry(entry).key
    if key not in bench.prs:
        raise entry.error(f"{key} is not in the manifest", "Add it there, or remove it here.")
    return key


def _read_sets(folder: Path, bench: Benchmark) -> None:
    def members(listing: Node) -> list[str]:
        return list(dict.fromkeys(_member(entry, bench) for entry in listing.each(required=True)))

    if (folder / SETS).is_file():
        for entry in bench.load(folder / SETS).each(required=True):
            bench.sets[entry["name"].text(required=True)] = members(entry["pr_keys"])
            for key in members(entry["replayed"]) if entry.has("replayed") else ():
                bench.prs[key] = replace(bench.prs[key], kind="replayed")
    if bench.sets:
        return
    name = folder.resolve().name.lower() or FORMAT.name.lower()
    bench.sets[name] = list(bench.prs)
    for listing in TEST_LISTS:
        if (folder / listing).is_file():
            bench.sets[name + TEST_SUFFIX] = members(bench.load(folder / listing))
            return


def files(bench: Benchmark, test_set: str | None) -> Iterator[tuple[str, Any]]:
    """Each file of the layout: its path and its JSON."""

    def manifest(prs: list[PullRequest]) -> list[dict[str, Any]]:
        return [reviewbench.manifest_entry(pr) for pr in prs]

    def listed(name: str, keys: list[str]) -> dict[str, Any]:
        # Not in the manifest, whose entries are what a reviewer is given.
        replayed = [key for key in keys if bench.prs[key].kind == "replayed"]
        return {"name": name, "pr_keys": keys} | provenance(replayed=replayed or None)

    yield MANIFEST, manifest(list(bench.prs.values()))
    yield SETS, [listed(name, keys) for name, keys in bench.sets.items()]
    if test_set:
        yield TEST_LISTS[0], manifest([bench.prs[key] for key in bench.sets[test_set]])
    for key, findings in bench.golden.items():
        yield f"{GOLDEN}/{key}.json", reviewbench.golden_file(bench.prs[key], findings)


FORMAT = FolderFormat("ReviewBench", "corpus/manifest.json and golden/", recognises, read)
