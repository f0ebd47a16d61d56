"""A comment as nested `<details>` blocks. Markup inside code is text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rbtui.core import limits

_FENCE = r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^\n`]*+\n(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)"
_SPAN = r"(?<!`)(?P<ticks>`{1,4}+)(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)"
_QUOTE = re.compile(r" {0,3}> ?")
_FENCE_LINE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)[^`]*+")


class Outside:
    """A pattern that counts only outside code, or with `spans` false, outside fenced code."""

    def __init__(self, pattern: str, spans: bool = True) -> None:
        code = f"{_FENCE}|{_SPAN}" if spans else _FENCE
        self.pattern = re.compile(f"(?P<code>{code})|{pattern}", re.MULTILINE | re.IGNORECASE)

    def each(self, text: str) -> Iterator[re.Match[str]]:
        return (match for match in self.pattern.finditer(text) if not match["code"])

    def first(self, text: str) -> re.Match[str] | None:
        return next(self.each(text), None)

    def remove(self, text: str) -> str:
        return self.pattern.sub(lambda match: match["code"] or "", text)


@dataclass(slots=True)
class Fold:
    """A `<details>` block, or a whole comment."""

    summary: str = ""
    parts: list["str | Fold"] = field(default_factory=list)

    @property
    def own_text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def folds(self) -> list["Fold"]:
        return [part for part in self.parts if isinstance(part, Fold)]

    def texts(self) -> Iterator[str]:
        """At any depth, with the summaries."""
        for part in self.parts:
            yield from [part] if isinstance(part, str) else (part.summary, *part.texts())

    def split(self, start: Outside) -> list[tuple[re.Match[str], "Fold"]]:
        """Each match in its own text, with all that follows it up to the next."""
        found: list[tuple[re.Match[str], Fold]] = []
        following = Fold()
        for part in self.parts:
            if isinstance(part, Fold):
                following.parts.append(part)
                continue
            position = 0
            for match in start.each(part):
                following.parts.append(part[position : match.start()])
                following, position = Fold(), match.end()
                found.append((match, following))
            following.parts.append(part[position:])
        return found


_TAG = Outside(
    r"(?P<open><details\b[^<>]{0,80}>)(?P<titled>\s*+<summary>)?"
    r"|(?P<title_end></summary>)|(?P<close></details>)"
)


def unfold(text: str) -> Fold:
    stack, position, in_summary = [Fold()], 0, False
    for match in _TAG.each(text):
        before = text[position : match.start()]
        if match["title_end"] and in_summary:
            stack[-1].summary = before.strip()
        elif match["open"] and len(stack) < limits.MAX_NESTING:
            stack[-1].parts += [before, fold := Fold()]
            stack.append(fold)
        elif match["close"] and len(stack) > 1:
            stack.pop().parts.append(before)
        else:
            continue
        position, in_summary = match.end(), bool(match["titled"])
    stack[-1].parts.append(text[position:])
    return stack[0]


def unquote(text: str) -> str:
    """Without the marks of block quotes. Code loses only as many as its fence had."""
    lines, fence, depth = [], "", 0
    for line in text.split("\n"):
        position = marks = 0
        while (not fence or marks < depth) and (mark := _QUOTE.match(line, position)):
            position, marks = mark.end(), marks + 1
        lines.append(line[position:])
        if edge := _FENCE_LINE.fullmatch(line, position):
            if not fence:
                fence, depth = edge[1], marks
            elif edge[1].startswith(fence):
                fence = ""
    return "\n".join(lines)
