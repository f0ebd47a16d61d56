"""The kinds of file that the workbench offers to write."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rbtui.core.progress import Flow
from rbtui.flows.reports.build import ReportOptions, write_report
from rbtui.flows.reports.text import csv_text, markdown_text, save
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View


class Export(NamedTuple):
    title: str
    file_name: str
    write: Callable[[CaseCache, View, Path, ReportOptions], Flow[object]]
    no_code: bool = False


def _markdown(cache: CaseCache, view: View, path: Path, options: ReportOptions) -> Flow[None]:
    return save(markdown_text(cache, view, options), path)


def _csv(title: str, table: str) -> Export:
    return Export(
        title,
        f"{table}.csv",
        lambda cache, view, path, _: save(csv_text(cache, view, table), path, spreadsheet=True),
    )


EXPORTS = (
    Export("HTML report", "report.html", write_report),
    Export("HTML report without code, paths or messages", "report.html", write_report, True),
    Export("Markdown", "report.md", _markdown),
    Export("Markdown without paths or messages", "report.md", _markdown, True),
    _csv("CSV of the scores", "scores"),
    _csv("CSV of the team costs", "costs"),
    _csv("CSV of every finding", "findings"),
    _csv("CSV of who caught which vulnerability", "vulnerabilities"),
)
