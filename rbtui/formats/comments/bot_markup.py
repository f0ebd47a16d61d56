"""What review bots wrap around a finding: badges, folded analysis, prompts and footers."""

import html
import re
from itertools import islice
from typing import NamedTuple

from rbtui.core.details import Replacement, SuggestedFix
from rbtui.core.records import Finding
from rbtui.formats.comments.folds import Fold, Outside
from rbtui.formats.common.vocabulary import severity_of

_IMAGE = r"!\[[^\[\]\n]{0,200}+\]\([^()\n]{0,2000}+\)"
_DECORATION = Outside(
    rf"<!--(?s:.*?)(?:-->|\Z)|\[{_IMAGE}\]\([^()\n]*+\)|{_IMAGE}|\u200b"
    r"|<a\b[^<>]*+>\s*+<(?:picture|img)\b(?s:.*?)(?:</a>|\Z)"
    r"|(?:<code>|<b><i>)(?P<name>[^<>\n]{1,500}+)(?:</code>|</i></b>)"
    r"|(?P<line_end><br ?/?>)|(?P<entity>&#?\w{2,8};)"
    r"|</?(?:a|b|blockquote|code|d[dlt]|details|div|em|h[1-6r]|i|img|p|picture|pre|s|source"
    r"|strong|su[bp]|summary)(?: [^<>]*+)?/?>"
)
_OPENING = re.compile(
    r"(?P<indent> {0,99})`+suggestion(?::-(?P<above>\d{1,6})\+(?P<below>\d{1,6}))?[ \t]*\n"
)
_MOST_FIXES = 10
_SUGGESTION = re.compile(
    r"^[ \t]*+(`{3,}+)suggestion[^\n]*+\n(.*?)(?:^[ \t]*+\1|\Z)", re.DOTALL | re.MULTILINE
)
FENCED = re.compile(r"^[ \t]*+(`{3,}+)[^\n`]*+\n(.*?)(?:^[ \t]*+\1|\Z)", re.DOTALL | re.MULTILINE)
_FIX_FOLD = re.compile(r"committable|suggest|propos|\bfix\b|\bpatch\b|\bdiff\b", re.IGNORECASE)
_NOISE_FOLD = re.compile(
    r"analysis|prompt|\btools\b|learnings|verification|\bscript|context used|additional locations"
    r"|ai agents?\b|about codex|suggestion imp(?:ortance|act)|referred code",
    re.IGNORECASE,
)
_LABEL = r"(?:_|\*\*?)([^_*|·\n]{1,60})(?:_|\*\*?)"
_LABEL_LINE = Outside(rf"^{_LABEL}(?: ?[|·] ?{_LABEL}){{0,5}} *+$", spans=False)
_LONE_LABEL = re.compile(r"([_*])[^\x00-\x7f]{1,12} [A-Za-z ()]{1,40}\1")
_BADGE = Outside(
    r"!\[(?:security-)?(?P<image>\w{1,12})(?: badge| priority| severity)?\]\("
    r"|<img\b[^<>]{0,500}?\balt=[\"'](?P<alt>[\w ]{1,30}?)(?: severity)?[\"']"
    r"|^(?:<!-- )?\*\*(?P<bold>\w{1,12}) severity\*\*"
    r"|^(?:<sub>|\*\*)?Severity:(?:\*\*)? (?P<stated>\w{1,12})\b"
)
_QODO_BANNERS = {
    "action required": "high",
    "remediation recommended": "medium",
    "review recommended": "medium",
    "advisory comments": "low",
}
# Copilot's [nitpick], Codex's [P1], Greptile's kinds, Qodo's numbers and PR-Agent's word.
_LEAD = re.compile(
    r"(?:\[|\*\*(?=P\d:?\*)|(?=P\d:))(?P<level>nitpick|nit|P[0-3])(?:\]|:?\*\*|:) ++"
    r"|\*\*(?:logic|syntax|style|suggestion):\*\* ++|(?-i:logic|syntax|style): |\d++\\\. ",
    re.IGNORECASE,
)
# A grade as the first word, such as `**Critical:**` after an emoji. `Error:` is a quotation.
_OPENING_GRADE = re.compile(r"[^\w`]{0,8}+(?!error|note)(\w{1,12}+)(?:\*\*)?[:\]]", re.IGNORECASE)
_TAGS = re.compile(
    r" {0,3}<code>[^\x00-\x7f][^<>\n]{1,40}</code>"
    r"(?: {0,3}<code>[^<>\n]{1,80}</code>){0,5}(?= *+$)",
    re.MULTILINE,
)
_IMPORTANCE = re.compile(r" \[[\w ,-]{1,40}, importance: (\d\d?)\]\Z")
_ALSO = re.compile(r"^[ \t]*+Also applies to: *([\d, -]++)$", re.MULTILINE)
_FOOTER = Outside(
    r"^(?:[^\w\n]{0,6}(?:Useful\? React with|Was this (?:helpful|useful|comment helpful)"
    r"|Did we get this right|Edit Code Review Agent Settings|\d++ files? reviewed, \w++ comment"
    r"|Addressed in commit|Copilot uses AI|Fix in (?:Cursor|Web)\b|Reviewed by \[?Cursor Bugbot"
    r"|Triggered by (?:project|team|learned) rule|(?:Context|Rule) Used:"
    r"|Note: If this suggestion doesn't match|Positive FeedbackNegative)[^\n]*+"
    r"|\*\*\w{1,12} severity\*\*|[ \t]*+(?:-{3,}+|_{3,}+))[ \t]*+$",
    spans=False,
)


