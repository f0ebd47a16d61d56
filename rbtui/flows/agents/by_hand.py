"""Writing a review folder, for a reviewer that a person runs in a chat or an IDE.

It reads what `run` gives a reviewer and no more: the PR's title, description and code. Nothing
is masked, since the mask is learnt from findings, and would show where they are.
"""

import errno
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.text import counted, some_of
from rbtui.flows.agents.run import find_scope
from rbtui.flows.prs.code import PrCode, require_code
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.private_file import protect_workspaces, replacing, unwritable
from rbtui.formats.reviews import review_folder as layout
from rbtui.repos.checkout_files import is_tree_path

_FIRST_ROUND = "round-1"
# The name is at fault, and not the disk.
_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOTDIR, errno.EEXIST)


@dataclass(slots=True)
class WrittenPrs:
    folder: Path
    count: int
    rounds: int
    differing: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        rounds = f", once for each of {self.rounds} rounds" if self.rounds > 1 else ""
        return [
            f"Wrote {counted(self.count, 'PR')} to {self.folder}{rounds}. Its {layout.GUIDE} has "
            "the instructions.",
            f"Save each review in its PR's folder as {layout.REVIEW}, then run "
            f"`rbtui import findings {shlex.quote(str(self.folder))} --agent NAME`.",
        ]

    def notes(self) -> list[str]:
        said = {
            "Kept as they are, though they differ from the PR: {}. To restore one, move it away "
            "and run this again.": self.differing,
            "Only in the diff, as no file can safely be written under that name: {}.": (
                self.left_out
            ),
        }
        return [text.format(some_of(names)) for text, names in said.items() if names]


def write_prs(
    workspace: Workspace,
    out: Path,
    set_name: str | None = None,
    pr_keys: Sequence[str] = (),
    rounds: int = 1,
) -> Flow[WrittenPrs]:
    """Only adds files. Whatever is there already may hold a review, so it is never touched."""
    _, keys = find_scope(workspace, set_name, pr_keys)
    for key in keys:
        require_code(workspace, workspace.find_pr(key))
        if not _is_safe(key) or "/" in key or key.startswith("."):
            raise RbtuiError(f"{key!r} cannot name a folder.", "Add that PR under a plain name.")
    out = out.expanduser()
    protect_workspaces(out)
    written = WrittenPrs(out, len(keys), rounds)
    try:
        tops = _round_folders(out, rounds)
        _add(written, layout.GUIDE, layout.GUIDE_TEXT.encode())
        written.differing.clear()  # the instructions are the user's to change
        for done, key in enumerate(keys):
            yield Progress("Writing PRs", done, len(keys))
            for name, content in _contents(require_code(workspace, workspace.find_pr(key))):
                for top in tops:
                    _add(written, f"{top}{key}/{name}", content)
    except OSError as error:
        raise unwritable(out, error) from error
    return written


def _round_folders(out: Path, rounds: int) -> list[str]:
    """Each round has a copy, so that a reviewer in one PR's folder sees no earlier review."""
    entries = [path for path in out.glob("[!.]*") if not layout.is_prompt(path)]
    flat = any(map(layout.is_pr_folder, entries))
    in_rounds = any(map(layout.is_pr_folder, out.glob(f"{_FIRST_ROUND}/*")))
    if entries and not (flat or in_rounds or _holds_the_guide(entries)):
        raise RbtuiError(
            f"{out} holds other files, such as {min(entries).name}, which might be imported as "
            "reviews. Nothing was written.",
            "Name a new or empty folder.",
        )
    if flat and rounds > 1:
        raise RbtuiError(
            f"{out} was written for one round. Nothing was written.",
            "Write further rounds to a new folder, and import that with --round 2.",
        )
    return [f"round-{n}/" for n in range(1, rounds + 1)] if in_rounds or rounds > 1 else [""]


def _holds_the_guide(entries: Sequence[Path]) -> bool:
    """As after a run that was stopped early."""
    guides = (path for path in entries if path.name == layout.GUIDE and path.is_file())
    return any(path.read_bytes() == layout.GUIDE_TEXT.encode() for path in guides)


def _contents(code: PrCode) -> Iterator[tuple[str, bytes]]:
    """The diff comes first: it marks the folder, so that no import takes the rest for reviews."""
    yield layout.DIFF, code.patch()
    description = layout.description_text(code.pr.title, code.pr.body)
    yield layout.DESCRIPTION, description.encode(errors="replace")
    paths = [file.new_path for file in code.diff() if file.new_path]
    # A link is read as the text of its target, so it becomes a plain file.
    for path, content in sorted(code.mirror.read_many(code.pr.head, paths).items()):
        yield f"{layout.FILES}/{path}", content


def _is_safe(name: str) -> bool:
    """By Windows's reading too. Settings in a `.git` would have an IDE's git start programs."""
    return name.isprintable() and not {"\\", ":"} & set(name) and is_tree_path(name)


def _add(written: WrittenPrs, name: str, content: bytes) -> None:
    path = written.folder / name
    try:
        if not _is_safe(name) or os.path.realpath(path) != str(written.folder.resolve() / name):
            written.left_out.append(name)
        elif not path.exists():
            with replacing(path) as handle, os.fdopen(handle, "wb") as file:
                file.write(content)
        elif not path.is_file() or path.read_bytes() != content:
            written.differing.append(name)
    except RbtuiError:  # it is named like a workspace's database
        written.left_out.append(name)
    except OSError as error:
        if error.errno not in _BAD_NAME or not layout.path_in_repository(name):
            raise
        written.left_out.append(name)
