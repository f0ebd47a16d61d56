"""Separates what a finding says from the markup and code around it."""

import html
import re
import unicodedata

# Reviewers often leave a fence open, so the end of the message closes one too.
_FENCE = re.compile(
    r"^[ \t>]*+(`{3,}+|~{3,}+)[^`\n]*+\n(.*?)(?:^[ \t>]*+\1[`~]*+[ \t]*+$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_DETAILS_TAG = re.compile(
    r"(</details>|<details\b[^<>]{0,100}>(?:\s*+<summary>.{0,200}?</summary>)?)", re.IGNORECASE
)
_STOCK_SUMMARY = re.compile(r"prompt|committable|analysis chain|\btools\b|learnings", re.IGNORECASE)
_INLINE_CODE = re.compile(r"(?<!`)`++([^`\n]{1,300}+)`++")
_IMAGE = re.compile(r"!\[[^\[\]\n]{0,200}\]\([^()\s]{0,2000}\)")
_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\((?:https?://|#|/)[^()\s]{0,2000}\)")
_URL = re.compile(r"https?://[^\s<>)]+")
# Only tags that reviewers format with: `List<String>` and `<script>` are part of what is said.
_TAG = re.compile(
    r"</?(?:a|b|i|p|br|hr|em|strong|code|pre|sub|sup|img|div|span|summary|blockquote|picture"
    r"|source|ul|ol|li|table|tr|td|th|h[1-6])(?:\s[^<>]{0,4000})?/?>"
)
_LINE_MARKUP = re.compile(r"^(?:[#>|]|[-*+]\s|\d{1,3}[.)]\s|\s)++")
_EMPHASIS = re.compile(r"\*\*|(?<![\w*])[*_](?=[^\s*_])|(?<=[^\s*_])[*_](?![\w*])")
_LABEL_WORD = (
    r"(?:potential|possible|issue|bug|bug_risk|risk|suggestion|suggested|refactor|fix|nit|nitpick"
    r"|critical|blocker|blocking|non-blocking|major|minor|trivial|high|medium|low|severity|priority"
    r"|warning|error|info|note|logic|style|syntax|important|description|problem|impact|p[0-4])"
)
_LABELS = rf"{_LABEL_WORD}(?:[\s|:,()/\[\]]{{1,6}}{_LABEL_WORD}){{0,5}}"
# "[P1]", "issue (bug_risk):" or a line that says "Potential issue | Major".
_LEADING_LABEL = re.compile(rf"^(?:\[{_LABELS}\]|{_LABELS}\)?\s*(?::|$))\s*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])")
_MIN_CHARACTERS = 32


def read_sentences(message: str) -> tuple[str, ...]:
    """Code blocks show where a fault is, not what it is: they count only when prose is scarce."""
    message = message.replace("\r\n", "\n")
    code = "\n".join(block[2] for block in _FENCE.finditer(message))
    sentences = _sentences(_unfold(_COMMENT.sub("\n", _FENCE.sub("\n", message))))
    if sum(map(len, sentences)) < _MIN_CHARACTERS:
        sentences += _sentences(code)
    return tuple(sentences or message.split())


def _unfold(text: str) -> str:
    """Opens `<details>` sections, except a bot's stock ones, which all its findings share."""
    kept: list[str] = []
    stock: list[bool] = [False]  # for each open section
    for index, piece in enumerate(_DETAILS_TAG.split(text)):
        if index % 2 == 0:
            kept += [] if stock[-1] else [piece]
        elif not piece.startswith("</"):
            stock.append(stock[-1] or bool(_STOCK_SUMMARY.search(piece)))
        elif len(stock) > 1:
            stock.pop()
    return "\n\n".join(kept)


def _sentences(text: str) -> list[str]:
    paragraphs = [""]
    for line in text.split("\n"):
        markup = _LINE_MARKUP.match(line)
        plain = _plain(line[markup.end() :] if markup else line)
        if not any(map(str.isalnum, plain)):
            paragraphs.append("")
        elif markup and markup[0].strip():
            paragraphs.append(plain)
        else:  # a wrapped line goes on with its paragraph
            paragraphs[-1] += f" {plain}"
    pieces = (piece.strip() for part in paragraphs for piece in _SENTENCE_END.split(part))
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def _plain(line: str) -> str:
    # Odd pieces are inline code, which stays as it was written.
    pieces = _INLINE_CODE.split(_LINK.sub(r"\1", _IMAGE.sub(" ", line)))
    for index in range(0, len(pieces), 2):
        pieces[index] = html.unescape(
            _EMPHASIS.sub("", _URL.sub(" ", _TAG.sub(" ", pieces[index])))
        )
    line = "".join(pieces)
    if not line.isascii():
        line = "".join(map(_without_symbol, unicodedata.normalize("NFKC", line)))
    return _LEADING_LABEL.sub("", " ".join(line.split()))


def _without_symbol(character: str) -> str:
    """Emoji, their selectors and invisible characters say nothing about the issue."""
    category = unicodedata.category(character)
    return "" if category in ("So", "Cf", "Cs") or character == "\ufe0f" else character
