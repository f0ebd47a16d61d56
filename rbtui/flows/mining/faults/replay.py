"""Making a PR in which old code appears as newly written.

Its head holds a commit's files, and its base lacks some of their functions. Neither has a history,
so nothing shows that the code is old, or what came after it.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO

from rbtui.core.mining.blocks import LEAST_LINES, Statements
from rbtui.core.mining.fault_messages import ADVISORY_ID
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.routes import Route
from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.line_map import LineMap
from rbtui.core.prs.patches import decode_code, decode_path
from rbtui.flows.mining.bugs import keys_named
from rbtui.flows.mining.clone import Clone
from rbtui.flows.mining.culprits.corrections import Hit
from rbtui.flows.mining.faults.real_prs import code_of
from rbtui.flows.mining.faults.rows import Fault, names_of
from rbtui.flows.mining.fixes import Fix
from rbtui.flows.mining.location import FaultPlace, locate
from rbtui.repos.made_commits import commit_tree, edited_tree
from rbtui.syntax.highlight import highlight

_MOST_LINES = 600  # no further function is added beyond these
_AHEAD_SECONDS = 90 * 86400  # how long before a fix a commit that names its id may add a test
_BESIDE_CODE = ("test", "docs")


def replay_fault(
    clone: Clone, fault: Fault, hits: Sequence[Hit]
) -> tuple[Route, FaultPlace] | None:
    """`hits` are the mended places as they stood before their fixes, likeliest first."""
    commit, places = _before_the_fix(clone, fault, hits)
    hidden = _tests_and_notes(clone, fault, commit)
    # Git may pair the faulty line with a twin that stays. Then its whole file is made new.
    for least in (LEAST_LINES, None):
        route = replay(clone, commit, places, hidden, least)
        code = code_of(clone, route)
        if locate(code, hits[:1]) and (located := locate(code, hits)):
            return route.at(located.span), located
    return None


def replay(
    clone: Clone,
    commit: str,
    places: Iterable[tuple[str, int]],
    hidden: Mapping[str, bytes | None],
    least: int | None = LEAST_LINES,
) -> Route:
    """Show the functions around these lines as new. `hidden` replaces files on both sides.

    The first comes with its neighbours, up to `least` lines, or with None all of its file.
    """
    mirror, new = clone.mirror, defaultdict[str, set[int]](set)
    files: dict[str, tuple[list[bytes], list[str], Statements]] = {}
    for path, line in places:
        if line in new.get(path, ()) or sum(map(len, new.values())) >= _MOST_LINES:
            continue
        if path not in files:
            content = clone.reader.read(commit, path) or b""
            lines = split_lines(text := decode_code(content))
            statements = statements_of(path, text)
            files[path] = BytesIO(content).readlines(), lines, statements
        _, lines, statements = files[path]
        block = (1, len(lines)) if least is None else statements.block_around(line, least)
        new[path] = statements.with_block(new[path], block)
        least = 0
    kept = {
        path: b"".join(line for n, line in enumerate(files[path][0], 1) if n not in numbers)
        for path, numbers in new.items()
    }
    head = edited_tree(mirror, commit, {p: text for p, text in hidden.items() if p not in new})
    before = edited_tree(
        mirror, head, {p: text if text.strip() else None for p, text in kept.items()}
    )
    title = _title(sorted(new))
    base = commit_tree(mirror, before, "Import the project")
    return Route(base=base, head=commit_tree(mirror, head, title, base), title=title)


def statements_of(path: str, text: str) -> Statements:
    lines, syntax = split_lines(text), highlight(path, text)
    # A string or a comment that began on an earlier line covers this one's indentation too.
    starts = [syntax.pieces(index, line[:1]) for index, line in enumerate(lines)]
    ends = [syntax.pieces(index, line) for index, line in enumerate(lines)]
    inside, is_open = set(), False
    for number, (start, end) in enumerate(zip(starts, ends, strict=True), 1):
        if is_open and (not start or start[0][1] in ("string", "comment")):
            inside.add(number)
        is_open = end[-1][1] in ("string", "comment") if end else is_open
    return Statements(lines, syntax.outline(lines).functions, inside)


def _title(paths: Sequence[str]) -> str:
    names = list(dict.fromkeys(map(posixpath.basename, paths)))
    return f"Update {' and '.join(names) if len(names) < 3 else f'{len(paths)} files'}"


def _before_the_fix(
    clone: Clone, fault: Fault, hits: Sequence[Hit]
) -> tuple[str, list[tuple[str, int]]]:
    """The commit before the first of several fixes, unless the fault's lines came only later."""

    def places_at(commit: str) -> list[list[tuple[str, int]]]:
        origins = {origin[:2] for hit in hits for origin, _ in hit.lines}
        maps = {
            (sha, path): LineMap(clone.reader.changes(sha, commit, [path]) if sha != commit else ())
            for sha, path in origins
        }
        spans = ([maps[o[:2]].span(o.path, o.line, o.line) for o, _ in hit.lines] for hit in hits)
        return [[span[:2] for span in own if span] for own in spans]

    commit = fault.fixes[0].before
    if len((places := places_at(commit))[0]) < len(hits[0].lines):
        places = places_at(commit := hits[0].lines[0][0].commit)
    return commit, [place for own in places for place in own]


def _tests_and_notes(clone: Clone, fault: Fault, commit: str) -> dict[str, bytes | None]:
    """What came ahead of the fix and tells of it, as each file was before, or None to drop it."""
    reader, hidden = clone.reader, dict[str, bytes | None]()
    names = {name for name in names_of(fault.bug) if not name.isdigit()}
    since = fault.fixes[0].commit.committed - _AHEAD_SECONDS
    ahead = [
        (one.parents[0], one.sha)
        for one in (clone.history.commits.values() if names else ())
        if since <= one.committed <= fault.fixes[-1].commit.committed and one.parents
        if names.intersection(keys_named(f"{one.subject}\n{one.body}"))
    ]
    # The oldest goes last, so that a file is as it was before all of them.
    for start, end in reversed([*ahead, *(_whole_span(clone, fix) for fix in fault.fixes)]):
        if start != commit and reader.merge_base(start, commit) == start:
            paths = [file.path for file in reader.changes(start, end)]
            paths = [path for path in paths if role_of(path) in _BESIDE_CODE]
            hidden |= {path: reader.read(start, path) for path in paths}
    # Advisories' ids alone: a tracker's may be a mere number.
    if ids := [f"-e{name}" for name in sorted(names_of(fault.bug)) if ADVISORY_ID.fullmatch(name)]:
        telling = reader.ask("grep", "-IilFwz", *ids, commit).split("\0")
        for path in (decode_path(name.encode()).partition(":")[2] for name in telling if name):
            if role_of(path) in _BESIDE_CODE:
                hidden.setdefault(path, None)
    return hidden


def _whole_span(clone: Clone, fix: Fix) -> tuple[str, str]:
    """From where the fix's PR began, which may have been with a failing test."""
    pr = clone.pr_of.get(fix.commit.sha)
    start = clone.reader.merge_base(pr.before, fix.before) if pr else None
    return start or fix.before, fix.commit.sha
