"""Which judge a workspace, or one command, uses."""

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JudgeIdentity
from rbtui.flows.judges.registry import (
    LOCAL_JUDGES,
    best_available,
    best_with,
    missing_for_encoding,
    open_judge,
)
from rbtui.flows.workspace import Workspace

_SETTING = "default_judge"


def judge_names(workspace: Workspace) -> list[str]:
    """The local judges, then those whose judgments were imported."""
    return list(
        dict.fromkeys([*LOCAL_JUDGES, *(judge.name for judge in workspace.store.judges.all())])
    )


def chosen_judge(workspace: Workspace) -> str | None:
    """The workspace's judge, if it has one yet."""
    name: str | None = workspace.store.settings.get(_SETTING)
    return name


def set_default_judge(workspace: Workspace, name: str) -> None:
    workspace.store.settings.set(_SETTING, judge_name(workspace, name))


def make_default(workspace: Workspace, name: str) -> None:
    """A local judge is opened first, so that it says what it lacks before anything changes."""
    if name in LOCAL_JUDGES:
        open_judge(workspace, name).close()
    set_default_judge(workspace, name)


def judge_name(workspace: Workspace, requested: str | None = None) -> str:
    """The judge asked for, else the workspace's, else the one it would take. Writes nothing."""
    if requested is None:
        return chosen_judge(workspace) or best_available(workspace)
    names = judge_names(workspace)
    if requested not in names:
        raise RbtuiError(
            f"There is no judge named {requested!r}.", f"The judges are: {', '.join(names)}."
        )
    return requested


def matcher_name(workspace: Workspace, judge: str) -> str:
    """The judge that groups findings at once for `judge`, which may be slow or imported."""
    return LOCAL_JUDGES[judge].matcher if judge in LOCAL_JUDGES else best_available(workspace)


def settle_judge(workspace: Workspace, name: str) -> None:
    """Call before judging. A workspace with no judge keeps this one, if it is the one it shows."""
    # Not `best_available`: a damaged encoder must not stop a judge that does without it.
    if chosen_judge(workspace):
        return
    missing = missing_for_encoding(workspace)
    if name != best_with(encoder=not missing):
        return
    get = "run `rbtui models get`" if missing == "the encoder" else "see docs/installing.md"
    why = (
        "since the encoder is installed."
        if not missing
        else f"since {missing} is not installed. For closer matching, {get}, "
        f"then `rbtui judge --judge {best_with(encoder=True)} --set-default`."
    )
    set_default_judge(workspace, name)
    workspace.notify(f"This workspace's judge is now `{name}`, {why}")


def stored_judge(workspace: Workspace, requested: str | None = None) -> JudgeIdentity:
    """The judge whose stored answers a score uses. Its fingerprint is empty if it has not run."""
    name = judge_name(workspace, requested)
    return workspace.store.judges.current(name) or JudgeIdentity(name, "")
