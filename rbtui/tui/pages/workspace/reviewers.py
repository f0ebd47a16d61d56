"""Adding, importing, running and removing reviewers."""

from functools import partial

from rbtui.agents.presets import PRESETS
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.records import RunKey
from rbtui.flows.agents import registration
from rbtui.flows.agents.registration import KnownAgent
from rbtui.flows.agents.run import DEFAULT_ROUNDS, run_agent
from rbtui.flows.agents.run_all import run_all
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.findings import import_findings
from rbtui.tui.pages.workspace.job_page import JobPage
from rbtui.tui.render import styled_text
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.completion import complete_from, complete_path
from rbtui.tui.widgets.dialogs import Confirm, Field, Form, way
from rbtui.tui.widgets.typed import typed_number, typed_path, typed_words

_MISSING, _CLEAN = "missing", "clean"


def endpoint_fields(endpoint: str = "", secrets: tuple[str, ...] = ()) -> list[Field]:
    return [
        Field(
            "Its model server, which gets your code", endpoint, "http://127.0.0.1:8080/v1", False
        ),
        Field("The variables that hold its keys", " ".join(secrets), "names, never values", False),
    ]


class ReviewerKeys(JobPage):
    def registered(self, address: str) -> None:
        """An agent was added, and is drawn."""

    def pr_field(self) -> Field:
        keys = complete_from(self.state.pr_keys)
        return Field("PR", "", "its number or key, if the files do not say", False, keys)

    def action_add_agent(self) -> None:
        ways = [
            *(
                way(partial(self._add_preset, name), name, "a scanner, with a ready command")
                for name in PRESETS
            ),
            way(self._add_command, "A command", "your own reviewer, run in a sandbox"),
            way(self.action_import_findings, "Saved reviews", "import a reviewer's files"),
        ]
        self.offer("Add a reviewer", ways)

    def register(self, spec: AgentSpec, *, confirmed: bool = True) -> None:
        workspace = self.state.workspace
        for notice in registration.add_agent(workspace, spec, confirmed=confirmed):
            workspace.notify(notice)
        self.redraw()
        self.registered(spec.address)
        self.workbench.say(styled_text.done(f"Registered {spec.address}"))

    def _add_preset(self, preset: str) -> None:
        """At once, unless it needs rules or its name is taken."""
        needs_rules = preset == "semgrep"
        taken = any(a.address == preset for a in registration.known_agents(self.state.workspace))
        if not (needs_rules or taken):
            self.register(registration.preset_spec(preset, preset))
            return
        rules = (
            Field("Rules", example="a YAML file, or a folder of them", complete=complete_path)
            if needs_rules
            else Field("Rules", example="codes, with commas between them", required=False)
        )
        intro = f"`{preset}` is here already. Another name keeps both." if taken else ""
        self.ask(
            Form(
                f"Add {preset}", [Field("Name", f"{preset}@2" if taken else preset), rules], intro
            ),
            lambda v: self.register(registration.preset_spec(v[0], preset, v[1] or None)),
        )

    def _add_command(self) -> None:
        def add(values: list[str]) -> None:
            name, command, endpoint, secrets = values
            self.register(
                registration.command_spec(
                    name, command, endpoint=endpoint, secrets=typed_words(secrets)
                )
            )

        fields = [
            Field("Name", example="NAME or NAME@CONFIG"),
            Field("Command", example="python agent.py", complete=complete_path),
            *endpoint_fields(),
        ]
        intro = (
            "It runs in a checkout of each PR, and reaches nothing else. `rbtui agent add` can "
            "also grant folders and hosts."
        )
        self.ask(Form("Add a command", fields, intro), add)

    def action_import_findings(self) -> None:
        def bring(values: list[str]) -> Job:
            path, agent, round_, pr, silent = values
            source = Source(typed_path(path), pr or None)
            run = RunKey(agent, typed_number(round_, "round"))
            if silent not in (_MISSING, _CLEAN):
                raise RbtuiError(
                    f"{silent!r} is neither {_MISSING} nor {_CLEAN}.",
                    f"Write {_CLEAN} only if the reviewer read those PRs and found nothing.",
                )
            flow = partial(
                import_findings,
                self.state.workspace,
                source,
                run,
                silent_is_clean=silent == _CLEAN,
                set_name=self.state.view.set_name,
            )
            title = f"Import {source.path.name}"
            return self.start_job(title, flow, kind="reviewers", then_judge=True)

        fields = [
            Field("File or folder", example="a file for each PR", complete=complete_path),
            Field("The reviewer's name", example="NAME or NAME@CONFIG"),
            Field("Round", "1", suggested=True),
            self.pr_field(),
            Field(
                f"A PR with no review is {_MISSING}, or {_CLEAN}",
                _MISSING,
                complete=complete_from([_MISSING, _CLEAN]),
                suggested=True,
            ),
        ]
        intro = "Name each file after its PR's key, head commit or number."
        self.ask(Form("Import a reviewer's findings", fields, intro), bring)

    def action_run_all(self) -> None:
        workspace = self.state.workspace
        flow = partial(run_all, workspace, workspace.find_set(self.state.view.set_name))
        self.start_job("Run every reviewer", flow, kind="run", then_judge=True)

    def run_agent(self, address: str, *, fresh: bool = False) -> None:
        workspace = self.state.workspace
        registration.find_registered(workspace, address)

        def run(values: list[str]) -> Job:
            set_name = workspace.find_set(values[0])
            rounds = typed_number(values[1], "count of rounds")
            return self.start_job(
                f"Run {address}",
                partial(
                    run_agent,
                    workspace,
                    address,
                    set_name,
                    rounds,
                    fresh=fresh,
                    discard_outdated=fresh,
                ),
                lambda done: done.sentence,
                kind="run",
                then_judge=True,
            )

        shown = workspace.find_set(self.state.view.set_name)
        fields = [
            Field("Set", shown, complete=complete_from(self.state.sets), suggested=True),
            Field("Rounds", str(DEFAULT_ROUNDS), suggested=True),
        ]
        warning = (
            "This first discards its results on the set, and any that another version of it made. "
            "People's verdicts stay."
        )
        self.ask(Form(f"Run {address}{' afresh' * fresh}", fields, warning * fresh), run)

    def remove_agent(self, agent: KnownAgent) -> None:
        address = agent.address

        def confirm(results: bool) -> None:
            def remove(_: bool) -> None:
                registration.remove_agent(self.state.workspace, address, results)
                self.changed(f"Removed {address}" + (" and its results" if results else ""))

            question = (
                f"Remove `{address}`, and discard its findings and logs? That cannot be undone. "
                "People's verdicts stay."
                if results
                else f"Forget how to run `{address}`?"
            )
            self.ask(Confirm("Remove an agent", question), remove)

        if agent.registered and agent.rounds:
            ways = [
                way(partial(confirm, False), "Keep its results", "they stay on the leaderboard"),
                way(partial(confirm, True), "Discard its results", "its findings and logs"),
            ]
            self.offer(f"Remove {address}", ways)
        else:
            confirm(bool(agent.rounds))
