"""What the pages need of the app. They cannot import it, since it imports them."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from textual.content import Content
from textual.message import Message

from rbtui.core.records import Finding, RunKey
from rbtui.flows.triage.verdicts import Seen, Step, VerdictRecorder
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.tui.runtime.jobs import Job, Jobs
from rbtui.tui.runtime.prefetch import Prefetcher
from rbtui.tui.runtime.type_ahead import TypeAhead
from rbtui.tui.widgets.dialogs import Dialog

Answer = TypeVar("Answer")


@dataclass(frozen=True, slots=True)
class Opening:
    """Where the workbench starts."""

    screen: str = "leaderboard"
    pr_key: str | None = None  # limits triage to one PR
    checkout: Path | None = None  # that PR's working tree, for the editor
    pairs: Sequence[tuple[str, str, str]] | None = None  # (PR, finding, golden) ids to triage
    set_name: str | None = None
    judge: str | None = None
    second_opinion: str | None = None  # whose verdicts the audit asks about; empty for anybody's
    offer_judge: bool = False  # the workspace's judge was taken only for want of a better one


@dataclass(slots=True)
class Place:
    """What the user is looking at. The next page to draw selects `finding_id`, and clears it."""

    pr_key: str | None = None
    run: RunKey | None = None
    finding_id: str | None = None
    golden_id: str | None = None  # of its question, where it has several; empty for none


class ShownPage(Protocol):
    BLIND: ClassVar[bool]

    @property
    def awaited(self) -> str: ...
    def subjects(self) -> set[Hashable]: ...
    def draw_scores(self) -> None: ...
    def draw_status(self) -> None: ...
    def ask(self, dialog: Dialog[Answer], then: Callable[[Answer], object]) -> None: ...


class Guard(Protocol):
    def decide(self, seen: Seen, make_step: Callable[[VerdictRecorder], Step]) -> Step: ...
    def selection_replaced(self, why: str = ...) -> None: ...
    def watching_selection(self) -> AbstractContextManager[None]: ...


class WorkbenchContext(Protocol):
    opening: Opening
    state: WorkbenchState
    place: Place
    status: Sequence[Content]
    jobs: Jobs
    started_by: dict[str, tuple[Job, Any]]  # by a form's title: its last job, and what was typed
    prefetcher: Prefetcher
    type_ahead: TypeAhead

    @property
    def guard(self) -> Guard: ...
    @property
    def page(self) -> ShownPage | None: ...
    @property
    def reloading(self) -> bool: ...
    @property
    def scratch(self) -> Path: ...

    @property
    def judge_status(self) -> Content | None: ...

    def key_for(self, name: str) -> str: ...
    def say(self, *parts: Content) -> None: ...
    def reporting(self) -> AbstractContextManager[None]: ...
    def post_message(self, message: Message) -> bool: ...
    def after_the_frame(self, work: Callable[[], object]) -> None: ...
    def redraw(self) -> None: ...
    def reload(self) -> None: ...
    def judge_in_background(self, pr_keys: Sequence[str]) -> None: ...
    def copy(self, pr_key: str, finding: Finding) -> None: ...
    def open_demo(self) -> None: ...
    def action_page(self, name: str) -> None: ...
    def act_on_page(self, name: str, action: str) -> None: ...
    def compare(
        self, pr_key: str, run: RunKey | None = None, finding_id: str | None = None
    ) -> None: ...
