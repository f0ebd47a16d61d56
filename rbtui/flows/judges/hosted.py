"""Judges whose judgments were made elsewhere."""

from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.records import digest
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.flows.workspace import Workspace
from rbtui.store.judges.hosted import HostedCoverage


def register_imported_judge(workspace: Workspace, name: str, **details: Any) -> JudgeIdentity:
    """It never becomes the workspace's judge by this."""
    if name in LOCAL_JUDGES or not name.strip() or not name.isprintable():
        raise RbtuiError(
            f"{name!r} cannot name an imported judge.",
            f"Choose a name other than {', '.join(LOCAL_JUDGES)}, such as the model's.",
        )
    known = workspace.store.judges.current(name)
    details = {**(known.details if known else {}), "imported": True, **details}
    judge = JudgeIdentity(name, digest("imported", name), details)
    if known != judge or (known and known.details != details):
        workspace.store.judges.register(judge)
    return judge


def hosted_judges(workspace: Workspace) -> list[str]:
    """Every judge folder of the imported benchmarks, whether or not its findings were taken."""
    return HostedCoverage(workspace.store.connection).judges()


def hosted_coverage(workspace: Workspace, judge: str) -> dict[tuple[str, str, str], bool] | None:
    """Covered or not, by (PR key, agent, golden id), for round 1. None for any other judge."""
    return HostedCoverage(workspace.store.connection).of_judge(judge) or None
