"""The judges that rbtui can run, by name."""

from rbtui.core.errors import RbtuiError
from rbtui.flows.judges.choice import LOCAL_JUDGES
from rbtui.flows.judges.models import ENCODER, WITHOUT_ENCODER, installed_encoder
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge


def open_judge(workspace: Workspace, name: str) -> Judge:
    """The named judge, or an error that says what it lacks: never another one. Close it."""
    from rbtui.flows.judges.checks import as_calibrated

    if name == "words":
        from rbtui.judge.matchers.words import WordsJudge

        return as_calibrated(workspace, WordsJudge())
    if name == "fast":
        return as_calibrated(workspace, _open_fast(workspace))
    if name == "full":
        from rbtui.flows.judges.full import open_full_judge

        return open_full_judge(workspace, lambda: open_judge(workspace, "fast"))
    raise RbtuiError(
        f"rbtui cannot run a judge named {name!r}.", f"Choose one of {', '.join(LOCAL_JUDGES)}."
    )


def _open_fast(workspace: Workspace) -> Judge:
    from rbtui.judge.matchers.fast import FastJudge, check_encoder

    path = installed_encoder(workspace)
    if path is None:
        raise RbtuiError(
            f"The fast judge needs the encoder {ENCODER}, which is not in {workspace.models_dir}.",
            f"Run `rbtui models get`, or carry it in with `rbtui models add`. {WITHOUT_ENCODER}",
        )
    judge = FastJudge(path)
    used = {j.details.get("models", {}).get(ENCODER) for j in workspace.store.judges.all()}
    if used - {None, judge.identity.details["models"][ENCODER]}:
        check_encoder(path)  # another file sets the earlier answers aside, so it must work
    return judge
