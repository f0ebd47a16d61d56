"""Asking which file to write and where, and writing it."""

import os
from pathlib import Path

from rbtui.flows.reports.build import ReportOptions
from rbtui.flows.reports.insights import in_one_state
from rbtui.flows.reports.outputs import EXPORTS, Export
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View
from rbtui.tui.context import WorkbenchContext
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Notice
from rbtui.tui.widgets.dialogs import Choice, Confirm, Field, Form, Picker


def ask_what_to_write(
    workbench: WorkbenchContext, cache: CaseCache, view: View, pair: tuple[str, str] | None = None
) -> None:
    """A report sets `pair` head to head. The job outlives the screen that asked."""
    if (page := workbench.page) is None:
        return

    def picked(export: Export) -> None:
        field = Field("File", str(Path.cwd() / export.file_name))
        page.ask(Form(export.title, [field]), lambda texts: named(export, texts[0]))

    def named(export: Export, text: str) -> None:
        path = Path(os.path.expanduser(text))  # noqa: PTH111 (an unknown ~name is no error)
        if path.exists():
            page.ask(Confirm("Replace", f"Replace {path}?"), lambda _: write(export, path))
        else:
            write(export, path)

    def write(export: Export, path: Path) -> None:
        options = ReportOptions(export.no_code, pair)
        workbench.jobs.start(
            f"Writing {path.name}",
            lambda: in_one_state(cache, lambda own: export.write(own, view, path, options)),
            lambda _: workbench.post_message(Notice(f"Wrote {path}.")),
        )

    page.ask(Picker("Write", [Choice(one, styled_text.line(one.title)) for one in EXPORTS]), picked)
