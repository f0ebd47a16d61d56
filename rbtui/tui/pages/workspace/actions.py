"""The long jobs that the Workspace page starts, and the forms that ask about them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from textual.binding import BindingType

from rbtui.agents.presets import PRESETS
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import RunKey
from rbtui.flows.agents import registration
from rbtui.flows.agents.run import DEFAULT_ROUNDS, run_agent
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.findings import import_findings
from rbtui.flows.imports.golden import import_golden
from rbtui.flows.judges.choice import judge_name, make_default
from rbtui.flows.judges.models import ModelStatus, get_model
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.flows.prs.pull_requests import add_pr, fetch_code
from rbtui.flows.scoring.evaluate import judge_changes, judge_workspace
from rbtui.tui.keys import bindings
from rbtui.tui.pages.page import Page
from rbtui.tui.widgets.dialogs import Confirm, Field, Form

_PR_FIELD = Field("PR", example="the start of its key, if the file does not say", required=False)


def _path(text: str) -> Path:
    """As typed or dragged into a terminal."""
    path = Path(text.strip("'\""))
    with suppress(RuntimeError):  # ~name of nobody here
        path = path.expanduser()
    if not path.exists():
        raise RbtuiError(f"{path} does not exist.", f"Give a whole path, or one from {Path.cwd()}.")
    return path


def _number(text: str, what: str) -> int:
    digits = text.lstrip("#!")
    if not (digits.isdecimal() and len(digits) < 10 and int(digits) > 0):
        raise RbtuiError(f"{text!r} is no {what}.", "Give a whole number from 1.")
    return int(digits)


class ActionsPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "add_pr import_findings import_bench run_judge audit add_agent fetch import_golden"
    )

    def started(self) -> None:
        """A job has begun."""

    def registered(self, address: str) -> None:
        """An agent was added, and is drawn."""

    def applies(self, action: str) -> bool:
        return not self.state.empty or action not in ("run_judge", "audit", "fetch")

    def _start(
        self,
        title: str,
        flow: Callable[[], Flow[Any]],
        receipt: Callable[[Any], str],
        *,
        then_judge: bool = False,
    ) -> None:
        """New findings are judged straight away, by the judge on show, if that one runs here."""
        workspace, judge = self.state.workspace, self.state.judge

        def work() -> Flow[None]:
            result = yield from flow()
            yield Progress("", notice=receipt(result))
            if problem := getattr(result, "problem", None):
                yield Progress("", notice=str(problem))
            if then_judge and (judged := (yield from judge_changes(workspace, judge))):
                yield Progress("", notice=str(judged))

        self.workbench.jobs.start(title, work)
        self.started()

    def _import(self, path: str, flow: Callable[[], Flow[Any]]) -> None:
        self._start(
            f"Import {_path(path).name}",
            flow,
            lambda done: "\n".join(done.lines()),
            then_judge=True,
        )

    def action_add_pr(self) -> None:
        def add(values: list[str]) -> None:
            source, number, base, head = values
            known = _number(number, "PR number") if number else None
            workspace = self.state.workspace
            self._start(
                "Add a PR",
                lambda: add_pr(workspace, source, known, base or None, head or None),
                lambda pr: f"Added {pr.key}.",
            )

        fields = [
            Field("Source", example="a PR's URL, a git URL, a folder or a bundle"),
            Field("Number", required=False),
            Field("Base", example="main", required=False),
            Field("Head", example="a branch or a commit", required=False),
        ]
        self.ask(Form("Add a pull request", fields), add)

    def action_fetch(self) -> None:
        def fetch(values: list[str]) -> None:
            self._start(
                "Fetch code",
                lambda: fetch_code(self.state.workspace, source=values[0] or None),
                lambda done: "\n".join(
                    [done.sentence, *(f"{k}: {e}" for k, e in list(done.failed.items())[:5])]
                ),
            )

        intro = "Without a source, each PR's repository is fetched over the network."
        self.ask(
            Form(
                "Fetch missing code",
                [Field("Source", example="a folder, a bundle or a URL", required=False)],
                intro,
            ),
            fetch,
        )

    def action_import_bench(self) -> None:
        workspace = self.state.workspace
        form = Form("Import a benchmark", [Field("Folder", example="ReviewBench, Martian or AACR")])
        self.ask(form, lambda v: self._import(v[0], lambda: import_bench(workspace, _path(v[0]))))

    def action_import_findings(self) -> None:
        def bring(values: list[str]) -> None:
            path, agent, round_, pr = values
            source, run = (
                Source(_path(path), pr or None),
                RunKey(agent, _number(round_, "round")),
            )
            self._import(path, lambda: import_findings(self.state.workspace, source, run))

        fields = [
            Field("File or folder"),
            Field("Agent", example="NAME or NAME@CONFIG"),
            Field("Round", "1"),
            _PR_FIELD,
        ]
        self.ask(Form("Import an agent's findings", fields), bring)

    def action_import_golden(self) -> None:
        def bring(values: list[str]) -> None:
            source = Source(_path(values[0]), values[1] or None)
            self._import(values[0], lambda: import_golden(self.state.workspace, source))

        self.ask(Form("Import golden findings", [Field("File or folder"), _PR_FIELD]), bring)

    def action_add_agent(self) -> None:
        def add(values: list[str]) -> None:
            name, command = values
            spec = (
                registration.preset_spec(name, command)
                if command in PRESETS
                else registration.command_spec(name, command)
            )
            for notice in registration.add_agent(self.state.workspace, spec):
                self.state.workspace.notify(notice)
            self.redraw()
            self.registered(spec.address)

        fields = [
            Field("Name", example="NAME or NAME@CONFIG"),
            Field("Command", example="a command line, or ruff, or bandit"),
        ]
        self.ask(
            Form(
                "Register a reviewer",
                fields,
                "`rbtui agent add` can also grant an endpoint, folders and secrets.",
            ),
            add,
        )

    def run_agent(self, address: str) -> None:
        workspace = self.state.workspace
        registration.find_registered(workspace, address)

        def run(values: list[str]) -> None:
            set_name, rounds = workspace.find_set(values[0]), _number(values[1], "count of rounds")
            self._start(
                f"Run {address}",
                lambda: run_agent(workspace, address, set_name, rounds),
                lambda done: done.sentence,
                then_judge=True,
            )

        fields = [
            Field("Set", workspace.find_set(self.state.view.set_name)),
            Field("Rounds", str(DEFAULT_ROUNDS)),
        ]
        self.ask(Form(f"Run {address}", fields), run)

    def action_run_judge(self) -> None:
        workspace, judge = self.state.workspace, self.state.judge
        self._start(
            f"Judge with {judge_name(workspace, judge)}",
            lambda: judge_workspace(workspace, judge),
            str,
        )

    def choose_judge(self, name: str) -> None:
        def switch(_: bool) -> None:
            make_default(self.state.workspace, name)
            self.state.judge = None
            self.workbench.reload()
            if name in LOCAL_JUDGES and not self.state.empty:
                self.action_run_judge()

        question = (
            f"Make `{name}` this workspace's judge? Scores will rest on its judgments. People's "
            "verdicts, and other judges' judgments, stay."
        )
        self.ask(Confirm("Change the judge", question), switch)

    def download(self, model: ModelStatus) -> None:
        if model.entry is None or (model.path and not model.problem):
            self.state.workspace.notify(f"{model.name} is already here.")
            return
        question = (
            f"Download `{model.name}` from the publisher, {model.entry.repository}? This uses the "
            "network."
        )

        def get(_: bool) -> None:
            self._start(
                f"Get {model.name}",
                lambda: get_model(self.state.workspace, model.name),
                lambda path: f"Installed {path.name}.",
            )

        self.ask(Confirm("Download a model", question), get)

    def action_audit(self) -> None:
        self.workbench.action_page("audit")
