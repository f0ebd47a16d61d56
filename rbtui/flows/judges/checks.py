"""What `models check` found, kept under the key of exactly what it measured."""

from dataclasses import asdict, dataclass

from rbtui.core.records import digest
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge
from rbtui.judge.calibration import Calibration
from rbtui.judge.chat.scorer import ChatScorer
from rbtui.judge.trust.recalibrated import Recalibrated


@dataclass(frozen=True, slots=True)
class JudgeCheck:
    calibration: Calibration
    passed: bool
    smoke: bool  # measured on the samples only
    sentence: str


def matching_key(fast: Judge, scorer: ChatScorer) -> str:
    return digest(fast.identity.fingerprint, scorer.matching_key)


def stored_check(workspace: Workspace, key: str) -> JudgeCheck | None:
    stored = workspace.store.settings.get(f"check:{key}")
    if stored is None:
        return None
    fitted = stored.pop("calibration")
    return JudgeCheck(Calibration(fitted["intercept"], tuple(fitted["weights"])), **stored)


def save_check(workspace: Workspace, key: str, check: JudgeCheck | None) -> None:
    workspace.store.settings.set(f"check:{key}", check and asdict(check))


def as_calibrated(workspace: Workspace, shipped: Judge) -> Judge:
    """A matcher, with the calibration that the user applied to it, if any."""
    check = stored_check(workspace, shipped.identity.fingerprint)
    return Recalibrated(shipped, check.calibration, check.sentence) if check else shipped
