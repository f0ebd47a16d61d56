"""The judges that rbtui can run, by name."""

from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.flows.judge_choice import LOCAL_JUDGES
from rbtui.flows.models import ENCODER, model_path
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge
from rbtui.judge.model_folder import is_sound


def encoder_installed(workspace: Workspace) -> bool:
    path = model_path(workspace, ENCODER)
    return path is not None and is_sound(path)


def open_judge(workspace: Workspace, name: str) -> Judge:
    """The named judge, or an error that says what it lacks: never another one. Close it."""
    from rbtui.flows.checks import as_calibrated

    if name == "words":
        from rbtui.judge.words import WordsJudge

        return as_calibrated(workspace, WordsJudge())
    if name == "fast":
        from rbtui.judge.fast import FastJudge

        return as_calibrated(workspace, FastJudge(_encoder_path(workspace)))
    if name == "full":
        from rbtui.flows.full_judge import open_full_judge

        return open_full_judge(workspace)
    raise RbtuiError(
        f"rbtui cannot run a judge named {name!r}.", f"Choose one of {', '.join(LOCAL_JUDGES)}."
    )


def _encoder_path(workspace: Workspace) -> Path:
    path = model_path(workspace, ENCODER)
    if path is None:
        raise RbtuiError(
            f"The fast judge needs the encoder {ENCODER}, which is not in {workspace.models_dir}.",
            "Run `rbtui models get`, carry it in with `rbtui models add`, or use `--judge words`.",
        )
    return path
