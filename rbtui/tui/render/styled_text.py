"""Styled text. Everything here takes its text literally, and passes it through the sanitiser."""

import re
from functools import lru_cache

from textual.content import Content, Span

from rbtui.core.scoring.metrics import Estimate
from rbtui.core.scoring.statuses import Badge, Tone
from rbtui.core.text import one_line, visible

MUTED = "$foreground 62%"
FAINT = "$foreground 28%"
KEY = "bold $text-primary"
TONES: dict[Tone, str] = {
    "success": "$text-success",
    "warning": "$text-warning",
    "error": "$text-error",
    "accent": "$text-accent",
    "muted": MUTED,
}
_SEVERITIES = {"high": "bold $text-error", "medium": "$text-warning", "low": MUTED}
_CODE = re.compile(r"(?<!`)`[^`\n]+`(?!`)")
_LONGEST = 20_000
BLANK = Content("")


def line(text: object, style: str = "") -> Content:
    """Text on one line."""
    return _line(str(text), style)


@lru_cache(maxsize=1024)
def _line(text: str, style: str) -> Content:
    return Content.styled(one_line(text), style, strip_control_codes=False)


def title(*parts: object) -> Content:
    """For a pane's top rule. All but the first part are set in normal weight."""
    rest = (line(part, f"not bold {MUTED}") for part in parts[1:])
    return joined(line(parts[0]), *rest).pad(1, 1)


def done(text: str) -> Content:
    """For the status line, after something has succeeded."""
    return line(f"✓ {text}", "bold $text-success")


def muted(text: object) -> Content:
    return line(text, MUTED)


def prose(text: str, style: str = "") -> Content:
    """A message with its line breaks, and with `code` picked out."""
    rest = f"\n… {len(text) - _LONGEST:,} more characters" if len(text) > _LONGEST else ""
    content = Content.styled(visible(text[:_LONGEST].strip()) + rest, style)
    return content.highlight_regex(_CODE, style="$text-secondary")


def joined(*parts: Content | None, gap: str = " · ") -> Content:
    """The parts that are not empty."""
    pieces = [piece for part in parts if part for piece in ((gap, FAINT), part)]
    return Content.assemble(*pieces[1:], strip_control_codes=False)


def lines(*parts: Content | None) -> Content:
    return Content("\n").join(part for part in parts if part is not None)


def badge(status: Badge, *, word: bool = True) -> Content:
    return Content.styled(
        f"{status.glyph} {status.word}" if word else status.glyph, TONES[status.tone]
    )


def severity(level: str | None) -> Content:
    return Content.styled(level, _SEVERITIES[level]) if level in _SEVERITIES and level else BLANK


def cut(text: Content, width: int) -> Content:
    """A line that is too long, down to a width and with an ellipsis."""
    head = text.plain[: width - 1]
    if width < 1 or not text.plain[:width].isascii():
        return text.truncate(width, ellipsis=True)
    spans = [
        Span(start, min(end, width), style) for start, end, style in text.spans if start < width
    ]
    return Content(f"{head}…", spans, width, strip_control_codes=False)


def tail(text: str, width: int, style: str = MUTED) -> Content:
    """The end of a path, which says more than its start."""
    text = one_line(text)
    return Content.styled(
        text if len(text) <= width else "…" + text[len(text) - width + 1 :], style
    )


def bar(share: Estimate, width: int, style: str) -> Content:
    """Solid up to the lower end, and dashed over what is still open."""
    if share.low is None or share.high is None:
        return BLANK
    halves = round(min(share.low, 1) * width * 2)
    return _bar(halves, round(min(share.high, 1) * width) * share.pending, width, style)


@lru_cache(maxsize=512)
def _bar(halves: int, open_until: int, width: int, style: str) -> Content:
    solid = "━" * (halves // 2) + "╸" * (halves % 2)
    open_part = max(0, open_until - len(solid))
    rest = width - len(solid) - open_part
    return Content.assemble(
        (solid, style), ("┅" * open_part, "$text-warning"), ("─" * rest, "$foreground 14%")
    )


def count(estimate: Estimate) -> str:
    """'12', or '12–15'."""
    low, high = f"{estimate.low:,.0f}", f"{estimate.high:,.0f}"
    return low if low == high else f"{low}–{high}"
