"""`rbtui pack`."""

import re
from pathlib import Path

import click

from rbtui.cli.common import follow, open_workspace, say, show
from rbtui.flows.judges.models import installed_models
from rbtui.flows.packs.create import create_pack
from rbtui.flows.packs.merge import Merging, import_pack
from rbtui.flows.packs.scope import Contents


@click.group()
def pack() -> None:
    """Carry a workspace across an air gap."""


@pack.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--set", "sets", metavar="NAME", multiple=True, help="Only this set. Repeatable.")
@click.option("--pr", "prs", metavar="KEY", multiple=True, help="Only this PR. Repeatable.")
@click.option(
    "--scans", is_flag=True, help="Add branch scans, with their uncommitted and untracked files."
)
@click.option(
    "--agent",
    "agents",
    metavar="NAME",
    multiple=True,
    help="Add an agent that has no results on the chosen PRs. Repeatable.",
)
@click.option("--model", "models", metavar="NAME", multiple=True, help="Add a model. Repeatable.")
@click.option("--models", "all_models", is_flag=True, help="Add every installed model.")
@click.option("--no-code", is_flag=True, help="Leave out the git objects.")
@click.option("--logs", is_flag=True, help="Add agents' logs and raw output.")
def create(
    file: Path,
    sets: tuple[str, ...],
    prs: tuple[str, ...],
    scans: bool,
    agents: tuple[str, ...],
    models: tuple[str, ...],
    all_models: bool,
    no_code: bool,
    logs: bool,
) -> None:
    """Write the workspace, or a part of it, to one file.

    It holds PRs with the git history behind them, golden findings, runs, judgments and
    people's verdicts. It is not encrypted. Says what went in, and prints the file's SHA-256, for
    `pack import --sha256`.
    """
    workspace = open_workspace()
    if all_models:
        models += tuple(model.name for model in installed_models(workspace))
    contents = Contents(sets, prs, models, not no_code, logs, scans, agents)
    packed = follow(create_pack(workspace, file, contents))
    say("\n".join(packed.lines()))
    show(f"{packed.sha256}  {packed.path}")


def _names(_ctx: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    names = {old.strip(): new.strip() for old, _, new in (pair.partition("=") for pair in pairs)}
    if not all(old and new and new.isprintable() for old, new in names.items()):
        raise click.BadParameter("write it as OLD=NEW.")
    return names


def _sha256(_ctx: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not (found := re.fullmatch(r"\s*(?:sha256:)?([0-9a-f]{64})(\s.*)?", typed.lower(), re.S)):
        raise click.BadParameter("a SHA-256 has 64 hexadecimal digits.")
    return found[1]


@pack.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--sha256", metavar="HEX", callback=_sha256, help="Refuse any file but this one.")
@click.option("--dry-run", is_flag=True, help="Check it and say what would change; write nothing.")
@click.option("--keep", is_flag=True, help="Where results conflict, keep this workspace's.")
@click.option("--replace", is_flag=True, help="Where results conflict, take the pack's.")
@click.option(
    "--rename",
    "names",
    metavar="OLD=NEW",
    multiple=True,
    callback=_names,
    help="Store an author's new verdicts under another name. Repeatable.",
)
def import_(
    file: Path, sha256: str | None, dry_run: bool, keep: bool, replace: bool, names: dict[str, str]
) -> None:
    """Check a pack, then merge it into the workspace.

    People's verdicts combine, and those that disagree go to triage. Agents arrive unconfirmed.
    Importing a pack again changes nothing.
    """
    if keep and replace:
        raise click.UsageError("Give --keep or --replace, not both.")
    merging = Merging("keep" if keep else "replace" if replace else "stop", names, sha256, dry_run)
    show("\n".join(follow(import_pack(open_workspace(), file, merging)).lines()))
