"""Judges, models, agents and jobs."""

from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from rbtui.core.text import counted
from rbtui.flows.agents.registration import KnownAgent, known_agents
from rbtui.flows.judges.choice import chosen_judge, judge_names
from rbtui.flows.judges.models import ModelStatus, known_models
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.tui.keys import bindings
from rbtui.tui.pages.workspace.actions import ActionsPage
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.pane import TextPane
from rbtui.tui.widgets.table import Column, Table

_JOBS_SHOWN = 4
_JOB_MARKS = {
    "running": ("⟳ running", "$text-secondary"),
    "done": ("✓ done", styled_text.TONES["success"]),
    "failed": ("✗ failed", styled_text.TONES["error"]),
    "cancelled": ("■ stopped", styled_text.MUTED),
}


def _about_judge(name: str) -> str:
    return LOCAL_JUDGES[name].about if name in LOCAL_JUDGES else "Imported judgments."


def _model_state(model: ModelStatus, _width: int) -> Content:
    if model.problem:
        return styled_text.line("✗ damaged", styled_text.TONES["error"])
    return (
        styled_text.line(f"✓ {model.size / 1e6:,.0f} MB", styled_text.TONES["success"])
        if model.size
        else styled_text.muted("· absent")
    )


def _agent_source(agent: KnownAgent, _width: int) -> Content:
    if agent.registered is None:
        return styled_text.muted("imported")
    unconfirmed = (
        None
        if agent.registered.confirmed
        else styled_text.line("unconfirmed", styled_text.TONES["warning"])
    )
    return styled_text.joined(unconfirmed, styled_text.muted(agent.registered.spec.summary))


def _job_line(job: Job, _width: int) -> Content:
    return styled_text.line(
        job.progress if job.state == "running" else job.error or "".join(job.notices[-1:]),
        styled_text.MUTED,
    )


