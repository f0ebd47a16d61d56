"""Which benchmark layout a folder has."""

from pathlib import Path

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.benchmarks import aacr, martian, reviewbench_folder
from rbtui.formats.benchmarks.benchmark import Benchmark

FORMATS = (
    reviewbench_folder.FORMAT,
    martian.FORMAT,
    aacr.FORMAT,
)


def read_benchmark(folder: Path, encoding: str | None = None) -> Benchmark:
    for format_ in FORMATS:
        for root in (folder, folder / format_.subfolder):
            if format_.recognises(root):
                return _checked(format_.read(root, encoding), folder)
    *others, last = (f"{format_.holds} ({format_.name})" for format_ in FORMATS)
    raise RbtuiError(
        f"{folder} is not a benchmark folder.",
        f"Name the folder that holds {', '.join(others)} or {last}.",
    )


def _checked(bench: Benchmark, folder: Path) -> Benchmark:
    if not bench.prs:
        raise RbtuiError(f"{folder} lists no PRs.", "Check that the copy is whole.")
    for key, findings in bench.golden.items():
        limits.check_findings_per_pr(len(findings), key)
    return bench
