"""Asking for a golden finding's tags, on any page that shows one."""

from functools import partial

from rbtui.core.golden.tags import parse_tags, tags_of
from rbtui.flows.golden.edit import GoldenRow
from rbtui.flows.golden.tagging import set_tags
from rbtui.flows.scoring.slices import tags_in
from rbtui.flows.triage.verdicts import Seen
from rbtui.tui.pages.page import Page
from rbtui.tui.widgets.dialogs import Field, Form


def ask_for_tags(page: Page, row: GoldenRow) -> None:
    known = tags_in(map(page.state.cache.summary, page.state.pr_keys))

    def complete(typed: str) -> list[str]:
        start = typed.rpartition(",")[2].lstrip()
        return [typed.removesuffix(start) + tag for tag in known if tag.startswith(start.lower())]

    def save(values: list[str]) -> None:
        if set(tags := parse_tags(values[0])) != set(own):
            seen = Seen(row.pr.key, golden={row.finding.id: row.entry.membership})
            page.workbench.guard.decide(seen, partial(set_tags, row=row, tags=tags))
            page.redraw()

    own = tags_of(row.finding)
    field = Field("Its tags, with commas between", ", ".join(own), "auth, race", False, complete)
    page.ask(Form("Tag the golden finding", [field]), save)
