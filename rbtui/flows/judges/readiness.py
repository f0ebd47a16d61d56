"""The better judge, for a workspace that began before it was installed."""

from typing import Literal, NamedTuple

from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.judges.registry import best_with, missing_for_encoding
from rbtui.flows.workspace import Workspace
from rbtui.judge.models.installation import installation_failure, is_installing


class Readiness(NamedTuple):
    state: Literal["", "installing", "failed", "ready"]  # empty when there is nothing to offer
    failure: str = ""


def better_judge_readiness(workspace: Workspace) -> Readiness:
    if chosen_judge(workspace) != best_with(encoder=False):
        return Readiness("")
    if is_installing():
        return Readiness("installing")
    ready = not missing_for_encoding(workspace)
    if not ready and (failure := installation_failure()):
        return Readiness("failed", failure)
    return Readiness("ready" if ready else "")
