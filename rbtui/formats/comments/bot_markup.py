"""What review bots wrap around a finding: badges, folded analysis, prompts and footers."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from rbtui.core import limits
from rbtui.formats.common.vocabulary import severity_of

# Code is matched so that it can be passed over: markup inside it is text.
_CODE = r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^\n`]*+\n.*?(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]{1,500}+`"
_FLAGS = re.DOTALL | re.MULTILINE | re.IGNORECASE
_FOLD = re.compile(
    _CODE + r"|(?P<open><details\b[^<>]{0,80}>)(?:\s*+<summary>(?P<summary>.{0,500}?)</summary>)?"
    r"|(?P<close></details>)",
    _FLAGS,
)
_DECORATION = re.compile(
    _CODE + r"|(?P<drop><!--.*?(?:-->|\Z)|!\[[^\[\]\n]{0,200}+\]\([^()\n]{0,2000}+\)"
    r"|<a\b[^<>]*+>\s*+<(?:picture|img)\b.*?(?:</a>|\Z)"
    r"|</?(?:a|b|blockquote|br|div|em|img|p|picture|source|strong|sub|sup)(?: [^<>]*+)?/?>)",
    _FLAGS,
)
_SUGGESTION = re.compile(
    r"^[ \t]*+(`{3,}+)suggestion[^\n]*+\n(.*?)(?:^[ \t]*+\1|\Z)", re.DOTALL | re.MULTILINE
)
_FENCED = re.compile(r"^[ \t]*+(`{3,}+)[^\n`]*+\n(.*?)(?:^[ \t]*+\1|\Z)", re.DOTALL | re.MULTILINE)
_FIX_FOLD = re.compile(r"committable|suggest|propos|\bfix\b|\bpatch\b|\bdiff\b", re.IGNORECASE)
_NOISE_FOLD = re.compile(
    r"analysis|prompt|\btools\b|learnings|verification|\bscript|context used|additional locations",
    re.IGNORECASE,
)
_LABEL = r"[_*]([^_*|\n]{1,60})[_*]"
_LABEL_LINE = re.compile(rf"{_LABEL}(?: *\| *{_LABEL}){{0,5}}")
_BADGE = re.compile(r"!\[(\w{1,12})(?: badge)?\]\(|^\*\*(\w{1,12}) severity\*\*", re.I | re.M)
_ALSO = re.compile(r"^Also applies to: *([\d, -]++)$", re.MULTILINE)
_FOOTER = re.compile(
    r"^(?:\W{0,6}(?:Useful\? React with|Was this (?:helpful|comment helpful)|Addressed in commit"
    r"|Copilot uses AI|Fix in (?:Cursor|Web))[^\n]*"
    r"|\*\*\w{1,12} severity\*\*|[ \t]*+-{3,}+)[ \t]*+$",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(slots=True)
class Fold:
    """A `<details>` block, or a whole comment."""

    summary: str = ""
    parts: list["str | Fold"] = field(default_factory=list)


class Cleaned(NamedTuple):
    message: str
    severity: str | None = None
    suggestion: str | None = None
    also_at: tuple[str, ...] = ()  # further line ranges that the finding applies to


def unfold(text: str) -> Fold:
    stack, position = [Fold()], 0
    for match in _FOLD.finditer(text):
        opens = match["open"] and len(stack) < limits.MAX_NESTING
        if opens or (match["close"] and len(stack) > 1):
            stack[-1].parts.append(text[position : match.start()])
            position = match.end()
            if opens:
                fold = Fold((match["summary"] or "").strip())
                stack[-1].parts.append(fold)
                stack.append(fold)
            else:
                stack.pop()
    stack[-1].parts.append(text[position:])
    return stack[0]


def _flatten(fold: Fold, fixes: list[str]) -> str:
    texts = []
    for part in fold.parts:
        if isinstance(part, str):
            texts.append(part)
        elif _NOISE_FOLD.search(part.summary):
            continue
        elif _FIX_FOLD.search(part.summary):
            inner = _flatten(part, fixes)
            code = _SUGGESTION.search(inner) or _FENCED.search(inner)
            if code:
                fixes.append(code[2].rstrip("\n"))
            else:
                texts.append(inner)
        else:
            texts.append(_flatten(part, fixes))
    return "\n".join(texts)


def take_suggestion(text: str) -> Cleaned:
    """A suggestion block leaves the message, unless it is all that the comment says."""
    block = _SUGGESTION.search(text)
    if not block:
        return Cleaned(text.strip())
    rest = re.sub(r"\n{3,}", "\n\n", _SUGGESTION.sub("", text)).strip()
    return Cleaned(rest or text.strip(), suggestion=block[2].rstrip("\n"))


def _take_labels(text: str) -> tuple[str, str | None]:
    """CodeRabbit's first line: italic labels, each after an emoji, between bars."""
    first, _, rest = text.partition("\n")
    if (first.isascii() and "|" not in first) or not _LABEL_LINE.fullmatch(first.strip()):
        return text, None
    return rest, next(filter(None, map(severity_of, re.findall(_LABEL, first))), None)


def clean(comment: Fold) -> Cleaned:
    fixes: list[str] = []
    text = _flatten(comment, fixes)
    badges = (severity_of(image or bold) for image, bold in _BADGE.findall(text))
    badge = next(filter(None, badges), None)
    text = _DECORATION.sub(lambda match: "" if match["drop"] else match[0], text)
    text, label = _take_labels(text.strip())
    also_at = tuple(span for line in _ALSO.findall(text) for span in re.findall(r"[\d-]+", line))
    message, _, suggestion, _ = take_suggestion(_FOOTER.sub("", _ALSO.sub("", text)))
    message = re.sub(r"\A(?:#{1,6} +|(\*\*) +)", r"\1", message)  # what a badge left behind
    message = re.sub(r"\n(?:[ \t]*+\n){2,}", "\n\n", message)
    suggestion = suggestion or (fixes[-1] if fixes else None)
    return Cleaned(message or suggestion or "", label or badge, suggestion, also_at)
