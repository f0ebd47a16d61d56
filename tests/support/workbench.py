"""Drives the real workbench, headless."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Key

from rbtui.tui.app import Workbench
from rbtui.tui.context import Opening
from rbtui.tui.keys import keys_of


def _key(given):
    return keys_of(given[1:]).split(",")[0] if given[0] == ":" and given[1:] else given


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    async def settle(self):
        """Wait until no job or worker is running and everything is drawn."""
        quiet = 0
        while quiet < 2:
            await self.pilot.pause()
            busy = self.app.jobs.unheard or any(w.is_running for w in self.app.workers)
            busy = busy or self.app.type_ahead.waiting or self.app.deferred
            quiet = 0 if busy else quiet + 1
            if busy:
                await asyncio.sleep(0.02)

    async def press(self, *keys):
        """Each is a key, or `:name` for that action's key, even one that has none to type."""
        for key in map(_key, keys):
            await self.pilot.press(key)
            await self.settle()

    async def burst(self, *keys):
        """Keys that arrive together, as from a paste or a slow link."""
        for key in map(_key, keys):
            self.app.post_message(Key(key, key if len(key) == 1 else None))
        await self.settle()

    async def fill(self, *values):
        """Answer a form's fields in order."""
        for value in values:
            self.app.focused.value = str(value)
            await self.pilot.press("enter")
        await self.settle()

    async def until(self, text):
        """For what comes from outside: pytest's timeout ends a wait that never does."""
        while text not in self.text:
            await asyncio.sleep(0.05)

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text), y))
        await self.settle()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The screen as one line, so that a sentence can be found wherever it wraps."""
        return " ".join(self.text.replace("│", "").split())

    @property
    def toasts(self):
        return "\n".join(note.message for note in self.app._notifications)


@asynccontextmanager
async def workbench(workspace, size=(140, 42), draw_toasts=False, **opening):
    """`async with workbench(workspace, screen="triage") as ui: await ui.press("t")`"""
    app = Workbench(workspace, Opening(**opening))
    try:
        async with app.run_test(size=size, notifications=draw_toasts) as pilot:
            driver = Driver(app, pilot)
            await driver.settle()
            yield driver
    finally:
        app.finish()
