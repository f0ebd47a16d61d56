"""Opening `full`. Its chat model does only the jobs that it has qualified for, unless forced."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.flows.judges.chat import ChatSettings, chat_settings, require_chat
from rbtui.flows.judges.checks import JudgeCheck, matching_key, stored_check
from rbtui.flows.judges.models import installed_models
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge
from rbtui.judge.calibration import Calibration, at_face_value
from rbtui.judge.chat.full import FullJudge
from rbtui.judge.chat.scorer import ChatScorer
from rbtui.store.judges.chat_answers import ChatAnswers


def full_settings(workspace: Workspace) -> ChatSettings:
    """Until a model is chosen, a lone installed one stands in. It still has to qualify."""
    settings = chat_settings(workspace)
    if settings.model:
        return settings
    names = [model.name for model in installed_models(workspace) if model.kind == "chat"]
    return replace(settings, model=names[0]) if len(names) == 1 else settings


def open_scorer(workspace: Workspace, settings: ChatSettings) -> ChatScorer:
    if settings.caveat:
        workspace.notify(settings.caveat)
    memory = ChatAnswers(workspace.store.connection)
    return ChatScorer(require_chat(workspace, settings), settings.rubric, memory)


def open_full_judge(workspace: Workspace, open_fast: Callable[[], Judge]) -> Judge:
    settings = full_settings(workspace)
    scorer, fast = open_scorer(workspace, settings), open_fast()
    checks = {
        "matching": stored_check(workspace, matching_key(fast, scorer)),
        "labels": stored_check(workspace, scorer.labelling_key),
    }
    qualification = " ".join(
        _qualification(job, check, settings.force) for job, check in checks.items()
    )
    matching = _calibration(checks["matching"], settings.force, evidence_count=2)
    labelling = _calibration(checks["labels"], settings.force, evidence_count=1)
    if not matching and not labelling:
        raise RbtuiError(
            f"{scorer.model.name} has not qualified as a judge. {qualification}",
            "Run `rbtui models check full`, choose a stronger model, or accept the risk with "
            "`rbtui models use --force`.",
        )
    provenance: dict[str, Any] = {"agreement": f"{qualification} {settings.caveat}".strip()}
    if settings.force and not all(check and check.passed for check in checks.values()):
        provenance["forced"] = True
    if settings.named_servers:
        provenance["servers"] = settings.named_servers
        workspace.notify(f"Findings and code go to {', '.join(settings.servers)}.")
    workspace.notify(f"full uses {scorer.model.name}. {qualification}")
    return FullJudge(fast, scorer, matching, labelling, provenance)


def _calibration(check: JudgeCheck | None, force: bool, evidence_count: int) -> Calibration | None:
    if check and (check.passed or force):
        return check.calibration
    return at_face_value(evidence_count) if force else None


def _qualification(job: str, check: JudgeCheck | None, force: bool) -> str:
    measured = f" ({check.sentence})" if check else ""
    state = "unchecked" if check is None else "qualified" if check.passed else "not qualified"
    outcome = "" if check and check.passed else ", but forced" if force else ", so left to fast"
    return f"{job.capitalize()}: {state}{outcome}{measured}."
