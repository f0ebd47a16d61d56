"""Which judge a workspace, or one command, uses."""

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JudgeIdentity
from rbtui.flows.workspace import Workspace

LOCAL_JUDGES = ("words", "fast", "full")
_SETTING = "default_judge"


def judge_names(workspace: Workspace) -> list[str]:
    """The local judges, then those whose decisions were imported."""
    return list(
        dict.fromkeys([*LOCAL_JUDGES, *(judge.name for judge in workspace.store.judges.all())])
    )


def chosen_judge(workspace: Workspace) -> str | None:
    """The workspace's judge, if it has one yet."""
    name: str | None = workspace.store.settings.get(_SETTING)
    return name


def set_default_judge(workspace: Workspace, name: str) -> None:
    workspace.store.settings.set(_SETTING, judge_name(workspace, name))


def judge_name(workspace: Workspace, requested: str | None = None) -> str:
    """The judge asked for, else the workspace's, else the one it would take. Writes nothing."""
    if requested is None:
        return chosen_judge(workspace) or best_local_judge(workspace)
    names = judge_names(workspace)
    if requested not in names:
        raise RbtuiError(
            f"There is no judge named {requested!r}.", f"The judges are: {', '.join(names)}."
        )
    return requested


def best_local_judge(workspace: Workspace) -> str:
    """`fast` if the encoder is installed. A damaged one is an error, and no reason for `words`."""
    from rbtui.flows.judges.models import installed_encoder

    return "fast" if installed_encoder(workspace) else "words"


def matcher_name(workspace: Workspace, judge: str) -> str:
    """The judge that groups findings at once for `judge`, which may be slow or imported."""
    if judge not in LOCAL_JUDGES:
        return best_local_judge(workspace)
    return "words" if judge == "words" else "fast"


def settle_judge(workspace: Workspace, name: str) -> None:
    """Call before judging. A workspace with no judge keeps this one, if it is the one it shows."""
    from rbtui.flows.judges.models import ENCODER, model_path

    shown = "fast" if model_path(workspace, ENCODER) else "words"
    if chosen_judge(workspace) or name != shown:
        return
    why = (
        "since the encoder is installed."
        if name == "fast"
        else "since the encoder is not installed. For closer matching, run `rbtui models get`, "
        "then `rbtui judge --judge fast --set-default`."
    )
    set_default_judge(workspace, name)
    workspace.notify(f"This workspace's judge is now `{name}`, {why}")


def stored_judge(workspace: Workspace, requested: str | None = None) -> JudgeIdentity:
    """The judge whose stored answers a score uses. Its fingerprint is empty if it has not run."""
    name = judge_name(workspace, requested)
    return workspace.store.judges.current(name) or JudgeIdentity(name, "")
