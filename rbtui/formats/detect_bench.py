"""Which benchmark layout a folder has."""

from pathlib import Path

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.benchmarks import aacr, martian, reviewbench_folder
from rbtui.formats.benchmarks.benchmark import Benchmark

# Each layout, and the subfolder in which its publisher keeps it.
_LAYOUTS = (
    (reviewbench_folder.recognises, reviewbench_folder.read, "."),
    (martian.recognises, martian.read, "offline"),
    (aacr.recognises, aacr.read, "dataset"),
)


def read_benchmark(folder: Path) -> Benchmark:
    for recognises, read, subfolder in _LAYOUTS:
        for root in (folder, folder / subfolder):
            if recognises(root):
                return _checked(read(root), folder)
    raise RbtuiError(
        f"{folder} is not a benchmark folder.",
        "Name the folder that holds corpus/manifest.json and golden/ (ReviewBench), "
        "golden_comments/ (Martian) or dataset/positive_samples.json (AACR).",
    )


def _checked(bench: Benchmark, folder: Path) -> Benchmark:
    if not bench.prs:
        raise RbtuiError(f"{folder} lists no PRs.", "Check that the copy is whole.")
    for key, findings in bench.golden.items():
        limits.check_findings_per_pr(len(findings), key)
    return bench
