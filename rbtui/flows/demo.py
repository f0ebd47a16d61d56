"""The demo: the sample pull requests, loaded and judged like any others."""

from pathlib import Path

from rbtui.agents.reaper import remove_folder
from rbtui.core.bundled import bundled
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest, Review, claim_of, digest
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.core.workspace_files import CONFIG_FILE
from rbtui.flows.judges.choice import chosen_judge, set_default_judge, stored_judge
from rbtui.flows.judges.models import get_model
from rbtui.flows.judges.registry import (
    LOCAL_JUDGES,
    best_available,
    best_with,
    missing_for_encoding,
)
from rbtui.flows.judges.versions import is_outdated
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.prs.samples import build_samples
from rbtui.flows.scoring.evaluate import Judged, judge_workspace
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks.sample_corpus import SamplePr, read_samples
from rbtui.judge.models.installation import is_installing, llama_remedy, llama_version

DEMO_SET = "demo"
_AUTHOR = "rbtui demo"
_LOADED = "demo_corpus"  # the setting that holds the digest of the corpus last loaded
_OWN_CHOICE = "demo_judge"  # the setting that holds the judge which the demo itself chose
_USE_OWN_WORKSPACE = "Unset RBTUI_HOME and leave out --home: the demo has a workspace of its own."


def prepare_demo(
    workspace: Workspace, download: bool = False, change_judge: bool = True
) -> Flow[Judged | None]:
    """Load the samples and judge them. `download` first gets the encoder, if it can be had.

    `change_judge` lets a better judge, installed since, replace the one that the demo chose.
    Gives None where an earlier version judged the workspace, whose scores then stay.
    """
    judge = chosen_judge(workspace)
    if judge and judge not in LOCAL_JUDGES:
        raise RbtuiError(
            f"This workspace's judge, {judge}, was imported and cannot judge the samples.",
            _USE_OWN_WORKSPACE,
        )
    if download:
        yield from _try_download(workspace)
    yield from load_demo(workspace)
    if (change_judge or not judge) and (notice := _choose_judge(workspace)):
        yield Progress("", notice=notice)
    if is_outdated(stored_judge(workspace)):
        return None
    return (yield from judge_workspace(workspace, set_name=DEMO_SET))


def load_demo(workspace: Workspace) -> Flow[list[PullRequest]]:
    """Store the samples as the set `demo`, without judging. Loading again changes nothing."""
    store, samples = workspace.store, read_samples(bundled("sample_prs"))
    identities = {(sample.nwo, sample.number) for sample in samples}
    members = [workspace.find_pr(key) for key in store.sets.members(DEMO_SET)]
    earlier = [pr for pr in members if (pr.nwo, pr.number) in identities]
    if members and not earlier:
        raise RbtuiError(
            f"This workspace already has a set named {DEMO_SET}, of other PRs.", _USE_OWN_WORKSPACE
        )
    corpus = digest(repr(samples))
    code_is_here = all(mirror_path(workspace, sample.nwo).is_dir() for sample in samples)
    if earlier and code_is_here and store.settings.get(_LOADED) == corpus:
        return earlier

    built = yield from build_samples(workspace)
    keys = [pr.key for pr, _ in built]
    with store.transaction():
        for pr, sample in built:
            _store_sample(workspace, pr, sample)
        # Another version's samples would otherwise be scored beside these.
        store.sets.remove(DEMO_SET, [pr.key for pr in earlier if pr.key not in keys])
        store.sets.add(DEMO_SET, keys)
        store.settings.set(_LOADED, corpus)
    return [pr for pr, _ in built]


def demo_home(selected: Path | None, reset: bool = False) -> Path:
    """The selected workspace, else the demo's own. Only its own is ever reset."""
    own = Workspace.demo_home()
    home = (selected or Workspace.selected_home() or own).expanduser()
    if reset:
        if home.resolve() != own.resolve():
            raise RbtuiError(
                f"--reset restores only the demo's own workspace, and {home} is selected.",
                _USE_OWN_WORKSPACE,
            )
        _empty(own)
    return home


def _empty(home: Path) -> None:
    """The settings file stays, since it may be what forbids the network."""
    for path in home.glob("*"):
        if path.is_dir() and not path.is_symlink():
            remove_folder(path)
        elif path.name != CONFIG_FILE:
            path.unlink()


def _store_sample(workspace: Workspace, pr: PullRequest, sample: SamplePr) -> None:
    store = workspace.store
    store.prs.save(pr)
    golden = [entry.finding for entry in sample.golden]
    store.golden.replace(pr.key, golden, _AUTHOR, "Loaded the model-labelled samples")
    reasons = {}
    for review in sample.reviews:
        store.prompts.save(review.run.agent, review.described)
        saved = store.reviews.save(
            Review(
                review.run,
                pr.key,
                tuple(entry.finding for entry in review.findings),
                duration_ms=review.duration_ms,
                usage=review.usage,
                details={"sample": True},
            )
        )
        for entry, stored in zip(review.findings, saved.findings, strict=True):
            if entry.noise:
                reasons[claim_of(stored)] = NewVerdict("reason", stored.id, entry.noise)
    given = store.decisions.current(pr.key)
    lacking = [reason for reason in reasons.values() if not given.get("reason", reason.subject)]
    record(workspace, pr.key, lacking, author=_AUTHOR)


def _try_download(workspace: Workspace) -> Flow[None]:
    try:
        yield from get_model(workspace)
    except RbtuiError as error:
        yield Progress("", notice=f"{error}\nThe demo goes on without the encoder.")


def awaits_better_judge(workspace: Workspace) -> bool:
    """The demo itself took its judge, for want of a better one, and it scores no other set."""
    store = workspace.store
    ours = chosen_judge(workspace) == store.settings.get(_OWN_CHOICE) == best_with(encoder=False)
    return ours and store.sets.names() == [DEMO_SET]


def _choose_judge(workspace: Workspace) -> str:
    """Take the best judge at hand, and give the sentence that says so."""
    store, current = workspace.store, chosen_judge(workspace)
    if current and not awaits_better_judge(workspace):
        return ""
    best = best_available(workspace)
    if current == best:
        return ""
    with store.transaction():
        set_default_judge(workspace, best)
        store.settings.set(_OWN_CHOICE, best)
    change = f"moves from `{current}` to" if current else "is"
    if not (missing := missing_for_encoding(workspace)):
        why = "since the encoder is installed."
    elif is_installing():
        why = f"while `{best_with(encoder=True)}` is being installed."
    else:
        remedy = "`rbtui demo --get-model` downloads it." if llama_version() else llama_remedy()
        why = f"since {missing} is not installed. {remedy}"
    return f"This workspace's judge {change} `{best}`, {why}"
