"""The columns of the Workspace page's lists."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from rbtui.core.text import counted
from rbtui.flows.agents.registration import KnownAgent
from rbtui.flows.judges.models import ModelStatus
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.table import Column

_JOB_MARKS = {
    "running": ("⟳ running", "$text-secondary"),
    "done": ("✓ done", styled_text.TONES["success"]),
    "failed": ("✗ failed", styled_text.TONES["error"]),
    "cancelled": ("■ stopped", styled_text.MUTED),
}


class ListedSet(NamedTuple):
    name: str
    size: int
    default: bool


def _default_mark(is_default: bool) -> Content:
    return styled_text.line("✓ default" if is_default else "", styled_text.TONES["success"])


def about_judge(name: str) -> str:
    return LOCAL_JUDGES[name].about if name in LOCAL_JUDGES else "Imported judgments."


def _model_state(model: ModelStatus, _width: int) -> Content:
    if model.problem:
        return styled_text.line("✗ damaged", styled_text.TONES["error"])
    return (
        styled_text.line(f"✓ {model.size / 1e6:,.0f} MB", styled_text.TONES["success"])
        if model.size
        else styled_text.muted("not here")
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


def judge_columns(names: Sequence[str], default: str | None) -> list[Column[str]]:
    return [
        Column("", 9, lambda name, _: _default_mark(name == default)),
        Column("", 6, lambda name, _: styled_text.line(name), grow=1, most=max(map(len, names))),
        Column("", 6, lambda name, _: styled_text.muted(about_judge(name)), grow=1),
    ]


def agent_columns(agents: Sequence[KnownAgent]) -> list[Column[KnownAgent]]:
    widest = max([10, *(len(agent.address) for agent in agents)])
    return [
        Column("", 10, lambda agent, _: styled_text.line(agent.address), grow=1, most=widest),
        Column("", 9, lambda a, _: styled_text.muted(counted(a.rounds, "round")), right=True),
        Column("", 8, _agent_source, grow=1),
    ]


MODEL_COLUMNS: list[Column[ModelStatus]] = [
    Column("", 10, _model_state),
    Column("", 16, lambda model, _: styled_text.line(model.name), grow=1, most=28),
    Column("", 7, lambda model, _: styled_text.muted(model.kind), grow=1),
]
SET_COLUMNS: list[Column[ListedSet]] = [
    Column("", 10, lambda one, _: styled_text.line(one.name), grow=1, most=30),
    Column("", 9, lambda one, _: styled_text.muted(counted(one.size, "PR")), right=True),
    Column("", 9, lambda one, _: _default_mark(one.default)),
]
JOB_COLUMNS: list[Column[Job]] = [
    Column("", 9, lambda job, _: styled_text.line(*_JOB_MARKS[job.state])),
    Column("", 16, lambda job, _: styled_text.line(job.title), grow=1, most=40),
    Column("", 16, _job_line, grow=3),
]
