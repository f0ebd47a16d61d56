"""The workbench: its pages, its background work, and what they share."""

import asyncio
import os
import signal
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import Finding, RunKey
from rbtui.core.text import counted, visible
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from rbtui.tui.context import Opening, Place
from rbtui.tui.keys import KEYS, bind, bindings, is_typed, keymap_with, keys_of
from rbtui.tui.page_registry import PAGES, tabs
from rbtui.tui.pages.page import Page
from rbtui.tui.render import styled_text, themes
from rbtui.tui.runtime.jobs import Job, JobEnded, Jobs, Notice
from rbtui.tui.runtime.judge_offer import JudgeOffer
from rbtui.tui.runtime.loader import Loader
from rbtui.tui.runtime.prefetch import Prefetcher
from rbtui.tui.runtime.type_ahead import TypeAhead
from rbtui.tui.runtime.verdict_guard import VerdictGuard
from rbtui.tui.widgets.dialogs import Confirm

_TICK_SECONDS, _OFFER_SECONDS, _WARNING_SECONDS = 0.25, 1, 12
_OPEN_DEMO = "demo"


def _open_page(target: str) -> Page:
    """Its module is imported now, so that the first page does not wait for the others."""
    page: Page = resolve_name(target)()
    return page


class Workbench(App[str]):
    TITLE = "rbtui"
    CSS_PATH = "workbench.tcss"
    MODES: ClassVar[dict[str, str | Callable[[], Screen[Any]]]] = {
        page.id: partial(_open_page, page.target) for page in PAGES
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        *(bind(tab.id, f"page('{tab.id}')") for tab in tabs()),
        *bindings(hidden="undo redo help"),
        bind("theme", "toggle_dark"),
        bind("use_fast"),
        bind("palette", "command_palette"),
        bind("quit", "leave"),
    ]

    def __init__(self, workspace: Workspace, opening: Opening | None = None) -> None:
        super().__init__()
        self.opening = opening = opening or Opening()
        self.state = WorkbenchState(
            workspace, opening.set_name, opening.judge, opening.pr_key, opening.pairs
        )
        self.place = Place(opening.pr_key)
        self.jobs = Jobs(workspace, self.post_message)
        self.started_by: dict[str, tuple[Job, Any]] = {}
        self.deferred: dict[Callable[[], object], None] = {}  # an ordered set
        self.status: Sequence[Content] = ()
        self.guard = VerdictGuard(self)
        self.prefetcher = Prefetcher(self.state, self.jobs)
        self._loader = Loader(self)
        self._offer = JudgeOffer(self)
        self.type_ahead = TypeAhead(self, self._is_early)
        self.animation_level = "none"
        self._warned_until: dict[str, float] = {}
        self._remapped = keymap_with(workspace.config.keys)
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        theme = workspace.config.theme or themes.DARK.name
        if theme not in self.available_themes:
            raise RbtuiError(
                f"config.toml asks for the theme {theme!r}, which does not exist.",
                f"The themes are: {', '.join(self.available_themes)}.",
            )
        self.theme = theme

    def on_mount(self) -> None:
        workspace = self.state.workspace
        workspace.notify = lambda text: self.post_message(Notice(text))
        self.set_keymap(self._remapped)
        self.switch_mode(self.opening.screen)
        self.set_interval(_TICK_SECONDS, self._tick)
        self.set_interval(_OFFER_SECONDS, self._offer.look_again)
        self.reload()
        self.after_the_frame(self._offer.begin)

    async def on_event(self, event: events.Event) -> None:
        typed = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not typed or self.type_ahead.admits(event):
            if typed or isinstance(event, events.MouseDown):
                self.guard.typed_at, self._loader.typed_at = event.time, time.monotonic()
                self._run_deferred()
            await super().on_event(event)

    def _is_early(self, event: events.Event) -> bool:
        """Keys that work on a page with nothing to show, such as those that leave it, never are."""
        page = self.page
        early = bool(page and page is self.screen and page.awaited) and (
            not isinstance(event, events.Key) or event.key not in self.active_bindings
        )
        self._loader.typed_unseen |= early
        return early

    @property
    def page(self) -> Page | None:
        """The page on show, even under a dialog."""
        return next((screen for screen in self.screen_stack if isinstance(screen, Page)), None)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(
            dir=self.state.workspace.folder("tmp"), ignore_cleanup_errors=True
        )

    @property
    def scratch(self) -> Path:
        """A private folder that goes when the workbench does."""
        return Path(self._scratch.name)

    def key_for(self, name: str) -> str:
        """The first key of an action, as the user has mapped it. The palette's, if it has none."""
        keys = self._remapped.get(name) or keys_of(name)
        return self.get_key_display(Binding(keys.split(",")[0].strip(), ""))

    def get_key_display(self, binding: Binding) -> str:
        return (
            super().get_key_display(binding) if is_typed(binding.key) else self.key_for("palette")
        )

    def redraw(self) -> None:
        if self.page:
            with self.reporting():
                self.page.redraw()

    def say(self, *parts: Content) -> None:
        """Put something in the status line."""
        self.status = parts
        if self.page:
            self.page.draw_status()

    def warn(self, text: str, title: str = "") -> None:
        """A key that is held down, and refused each time, warns once."""
        text, now = visible(text), time.monotonic()
        if now >= self._warned_until.get(text, now):
            self._warned_until[text] = now + _WARNING_SECONDS
            self.notify(
                text, title=visible(title), severity="error", timeout=_WARNING_SECONDS, markup=False
            )

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Shows an error that the user can act on, and carries on."""
        try:
            yield
        except (RbtuiError, OSError) as error:
            self.warn(str(error))

    async def run_action(self, *args: Any, **kwargs: Any) -> bool:
        with self.reporting():
            return await super().run_action(*args, **kwargs)
        return True

    def _fatal_error(self) -> None:
        """Textual's own report prints every variable: minutes of private code and findings."""
        advice = "rbtui has a bug here. Your verdicts are saved. Please report the lines above."
        self.panic(Text(visible(traceback.format_exc()) + advice))

    @property
    def reloading(self) -> bool:
        return self._loader.reloading

    def reload(self) -> None:
        """Read the workspace again in the background. The pages go on with what they have."""
        self._loader.reload()

    def _tick(self) -> None:
        if not (self.is_headless or os.isatty(0)):
            # The terminal went without a hang-up signal, and Textual would spin on its end of file.
            signal.raise_signal(signal.SIGTERM)
        with self.reporting():
            self._loader.tick()
            if self.page and self.jobs.unheard:
                self.page.show_progress()

    def on_job_ended(self, event: JobEnded) -> None:
        job = event.job
        self.jobs.unheard.discard(job)
        result, job.result = job.result, None
        if job.state == "failed":
            if not self._on_show(job):
                self.warn(job.error, job.title)
            self._loader.failed(job)
        elif job.state == "done" and job.on_done and not (job.quiet and job.cancelling):
            with self.reporting():
                job.on_done(result)
        with self.reporting():
            if not job.quiet:
                self.reload()
            if self.state.instead_of_queue:
                self.after_the_frame(self._loader.read_queue_if_due)
            if self.page:
                self.page.show_progress()

    def on_notice(self, event: Notice) -> None:
        if not (event.job and self._on_show(event.job)):
            self.notify(visible(event.text), timeout=8, markup=False)

    def _on_show(self, job: Job) -> bool:
        """A toast would only cover the page that says the same."""
        return self.page is not None and self.page.follows(job)

    def after_the_frame(self, work: Callable[[], object]) -> None:
        """Do `work` once, after the next repaint or before the next key, whichever comes first."""
        if not self.deferred:
            # The pause lets the widgets ask for their repaint, or there would be none to wait for.
            # Textual's own timer would be skipped for good if another thread ran for that long.
            asyncio.get_running_loop().call_later(
                0.001, self.call_after_refresh, self._run_deferred
            )
        self.deferred[work] = None

    def _run_deferred(self) -> None:
        due, self.deferred = self.deferred, {}
        for work in due:
            with self.reporting():
                work()

    def action_undo(self) -> None:
        self.guard.undo()

    def action_redo(self) -> None:
        self.guard.redo()

    def judge_in_background(self, pr_keys: Sequence[str]) -> None:
        """Match what a change to the golden set left undecided."""
        from rbtui.flows.scoring.evaluate import judge_changes

        name, workspace = self.state.cache.judge.name, self.state.workspace

        def judged(_: object) -> None:
            with self.guard.watching_selection():
                for key in pr_keys:
                    self.state.refresh(key)
                self.redraw()
            if self.state.outdated:
                self.reload()

        judge = partial(judge_changes, workspace, name, pr_keys, store_scores=False)
        self.jobs.start("Matching", judge, judged, quiet=True)

    def compare(
        self, pr_key: str, run: RunKey | None = None, finding_id: str | None = None
    ) -> None:
        """Go to a PR on the Compare page."""
        self.place = Place(pr_key, run or self.place.run, finding_id)
        self.action_page("compare")
        self.redraw()

    def copy(self, pr_key: str, finding: Finding) -> None:
        """What is copied gets pasted where others read it, so secrets are masked."""
        from rbtui.core.secrets.masking import Mask
        from rbtui.flows.masking import learn_mask

        def copy_masked(mask: Mask) -> None:
            parts = [finding.place, mask.text(finding.message, pr_key)]
            self.copy_to_clipboard(visible(": ".join(filter(None, parts))))
            self.say(styled_text.muted("Copied, if the terminal allows it."))

        learn = partial(learn_mask, self.state.workspace)
        self.jobs.start("Copying", learn, copy_masked, quiet=True)

    def open_demo(self) -> None:
        """In the demo's own workspace, so that this one stays as it is."""
        self.exit(_OPEN_DEMO)

    def action_page(self, name: str) -> None:
        if name != self.current_mode:
            self.status = ()
            self.switch_mode(name)

    def act_on_page(self, name: str, action: str) -> None:
        """Go to a page and do there what one of its keys does."""

        async def arrive() -> None:
            self.status = ()
            await self.switch_mode(name)
            self.redraw()
            await self.run_action(action, self.screen)

        self.call_next(arrive)

    def action_help(self) -> None:
        if self.page:
            self.push_screen(self.page.help())

    @property
    def judge_status(self) -> Content | None:
        return self._offer.status

    def action_use_fast(self) -> None:
        self._offer.ask()

    def action_toggle_dark(self) -> None:
        self.theme = themes.LIGHT.name if self.current_theme.dark else themes.DARK.name

    def action_leave(self) -> None:
        if running := [job for job in self.jobs.running if not job.quiet]:
            question = (
                f"{counted(len(running), 'job')} still running. Stop and quit? What is done is "
                "saved."
            )
            self.push_screen(Confirm("Quit", question), lambda yes: self.exit() if yes else None)
        else:
            self.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "use_fast":
            return self.judge_status is not None
        return action not in ("undo", "redo") or not self.state.empty

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """The palette offers every action of the page, and Textual's choice of themes."""
        seen = {"palette"}
        for node, binding, _, _ in screen.active_bindings.values():
            if binding.id in KEYS and binding.id not in seen and node in (screen, self):
                seen.add(binding.id)
                run = partial(self.run_action, binding.action, node)
                key, shown = KEYS[binding.id], self.get_key_display(binding)
                remark = f"Key: {shown}" if is_typed(binding.key) else ""
                yield SystemCommand(f"{key.label}: {key.help}", remark, run)
        yield SystemCommand("Choose a theme", "Any of Textual's themes", self.action_change_theme)

    def finish(self) -> None:
        """After the screen is given back: end the jobs, and store the scores."""
        self.jobs.stop_all()
        self.state.questions.grouper.close()
        try:
            self.state.save_scores()
        except RbtuiError as error:
            self.state.workspace.notify(
                f"Your verdicts are saved, but no snapshot of the scores. {error}"
            )


def run_workbench(workspace: Workspace, opening: Opening) -> None:
    notify, app = workspace.notify, Workbench(workspace, opening)
    try:
        outcome = app.run()
    finally:
        workspace.notify = notify
        app.finish()
    if app.return_code:
        raise SystemExit(app.return_code)
    if outcome == _OPEN_DEMO:
        from rbtui.flows.demo import DEMO_SET, awaits_better_judge, prepare_demo

        with Workspace(Workspace.demo_home(), notify) as demo:
            notify("Loading the demo, in a workspace of its own…")
            finish(prepare_demo(demo, change_judge=False))
            run_workbench(demo, Opening(set_name=DEMO_SET, offer_judge=awaits_better_judge(demo)))
