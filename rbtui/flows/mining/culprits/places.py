"""Where, in the code before a fix, the fault most likely is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from rbtui.core.mining.culprits.edit_weights import Edited, edit_weights
from rbtui.core.mining.culprits.words import Rarity, words_in
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.suspects import Suspect, any_edits, telling
from rbtui.core.prs.diffs import FileDiff, split_lines
from rbtui.core.prs.patches import decode_code
from rbtui.flows.mining.culprits.corrections import Corrected, code_files, corrections
from rbtui.flows.mining.fixes import Fix
from rbtui.repos import history as git
from rbtui.repos.repository import Repository
from rbtui.syntax.highlight import highlight

Place: TypeAlias = tuple[Fix, Corrected, Suspect]

_MOST_FILES = 25  # of one fix
_PASSAGE = 5  # lines of a deleted file
_DELETED = 2  # the weight of a deleted file; that of an edit is from 0.5 to 2
_LATER = 0.15  # a second fix often mends the first, and its code may no longer have the fault
_VERSION = re.compile(r"""\W{0,20}(?:__)?version(?:__)?["' ]*[=:]["' v]*\d+\.\d""", re.IGNORECASE)
_RELEASE_NOTES = re.compile(
    r"(?:^|/)(?:CHANGE|NEWS|HISTORY|RELEASE.NOTES)|changelog\.(?:md|rst|d/)"
)
_LAST_RESORTS = ("code", "tooling", "generated", "lockfile", "docs")


def mended_places(repository: Repository, fixes: Sequence[Fix], report: str = "") -> list[Place]:
    """The likeliest first, by each suspect's weight. Its lines are those at its fix's `before`.

    Empty only if the fixes change no text that was there before, tests and release notes aside.
    """
    diffs = list(zip(fixes, git.diffs_of(repository, [fix.span for fix in fixes]), strict=True))
    subjects = "\n".join(fix.subject for fix in fixes)
    report = "\n".join((report, *(fix.body[:2000] for fix in fixes)))
    said = words_in(f"{subjects}\n{report}")
    places = _places((fix, _in_code(repository, fix, diff, said)) for fix, diff in diffs)
    for role in _LAST_RESORTS:
        places = places or _places((fix, _in_any(repository, fix, own, role)) for fix, own in diffs)
    weights = edit_weights([_edited(*place[1:]) for place in places], subjects, report)
    first = min((fix.commit.committed for fix, _, _ in places), default=0)
    weighed = [
        (fix, one, suspect._replace(weight=weight * share))
        for weight, (fix, one, suspect) in zip(weights, places, strict=True)
        for share in [1 if fix.commit.committed == first else _LATER]
    ]
    return sorted(weighed, key=lambda place: -place[2].weight)


def _places(found: Iterable[tuple[Fix, Iterable[Corrected]]]) -> list[Place]:
    """A release's number and notes are no fault."""
    return [
        (fix, one, suspect)
        for fix, files in found
        for one in files
        if not _RELEASE_NOTES.search(one.file.path)
        for suspect in one.suspects
        if not all(_VERSION.match(one.lines[number - 1]) for number in suspect.lines)
    ]


def _edited(corrected: Corrected, suspect: Suspect) -> Edited:
    function = corrected.function_at(suspect.lines[0])
    old = [corrected.lines[number - 1] for number in suspect.lines]
    name = function.name if function else ""
    lines, weight, added, inserted, _ = suspect
    return Edited(corrected.file.path, lines[0], name, old, added, inserted, weight)


def _in_code(
    repository: Repository, fix: Fix, diff: Sequence[FileDiff], said: set[str]
) -> Iterator[Corrected]:
    files = sorted(code_files(diff), key=lambda f: (-len(words_in(f.path) & said), -f.count("-")))
    files = files[:_MOST_FILES]
    yield from corrections(repository, fix, files)  # a revert blames all of a file that it deletes
    for file in files:
        if file.new_path is None and not fix.revert:
            yield from _in_deleted(repository, fix, file, said)


def _in_deleted(
    repository: Repository, fix: Fix, file: FileDiff, said: set[str]
) -> Iterator[Corrected]:
    """The passage that has most of what was said about the fault."""
    text = decode_code(repository.read(fix.before, file.path) or b"")
    lines, syntax = split_lines(text), highlight(file.path, text)
    comments = syntax.outline(lines).comments
    code = [n for n, line in enumerate(lines, 1) if telling(line) and n not in comments]
    code = [number for number in code if syntax.function_at(number)] or code
    words = {number: words_in(lines[number - 1]) & said for number in code}
    rarity = Rarity(words.values())
    passages = (
        tuple(number for number in range(first, first + _PASSAGE) if number in words)
        for first in code
    )
    if code:
        best = max(passages, key=lambda own: rarity.total({w for n in own for w in words[n]}))
        yield Corrected(file, lines, [Suspect(best, _DELETED)], syntax)


def _in_any(
    repository: Repository, fix: Fix, diff: Sequence[FileDiff], role: str
) -> Iterator[Corrected]:
    """Whatever was edited: imports, comments, or the place of a new function."""
    files = [file for file in diff if file.old_path and file.hunks and role_of(file.path) == role]
    for file in files[:_MOST_FILES]:
        lines = split_lines(decode_code(repository.read(fix.before, file.old_path or "") or b""))
        if lines and (suspects := any_edits(file)):
            yield Corrected(file, lines, suspects)
