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
from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted


@click.group("set")
def set_group() -> None:
    """Name lists of PRs. A leaderboard is over one set."""


@set_group.command("list")
@json_option
def list_sets(as_json: bool) -> None:
    """List the sets."""
    workspace = read_workspace()
    sets = workspace.store.sets
    members = {name: sets.members(name) for name in sets.names()}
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
    if not name.strip() or not name.isprintable():
        raise RbtuiError(f"{name!r} cannot name a set.", "Use printable text, such as `smoke`.")
    workspace = open_workspace()
    added = workspace.store.sets.add(name, [workspace.find_pr(key).key for key in keys])
    show(f"Added {counted(added, 'PR')} to {name}.")


@set_group.command()
@click.argument("name")
@click.argument("keys", metavar="[KEY]...", nargs=-1)
def remove(name: str, keys: tuple[str, ...]) -> None:
    """Take PRs out of a set or, with no KEY, forget the set. The PRs and their results stay."""
    workspace = open_workspace()
    workspace.find_set(name)
    if keys:
        removed = workspace.store.sets.remove(name, [workspace.find_pr(key).key for key in keys])
        show(f"Took {counted(removed, 'PR')} out of {name}.")
    else:
        workspace.store.sets.delete(name)
        show(f"Forgot the set {name}.")


@set_group.command()
@click.argument("name")
def default(name: str) -> None:
    """Choose the set that commands use without --set."""
    workspace = open_workspace()
    workspace.store.settings.set("default_set", workspace.find_set(name))
    show(f"The default set is now {name}.")
