"""Every command, and where it lives. A command's module loads only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import click


class CommandEntry(NamedTuple):
    target: str  # "module:attribute" inside rbtui.cli
    summary: str


def _choose_home(ctx: click.Context, _option: click.Parameter, home: Path | None) -> None:
    if home:
        ctx.find_root().params["home"] = home


HOME_FOLDER = click.Path(file_okay=False, path_type=Path)
_LATE_HOME = click.Option(
    ["--home"], type=HOME_FOLDER, hidden=True, expose_value=False, callback=_choose_home
)


def _accept_home(command: click.Command) -> None:
    """`--home` belongs to the root, and people also type it after a command."""
    if _LATE_HOME not in command.params:
        command.params.append(_LATE_HOME)
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        _accept_home(subcommand)


class LazyGroup(click.Group):
    """Lists its commands in the given order, without importing them."""

    def __init__(self, *args: Any, entries: Mapping[str, CommandEntry], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.entries = entries
        for name, entry in entries.items():
            # Stand-ins serve help and suggestions for a mistyped name.
            self.add_command(click.Command(name, short_help=entry.summary))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.entries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.entries:
            return None
        module, attribute = self.entries[cmd_name].target.split(":")
        command: click.Command = getattr(import_module(f"rbtui.cli.{module}"), attribute)
        _accept_home(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in self.entries.items()])


COMMANDS = {
    "demo": CommandEntry("demo:demo", "Load, judge and open the sample PRs."),
    "pr": CommandEntry("prs.pr:pr", "Add, fetch, list and show pull requests."),
    "set": CommandEntry("prs.sets:set_group", "Name lists of PRs, and choose the default."),
    "import": CommandEntry("imports:import_group", "Bring in benchmarks, findings and judgments."),
    "golden": CommandEntry("golden.propose:golden", "Build a golden set from your history."),
    "agent": CommandEntry("agents.agent:agent", "Register reviewers."),
    "run": CommandEntry("agents.run:run", "Run a reviewer on a set of PRs."),
    "ensemble": CommandEntry("agents.run:ensemble", "Merge rounds or agents into a new agent."),
    "triage": CommandEntry("branch.triage:triage", "Triage findings over the current branch."),
    "decide": CommandEntry("branch.decide:decide", "Give one verdict to many findings of a scan."),
    "rules": CommandEntry("branch.decide:rules", "List and withdraw standing rules."),
    "precision": CommandEntry(
        "branch.precision:precision", "Show how often each tool and rule was right."
    ),
    "judge": CommandEntry("judges.judge:judge", "Decide what is undecided."),
    "score": CommandEntry("scoring.score:score", "Print the leaderboard."),
    "compare": CommandEntry("analysis.compare:compare", "Say whether one agent beats another."),
    "costs": CommandEntry("analysis.costs:costs", "Show what each agent would cost a team."),
    "combine": CommandEntry(
        "analysis.combine:combine", "Find the reviewers that are best together."
    ),
    "history": CommandEntry(
        "analysis.publish:history", "Show an agent's configurations over time."
    ),
    "publish": CommandEntry(
        "analysis.publish:publish", "Approve a result for the published board."
    ),
    "report": CommandEntry("reports.report:report", "Write one HTML file to hand over."),
    "export": CommandEntry("commands:export", "Write results and findings for other tools."),
    "agreement": CommandEntry(
        "trust.agreement:agreement", "Compare two judges, or a judge and people."
    ),
    "audit": CommandEntry("trust.audit:audit", "Answer a blind sample, and get estimates from it."),
    "questions": CommandEntry(
        "trust.audit:questions", "List the next questions of the blind sample."
    ),
    "answer": CommandEntry("trust.audit:answer", "Save answers to the blind sample's questions."),
    "models": CommandEntry("commands:models", "Get, add and check model files."),
    "pack": CommandEntry("packs:pack", "Carry a workspace across an air gap."),
    "doctor": CommandEntry("doctor:doctor", "Check that everything is ready."),
    "completion": CommandEntry("completion:completion", "Print a shell's completion script."),
}

export = LazyGroup(
    "export",
    help="Write results and findings for other tools.",
    entries={
        "results": CommandEntry(
            "reports.export:results", "ReviewBench's results.json and results.details.json."
        ),
        "findings": CommandEntry(
            "reports.export:findings", "One ReviewBench candidate file for each PR."
        ),
        "pairs": CommandEntry("reports.export:pairs", "Every compared pair, as JSON Lines."),
        "bench": CommandEntry(
            "reports.export:bench", "A set and its golden findings, in ReviewBench's layout."
        ),
        "prs": CommandEntry("agents.by_hand:prs", "PRs for a blind review by hand."),
        "kept": CommandEntry("branch.export_kept:kept", "Triaged findings, for people and tools."),
        "markdown": CommandEntry(
            "reports.report:markdown", "The conclusion and leaderboard, as Markdown."
        ),
        "csv": CommandEntry(
            "reports.report:csv", "The leaderboard or the findings, for a spreadsheet."
        ),
    },
)

models = LazyGroup(
    "models",
    help="Get, add and check model files.",
    entries={
        "list": CommandEntry("judges.models:list_models", "The catalogue, and what is installed."),
        "get": CommandEntry("judges.models:get", "Download a model and check its SHA-256."),
        "add": CommandEntry(
            "judges.models:add", "Install a GGUF or a weights folder carried in by hand."
        ),
        "use": CommandEntry("judges.setup:use", "Choose the model or servers of the full judge."),
        "check": CommandEntry("trust.models_check:check", "Calibrate and measure a judge."),
    },
)
