"""A diff view on real git history, and what it has on screen."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

from textual.app import App

from rbtui.flows.prs.code import open_code
from rbtui.tui.diff.model import Mark
from rbtui.tui.diff.view import DiffView
from tests.support.git import Repo


def code_of(folder, before, after):
    """The code of a PR that writes the files `after` over the files `before`."""
    repo = Repo(folder / "source")
    base, head = repo.commit(before), repo.commit(after)
    workspace = SimpleNamespace(repos_dir=folder / "repos")
    return open_code(workspace, repo.as_pr(workspace, base, head))


def mark(id, file=None, start=None, end=None, glyph="●", tone="warning", title=None):
    return Mark(id, file, start, end, glyph, tone, title or f"Title of {id}")


class Viewer(App):
    def __init__(self):
        super().__init__()
        self.view = DiffView()
        self.chosen = []

    def compose(self):
        yield self.view

    def on_diff_view_mark_chosen(self, message):
        self.chosen.append(message.id)

    async def settle(self):
        """Wait until everything in view is loaded, highlighted and drawn."""
        await self.pilot.pause()
        while any(not worker.is_finished for worker in self.workers):
            await self.pilot.pause(0.01)
        await self.pilot.pause()

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    @property
    def strips(self):
        return self.view.render_lines(self.view.scrollable_content_region.reset_offset)

    @property
    def rows(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.rows)

    def y_of(self, text):
        (y,) = [y for y, row in enumerate(self.rows) if text in row]
        return y

    def row_with(self, text):
        return self.rows[self.y_of(text)]

    @property
    def cursor_row(self):
        return next(row for row in self.rows if row.startswith("▌"))


@asynccontextmanager
async def viewing(code, marks=(), size=(100, 30), theme="textual-dark"):
    app = Viewer()
    app.theme = theme
    async with app.run_test(size=size) as app.pilot:
        app.view.show(code, marks)
        await app.settle()
        yield app