class Cleaned(NamedTuple):
    message: str
    severity: str | None = None
    suggestion: str | None = None
    also_at: tuple[str, ...] = ()  # further line ranges that the finding applies to


def _shown(match: re.Match[str]) -> str:
    if match["name"]:
        return f"`{html.unescape(match['name'])}`"
    if match["entity"]:
        return html.unescape(match["entity"]).replace("\xa0", " ")
    return match["code"] or ("\n" if match["line_end"] else "")


def plain(text: str) -> str:
    """Markdown without its HTML and images."""
    return _DECORATION.pattern.sub(_shown, text).strip()


def without_tags(title: str) -> str:
    """Qodo ends a title with its kinds, each as code that starts with a symbol."""
    return _TAGS.sub("", title, count=1)


def badges_in(text: str) -> list[str]:
    """The severities that images and labels state, in order."""
    words = (match[match.lastgroup or 0] for match in _BADGE.each(text))
    return list(filter(None, (_QODO_BANNERS.get(w.lower()) or severity_of(w) for w in words)))


def severity_among(words: str) -> str | None:
    return next(filter(None, map(severity_of, words.split())), None)


def severity_of_importance(score: int) -> str:
    """PR-Agent's own bands for its scores from 0 to 10."""
    return "high" if score >= 9 else "medium" if score >= 7 else "low"


def _flatten(fold: Fold, fixes: list[str]) -> str:
    texts = []
    for part in fold.parts:
        if isinstance(part, str):
            texts.append(part)
        elif _NOISE_FOLD.search(summary := plain(part.summary)):
            continue
        elif _FIX_FOLD.search(summary):
            inner = _flatten(part, fixes)
            code = _SUGGESTION.search(inner) or FENCED.search(inner)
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


def fixes_in_blocks(text: str, finding: Finding) -> list[SuggestedFix]:
    """Each suggestion block, in place of a finding's lines. GitLab's name lines of their own."""
    if not (finding.file and finding.start_line):
        return []
    fixes = []
    for block in islice(_SUGGESTION.finditer(text.replace("\r\n", "\n")), _MOST_FIXES):
        start, end = finding.start_line, finding.end_line or finding.start_line
        opening = _OPENING.match(block[0])
        if opening and block.end(2) < block.end():  # a block that is not closed was cut short
            if opening["above"]:
                start, end = end - int(opening["above"]), end + int(opening["below"])
            code = re.sub(rf"(?m)^ {{0,{len(opening['indent'])}}}", "", block[2])
            fixes.append(SuggestedFix([Replacement(finding.file, code, start, end)]))
    return fixes


def take_also(text: str) -> tuple[str, tuple[str, ...]]:
    spans = (span for line in _ALSO.findall(text) for span in re.findall(r"[\d-]+", line))
    return _ALSO.sub("", text), tuple(spans)


def _take_labels(text: str) -> tuple[str, str | None]:
    """CodeRabbit's line of labels: several between bars or dots, or one after an emoji.

    A comment that joins two findings has two such lines.
    """
    stated: list[str | None] = []

    def take(line: re.Match[str]) -> str:
        labels = [] if line["code"] else re.findall(_LABEL, line[0])
        if not labels or (len(labels) == 1 and not _LONE_LABEL.fullmatch(line[0].strip())):
            return line[0]  # a title, or a sentence in italics
        if line.start() and all(label[0].isascii() for label in labels):
            return line[0]
        # A severity stands alone after its emoji. "Low value" is none.
        for label in reversed(labels):
            words = [word for word in label.split() if word.isascii() and word != "(assertive)"]
            stated.append(severity_of("".join(words)))
        return ""

    return _LABEL_LINE.pattern.sub(take, text).strip(), next(filter(None, stated), None)


def clean(comment: Fold) -> Cleaned:
    fixes: list[str] = []
    text = _flatten(comment, fixes)
    severity = next(iter(badges_in(text)), None)
    text, label = _take_labels(plain(without_tags(text) if "\\. " in text else text))
    text, also_at = take_also(text)
    message, _, suggestion, _ = take_suggestion(_FOOTER.remove(text))
    message = re.sub(r"\A(?:#{1,6} +|(\*\*) +)", r"\1", message)  # what a badge left behind
    if lead := _LEAD.match(message):
        message, severity = message[lead.end() :], severity or severity_of(lead["level"] or "")
    if not severity and (grade := _OPENING_GRADE.match(message)):
        severity = severity_of(grade[1])
    if importance := _IMPORTANCE.search(message):
        message, label = message[: importance.start()], severity_of_importance(int(importance[1]))
    message = re.sub(r"\n(?:[ \t]*+\n){2,}", "\n\n", message)
    suggestion = suggestion or (fixes[-1] if fixes else None)
    return Cleaned(message or suggestion or "", label or severity, suggestion, also_at)
