"""`rbtui set`."""

import click

from rbtui.cli.common import (
    json_option,
    open_workspace,
    print_json,
    print_table,
    read_workspace,
    show,
)
from rbtui.core.text import counted
from rbtui.flows.prs import held_back, sets


@click.group("set")
def set_group() -> None:
    """Name lists of PRs. A leaderboard is over one set."""


@set_group.command("list")
@json_option
def list_sets(as_json: bool) -> None:
    """List the sets."""
    workspace = read_workspace()
    members = sets.members_by_set(workspace)
    default = workspace.find_set() if members else None
    if as_json:
        print_json(
            [{"name": n, "default": n == default, "pr_keys": keys} for n, keys in members.items()]
        )
    else:
        rows = [(n, len(keys), "default" if n == default else "") for n, keys in members.items()]
        print_table(["Set", "PRs", ""], rows, right={1})


@set_group.command()
@click.argument("name")
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
def add(name: str, keys: tuple[str, ...]) -> None:
    """Put PRs in a set, making it if need be."""
    added = sets.add_to_set(open_workspace(), name, keys)
    show(f"Added {counted(added, 'PR')} to {name}.")


@set_group.command()
@click.argument("name")
@click.argument("keys", metavar="[KEY]...", nargs=-1)
def remove(name: str, keys: tuple[str, ...]) -> None:
    """Take PRs out of a set or, with no KEY, forget the set. The PRs and their results stay."""
    if keys:
        removed = sets.remove_from_set(open_workspace(), name, keys)
        show(f"Took {counted(removed, 'PR')} out of {name}.")
    else:
        sets.forget_set(open_workspace(), name)
        show(f"Forgot the set {name}.")


@set_group.command("hold-back")
@click.argument("name", required=False)
@click.option(
    "--percent",
    type=click.IntRange(1, 99),
    default=30,
    show_default=True,
    help="How much of the set to hold back.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses another part.")
@json_option
def hold_back(name: str | None, percent: int, seed: int, as_json: bool) -> None:
    """Split a set into NAME-tune, to improve a prompt on, and NAME-held, to check it on.

    The set itself stays whole. Run it again when the set has grown: no PR changes sides.
    """
    split = held_back.hold_back(open_workspace(), name, percent, seed)
    print_json(split.as_json()) if as_json else show(split.sentences())


@set_group.command()
@click.argument("name")
def default(name: str) -> None:
    """Choose the set that commands use without --set."""
    sets.set_default_set(open_workspace(), name)
    show(f"The default set is now {name}.")
