"""Writing a workspace, or a part of it, to one file."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow
from rbtui.core.text import counted
from rbtui.core.triage.verdict_count import as_given, count_reasons
from rbtui.core.version import VERSION
from rbtui.flows.judges.models import model_path
from rbtui.flows.packs.masking import CredentialMask
from rbtui.flows.packs.scope import Contents, Scope, choose_scope
from rbtui.flows.packs.settings import carried_settings
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.workspace import Workspace
from rbtui.formats.packs.archive import PackWriter, writing_pack
from rbtui.formats.packs.records import KINDS, member_of, write_records
from rbtui.judge.models.gguf_file import inspect_gguf
from rbtui.repos.bundles import write_bundle
from rbtui.repos.mirror import Mirror, scratch_mirror
from rbtui.store.connection import now
from rbtui.store.packs.dump import Dump

_SPARE_BYTES = 16 * 1024**2
_names = ", ".join


@dataclass(frozen=True, slots=True)
class Packed:
    path: Path
    sha256: str
    contents: Contents
    scope: Scope
    counts: Counter[str]  # records, by kind
    repositories: Sequence[str]  # whose code it holds
    with_code: int
    models: Sequence[str]
    verdicts: int  # as people gave them
    reasons: int

    def lines(self) -> list[str]:
        """What the pack holds, for whoever decides that it may leave."""
        scope, counts = self.scope, self.counts
        files = ", with their uncommitted and untracked files" if self.repositories else ""
        findings, edits = counts["findings"], counts["decisions"] > self.verdicts + self.reasons
        held = {
            "Sets": _names(scope.sets),
            "Branch scans": f"{len(scope.scans):,}{files}" if scope.scans else "",
            "Code, with its history": _names(self.repositories),
            "Golden findings": f"{counts['golden']:,}",
            "Findings": f"{findings:,} by {_names(scope.reviewers)}" if scope.reviewers else "",
            "Alarms outside the change": f"{counts['outside_findings']:,}",
            "Verdicts and notes": f"{self.verdicts:,}" + (", with their history" if edits else ""),
            "Reasons why findings are false": f"{self.reasons:,}",
            "Standing rules": f"{counts['standing_rules']:,}",
            "Agents' definitions": _names(scope.definitions),
            "Agents with a prompt or note": f"{counts['configurations']:,}",
            "Logs and raw output": f"{counts['attempts']:,}" if self.contents.logs else "",
            "Models": _names(self.models),
        }
        return [
            f"Packed {counted(len(scope.prs), 'PR')} ({self.with_code:,} with code) into "
            f"{self.path}, {self.path.stat().st_size / 1e6:,.1f} MB. It holds:",
            *(f"  {title}: {what}" for title, what in held.items() if what not in ("", "0")),
            *scope.left_out,
        ]


def create_pack(workspace: Workspace, path: Path, contents: Contents | None = None) -> Flow[Packed]:
    contents = contents or Contents()
    path = path.expanduser()
    models = {file.name: file for file in (_model(workspace, name) for name in contents.models)}
    with workspace.frozen() as frozen:
        scope = choose_scope(frozen, contents)
        if not scope.prs and not models:
            remedy = " ".join(["Add PRs first, or name a --model.", *scope.left_out])
            raise RbtuiError("There is nothing to pack.", remedy)
        dump = Dump(
            frozen.store.connection,
            contents.logs,
            settings=carried_settings(frozen, scope.sets),
            prs=scope.prs,
            sets=scope.sets,
            whole_sets=scope.whole_sets,
            agents=scope.definitions,
        )
        mask, counts = CredentialMask(scope.with_credentials), Counter[str]()
        verdicts = reasons = 0
        for history in map(frozen.store.decisions.of_pr, scope.prs):
            verdicts += len(as_given(history))
            reasons += count_reasons(history)
        with writing_pack(path) as pack:
            for kind, columns in KINDS.items():
                rows = _counting(mask.rows(kind, columns, dump.rows(kind, columns)), counts, kind)
                task = f"Packing {kind.replace('_', ' ')}"
                yield from pack.add(member_of(kind), write_records(kind, rows), task)
            bundles, with_code = (
                (yield from _add_code(workspace, dump, pack, path)) if contents.code else ({}, 0)
            )
            for name, file in models.items():
                yield from pack.add_file(f"models/{name}", file, f"Packing {file.stem}")
            made = {"rbtui": VERSION, "author": workspace.author, "created_at": now()}
            sha256 = yield from pack.finish({**made, "code": bundles})
    code, names = list(bundles.values()), [file.stem for file in models.values()]
    return Packed(path, sha256, contents, scope, counts, code, with_code, names, verdicts, reasons)


def _counting(rows: Iterable[Any], counts: Counter[str], kind: str) -> Iterator[Any]:
    for row in rows:
        counts[kind] += 1
        yield row


def _model(workspace: Workspace, name: str) -> Path:
    file = model_path(workspace, name)
    if file is None:
        raise RbtuiError(f"No model named {name!r} is installed.", "See `rbtui models list`.")
    inspect_gguf(file)
    return file


def _add_code(
    workspace: Workspace, dump: Dump, pack: PackWriter, path: Path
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
        with _scratch(mirror, path) as folder:
            file = folder / "code.bundle"
            yield from write_bundle(mirror, held, file)
            yield from pack.add_file(name, file, f"Packing the code of {nwo}")
        bundles[name] = nwo
    return bundles, with_code


@contextmanager
def _scratch(mirror: Mirror, pack: Path) -> Iterator[Path]:
    """In the workspace, unless that is read-only or too full: a pack is how work is rescued."""
    folder = mirror.path.parent
    size = sum(file.stat().st_size for file in mirror.objects_dir.glob("*/*"))
    if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 3 * size + _SPARE_BYTES:
        with scratch_mirror(folder) as scratch:
            yield scratch.path.parent
    else:
        with TemporaryDirectory(prefix=".rbtui-", dir=pack.parent) as name:
            yield Path(name)
