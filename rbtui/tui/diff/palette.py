"""The view's colours, derived from the app's theme and kept readable on every tint."""

from functools import lru_cache
from typing import Literal, TypeAlias

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from rbtui.core.scoring.statuses import Tone
from rbtui.syntax.highlight import TokenKind

Ink: TypeAlias = TokenKind | Tone | Literal["text", "faint", "primary"]
Paper: TypeAlias = Literal[
    " ", "+", "-", "+word", "-word", "+gutter", "-gutter", "header", "fold", "void", "match"
]
# How a row stands out: not at all, as part of a range, or under the cursor.
Lift: TypeAlias = Literal["", "range", "cursor"]

# WCAG's least contrast for text, and for what only supports it.
_TEXT_CONTRAST = 4.5
_FAINT_CONTRAST = 3.0
# A terminal of 256 colours would round faint tints to grey. These are the nearest that it has;
# it has none dark enough for a whole line, so on a dark ground the gutter carries the colour.
_DARK_CUBE_TINTS: dict[Paper, str] = {
    "+gutter": "#005f00",
    "-gutter": "#5f0000",
    "+word": "#005f00",
    "-word": "#870000",
    "+": "#262626",
    "-": "#262626",
    "header": "#303030",
    "fold": "#1c1c1c",
}
_LIGHT_CUBE_TINTS: dict[Paper, str] = {
    "+gutter": "#afffaf",
    "-gutter": "#ffafaf",
    "+word": "#87d787",
    "-word": "#ffafaf",
    "+": "#d7ffd7",
    "-": "#ffd7d7",
}
_TERMINAL_INKS: dict[Ink, str] = {
    "keyword": "magenta",
    "function": "blue",
    "heading": "blue",
    "primary": "blue",
    "string": "green",
    "success": "green",
    "type": "yellow",
    "warning": "yellow",
    "constant": "cyan",
    "accent": "cyan",
    "error": "red",
}


def contrast(a: Color, b: Color) -> float:
    darker, lighter = sorted((_luminance(a), _luminance(b)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Color) -> float:
    r, g, b = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.normalized
    )
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


def _is_dark(colour: Color) -> bool:
    """Whether white stands out on it more than black does."""
    return _luminance(colour) < 0.18


def _readable(ink: Color, paper: Color, least: float) -> Color:
    """The ink, made lighter or darker until it stands out enough from the paper."""
    hue, saturation, lightness = ink.hsl
    step = 0.02 if _is_dark(paper) else -0.02
    while contrast(ink, paper) < least and 0 < lightness < 1:
        lightness = min(1.0, max(0.0, lightness + step))
        ink = Color.from_hsl(hue, saturation, lightness)
    return ink


