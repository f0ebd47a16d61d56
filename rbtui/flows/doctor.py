"""Checking that rbtui is ready, with a remedy for whatever is not. Uses no network."""

import os
import platform
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from rbtui.agents.sandbox.choice import BUBBLEWRAP, LANDLOCK, LANDLOCK_LACKS, find_confinement
from rbtui.agents.sandbox.remedy import bubblewrap_remedy, sandbox_remedy
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.core.text import counted, one_of
from rbtui.flows.judges.chat import ChatSettings, chat_settings
from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.judges.registry import LOCAL_JUDGES, best_with, needs_encoder
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.workspace import Workspace, models_folder
from rbtui.judge.models.catalogue import ENCODER, catalogue
from rbtui.judge.models.folder import ModelFolder, installed_sha256, is_sound
from rbtui.judge.models.gguf_file import file_sha256, inspect_gguf, require_kind, stream_sha256
from rbtui.judge.models.installation import llama_remedy, llama_version
from rbtui.judge.processor import ProcessorTrial, processor_features, try_llama
from rbtui.repos.git import OLDEST_GIT, GitError, git_version
from rbtui.repos.mirror import Mirror
from rbtui.store.health import database_faults
from rbtui.syntax.readiness import try_grammars

_LITTLE_SPACE = 500e6


