"""Writing a workspace, or a part of it, to one file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rbtui import __version__
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow
from rbtui.core.text import counted
from rbtui.flows.code import mirror_path
from rbtui.flows.models import model_path
from rbtui.flows.pack_settings import CARRIED_SETTINGS
from rbtui.flows.workspace import Workspace
from rbtui.formats.pack_archive import PackWriter, writing_pack
from rbtui.formats.pack_records import KINDS, member_of, write_records
from rbtui.judge.gguf_file import inspect_gguf
from rbtui.repos.bundles import write_bundle
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.store.connection import now
from rbtui.store.pack_dump import Dump, frozen
from rbtui.store.pull_requests import PullRequests, Sets


@dataclass(frozen=True, slots=True)
class Contents:
    """With neither sets nor PRs, the whole workspace."""

    sets: Sequence[str] = ()
    prs: Sequence[str] = ()
    models: Sequence[str] = ()
    code: bool = True
    logs: bool = False


@dataclass(frozen=True, slots=True)
class Packed:
    path: Path
    sha256: str
    pr_count: int
    with_code: int
    models: Sequence[str]

    @property
    def sentence(self) -> str:
        models = f" and {', '.join(self.models)}" if self.models else ""
        return (
            f"Packed {counted(self.pr_count, 'PR')} ({self.with_code:,} with code){models} "
            f"into {self.path}, {self.path.stat().st_size / 1e6:,.1f} MB."
        )


def create_pack(workspace: Workspace, path: Path, contents: Contents | None = None) -> Flow[Packed]:
    contents = contents or Contents()
    path = path.expanduser()
    models = {file.name: file for file in (_model(workspace, name) for name in contents.models)}
    database = workspace.store.connection.path
    if path.resolve().parent == database.resolve().parent and path.stem == database.stem:
        raise RbtuiError(
            f"{path} is the workspace's own file.", "Name another, such as work.rbpack."
        )
    with frozen(workspace.store.connection) as connection:
        scope = _scope(workspace, PullRequests(connection), Sets(connection), contents)
        if not scope["prs"] and not models:
            raise RbtuiError("There is nothing to pack.", "Add PRs first, or name a --model.")
        dump = Dump(connection, contents.logs, settings=CARRIED_SETTINGS, **scope)
        with writing_pack(path) as pack:
            for kind, columns in KINDS.items():
                pieces = write_records(kind, dump.rows(kind, columns))
                yield from pack.add(member_of(kind), pieces, f"Packing {kind.replace('_', ' ')}")
            bundles, with_code = (
                (yield from _add_code(workspace, dump, pack)) if contents.code else ({}, 0)
            )
            for name, file in models.items():
                yield from pack.add_file(f"models/{name}", file, f"Packing {file.stem}")
            made = {"rbtui": __version__, "author": workspace.author, "created_at": now()}
            sha256 = yield from pack.finish({**made, "code": bundles})
    return Packed(path, sha256, len(scope["prs"]), with_code, [f.stem for f in models.values()])


def _model(workspace: Workspace, name: str) -> Path:
    file = model_path(workspace, name)
    if file is None:
        raise RbtuiError(f"No model named {name!r} is installed.", "See `rbtui models list`.")
    inspect_gguf(file)
    return file


def _scope(
    workspace: Workspace, prs: PullRequests, sets: Sets, contents: Contents
) -> dict[str, list[str]]:
    """A set goes along if it is asked for, lies within what is, or holds a PR named by key."""
    members = {name: set(sets.members(name)) for name in sets.names()}
    if not contents.sets and not contents.prs:
        return {"prs": prs.keys(), "sets": list(members), "whole_sets": list(members)}
    named = {workspace.find_pr(key).key for key in contents.prs}
    keys = named.union(*(members.get(workspace.find_set(name), ()) for name in contents.sets))
    whole = [name for name, inside in members.items() if inside and inside <= keys]
    cut = [name for name, inside in members.items() if inside & named]
    return {"prs": sorted(keys), "sets": [*whole, *cut], "whole_sets": whole}


def _add_code(
    workspace: Workspace, dump: Dump, pack: PackWriter
) -> Flow[tuple[dict[str, str], int]]:
    """One bundle for each repository. Gives each one's repository, and how many PRs have code."""
    last_commits = dict(dump.rows("mined_prs", ["pr_key", "last_commit"]))
    wanted: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for key, nwo, base, head in dump.rows("pull_requests", ["key", "nwo", "base", "head"]):
        wanted[nwo].append((base, head, last_commits.get(key, head)))
    bundles: dict[str, str] = {}
    with_code = 0
    for nwo, revisions in wanted.items():
        mirror = Mirror(mirror_path(workspace, nwo))
        held = mirror.commits_among({sha for revision in revisions for sha in revision})
        if not held:
            continue
        with_code += sum(base in held and head in held for base, head, _ in revisions)
        name = f"code/{len(bundles) + 1}.bundle"
        with scratch_mirror(workspace.repos_dir) as scratch:
            file = scratch.path / "code.bundle"
            yield from write_bundle(mirror, held, file)
            yield from pack.add_file(name, file, f"Packing the code of {nwo}")
        bundles[name] = nwo
    return bundles, with_code
