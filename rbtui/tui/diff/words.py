"""Which removed line each added line replaces, and which words changed between them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

Slices = tuple[tuple[int, int], ...]

# Runs outside ASCII stay whole, so that emphasis never splits an emoji or an accent from its base.
_TOKEN = re.compile(r"[\w\x80-\U0010ffff]+|[<>=!&|]+|[ \t]+|.", re.DOTALL)
_WORD = re.compile(r"\w+")
# Beyond these sizes the comparisons, which are quadratic, would delay a frame.
_MOST_CHOICES = 2_000
_MOST_TOKENS = 200
_LONGEST_LINE = 10_000
# Lines that share less than this are different lines, not one line edited.
_LEAST_SHARED = 0.4


def align(fewer: Sequence[str], more: Sequence[str]) -> list[int]:
    """For each of the fewer lines, in order, the index of its likest among the more."""
    spare = len(more) - len(fewer)
    if not spare or not fewer or len(fewer) * (spare + 1) > _MOST_CHOICES:
        return list(range(len(fewer)))
    ours, theirs = ([set(_WORD.findall(t, 0, 400)) for t in side] for side in (fewer, more))
    # After each line: for each number of lines skipped so far, the best total and its places.
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())] * (spare + 1)
    for index, words in enumerate(ours):
        leader: tuple[float, tuple[int, ...]] = (-1.0, ())
        for skipped, (total, places) in enumerate(best):
            other = theirs[index + skipped]
            total += len(words & other) / (len(words | other) or 1)
            if total > leader[0]:
                leader = (total, (*places, index + skipped))
            best[skipped] = leader
    return list(best[-1][1])


@lru_cache(maxsize=512)
def changed_words(old: str, new: str) -> tuple[Slices, Slices]:
    """The slices of each line that the other lacks; none if the lines have little in common."""
    if max(len(old), len(new)) > _LONGEST_LINE:
        return (), ()
    a, b = _TOKEN.findall(old), _TOKEN.findall(new)
    starts_a, starts_b = ([0, *accumulate(map(len, side))] for side in (a, b))
    changes = _changed_tokens(a, b)
    removed = _joined(old, [(starts_a[i], starts_a[j]) for i, j, _, _ in changes])
    added = _joined(new, [(starts_b[i], starts_b[j]) for _, _, i, j in changes])
    kept = _non_blank(old) - sum(_non_blank(old[start:end]) for start, end in removed)
    if kept < _LEAST_SHARED * (_non_blank(old) + _non_blank(new)) / 2:
        return (), ()
    return removed, added


def _changed_tokens(a: list[str], b: list[str]) -> list[tuple[int, int, int, int]]:
    head = _shared_start(a, b)
    tail = _shared_start(a[head:][::-1], b[head:][::-1])
    a, b = a[head : len(a) - tail], b[head : len(b) - tail]
    if max(len(a), len(b)) > _MOST_TOKENS:
        return [(head, head + len(a), head, head + len(b))]
    return [
        (head + i1, head + i2, head + j1, head + j2)
        for tag, i1, i2, j1, j2 in SequenceMatcher(str.isspace, a, b, False).get_opcodes()
        if tag != "equal"
    ]


def _shared_start(a: list[str], b: list[str]) -> int:
    return next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


def _joined(line: str, slices: list[tuple[int, int]]) -> Slices:
    """Join changes that only a space or one sign separates: a phrase reads better than pieces."""
    joined: list[tuple[int, int]] = []
    for start, end in slices:
        if start == end:
            continue
        if (
            joined
            and _non_blank(between := line[joined[-1][1] : start]) <= 1
            and not _WORD.search(between)
        ):
            start = joined.pop()[0]
        joined.append((start, end))
    return tuple(joined)


def _non_blank(text: str) -> int:
    return len("".join(text.split()))
