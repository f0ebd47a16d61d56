"""Merging a pack into a workspace. All of it is checked before any of it is written."""

import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rbtui.agents.spec import AgentSpec
from rbtui.core.analysis.prompts import UNDESCRIBED
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.namesakes import local_names
from rbtui.core.triage.succession import Question
from rbtui.core.triage.verdict_count import as_given, count_reasons
from rbtui.core.triage.verdicts import Verdict
from rbtui.flows.agents.version import mixes_versions
from rbtui.flows.judges.models import add_model, model_path
from rbtui.flows.packs.settings import adopt_settings
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.prs.code import mirror_of, mirror_path
from rbtui.flows.prs.placement.again import place_again, unlimited_old_scans
from rbtui.flows.workspace import Workspace
from rbtui.formats.packs.archive import PackReader, refusal
from rbtui.formats.packs.records import KINDS_BY_FORMAT, member_of, read_records
from rbtui.judge.models.folder import is_sound
from rbtui.judge.models.gguf_file import file_sha256, inspect_gguf
from rbtui.repos.bundles import unbundle
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.store.agents import AgentStore
from rbtui.store.packs.incoming import Incoming, inconsistent, receiving
from rbtui.store.packs.merge import Merge

_CONFLICTS_NAMED = 5


@dataclass(frozen=True, slots=True)
class Merging:
    """`conflicts` says whose results win where both sides have some. `names` renames authors."""

    conflicts: Literal["stop", "keep", "replace"] = "stop"
    names: Mapping[str, str] = field(default_factory=dict)
    sha256: str | None = None  # of the whole file, as its maker gave it
    dry_run: bool = False


@dataclass(slots=True)
class PackReceipt:
    dry_run: bool
    added: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        parts = [counted(n, noun) for noun, n in self.added.items() if n]
        verb = "Would import" if self.dry_run else "Imported"
        summary = f"{verb} {', '.join(parts)}." if parts else "The pack holds nothing new."
        return [
            summary,
            *self.notices,
            *(["The pack is sound. Nothing was written."] if self.dry_run else []),
        ]


class _Rehearsal(Exception):
    """Rolls a dry run back."""


def import_pack(
    workspace: Workspace, path: Path, merging: Merging | None = None
) -> Flow[PackReceipt]:
    """Records arrive in one transaction, then code and models. Importing again completes those."""
    merging = merging or Merging()
    merged = PackReceipt(merging.dry_run)
    with ExitStack() as stack:
        pack = stack.enter_context(closing(PackReader(path.expanduser())))
        yield from pack.verify(merging.sha256)
        incoming = stack.enter_context(receiving(workspace.store.connection))
        yield from _read_records(pack, incoming)
        _check_room(workspace, pack)
        code = yield from _open_code(workspace, pack, incoming, stack)
        models = yield from _open_models(workspace, pack, stack, merged)

        old_scans = unlimited_old_scans(workspace)
        yield Progress("Merging")
        with suppress(_Rehearsal), workspace.store.transaction():
            _merge(workspace, incoming, merging, merged)
            if merging.dry_run:
                raise _Rehearsal
        try:
            yield from _install(workspace, code, models, merged)
        except RbtuiError as error:
            rest = "The pack's records are in; importing it again brings its code and models."
            raise RbtuiError(f"{error.cause} {rest}", error.remedy) from error
    if not merging.dry_run:
        yield from place_again(workspace, old_scans)
        yield from carry_to_new_results(workspace, workspace.store.prs.keys())
    return merged


def _install(
    workspace: Workspace, code: list[tuple[str, Mirror]], models: list[Path], merged: PackReceipt
) -> Flow[None]:
    for nwo, stage in code:
        commits = stage.tips()
        held = Mirror(mirror_path(workspace, nwo)).commits_among(commits)
        merged.added["commit"] += len(commits - held)
        if not merged.dry_run:
            yield from mirror_of(workspace, nwo).copy_from(stage, commits)
    merged.added["model"] += len(models)
    for file in [] if merged.dry_run else models:
        yield from add_model(workspace, file, file.stem)


