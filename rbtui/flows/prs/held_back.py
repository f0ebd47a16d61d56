"""Holding part of a set back, so that a prompt is checked on PRs that it was not tuned on."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.mining.sampling import draw
from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks.reviewbench_folder import TEST_SUFFIX

TUNE_SUFFIX, HELD_SUFFIX = "-tune", "-held"


class SetSplit(NamedTuple):
    name: str
    tune: list[str]
    held: list[str]
    changed: bool

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {"name": self.name + TUNE_SUFFIX, "held_back": False, "pr_keys": self.tune},
            {"name": self.name + HELD_SUFFIX, "held_back": True, "pr_keys": self.held},
        ]

    def sentences(self) -> str:
        tune, held = self.name + TUNE_SUFFIX, self.name + HELD_SUFFIX
        unchanged = (
            f"\nNothing changed: no PR changes sides. To draw again, remove {tune} and {held}."
        )
        return (
            f"Tune on {counted(len(self.tune), 'PR')}, with --set {tune}.\n"
            f"Check on {counted(len(self.held), 'held-back PR')}, with --set {held}."
        ) + ("" if self.changed else unchanged)


def _change_of(pr: PullRequest) -> str:
    """The same for every revision of a PR."""
    return f"{pr.nwo}#{pr.number}" if pr.number else pr.key


def _changes_in(workspace: Workspace, names: Iterable[str]) -> set[str]:
    keys = {key for name in names for key in workspace.store.sets.members(name)}
    return {_change_of(workspace.find_pr(key)) for key in keys}


def _held_changes(workspace: Workspace) -> set[str]:
    names = workspace.store.sets.names()
    return _changes_in(workspace, (name for name in names if name.endswith(HELD_SUFFIX)))


def held_back_keys(workspace: Workspace) -> set[str]:
    """The PRs of every held-back set, in all their revisions."""
    held = _held_changes(workspace)
    return {pr.key for pr in workspace.store.prs.all() if _change_of(pr) in held} if held else set()


def held_side(workspace: Workspace, name: str) -> str:
    """The held-back set that goes with a set or its tuning side, or ""."""
    held = name.removesuffix(TUNE_SUFFIX) + HELD_SUFFIX
    return held if held in workspace.store.sets.names() else ""


def hold_back(workspace: Workspace, name: str | None, percent: int, seed: int) -> SetSplit:
    """PRs that have a side keep it. Those of NAME-test are for quick trials, so are tuned on."""
    sets = workspace.store.sets
    with workspace.store.transaction():
        name = workspace.find_set(name)
        if name.endswith((TUNE_SUFFIX, HELD_SUFFIX)):
            raise RbtuiError(f"{name} is one side of a split already.", "Name the whole set.")
        changes = {key: _change_of(workspace.find_pr(key)) for key in sets.members(name)}
        every = set(changes.values())
        held = every & _held_changes(workspace)
        tuned = [one for one in sets.names() if one.endswith(TUNE_SUFFIX)]
        free = every - held - _changes_in(workspace, [*tuned, name + TEST_SUFFIX])
        wanted = min(max(1, round(len(every) * percent / 100)), len(every) - 1)
        drawn = sorted(free, key=lambda change: draw(seed, change, "held back"))
        held |= set(drawn[: max(0, wanted - len(held))])
        if not held or held == every:
            raise RbtuiError(
                f"{name} cannot be split: {'every' if held else 'no'} PR of it would be held back.",
                f"It takes two PRs or more, and one that is in neither {name}{TEST_SUFFIX} nor a "
                f"set whose name ends in {TUNE_SUFFIX}.",
            )
        held_keys = [key for key, change in changes.items() if change in held]
        tune_keys = [key for key, change in changes.items() if change not in held]
        moved = sets.add(name + TUNE_SUFFIX, tune_keys) + sets.add(name + HELD_SUFFIX, held_keys)
        moved += sets.remove(name + TUNE_SUFFIX, held_keys)
    return SetSplit(name, tune_keys, held_keys, moved > 0)
