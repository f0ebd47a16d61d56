"""Named sets of PRs, and the list of all PRs."""

from collections.abc import Iterable
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.records import PullRequest
from rbtui.flows.prs.pull_requests import has_code
from rbtui.flows.workspace import Workspace


class ListedPr(NamedTuple):
    pr: PullRequest
    sets: list[str]
    has_code: bool


def check_set_name(name: str) -> None:
    if not name.strip() or not name.isprintable():
        raise RbtuiError(f"{name!r} cannot name a set.", "Use printable text, such as `smoke`.")


def add_to_set(workspace: Workspace, name: str, keys: Iterable[str]) -> int:
    """Makes the set if need be. Gives how many PRs were new to it."""
    check_set_name(name)
    return workspace.store.sets.add(name, [workspace.find_pr(key).key for key in keys])


def remove_from_set(workspace: Workspace, name: str, keys: Iterable[str]) -> int:
    found = [workspace.find_pr(key).key for key in keys]
    return workspace.store.sets.remove(workspace.find_set(name), found)


def forget_set(workspace: Workspace, name: str) -> None:
    """Its PRs and their results stay."""
    workspace.store.sets.delete(workspace.find_set(name))


def set_default_set(workspace: Workspace, name: str) -> None:
    workspace.store.settings.set("default_set", workspace.find_set(name))


def members_by_set(workspace: Workspace) -> dict[str, list[str]]:
    sets = workspace.store.sets
    return {name: sets.members(name) for name in sets.names()}


def listed_prs(workspace: Workspace, set_name: str | None = None) -> list[ListedPr]:
    """All PRs, or one set's, in the order in which they arrived."""
    members = {name: set(keys) for name, keys in members_by_set(workspace).items()}
    wanted = members[workspace.find_set(set_name)] if set_name else None
    return [
        ListedPr(pr, [n for n, keys in members.items() if pr.key in keys], has_code(workspace, pr))
        for pr in workspace.store.prs.all()
        if wanted is None or pr.key in wanted
    ]
