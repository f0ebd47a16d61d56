"""The settings that travel in a pack. All others name files, servers or checks of one machine."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from rbtui.core.analysis.minutes import Minutes
from rbtui.core.errors import RbtuiError
from rbtui.flows.analysis.combinations import checked_budget
from rbtui.flows.judges.choice import chosen_judge, judge_names
from rbtui.flows.workspace import Workspace

CARRIED_SETTINGS = ("default_judge", "default_set", "minutes", "budget", "audit_seed")


def carried_settings(workspace: Workspace, sets: Collection[str]) -> list[str]:
    """The default set is not named by a pack that does not hold it."""
    held = workspace.store.settings.get("default_set") in sets
    return [name for name in CARRIED_SETTINGS if held or name != "default_set"]


def adopt_settings(workspace: Workspace, theirs: Mapping[str, Any], had_sets: bool) -> list[str]:
    """Take the pack's choices where none was made here. Gives what the user must be told."""
    settings, judge, ours = (
        workspace.store.settings,
        theirs.get("default_judge"),
        chosen_judge(workspace),
    )
    usable = {
        "default_judge": judge in judge_names(workspace),
        "default_set": not had_sets and theirs.get("default_set") in workspace.store.sets.names(),
        "minutes": _passes(lambda: Minutes(**theirs["minutes"])),
        "budget": _passes(lambda: checked_budget(theirs["budget"])),
        "audit_seed": isinstance(theirs.get("audit_seed"), str),
    }
    for name in CARRIED_SETTINGS:
        if usable[name] and settings.get(name) is None:
            settings.set(name, theirs[name])
    if not usable["default_judge"] or ours == judge:
        return []
    if ours is None:
        return [f"This workspace's judge is now `{judge}`, as in the pack."]
    return [f"The pack's judge is `{judge}`, and this workspace keeps `{ours}`."]


def _passes(check: Callable[[], object]) -> bool:
    try:
        check()
    except (KeyError, TypeError, OverflowError, RbtuiError):
        return False
    return True