class Palette:
    """Without tints (NO_COLOR, or only the terminal's own colours), attributes stand in.

    `depth` is Rich's name for the terminal's colour system.
    """

    def __init__(
        self, theme: Theme, background: Color, no_colour: bool, depth: str | None = None
    ) -> None:
        self._terminal = theme.ansi or (depth in ("standard", "windows") and not no_colour)
        self._ground = "default" if theme.ansi else background.hex6
        self._text = "default" if theme.ansi else background.get_contrast_text(1).hex6
        self.untinted = no_colour or self._terminal
        self.style = lru_cache(maxsize=None)(self._style)
        if not self._terminal:
            self._mix(theme, background, no_colour)
            if depth == "256" and not no_colour:
                tints = _DARK_CUBE_TINTS if _is_dark(background) else _LIGHT_CUBE_TINTS
                for paper, tint in tints.items():
                    self._papers[paper] = Color.parse(tint)

    def _mix(self, theme: Theme, base: Color, no_colour: bool) -> None:
        primary = Color.parse(theme.primary)
        success, warning, error, accent = (
            Color.parse(colour or theme.primary)
            for colour in (theme.success, theme.warning, theme.error, theme.accent)
        )
        dark = _is_dark(base)
        text = Color.parse(theme.foreground or ("#e0e0e0" if dark else "#202020"))
        line, gutter, word = (0.11, 0.19, 0.32) if dark else (0.16, 0.27, 0.45)
        # Reds are darker than greens, so the same share of one shows less on a dark ground.
        red = _readable(error, base, 5.5) if dark else _readable(error, text, 4.5)
        self._papers: dict[Paper | Tone, Color] = {
            " ": base,
            "+": base.blend(success, line),
            "-": base.blend(red, line * 1.15),
            "+gutter": base.blend(success, gutter),
            "-gutter": base.blend(red, gutter * 1.15),
            "+word": base.blend(success, word),
            "-word": base.blend(red, word * 1.15),
            "header": base.blend(text, 0.1).blend(primary, 0.1),
            "fold": base.blend(primary, 0.08),
            "void": base.blend(text, 0.025),
            "match": base.blend(warning, 0.45 if dark else 0.7),
        }
        tones: dict[Tone, Color] = {
            "success": success,
            "warning": warning,
            "error": error,
            "accent": accent,
            "muted": base.blend(text, 0.55),
        }
        # A note is nearly neutral, so that it cannot be taken for an added or removed line.
        raised = base.blend(text, 0.15) if dark else base.blend(Color(255, 255, 255), 0.75)
        if contrast(raised, base) < 1.15:
            raised = base.blend(text, 0.1)
        for tone, colour in tones.items():
            self._papers[tone] = raised.blend(colour, 0.05)
        inks: dict[Ink, Color] = {
            "primary": primary,
            "function": primary,
            "heading": primary,
            "keyword": _between(primary, error, 0.55),
            "string": _between(success, warning, 0.4),
            "type": _between(warning, success, 0.1),
            "constant": _between(accent, error, 0.45),
            "property": _between(primary, success, 0.35),
        }
        self._inks = {ink: _readable(c, base, 7 if dark else 5.5) for ink, c in inks.items()}
        self._inks |= {"text": text, "operator": base.blend(text, 0.75)}
        self._inks |= {"comment": tones["muted"], "faint": base.blend(text, 0.36)}
        for tone, colour in tones.items():
            self._inks[tone] = colour
        if no_colour:
            quiet = ("comment", "muted", "faint")
            self._inks = {ink: c if ink in quiet else text for ink, c in self._inks.items()}
        self._lifts = {"range": (primary, 0.2), "cursor": (text, 0.11)}

    def _style(self, ink: Ink, paper: Paper | Tone, lift: Lift = "", bold: bool = False) -> Style:
        attributes = Style(
            bold=bold or ink == "heading" or (self.untinted and paper.endswith("word")) or None,
            italic=ink == "comment" or None,
            underline=(self.untinted and paper.endswith("word")) or None,
            reverse=(self.untinted and paper == "match") or None,
        )
        if self._terminal:
            quiet = ink in ("comment", "muted", "faint")
            colour = _TERMINAL_INKS.get(ink, self._text)
            if paper.endswith("gutter"):
                colour, quiet = "green" if paper == "+gutter" else "red", False
            elif paper == "header":
                attributes += Style(underline=True)
            return attributes + Style(color=colour, bgcolor=self._ground, dim=quiet or None)
        ground = self._papers[paper]
        if lift:
            ground = ground.blend(*self._lifts[lift])
        least = _FAINT_CONTRAST if ink == "faint" else _TEXT_CONTRAST
        front = _readable(self._inks[ink], ground, least)
        return attributes + Style.from_color(front.rich_color, ground.rich_color)


def _between(a: Color, b: Color, share: float) -> Color:
    """A colour part of the way round the wheel from one to another; mixing would give grey."""
    turn = (b.hsl.h - a.hsl.h + 0.5) % 1 - 0.5
    saturation = min(0.7, a.hsl.s, (a.hsl.s + b.hsl.s) / 2)
    return Color.from_hsl((a.hsl.h + turn * share) % 1, saturation, (a.hsl.l + b.hsl.l) / 2)
