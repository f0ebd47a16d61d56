"""Telling several reviews of one PR, which are rounds, from the parts of one review."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.flows.prs.placement.baseline import tools_of
from rbtui.flows.prs.placement.findings import Placed
from rbtui.formats.common.items import Reading, Round
from rbtui.formats.detect import format_named

_LAST_ROUND = 1000
_ROUND = re.compile(
    r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=R[a-z])))"
    r"(?:(round|run|trial|attempt|repeat|repetition|rep|iteration|iter|pass|sample|seed)"
    r"[-_ .#=]{0,2}|(?<!\d)r)(\d{1,18})(?![\da-z])",
    re.IGNORECASE,
)
_PIECE = re.compile(r"(?<![a-z])(?:part|page|chunk|shard)[-_ .]?\d+", re.IGNORECASE)
_COPY = re.compile(r"[\W\d_]|copy|old|new|bak", re.IGNORECASE)


class ReviewPart(NamedTuple):
    """What one file holds for one PR in one round."""

    name: PurePath  # below the folder that was imported
    round: Round | None
    reading: Reading
    placed: Placed
    names_pr: bool  # its own name says which PR it is for


def round_in(name: PurePath, pr_key: str) -> Round | None:
    """The innermost that a path names. A PR's key may hold any word."""
    found = [
        Round(int(number), certain=word.lower() == "round")
        for word, number in _ROUND.findall(name.as_posix().replace(pr_key, "/"))
    ]
    return max(reversed(found), key=lambda one: one.certain, default=None)


def without_counts(text: str) -> str:
    """So that the 2 of `run 2` or `page 2` is not taken for a PR's number."""
    return _PIECE.sub("_", _ROUND.sub("_", text)).strip("_-. ")


def by_round(
    parts: Mapping[str, Sequence[ReviewPart]], first: int, join: bool
) -> dict[int, dict[str, list[ReviewPart]]]:
    """Each round's parts, by PR key. Named rounds keep their numbers, unless the lowest is below
    `first`: then all move up. `join` vouches that a PR's files in a round are one review."""
    numbers = _numbers(parts, first)
    rounds: dict[int, dict[str, list[ReviewPart]]] = defaultdict(lambda: defaultdict(list))
    for key, own in parts.items():
        for part in own:
            if numbers and part.round is None:
                raise RbtuiError(
                    f"Some of these findings name their round, and those for {key} in {part.name} "
                    "do not. Nothing was imported.",
                    "Put them in a round, as in round-1/, or import them apart with --round.",
                )
            rounds[numbers[part.round.number] if numbers and part.round else first][key].append(
                part
            )
    for own_round in () if join else rounds.values():
        for key, own in own_round.items():
            _refuse_whole_reviews(key, own)
    return dict(sorted(rounds.items()))


def _numbers(parts: Mapping[str, Sequence[ReviewPart]], first: int) -> dict[int, int]:
    """From the numbers that are written to the rounds; empty if there are no rounds."""
    named = [{part.round for part in own if part.round} for own in parts.values()]
    # `run-881/` may be only a CI job's number, until a PR has two of them.
    if not any(len(own) > 1 or any(one.certain for one in own) for own in named):
        return {}
    written = sorted({one.number for own in named for one in own})
    if written[-1] > _LAST_ROUND:  # dates, seeds or jobs
        return {number: place for place, number in enumerate(written, first)}
    return {number: number + max(0, first - written[0]) for number in written}


def _refuse_whole_reviews(key: str, parts: Sequence[ReviewPart]) -> None:
    """Joined, each would add the others' catches to its recall."""
    found = [part for part in parts if part.reading.items and not part.reading.by_author]
    seen: dict[object, ReviewPart] = {}
    for part in found:
        if part.reading.repeated:
            raise _several(f"{part.name} holds several reviews", key)
        if len(agents := sorted({item.agent for item in part.reading.items} - {""})) > 1:
            raise RbtuiError(
                f"{part.name} holds reviews of {key} by several agents: {', '.join(agents[:5])}. "
                "Nothing was imported.",
                "Import each with --author NAME. If they are parts of one review, add --join.",
            )
        for mark in _marks(part, found):
            other = seen.setdefault(mark, part)
            if other is not part and not _are_pieces(other.name, part.name):
                raise _several(f"{other.name} and {part.name} may each be a whole review", key)


def _marks(part: ReviewPart, all_parts: Sequence[ReviewPart]) -> list[object]:
    """Two files that share a mark are not known to be parts of one review."""
    name = _COPY.sub("", part.name.stem)
    if part.reading.scanner:  # other scanners, or one scanner on other files, give parts
        subjects = {name, *(finding.file for finding in part.reading.findings)}
        tools = {tool or part.reading.format for tool in tools_of(part.reading)}
        return [(tool, subject) for tool in tools for subject in subjects]
    if format_named(part.reading.format).joins_files and all(
        other.reading.format == part.reading.format
        and other.reading.tools == part.reading.tools
        and not other.names_pr
        for other in all_parts
    ):
        return [name]
    return [None]


def _are_pieces(first: PurePath, second: PurePath) -> bool:
    """Whether two names differ only as `part-1` and `part-2` do."""
    return first != second and _PIECE.sub("", str(first)) == _PIECE.sub("", str(second))


def _several(what: str, key: str) -> RbtuiError:
    return RbtuiError(
        f"{what} of {key}, and joining them would inflate recall. Nothing was imported.",
        "For rounds, name the files or their folders round-1, round-2 and so on. Import different "
        "reviewers apart. If they are parts of one review, add --join.",
    )
