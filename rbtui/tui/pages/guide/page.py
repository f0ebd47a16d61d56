"""The steps to a benchmark, with the cursor on the next one."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rbtui.core.errors import RbtuiError
from rbtui.core.scoring.statuses import Badge
from rbtui.core.text import counted
from rbtui.flows import guide
from rbtui.flows.guide import GuideStep, StepName
from rbtui.tui.keys import bindings, with_keys
from rbtui.tui.pages.guide.sources import SourceKeys
from rbtui.tui.pages.guide.text import STEP_TEXTS
from rbtui.tui.pages.workspace.reviewers import ReviewerKeys
from rbtui.tui.render import styled_text
from rbtui.tui.render.legend import legend
from rbtui.tui.render.styled_text import TONES
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.dialogs import TextDialog, way
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

_TITLE_WIDTH = 1 + max(len(text.title) for text in STEP_TEXTS.values())
_DONE, _GAP = Badge("✓", "done", "success", ""), Badge("!", "done, with a gap", "warning", "")
_NEXT, _LATER = Badge("→", "next", "accent", ""), Badge("·", "later", "muted", "")
_RUNNING, _FAILED = Badge("⟳", "running", "accent", ""), Badge("✗", "failed", "error", "")


def _receipt_line(line: str) -> Content:
    """Rows wrap, so the first two of their cells stand out: the id, and its route or reason."""
    return styled_text.prose(line).highlight_regex(r"^.+?  .+?(?=  )", style="bold $text-accent")


class GuidePage(SourceKeys, ReviewerKeys):
    NEEDS_PRS = NAMES_JUDGE = False
    ABOUT = (
        "The steps from a repository to an answer. The cursor goes to the next one, and Enter does "
        "it. You can do any step again. They are worked out from the workspace, so what you do on "
        "other pages, or with commands, counts here too."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("cancel receipt add", "add_agent")
    DEFAULT_CSS = """
    GuidePage #steps { height: 8; }
    GuidePage #about { min-height: 5; max-height: 50%; }
    GuidePage #said { height: 1fr; }
    GuidePage.-tall #steps { height: 10; padding-top: 1; }
    GuidePage.-quiet #said { display: none; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._steps: Table[GuideStep] = Table(
            id="steps", identity=lambda step: step.name, text=lambda s: STEP_TEXTS[s.name].title
        )
        self._about, self._said = TextPane(id="about"), TextPane(id="said")
        self._about.can_focus = False
        self._next: StepName | None = None
        self._receipt: list[str] = []
        self._said_title = ""

    def body(self) -> ComposeResult:
        yield from (self._steps, self._about, self._said)

    def follows(self, job: Job) -> bool:
        return bool(job.kind)

    def _job_of(self, name: str) -> Job | None:
        """The one that is running, or else the latest."""
        jobs = [job for job in reversed(self.workbench.jobs.all) if job.kind == name]
        return next((job for job in jobs if job.state == "running"), next(iter(jobs), None))

    def _busy(self, step: GuideStep) -> bool:
        return self._job_of(step.name) in self.workbench.jobs.unheard

    def draw(self) -> None:
        state, workspace = self.state, self.state.workspace
        with workspace.store.snapshot():
            cache = None if state.empty else state.cache
            steps = guide.guide_steps(workspace, cache, state.view.set_name)
            set_name = cache.find_set(state.view.set_name) if cache and cache.sets else ""
            self._receipt = guide.remembered(workspace).receipts.get(set_name, [])
        self._draw_steps(steps)

    def _draw_steps(self, steps: list[GuideStep]) -> None:
        columns: list[Column[GuideStep]] = [
            Column("", 1, lambda step, _: styled_text.badge(self._badge(step), word=False)),
            Column("", _TITLE_WIDTH, self._title),
            Column("", 10, self._summary, grow=1),
        ]
        following = next(step.name for step in steps if self._busy(step) or not step.done)
        moved, self._next = following != self._next, following
        self._steps.show(columns, steps)
        if moved:
            self._steps.select(following)
        self._steps.entitle(
            "Your benchmark", f"step {[*STEP_TEXTS].index(following) + 1} of {len(steps)}"
        )
        self._draw_step()

    def _badge(self, step: GuideStep) -> Badge:
        job = self._job_of(step.name)
        if self._busy(step):
            return _RUNNING
        if step.done:
            return _GAP if step.note else _DONE
        if job and job.state == "failed":
            return _FAILED
        return _NEXT if step.name == self._next else _LATER

    def marks(self) -> Sequence[Content]:
        return legend(map(self._badge, self._steps.items))

    def _title(self, step: GuideStep, _width: int) -> Content:
        style = "bold" if step.name == self._next else "" if step.done else styled_text.MUTED
        return styled_text.line(STEP_TEXTS[step.name].title, style)

    def _summary(self, step: GuideStep, width: int) -> Content:
        job = self._job_of(step.name)
        if job and self._busy(step):
            return styled_text.line(job.progress, "$text-secondary")
        if step.name == "repository" and ", " not in step.summary:  # a path, and not a list
            return styled_text.tail(step.summary, width)
        ending = {"failed": "failed", "cancelled": "stopped"}.get(job.state, "") if job else ""
        ended = styled_text.line(ending, TONES["warning"])
        return styled_text.joined(ended, styled_text.muted(step.summary))

    @on(Table.Moved)
    def _draw_step(self) -> None:
        if (step := self._steps.current) is None:
            return
        text, key = STEP_TEXTS[step.name], self.workbench.key_for
        about = with_keys(text.about, key)
        if self._busy(step):
            about = (
                "This goes on in the background, and the other pages stay open to you.\n"
                f"`{key('cancel')}` stops it. What is done by then is saved."
            )
        elif self.state.empty and step.name == "repository":
            about += f"\n`{key('demo')}` opens a demo instead: sample PRs, and reviewers to rank."
        stage = "Done" if step.done else "Next" if step.name == self._next else "Later"
        self._about.entitle(f"{'Now' if self._busy(step) else stage}: {text.title}")
        note = (
            styled_text.prose(step.note, TONES["warning"])
            if step.note and not self._busy(step)
            else None
        )
        self._about.show(styled_text.lines(note, styled_text.prose(about)))
        self._about.styles.height = 1 + self._about.rows_at(self.size.width)
        said = self._last_said(step)
        self.set_class(not said, "-quiet")
        self._said.entitle(self._said_title)
        self._said.show(said)
        self.draw_keys()

    def _last_said(self, step: GuideStep) -> Content:
        """By the step's own job or, on the next step, by the one that led to it."""
        jobs = [job for job in self.workbench.jobs.all if job.kind and step.name == self._next]
        job = self._job_of(step.name) or next(reversed(jobs), None)
        if job:
            self._said_title = job.title
            error = styled_text.prose(f"✗ {job.error}", TONES["error"]) if job.error else None
            lines = "\n".join(job.notices).splitlines()
        else:
            self._said_title, error = "The last receipt", None
            lines = self._receipt if step.name in ("faults", "proposals") else []
        return styled_text.lines(error, *map(_receipt_line, lines))

    def show_progress(self) -> None:
        super().show_progress()
        if self.is_mounted and self._steps.items:
            self._draw_steps(list(self._steps.items))

    def started(self) -> None:
        self.workbench.say()
        self.show_progress()

    def key_label(self, name: str) -> str | None:
        if name == "choose" and (step := self._steps.current):
            return "" if self._busy(step) else STEP_TEXTS[step.name].verb
        return {"add": "add reviewer", "demo": "demo", "quit": "quit"}.get(name)

    def _running_jobs(self) -> list[Job]:
        return [job for job in self.workbench.jobs.running if job.kind]

    def applies(self, action: str) -> bool:
        if action == "cancel":
            return bool(self._running_jobs())
        return action != "receipt" or bool(self._said.text)

    def action_add(self) -> None:
        self.action_add_agent()

    def action_cancel(self) -> None:
        running, step = self._running_jobs(), self._steps.current
        for job in [job for job in running if step and job.kind == step.name] or running[-1:]:
            job.cancelling = True
        self.show_progress()

    def action_receipt(self) -> None:
        self.app.push_screen(TextDialog(self._said_title, self._said.text))

    @on(Table.Chosen)
    def _do_step(self) -> None:
        if (step := self._steps.current) is None or self._busy(step):
            return
        actions = {
            "repository": self.choose_repository,
            "faults": self.action_find_faults,
            "proposals": self._review,
            "reviewers": self.action_add_agent,
            "run": self.action_run_all,
            "judge": self.action_run_judge,
            "answer": self._read_answer,
        }
        with self.workbench.reporting():
            if step.name in ("proposals", "run", "judge", "answer") and not step.summary:
                assert self._next is not None
                first = STEP_TEXTS[self._next].title
                raise RbtuiError("There is nothing for this step yet.", f"Next: {first}.")
            actions[step.name]()

    def _review(self) -> None:
        state, golden = self.state, partial(self.workbench.act_on_page, "golden")
        waiting = sum(state.golden_counts(key).proposal_count for key in state.pr_keys)
        if not waiting:
            golden("show_view('Accepted')")
            return
        ways = [
            way(
                partial(golden, "show_view('Proposed')"), "Read each", "beside its fix and its diff"
            ),
            way(partial(golden, "accept_all"), "Accept all", "unread"),
        ]
        self.offer(f"Review {counted(waiting, 'proposal')}", ways)

    def _read_answer(self) -> None:
        if self.state.board and self.state.board.has_vulnerabilities:
            from rbtui.tui.pages.analysis.vulnerabilities import show_vulnerabilities

            show_vulnerabilities(self.app)
        else:
            self.workbench.action_page("leaderboard")
        if guide.needs_guide(self.state.workspace):  # otherwise reading needs no write
            guide.remember(self.state.workspace, answer_read=True)
