"""Tells judgments that an earlier version of a judge made, without opening the judge."""

from dataclasses import replace

from rbtui.core.judgments import JudgeIdentity
from rbtui.core.workspace_files import SCORE_CACHE
from rbtui.flows.judges.choice import chosen_judge, stored_judge
from rbtui.flows.judges.registry import LOCAL_JUDGES
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.cache_folder import CacheFolder


def _installed_version(name: str) -> str | None:
    """That of the matcher which the judge is, or builds on."""
    version = LOCAL_JUDGES[LOCAL_JUDGES[name].matcher].version if name in LOCAL_JUDGES else None
    return version() if version else None


def with_version(judge: JudgeIdentity) -> JudgeIdentity:
    """The identity as it is stored."""
    version = _installed_version(judge.name)
    if not version:
        return judge
    return replace(judge, details={**judge.details, "version": version, "rival_links": True})


def is_outdated(stored: JudgeIdentity) -> bool:
    if not stored.fingerprint or stored.imported:
        return False
    # The fingerprint of `words` is its version, which serves where none was stored.
    return _installed_version(stored.name) not in (
        None,
        stored.fingerprint,
        stored.details.get("version"),
    )


def _is_outdated_as_kept(workspace: Workspace, stored: JudgeIdentity) -> bool:
    """Every score asks, and working a version out loads the judge's rules and weights."""
    if stored.name not in LOCAL_JUDGES:
        return False
    folder, key = CacheFolder(workspace.home / SCORE_CACHE, "versions"), repr(stored)
    if (answer := folder.read(stored.name, key)) is None:
        folder.write(stored.name, key, answer := bytes([is_outdated(stored)]))
    return any(answer)


def renewal_command(workspace: Workspace, name: str) -> str:
    return "rbtui judge" if name == chosen_judge(workspace) else f"rbtui judge --judge {name}"


def version_note(workspace: Workspace, judge: str | None = None) -> str:
    """The line that goes with an outdated judge's results. Empty for any other."""
    stored = stored_judge(workspace, judge)
    if not _is_outdated_as_kept(workspace, stored):
        return ""
    command = renewal_command(workspace, stored.name)
    return f"Scores are from an earlier version of the judge. `{command}` renews them."