def _read_records(pack: PackReader, incoming: Incoming) -> Flow[None]:
    members = {name for name in pack.sizes if name.startswith("records/")}
    kinds = KINDS_BY_FORMAT[pack.manifest["format"]]
    if members != set(map(member_of, kinds)):
        raise refusal(pack.path, "does not hold the records of its format")
    for done, (kind, columns) in enumerate(kinds.items()):
        with pack.open(member_of(kind)) as stream:
            for batch in read_records(kind, columns, stream, str(pack.path)):
                incoming.add(kind, list(columns), batch)
                yield Progress("Reading the pack", done, len(kinds))
    if pack.manifest["format"] == 1:
        incoming.upgrade_from_format_1()
    incoming.check()


def _check_room(workspace: Workspace, pack: PackReader) -> None:
    needed, free = sum(pack.sizes.values()), shutil.disk_usage(workspace.home).free
    if needed > free:
        raise RbtuiError(
            f"The pack unpacks to {needed / 1e6:,.1f} MB, and the disk of {workspace.home} has "
            f"{free / 1e6:,.1f} MB free. Nothing was imported.",
            "Free some space, or choose another workspace with --home.",
        )


def _open_code(
    workspace: Workspace, pack: PackReader, incoming: Incoming, stack: ExitStack
) -> Flow[list[tuple[str, Mirror]]]:
    """Each bundle in a scratch mirror, where git has checked every object."""
    owners, repositories = pack.manifest.get("code"), incoming.repositories()
    code = []
    for name in (name for name in pack.sizes if name.startswith("code/")):
        nwo = owners.get(name) if isinstance(owners, dict) else None
        if not isinstance(nwo, str) or nwo not in repositories:
            raise refusal(pack.path, f"holds {name}, which is the code of none of its PRs")
        stage = stack.enter_context(scratch_mirror(workspace.repos_dir))
        file = pack.extract(name, stage.path.parent)
        try:
            yield from unbundle(stage, file)
        except RbtuiError as error:
            cause = error.cause.replace(str(file), name).rstrip(".")
            raise refusal(pack.path, f"holds code that cannot be read ({cause})") from None
        file.unlink()
        code.append((nwo, stage))
    return code


def _open_models(
    workspace: Workspace, pack: PackReader, stack: ExitStack, merged: PackReceipt
) -> Flow[list[Path]]:
    """The models that are not installed. Other workspaces share those that are, so they stay."""
    files = []
    for name in (name for name in pack.sizes if name.startswith("models/")):
        stem = Path(name).stem
        if (present := model_path(workspace, stem)) and is_sound(present):
            if file_sha256(present) != pack.manifest["files"][name]:
                merged.notices.append(f"Another model named {stem} is installed, and was kept.")
            continue
        yield Progress(f"Unpacking {stem}")
        scratch = stack.enter_context(scratch_mirror(workspace.repos_dir))
        file = pack.extract(name, scratch.path.parent)
        try:
            inspect_gguf(file)
        except RbtuiError:
            raise refusal(pack.path, f"holds {name}, which is no whole GGUF file") from None
        files.append(file)
    return files


def _merge(workspace: Workspace, incoming: Incoming, merging: Merging, merged: PackReceipt) -> None:
    had_sets = bool(workspace.store.sets.names())
    merge = Merge(incoming)
    conflicts = _settle_versions(workspace, incoming, merging) + merge.conflicts()
    if conflicts:
        more = len(conflicts) - _CONFLICTS_NAMED
        listed = "; ".join(conflicts[:_CONFLICTS_NAMED]) + (
            f"; and {more:,} more" if more > 0 else ""
        )
        if merging.conflicts == "stop":
            raise RbtuiError(
                f"The pack and this workspace differ on {listed}. Nothing was imported.",
                "Add --keep to keep what is here, or --replace to take the pack's. Everything "
                "else merges either way.",
            )
        outcome = "Took the pack's" if merging.conflicts == "replace" else "Kept this workspace's"
        merged.notices.append(f"{outcome} version of {listed}.")
    merge.apply(merging.conflicts == "replace", workspace.author)
    merged.added += merge.added
    merged.notices += merge.notices
    _merge_agents(workspace, incoming, merged)
    _merge_verdicts(workspace, incoming.decisions(), merging.names, merged)
    merged.notices += adopt_settings(workspace, incoming.settings(), had_sets)


