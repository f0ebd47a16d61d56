"""Which of a file's old lines a fix holds responsible."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, pairwise
from typing import NamedTuple

from rbtui.core.prs.diffs import FileDiff, Hunk

_TOKEN = re.compile(r"""\w+|"[^"\n]*"|'[^'\n]*'|\S""")
_NAME = re.compile(r"[^\W\d]\w{2,}")
_IMPORT = re.compile(
    r"\s*(?:import\b|from \S+ import |#\s*include\b|use [\w:\\]+|using [\w.]+;|require\b|package "
    r"""|\} from ['"]|export .* from ['"]|(?:\w+ )?"[\w./-]+"\s*$)"""
)
_MEMBER = re.compile(r"([^\W\d]\w*)(?:\??\.|->)(?=([^\W\d]\w*))")
_STRING = re.compile(r"""(['"]).*?\1""")
_COMMON = re.compile(
    "and|async|await|break|case|const|continue|def|else|elif|end|err|[Ff]alse|for|func|function"
    "|let|new|nil|None|not|null|return|self|string|this|[Tt]rue|try|var"
)
_IMPORT_LIST = re.compile(r"\s*(?:import|from \S+ import|use)\b[^=]*[({]\s*$")
_NAMING = re.compile(r"(?:(?:const|let|var|val) )?(\w+) :?= (.+)")
_EXPORTED = re.compile(r"^\s*(?:export|pub|public) ")
_SIGNATURE = re.compile(r"\s*(?:(?:export|default|async|pub) )*(?:def|fn|fun|func|function) ")
_DEFINITION = re.compile(r"(?:class|struct|enum|interface|typedef|static|#\s*define) ")
_BY_INDENT = (".py", ".yaml", ".yml")
_NEIGHBOUR_WITHIN = 3  # lines of code
_WIDEST_GAP = 6  # lines of any kind


class Suspect(NamedTuple):
    """One edit's old lines. `inserted`: the fix only added code, and these lines surround it."""

    lines: tuple[int, ...]
    weight: float
    added: tuple[str, ...] = ()
    inserted: bool = False
    related: tuple[int, ...] = ()  # the neighbours that share a name with the added code


def essence(line: str) -> str:
    """A line without what formatters change: spacing, the kind of quotes, and its last mark."""
    return "".join(_TOKEN.findall(line[:2000])).replace("'", '"').rstrip(",;")


def telling(line: str) -> bool:
    """Whether a line of code says more than `}` or an import."""
    return bool(re.search(r"\w", line)) and not _IMPORT.match(line) and essence(line) != "}else{"


def suspects(
    file: FileDiff,
    old: Sequence[str],
    new: Sequence[str],
    starts_function: Callable[[int], bool],
) -> list[Suspect]:
    """`old` and `new` are the file's lines with their comments blanked.

    Empty when only layout, comments or imports changed, or whole functions were added.
    """
    found = []
    old, new = _without_imports(old), _without_imports(new)
    for hunk in file.hunks:
        if _only_names_a_value(hunk, old, new):
            continue
        edits = list(_edits(hunk, old, new))
        for removed, added, after in edits:
            if _same_code([old[n - 1] for n in removed], [new[n - 1] for n in added]):
                continue
            added = [n for n in added if telling(new[n - 1])]
            code = tuple(new[n - 1] for n in added)
            if guilty := tuple(n for n in removed if telling(old[n - 1])):
                weight = (1 + min(len(guilty), 5) / 5) * (1 if added else 0.7)
                # A signature mostly changes to serve an edit in the body.
                heading = all(_SIGNATURE.match(old[n - 1]) for n in guilty)
                found.append(Suspect(guilty, weight * (0.6 if heading else 1), code))
            elif added and not _declares(new, added, starts_function):
                found += _around(old, after, code)
        if not edits and file.path.endswith(_BY_INDENT):
            found += _reindented(hunk, old, new)
    return found


def any_edits(file: FileDiff) -> list[Suspect]:
    """For each hunk, the lines that it removes, or else those on both sides of what it adds."""
    found = []
    for hunk in file.hunks:
        lines = [line for line in hunk.lines if line.text.strip()]
        added = tuple(line.text for line in lines if line.kind == "+")
        removed = tuple(line.old for line in lines if line.old and line.kind == "-")
        beside = tuple(
            one.old or other.old or 0
            for one, other in pairwise(lines)
            if {one.kind, other.kind} == {" ", "+"}
        )
        if removed or beside:
            found.append(Suspect(removed or beside[:2], 1, added, not removed))
    return found


def _without_imports(lines: Sequence[str]) -> list[str]:
    """Blanks the lists that imports spread over several lines."""
    code, inside = [], False
    for line in lines:
        inside = inside or bool(_IMPORT_LIST.match(line))
        code.append("" if inside else line)
        inside = inside and not line.lstrip().startswith(("}", ")"))
    return code


