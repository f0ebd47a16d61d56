"""Judges, models, agents, sets and jobs."""

from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from rbtui.core.text import counted
from rbtui.flows.agents.registration import KnownAgent, known_agents
from rbtui.flows.judges.choice import chosen_judge, judge_names
from rbtui.flows.judges.models import ModelStatus, known_models
from rbtui.flows.prs.sets import members_by_set
from rbtui.tui.keys import bindings
from rbtui.tui.pages.workspace.actions import ActionsPage
from rbtui.tui.pages.workspace.columns import (
    JOB_COLUMNS,
    MODEL_COLUMNS,
    SET_COLUMNS,
    ListedSet,
    about_judge,
    agent_columns,
    judge_columns,
)
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.pane import TextPane, share_rows
from rbtui.tui.widgets.table import Table

_JOBS_SHOWN, _LEAST_DETAILS = 4, 4  # rows
_ADDING = "add_agent import_findings add_pr import_golden import_bench new_set fetch"
_NEED_PRS = ("run_judge", "fetch", "new_set")


class WorkspacePage(ActionsPage):
    NEEDS_PRS = False
    ABOUT = (
        "Enter makes the selected judge or set the default, downloads the selected model, or runs "
        "the selected agent. Work goes on in the background and is saved as it goes, so a job that "
        "you cancel resumes when you start it again."
    )
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "cancel add edit_set endpoints remove run_all run_judge", f"{_ADDING} run_fresh"
    )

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
        self._sets: Table[ListedSet] = Table(
            id="sets", cursor=None, identity=lambda one: one.name, text=lambda one: one.name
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
            with Vertical():
                yield self._agents
                yield self._sets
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
        names, first = judge_names(workspace), not self._judges.items
        self._judges.show(judge_columns(names, default), names)
        if first:
            self._judges.select(default)
        self._models.show(MODEL_COLUMNS, known_models(workspace))
        known = known_agents(workspace)
        self._agents.show(
            agent_columns(known),
            known,
            f"None yet. {key('add')} adds one.",
        )
        self._draw_sets()
        self._draw_jobs()

    def _draw_sets(self) -> None:
        workspace = self.state.workspace
        members = members_by_set(workspace)
        default = workspace.find_set() if members else None
        listed = [ListedSet(name, len(keys), name == default) for name, keys in members.items()]
        self._sets.show(SET_COLUMNS, listed, "None yet.")

    def _draw_jobs(self) -> None:
        self._jobs.show(
            JOB_COLUMNS,
            [job for job in reversed(self.workbench.jobs.all) if not job.quiet],
        )
        self._size_panes()
        self._draw_details()

    def _size_panes(self) -> None:
        """Each list is as long as its rows. The details get the rest."""
        jobs = len(self._jobs.items)
        self._jobs.display = bool(jobs)
        self._jobs.styles.height = below = 1 + min(jobs, _JOBS_SHOWN) if jobs else 0
        room = self.body_height - 1 - below
        room -= max(_LEAST_DETAILS, room // 2 if jobs else 0)  # a failed job's remedy can be long
        heights = []
        columns: list[list[Table[Any]]] = [[self._judges, self._models], [self._agents, self._sets]]
        for column in columns:
            rows = share_rows(room, [1 + max(1, len(table.items)) for table in column])
            heights.append(sum(rows))
            for table, height in zip(column, rows, strict=True):
                table.styles.height = height
                table.entitle(str(table.id).title(), len(table.items) or "")
        self._jobs.entitle("Jobs")
        self.query_one("#lists").styles.height = max(heights)

    def show_progress(self) -> None:
        super().show_progress()
        if self.is_mounted and not self.blank:
            self._draw_jobs()
            self.draw_keys()

    def started(self) -> None:
        self._draw_jobs()
        self.set_focus(self._jobs)
        self._jobs.move_to(0)
        self.show_progress()

    def registered(self, address: str) -> None:
        self._agents.select(address)
        self._draw_details()
        self.draw_keys()

    @on(Table.Moved)
    def _draw_details(self) -> None:
        item = self._selected.current
        self._details.entitle("Details")
        self._details.show(styled_text.prose("\n".join(filter(None, self._about(item)))))

    def _about(self, item: object) -> list[str]:
        if isinstance(item, Job):
            return [item.title, *item.notices, item.error]
        if isinstance(item, ListedSet):
            default = " Commands use it without --set." if item.default else ""
            return [f"The set {item.name} has {counted(item.size, 'PR')}.{default}"]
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
            return [about_judge(item), *(stored or ["It has not judged anything here."])]
        return []

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Table):
            self._selected = event.widget
            self._draw_details()
            self.draw_keys()

    def key_label(self, name: str) -> str | None:
        if name == "choose":
            labels = {"judges": "make default", "models": "download", "agents": "run"}
            return (labels | {"sets": labels["judges"]}).get(str(self._selected.id))
        return "pane" if name == "next_pane" else None

    def applies(self, action: str) -> bool:
        if action == "cancel":
            return any(job.state == "running" for job in self._jobs.items)
        item = self._selected.current
        if action in ("edit_set", "endpoints"):
            return isinstance(item, ListedSet) == (action == "edit_set")
        if action == "remove":
            return isinstance(item, ListedSet | KnownAgent)
        if action == "run_fresh":
            return isinstance(item, KnownAgent) and bool(item.registered and item.rounds)
        if action == "run_all":
            return bool(self.state.sets) and any(agent.registered for agent in self._agents.items)
        return not self.state.empty or action not in _NEED_PRS

    def action_add(self) -> None:
        self.offer_actions("Add", _ADDING)

    def action_edit_set(self) -> None:
        if one := self._sets.current:
            self.edit_set(one.name)

    def action_remove(self) -> None:
        if isinstance(item := self._selected.current, ListedSet):
            self.remove_set(item.name)
        elif isinstance(item, KnownAgent):
            self.remove_agent(item)

    def action_run_fresh(self) -> None:
        if agent := self._agents.current:
            self.run_agent(agent.address, fresh=True)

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
            elif isinstance(item, ListedSet):
                self.choose_set(item.name)