class DoctorCheck(NamedTuple):
    """A warning limits what rbtui can do here; a failure is something broken."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


def examine(
    home: Path | None = None, notify: Callable[[str], object] | None = None
) -> Flow[list[DoctorCheck]]:
    """Every check, even if the workspace cannot be opened."""
    checks: list[DoctorCheck] = []

    def run(name: str, examination: Iterator[DoctorCheck]) -> Flow[None]:
        yield Progress(f"Checking {name}")
        try:
            checks.extend(examination)
        except RbtuiError as error:
            checks.append(DoctorCheck(name, "failed", error.cause, error.remedy))

    yield from run("git", _git())
    yield from run("grammars", _grammars())
    yield from run("sandbox", _sandbox())
    try:
        workspace = Workspace(home, notify)
    except RbtuiError as error:
        checks.append(DoctorCheck("workspace", "failed", error.cause, error.remedy))
        yield from run("models", _models(None))
        return checks
    with workspace:
        yield from run("workspace", _folder(workspace))
        yield from run("database", _database(workspace))
        whole = checks[-1].status == "ok"
        if whole:
            yield from run("commits", _commits(workspace))
        yield from run("models", _models(workspace if whole else None))
        yield from run("network", _network(workspace))
    return checks


def _git() -> Iterator[DoctorCheck]:
    said, new_enough = git_version()
    if new_enough:
        yield DoctorCheck("git", "ok", said)
    else:
        remedy = f"Install git {OLDEST_GIT} or later."
        yield DoctorCheck("git", "failed", f"{said} is too old.", remedy)


def _grammars() -> Iterator[DoctorCheck]:
    works = dict(try_grammars())
    if broken := [language for language, loaded in works.items() if not loaded]:
        yield DoctorCheck(
            "grammars",
            "failed",
            f"These do not load, so their code is shown plain: {', '.join(broken)}.",
            "Install rbtui again, with its tree-sitter packages.",
        )
    else:
        yield DoctorCheck("grammars", "ok", f"All {len(works)} load.")


def _sandbox() -> Iterator[DoctorCheck]:
    name, problem = find_confinement()
    if name == BUBBLEWRAP:
        yield DoctorCheck("sandbox", "ok", "bubblewrap works.")
    elif name == LANDLOCK:
        detail = f"Landlock and seccomp confine commands, because {problem}."
        remedy = f"Only for a reviewer that needs {LANDLOCK_LACKS}: {bubblewrap_remedy(problem)}"
        yield DoctorCheck("sandbox", "ok", detail, remedy)
    else:
        detail = f"Commands cannot be confined, so `rbtui run` refuses them: {problem}."
        yield DoctorCheck("sandbox", "warning", detail, sandbox_remedy(problem))


def _folder(workspace: Workspace) -> Iterator[DoctorCheck]:
    home, free = workspace.home, shutil.disk_usage(workspace.home).free
    inside = [workspace.store.connection.path, workspace.repos_dir]
    exposed = os.name == "posix" and home.stat().st_mode & 0o011
    if exposed and any(path.stat().st_mode & 0o077 for path in inside):
        yield DoctorCheck(
            "workspace", "warning", f"Other users can read {home}.", f"Run `chmod -R go= {home}`."
        )
    elif free < _LITTLE_SPACE:
        yield DoctorCheck(
            "workspace",
            "warning",
            f"{home} has only {free / 1e6:,.0f} MB free.",
            "Free some space.",
        )
    else:
        yield DoctorCheck("workspace", "ok", f"{home}, with {free / 1e9:,.1f} GB free.")


def _database(workspace: Workspace) -> Iterator[DoctorCheck]:
    if faults := database_faults(workspace.store.connection):
        raise RbtuiError(
            f"It is damaged: {'; '.join(' '.join(fault.split())[:200] for fault in faults[:3])}.",
            "Restore it from a backup, or import your latest pack into a new workspace (--home).",
        )
    yield DoctorCheck(
        "database", "ok", f"Whole, with {counted(len(workspace.store.prs.keys()), 'PR')}."
    )


def _commits(workspace: Workspace) -> Iterator[DoctorCheck]:
    by_mirror: dict[Path, list[PullRequest]] = defaultdict(list)
    prs = workspace.store.prs.all()
    named = [pr for pr in prs if pr.base and pr.head]
    for pr in named:
        by_mirror[mirror_path(workspace, pr.nwo)].append(pr)
    missing, partial, damaged = [], [], []
    for path, its_prs in by_mirror.items():
        mirror = Mirror(path)
        try:
            held = mirror.commits_among({sha for pr in its_prs for sha in (pr.base, pr.head)})
            if held:
                mirror.verify()
            if held and not mirror.whole:
                heads = (pr for pr in its_prs if pr.head in held)
                partial += [pr.key for pr in heads if mirror.absent_objects("--no-walk", pr.head)]
        except GitError:
            damaged.append(path)
            continue
        missing += [pr.key for pr in its_prs if not {pr.base, pr.head} <= held]
    bring = "`rbtui pr fetch` (add `--from SOURCE` for a clone or a bundle), or a pack"
    for path in damaged:
        yield DoctorCheck(
            "commits",
            "failed",
            f"{path} is damaged.",
            f"Delete it, and bring the code with {bring}.",
        )
    if partial:
        yield DoctorCheck(
            "commits",
            "warning",
            f"The code of {counted(len(partial), 'PR')} lacks files, such as that of {partial[0]}. "
            "It came from a partial clone, and reviewers will not see those files.",
            "Add it again with `rbtui pr add`, from a whole clone.",
        )
    if missing:
        yield DoctorCheck(
            "commits",
            "warning",
            f"The code of {counted(len(missing), 'PR')} is missing, such as {missing[0]}. Scores "
            "do without it; diffs and runs need it.",
            f"Bring it with {bring}.",
        )
    elif not (damaged or partial):
        unnamed = f" No commits are known for {len(prs) - len(named):,}." if prs != named else ""
        yield DoctorCheck(
            "commits", "ok", f"{counted(len(named), 'PR')} with code, none missing.{unnamed}"
        )


def _processor(trial: ProcessorTrial) -> Iterator[DoctorCheck]:
    features = processor_features()
    lacking = [name for name in trial.built_for if name not in features]
    processor = f"{platform.machine()} with {', '.join(features) or 'no vector extensions'}"
    if trial.failure or lacking:
        problem = trial.failure or f"It was built for {', '.join(lacking)}."
        yield DoctorCheck(
            "processor",
            "failed",
            f"llama.cpp cannot run on this {processor}. {problem}",
            "Install from an offline kit, or build llama-cpp-python on this machine. Meanwhile "
            f"`--judge {best_with(encoder=False)}` works without it.",
        )
    elif "AVX2" in features and "AVX2" not in trial.built_for:
        yield DoctorCheck(
            "processor",
            "warning",
            f"{processor}. llama.cpp runs, but slowly: it was built without AVX2.",
            "For speed, compile it on this machine, or install a kit without `--baseline`.",
        )
    else:
        yield DoctorCheck("processor", "ok", f"{processor}. llama.cpp runs.")


def _models(workspace: Workspace | None) -> Iterator[DoctorCheck]:
    installed = ModelFolder(models_folder()).installed()
    encoder, encoder_failure = installed.get(ENCODER), ""
    needed = workspace is not None and needs_encoder(chosen_judge(workspace))
    usable = one_of(f"`{name}`" for name in LOCAL_JUDGES if not needs_encoder(name))
    if llama_version():
        trial = try_llama(encoder if encoder and is_sound(encoder) else None)
        encoder_failure = trial.encoder_failure
        yield from _processor(trial)
    else:
        detail = (
            f"llama.cpp is not installed, so only {usable} can judge. Stored scores still read."
        )
        yield DoctorCheck("processor", "failed" if needed else "warning", detail, llama_remedy())
    if encoder is None:
        yield DoctorCheck(
            f"model {ENCODER}",
            "failed" if needed else "warning",
            f"It is not in {models_folder()}, so only {usable} can judge.",
            "Run `rbtui models get`, or carry it in with `rbtui models add` or a pack.",
        )
    judges = workspace.store.judges.all() if workspace else []
    used = {name: sha for j in judges for name, sha in j.details.get("models", {}).items()}
    if workspace and (chat := chat_settings(workspace)).servers:
        used.pop(chat.model, None)  # a file of that name is not what judged
        yield _servers(workspace, chat)
    for name, path in installed.items():
        failure = encoder_failure if name == ENCODER else ""
        yield _model(name, path, used.get(name), failure)


def _servers(workspace: Workspace, chat: ChatSettings) -> DoctorCheck:
    """From the settings alone: doctor reaches no server."""
    try:
        for address in chat.servers:
            workspace.network.check(address, "ask a chat model")
    except RbtuiError as error:
        return DoctorCheck("chat servers", "warning", error.cause, error.remedy)
    detail = f"{chat.model} on {', '.join(chat.servers)}, not contacted now. {chat.caveat}"
    return DoctorCheck("chat servers", "ok", detail.strip())


def _model(name: str, path: Path, judged_with: str | None, failure: str) -> DoctorCheck:
    """The file is hashed afresh, and compared with every record of what it should be."""
    entry, title = catalogue().get(name), f"model {name}"
    try:
        info = require_kind(path, entry.kind) if entry else inspect_gguf(path)
    except RbtuiError as error:
        failure = error.cause
    else:
        sha256 = stream_sha256(path)
        published = entry.files[0].sha256 if entry and entry.ready_made else None
        if {file_sha256(path), installed_sha256(path), published} - {None, sha256}:
            failure = f"Its SHA-256, {sha256}, is not the one recorded for it."
    if failure:
        again = f"`rbtui models get {name}` or " if entry else ""
        return DoctorCheck(
            title,
            "failed",
            failure,
            f"Delete {path}, and install it with {again}`rbtui models add`.",
        )
    if judged_with not in (None, sha256):
        return DoctorCheck(
            title,
            "warning",
            f"Its SHA-256 is {sha256}, and this workspace was judged with {judged_with}.",
            "Install that file, or run `rbtui judge` to judge again with this one.",
        )
    return DoctorCheck(title, "ok", f"{info.kind.capitalize()}, SHA-256 {sha256}.")


def _network(workspace: Workspace) -> Iterator[DoctorCheck]:
    policy = workspace.network
    allowed = f", except for {', '.join(policy.allowed)}" if policy.allowed else ""
    detail = (
        f"Refused by the offline setting{allowed}."
        if policy.offline
        else "Used only when you ask. `offline = true` in config.toml refuses even that."
    )
    yield DoctorCheck("network", "ok", detail)