def _only_names_a_value(hunk: Hunk, old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the hunk just puts an expression in a variable, for another hunk's use."""
    before, after = _sides(hunk, old, new)
    if len(after) != len(before) + 1:
        return False
    was = [essence(old[n - 1]) for n in before]
    for number in after:
        if named := _NAMING.fullmatch(new[number - 1][:2000].strip()):
            rest = [essence(new[n - 1]) for n in after if n != number]
            if rest != was and was == [line.replace(named[1], essence(named[2])) for line in rest]:
                return True
    return False


def _sides(hunk: Hunk, old: Sequence[str], new: Sequence[str]) -> tuple[list[int], list[int]]:
    """The numbers of the hunk's lines that hold code, before and after."""
    return (
        [line.old for line in hunk.lines if line.old and essence(old[line.old - 1])],
        [line.new for line in hunk.lines if line.new and essence(new[line.new - 1])],
    )


def _edits(
    hunk: Hunk, old: Sequence[str], new: Sequence[str]
) -> Iterator[tuple[list[int], list[int], int]]:
    """The lines removed and added, and the old line above them, once layout is set aside."""
    before, after = _sides(hunk, old, new)
    matcher = SequenceMatcher(
        None, [essence(old[n - 1]) for n in before], [essence(new[n - 1]) for n in after], False
    )
    for kind, first, last, start, end in matcher.get_opcodes():
        if kind != "equal":
            above = before[first - 1] if first else before[0] - 1 if before else hunk.old_start
            yield before[first:last], after[start:end], above


def _same_code(removed: list[str], added: list[str]) -> bool:
    """Formatters wrap long lines, adding brackets and commas. Tests need names exported."""
    removed, added = ([_EXPORTED.sub("", line) for line in lines] for lines in (removed, added))
    marks = str.maketrans("", "", ",;\\" + ("()" if len(removed) != len(added) else ""))
    before, after = ("".join(map(essence, lines)).translate(marks) for lines in (removed, added))
    return before == after


def indent_of(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def _declares(new: Sequence[str], added: list[int], starts_function: Callable[[int], bool]) -> bool:
    """New functions and top-level names support a fix, and say nothing about their neighbours."""
    first = new[added[0] - 1]
    top_level = not indent_of(first) and not re.match(r"if\b|\w[\w.]*[( ](?!.*[={])", first)
    top_level |= bool(_DEFINITION.match(first))
    return top_level or first.lstrip().startswith("@") or starts_function(added[0])


def _around(old: Sequence[str], above: int, added: tuple[str, ...]) -> list[Suspect]:
    def nearest(way: range) -> int:
        code = islice((n for n in way if old[n - 1].strip()), _NEIGHBOUR_WITHIN)
        return next((n for n in code if telling(old[n - 1])), 0)

    upper, lower = nearest(range(above, 0, -1)), nearest(range(above + 1, len(old) + 1))
    # Across a long comment, the added code guards what follows it.
    lines = tuple(filter(None, (upper * (lower - upper <= _WIDEST_GAP), lower)))
    names = names_in(added)
    related = tuple(n for n in lines if names & names_in([old[n - 1]]))
    weight = (1 + min(len(added), 5) / 10) * (1 if len(lines) > 1 or related else 0.5)
    return [Suspect(lines, weight, added, True, related)] if lines else []


def names_in(lines: Iterable[str]) -> set[str]:
    """The identifiers, without those that all code has."""
    found = (name for line in lines for name in _NAME.findall(_STRING.sub("", line[:2000])))
    return {name for name in found if not _COMMON.fullmatch(name)}


def uses_later_member(added: Iterable[str], before_fix: str, at_revision: str) -> bool:
    """Whether a fix is about `thing.member`, where the thing gained that member after the PR."""
    known, since = set(re.findall(r"\w+", at_revision)), set(_MEMBER.findall(before_fix))
    return any(
        (thing, member) in since and thing in known and member not in known
        for line in added
        for thing, member in _MEMBER.findall(line[:2000])
    )


def _reindented(hunk: Hunk, old: Sequence[str], new: Sequence[str]) -> list[Suspect]:
    """Where indentation is syntax, a statement that moves to another block is a change."""
    before, after = _sides(hunk, old, new)

    def steps(lines: Sequence[str], numbers: list[int]) -> list[int]:
        depths = [indent_of(lines[n - 1]) for n in numbers]
        return [(depth > above) - (depth < above) for above, depth in pairwise(depths)]

    moves = zip(pairwise(before), after[1:], steps(old, before), steps(new, after), strict=True)
    moved = {
        number: new[twin - 1]
        for (above, number), twin, was, now in moves
        if was != now
        and old[number - 1] != new[twin - 1]
        and telling(old[number - 1])
        and not old[above - 1].rstrip().endswith((",", "(", "[", "{", "\\"))
    }
    return [Suspect(tuple(moved), 1, tuple(moved.values()))] if moved else []