def _settle_versions(workspace: Workspace, incoming: Incoming, merging: Merging) -> list[str]:
    """One score never mixes two versions of a reviewer, so one side's results give way whole."""
    agents, conflicts = AgentStore(workspace.store), []
    for address, theirs in incoming.result_details().items():
        ours = [details for _, details in agents.result_details(address)]
        mixes = mixes_versions([*ours, *theirs]) and not any(map(mixes_versions, (ours, theirs)))
        prompts = {workspace.store.prompts.of(address).prompt, incoming.prompt(address)} - {""}
        if mixes or len(prompts) > 1:
            conflicts.append(f"the reviewer {address}")
            if merging.conflicts == "replace":
                agents.discard_results(address)
                workspace.store.prompts.save(address, UNDESCRIBED)
            else:
                incoming.discard_results(address)
    return conflicts


def _merge_agents(workspace: Workspace, incoming: Incoming, merged: PackReceipt) -> None:
    agents = AgentStore(workspace.store)
    known = agents.all()
    for address, stored in incoming.agents().items():
        spec = AgentSpec.from_json(stored)
        if spec.address != address:
            raise inconsistent(f"the agent {address} has another's definition")
        if address not in known:
            agents.save(address, spec.to_json(), confirmed=False)
            merged.added["agent"] += 1
            merged.notices.append(
                f"The agent {address} will not run until you approve it with `rbtui agent confirm`."
            )
        elif AgentSpec.from_json(known[address][0]).fingerprint != spec.fingerprint:
            merged.notices.append(f"The agent {address} keeps the definition that it has here.")


def _merge_verdicts(
    workspace: Workspace, theirs: list[Verdict], chosen: Mapping[str, str], merged: PackReceipt
) -> None:
    if unknown := chosen.keys() - (authors := {verdict.author for verdict in theirs}):
        raise RbtuiError(
            f"Nobody named {min(unknown)} has verdicts in the pack. Nothing was imported.",
            f"Its authors are: {', '.join(sorted(authors)) or 'none'}.",
        )
    decisions = workspace.store.decisions
    ours = decisions.all()
    names = local_names(ours, theirs, chosen)
    stored = decisions.append(
        replace(verdict, author=names.get(verdict.author, verdict.author)) for verdict in theirs
    )
    known = {verdict.uid for verdict in ours}
    new = [verdict for verdict in theirs if verdict.uid not in known]
    given = +Counter(verdict=len(as_given(new)), reason=count_reasons(new))
    # With no new answer, what arrived took earlier ones back, or carried them to other revisions.
    merged.added.update(given or {"verdict change": stored})
    merged.notices += [
        f"The pack's {author} is not the {author} of this workspace, so their verdicts are under "
        f"the name {name}. Each of you can set a name of your own: `author` in config.toml."
        for author, name in names.items()
        if name != author and author not in chosen and all(d.author != name for d in ours)
    ]
    if disputes := len(_disputes(decisions.all()) - _disputes(ours)):
        merged.notices.append(
            f"People now disagree on {counted(disputes, 'question')}. Those that bear on a score "
            "are pending, and first in the triage queue."
        )


def _disputes(history: list[Verdict]) -> set[Question]:
    standing = CurrentVerdicts(history).standing
    return {asked for asked, said in standing.items() if asked[1] != "note" and said.disputed}
