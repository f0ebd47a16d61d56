"""Choosing a prose finding's place: the PR's own files tell a path from a word."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rbtui.core.details import Location
from rbtui.core.prs.diffs import FileDiff


def _is_written_for(written: str, path: str) -> bool:
    """Reviewers leave folders out, as in `config/lib.rs` for `crates/config/src/lib.rs`."""
    parts = iter(path.split("/"))
    return all(part in parts for part in written.split("/") if part not in ("...", "…"))


def _places(
    mentions: Sequence[Location],
    files_of: Callable[[str], list[str]],
    changes: Mapping[str, FileDiff],
) -> Iterator[Location]:
    """A name that several files have means the one that changed, as do lines without a name."""
    for mention in mentions:
        files = files_of(mention.file) if mention.file else list(changes)
        if not files and "/" in mention.file:
            named = files_of(mention.file.rpartition("/")[2])
            files = [path for path in named if _is_written_for(mention.file, path)]
        if len(files) > 1:
            files = [path for path in files if path in changes]
        if len(files) == 1 and (mention.file or mention.start_line):
            yield mention._replace(file=files[0])


def mentioned_place(
    mentions: Sequence[Location],
    files_of: Callable[[str], list[str]],
    changes: Mapping[str, FileDiff],
) -> Location | None:
    """The first file that is mentioned, at the first lines that are given for it."""
    places = list(_places(mentions, files_of, changes))
    own = [place for place in places if place.file == places[0].file]
    return next((place for place in own if place.start_line), own[0] if own else None)


def mentioned_in_diff(
    mentions: Sequence[Location],
    files_of: Callable[[str], list[str]],
    changes: Mapping[str, FileDiff],
) -> Location | None:
    """The same among changed files only, and without lines that the diff does not show."""
    changed = [place for place in _places(mentions, files_of, changes) if place.file in changes]
    place = mentioned_place(changed, lambda path: [path], changes)
    if place is None or not place.start_line:
        return place
    start, end = place.start_line, place.end_line or place.start_line
    hunks = changes[place.file].hunks
    shown = any(one.new_start <= end and start < one.new_start + one.new_count for one in hunks)
    return place if shown else Location(place.file)
