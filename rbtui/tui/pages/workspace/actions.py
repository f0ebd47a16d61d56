"""Bringing PRs, benchmarks and models into the workspace, and choosing its judge."""

from functools import partial

from rbtui.flows.imports.bench import import_bench
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.golden import import_golden
from rbtui.flows.judges.choice import make_default
from rbtui.flows.judges.models import ModelStatus, get_model
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.flows.prs.pull_requests import add_pr, fetch_code
from rbtui.tui.pages.workspace.endpoints import EndpointKeys
from rbtui.tui.pages.workspace.sets import SetKeys
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.completion import complete_path
from rbtui.tui.widgets.dialogs import Confirm, Field, Form
from rbtui.tui.widgets.typed import typed_number, typed_path


class ActionsPage(EndpointKeys, SetKeys):
    def action_add_pr(self) -> None:
        def add(values: list[str]) -> Job:
            source, number, base, head = values
            known = typed_number(number, "PR number") if number else None
            workspace = self.state.workspace
            return self.start_job(
                "Add a PR",
                lambda: add_pr(workspace, source, known, base or None, head or None),
                lambda pr: f"Added {pr.key}.",
            )

        fields = [
            Field(
                "Source",
                example="a PR's URL, a git URL, a folder or a bundle",
                complete=complete_path,
            ),
            Field("Number", required=False),
            Field("Base", example="main", required=False),
            Field("Head", example="a branch or a commit", required=False),
        ]
        self.ask(Form("Add a pull request", fields), add)

    def action_fetch(self) -> None:
        def fetch(values: list[str]) -> Job:
            return self.start_job(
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
                [
                    Field(
                        "Source",
                        example="a folder, a bundle or a URL",
                        required=False,
                        complete=complete_path,
                    )
                ],
                intro,
            ),
            fetch,
        )

    def action_import_bench(self) -> None:
        def bring(values: list[str]) -> Job:
            folder = typed_path(values[0])
            flow = partial(import_bench, self.state.workspace, folder)
            return self.start_job(f"Import {folder.name}", flow, then_judge=True)

        field = Field("Folder", example="ReviewBench, Martian or AACR", complete=complete_path)
        self.ask(Form("Import a benchmark", [field]), bring)

    def action_import_golden(self) -> None:
        def bring(values: list[str]) -> Job:
            source = Source(typed_path(values[0]), values[1] or None)
            flow = partial(import_golden, self.state.workspace, source)
            return self.start_job(f"Import {source.path.name}", flow, then_judge=True)

        fields = [Field("File or folder", complete=complete_path), self.pr_field()]
        self.ask(Form("Import golden findings", fields), bring)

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

        def get(_: bool) -> Job:
            return self.start_job(
                f"Get {model.name}",
                lambda: get_model(self.state.workspace, model.name),
                lambda path: f"Installed {path.name}.",
            )

        self.ask(Confirm("Download a model", question), get)
