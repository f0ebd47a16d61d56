"""The public API. Everything here is kept working in every later release."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.tags import parse_tags
from rbtui.core.labels import CATEGORIES, UNCLASSIFIED, parse_severity
from rbtui.core.progress import Flow, Result, finish
from rbtui.core.records import RunKey
from rbtui.core.scoring.outcomes import Slice
from rbtui.flows import workspace as internal
from rbtui.flows.analysis.board_table import board_json
from rbtui.flows.analysis.versions.publish import approvals
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.findings import import_findings
from rbtui.flows.imports.golden import import_golden
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.scoring.slices import check_tags

__all__ = ["RbtuiError", "Workspace", "open_workspace"]

StrPath: TypeAlias = str | os.PathLike[str]


class Workspace:
    """An open workspace. Get one from `open_workspace`. Failures raise `RbtuiError`."""

    def __init__(self, opened: internal.Workspace) -> None:
        self._opened = opened

    def import_bench(self, folder: StrPath, *, set_name: str | None = None) -> None:
        """Import a ReviewBench, Martian or AACR folder."""
        self._report(self._run(import_bench(self._opened, Path(folder), set_name)).lines())

    def import_findings(
        self,
        path: StrPath,
        *,
        agent: str,
        round: int = 1,
        pr: str | None = None,
        replace: bool = False,
        baseline: StrPath | None = None,
        join: bool = False,
    ) -> None:
        """Import an agent's findings from a file or folder in any supported format."""
        if round < 1:
            raise RbtuiError(f"There is no round {round}.", "Rounds count from 1.")
        baselines = [] if baseline is None else [Path(baseline)]
        source = Source(Path(path), pr, baselines=baselines, join=join)
        run = RunKey(agent, round)
        self._report(self._run(import_findings(self._opened, source, run, replace=replace)).lines())

    def import_golden(self, path: StrPath, *, pr: str | None = None, replace: bool = False) -> None:
        """Import golden findings from a file or folder in any supported format."""
        flow = import_golden(self._opened, Source(Path(path), pr), "replace" if replace else "new")
        self._report(self._run(flow).lines())

    def judge(self, *, judge: str | None = None, set_name: str | None = None) -> None:
        """Judge what has no judgment yet, in one set or in all."""
        self._report([str(self._run(judge_workspace(self._opened, judge, set_name)))])

    def score(
        self,
        *,
        judge: str | None = None,
        set_name: str | None = None,
        severity: str | None = None,
        category: str | None = None,
        tag: str | None = None,
        beta: float = 1.0,
        micro: bool = False,
        rank_by: str = "grounded_f",
    ) -> list[dict[str, Any]]:
        """The leaderboard in rank order: the rows of `rbtui score --json`."""
        view = View(
            self._opened.find_set(set_name),
            _slice(severity, category, tag),
            beta=beta,
            micro=micro,
            rank_by=rank_by,
        )
        with self._opened.store.snapshot():
            cache = CaseCache(self._opened, judge)
            check_tags(cache, view)
            board, known = leaderboard(cache, view), approvals(cache, view.set_name)
        self._report(board.warnings)
        return board_json(intervals(board), known)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _run(self, flow: Flow[Result]) -> Result:
        return finish(flow, lambda step: self._report([step.notice]))

    def _report(self, sentences: list[str]) -> None:
        for sentence in filter(None, sentences):
            self._opened.notify(sentence)


def open_workspace(
    home: StrPath | None = None, *, on_notice: Callable[[str], object] | None = None
) -> Workspace:
    """Open or create the workspace in `home`, or else the one that the command line would use.

    `on_notice` receives receipts and warnings as sentences, whose wording may change.
    """
    return Workspace(internal.Workspace(None if home is None else Path(home), on_notice))


def _slice(severity: str | None, category: str | None, tag: str | None) -> Slice:
    level = parse_severity(severity)
    if severity is not None and level is None:
        raise RbtuiError(f"There is no severity {severity!r}.", "Use high, medium or low.")
    if category is not None and category.lower() not in (*CATEGORIES, UNCLASSIFIED):
        raise RbtuiError(
            f"There is no category {category!r}.", f"Use one of: {', '.join(CATEGORIES)}."
        )
    categories = (category.lower(),) if category else ()
    return Slice((level,) if level else (), categories, tags=parse_tags(tag or ""))