class WorkspacePage(ActionsPage):
    NEEDS_PRS = False
    ABOUT = (
        "Enter makes the selected judge the workspace's, downloads the selected model, or runs the "
        "selected agent. Work goes on in the background and is saved as it goes, so a job that you "
        "cancel resumes when you start it again."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings("cancel")

    def __init__(self) -> None:
        super().__init__()
        self._heading, self._details = Bar(id="heading"), TextPane(id="details")
        self._judges: Table[str] = Table(id="judges", cursor=None, identity=str)
        self._models: Table[ModelStatus] = Table(
            id="models",
            cursor=None,
            identity=lambda model: model.name,
            text=lambda model: model.name,
        )
        self._agents: Table[KnownAgent] = Table(
            id="agents",
            cursor=None,
            identity=lambda agent: agent.address,
            text=lambda agent: agent.address,
        )
        self._jobs: Table[Job] = Table(
            id="jobs", cursor=None, identity=id, text=lambda job: job.title
        )
        self._selected: Table[Any] = self._judges

    def body(self) -> ComposeResult:
        yield self._heading
        with Horizontal(id="lists"):
            with Vertical():
                yield self._judges
                yield self._models
            yield self._agents
        yield self._jobs
        yield self._details

    def draw(self) -> None:
        with self.state.workspace.store.snapshot():
            self._draw_lists()

    def _draw_lists(self) -> None:
        workspace, key = self.state.workspace, self.workbench.key_for
        store, default = workspace.store, chosen_judge(workspace)
        facts = [
            counted(len(store.prs.keys()), "PR"),
            counted(len(store.sets.names()), "set"),
            f"you are {workspace.author}",
        ]
        facts += ["offline"] if workspace.network.offline else []
        self._heading.show(
            [Part(styled_text.tail(str(workspace.home), max(20, self.size.width - 50), "bold"))],
            [Part(styled_text.muted(" · ".join(facts)))],
        )
        for table in (self._judges, self._models, self._agents, self._jobs):
            table.entitle(str(table.id).title())

        names = judge_names(workspace)
        self._judges.styles.height = min(len(names), 6) + 1
        judges: list[Column[str]] = [
            Column(
                "",
                9,
                lambda name, _: styled_text.line(
                    "✓ default" if name == default else "", styled_text.TONES["success"]
                ),
            ),
            Column(
                "", 6, lambda name, _: styled_text.line(name), grow=1, most=max(map(len, names))
            ),
            Column(
                "",
                6,
                lambda name, _: styled_text.muted(_about_judge(name)),
                grow=1,
            ),
        ]
        self._judges.show(judges, names)
        models: list[Column[ModelStatus]] = [
            Column("", 10, _model_state),
            Column("", 16, lambda model, _: styled_text.line(model.name), grow=1, most=28),
            Column("", 7, lambda model, _: styled_text.muted(model.kind), grow=1),
        ]
        self._models.show(models, known_models(workspace))

        known = known_agents(workspace)
        agents: list[Column[KnownAgent]] = [
            Column(
                "",
                10,
                lambda agent, _: styled_text.line(agent.address),
                grow=1,
                most=max([10, *(len(agent.address) for agent in known)]),
            ),
            Column(
                "",
                9,
                lambda agent, _: styled_text.muted(counted(agent.rounds, "round")),
                right=True,
            ),
            Column("", 8, _agent_source, grow=1),
        ]
        self._agents.show(
            agents,
            known,
            f"None yet. {key('add_agent')} registers one, {key('import_findings')} imports "
            "findings.",
        )
        self._draw_jobs()

    def _draw_jobs(self) -> None:
        jobs: list[Column[Job]] = [
            Column("", 9, lambda job, _: styled_text.line(*_JOB_MARKS[job.state])),
            Column("", 16, lambda job, _: styled_text.line(job.title), grow=1, most=40),
            Column("", 16, _job_line, grow=3),
        ]
        self._jobs.show(
            jobs,
            [job for job in reversed(self.workbench.jobs.all) if not job.quiet],
            "Nothing has run yet.",
        )
        # The details get the rest: a failed job's remedy can be long.
        self._jobs.styles.height = 1 + min(max(1, len(self._jobs.items)), _JOBS_SHOWN)
        self._draw_details()

    def show_progress(self) -> None:
        super().show_progress()
        if self.is_mounted and not self.blank:
            self._draw_jobs()
            self.draw_keys()

    def started(self) -> None:
        self.set_focus(self._jobs)
        self._draw_jobs()
        self._jobs.move_to(0)
        self.show_progress()

    def registered(self, address: str) -> None:
        self._agents.select(address)
        self._draw_details()

    @on(Table.Moved)
    def _draw_details(self) -> None:
        item = self._selected.current
        self._details.entitle("Details")
        self._details.show(styled_text.prose("\n".join(filter(None, self._about(item)))))

    def _about(self, item: object) -> list[str]:
        if isinstance(item, Job):
            return [item.title, *item.notices, item.error]
        if isinstance(item, ModelStatus):
            entry = item.entry
            source = [entry.summary, f"From {entry.repository}, {entry.licence}."] if entry else []
            return [*source, str(item.path or ""), item.problem]
        if isinstance(item, KnownAgent):
            spec = item.registered.spec if item.registered else None
            return (
                [spec.summary, *spec.grants]
                if spec
                else ["Its findings were imported, so it cannot be run."]
            )
        if isinstance(item, str):
            judge = self.state.workspace.store.judges.current(item)
            stored = (
                [str(judge.details.get("agreement", "")), f"Fingerprint {judge.fingerprint[:16]}"]
                if judge
                else []
            )
            return [_about_judge(item), *(stored or ["It has not judged anything here."])]
        return []

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Table):
            self._selected = event.widget
            self._draw_details()

    def key_label(self, name: str) -> str | None:
        if name == "choose":
            labels = {"judges": "make default", "models": "download", "agents": "run"}
            return labels.get(str(self._selected.id))
        return "pane" if name == "next_pane" else None

    def applies(self, action: str) -> bool:
        if action == "cancel":
            return any(job.state == "running" for job in self._jobs.items)
        return super().applies(action)

    def action_cancel(self) -> None:
        running = [job for job in self._jobs.items if job.state == "running"]
        for job in [self._jobs.current] if self._jobs.current in running else running[:1]:
            if job:
                job.cancelling = True
        self.show_progress()

    @on(Table.Chosen)
    def _chosen(self, event: Table.Chosen) -> None:
        item = event.table.current
        with self.workbench.reporting():
            if isinstance(item, str):
                self.choose_judge(item)
            elif isinstance(item, ModelStatus):
                self.download(item)
            elif isinstance(item, KnownAgent):
                self.run_agent(item.address)
