"""The view's colours, derived from the app's theme and kept readable on every tint."""

from functools import lru_cache
from typing import Literal, TypeAlias

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from rbtui.core.scoring.statuses import Tone
from rbtui.syntax.tokens import TokenKind

Foreground: TypeAlias = TokenKind | Tone | Literal["text", "faint", "primary"]
Background: TypeAlias = Literal[
    " ", "+", "-", "+word", "-word", "+gutter", "-gutter", "header", "fold", "void", "match"
]
# How a row stands out: not at all, as part of a range, or under the cursor.
Emphasis: TypeAlias = Literal["", "range", "cursor"]

# WCAG's least contrast for text, and for what only supports it.
_TEXT_CONTRAST = 4.5
_FAINT_CONTRAST = 3.0
# A terminal of 256 colours would round faint tints to grey. These are the nearest that it has;
# it has none dark enough for a whole line, so on a dark background the gutter carries the colour.
_DARK_CUBE_TINTS: dict[Background, str] = {
    "+gutter": "#005f00",
    "-gutter": "#5f0000",
    "+word": "#005f00",
    "-word": "#870000",
    "+": "#262626",
    "-": "#262626",
    "header": "#303030",
    "fold": "#1c1c1c",
}
_LIGHT_CUBE_TINTS: dict[Background, str] = {
    "+gutter": "#afffaf",
    "-gutter": "#ffafaf",
    "+word": "#87d787",
    "-word": "#ffafaf",
    "+": "#d7ffd7",
    "-": "#ffd7d7",
}
_TERMINAL_FOREGROUNDS: dict[Foreground, str] = {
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


def _readable(foreground: Color, background: Color, least: float) -> Color:
    """The foreground, made lighter or darker until it stands out enough from the background."""
    hue, saturation, lightness = foreground.hsl
    step = 0.02 if _is_dark(background) else -0.02
    while contrast(foreground, background) < least and 0 < lightness < 1:
        lightness = min(1.0, max(0.0, lightness + step))
        foreground = Color.from_hsl(hue, saturation, lightness)
    return foreground


class Palette:
    """Without tints (NO_COLOR, or only the terminal's own colours), attributes stand in.

    `depth` is Rich's name for the terminal's colour system.
    """

    def __init__(
        self, theme: Theme, background: Color, no_colour: bool, depth: str | None = None
    ) -> None:
        self._terminal = theme.ansi or (depth in ("standard", "windows") and not no_colour)
        self._base = "default" if theme.ansi else background.hex6
        self._text = "default" if theme.ansi else background.get_contrast_text(1).hex6
        self.untinted = no_colour or self._terminal
        self.style = lru_cache(maxsize=None)(self._style)
        if not self._terminal:
            self._mix(theme, background, no_colour)
            if depth == "256" and not no_colour:
                tints = _DARK_CUBE_TINTS if _is_dark(background) else _LIGHT_CUBE_TINTS
                for name, tint in tints.items():
                    self._backgrounds[name] = Color.parse(tint)

    def _mix(self, theme: Theme, base: Color, no_colour: bool) -> None:
        primary = Color.parse(theme.primary)
        success, warning, error, accent = (
            Color.parse(colour or theme.primary)
            for colour in (theme.success, theme.warning, theme.error, theme.accent)
        )
        dark = _is_dark(base)
        text = Color.parse(theme.foreground or ("#e0e0e0" if dark else "#202020"))
        line, gutter, word = (0.11, 0.19, 0.32) if dark else (0.16, 0.27, 0.45)
        # Reds are darker than greens, so the same share of one shows less on a dark background.
        red = _readable(error, base, 5.5) if dark else _readable(error, text, 4.5)
        self._backgrounds: dict[Background | Tone, Color] = {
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
            self._backgrounds[tone] = raised.blend(colour, 0.05)
        foregrounds: dict[Foreground, Color] = {
            "primary": primary,
            "function": primary,
            "heading": primary,
            "keyword": _between(primary, error, 0.55),
            "string": _between(success, warning, 0.4),
            "type": _between(warning, success, 0.1),
            "constant": _between(accent, error, 0.45),
            "property": _between(primary, success, 0.35),
        }
        self._foregrounds = {
            name: _readable(c, base, 7 if dark else 5.5) for name, c in foregrounds.items()
        }
        self._foregrounds |= {"text": text, "operator": base.blend(text, 0.75)}
        self._foregrounds |= {"comment": tones["muted"], "faint": base.blend(text, 0.36)}
        for tone, colour in tones.items():
            self._foregrounds[tone] = colour
        if no_colour:
            quiet = ("comment", "muted", "faint")
            self._foregrounds = {
                name: c if name in quiet else text for name, c in self._foregrounds.items()
            }
        self._emphasis_tints = {"range": (primary, 0.2), "cursor": (text, 0.11)}

    def _style(
        self,
        foreground: Foreground,
        background: Background | Tone,
        emphasis: Emphasis = "",
        bold: bool = False,
    ) -> Style:
        attributes = Style(
            bold=bold
            or foreground == "heading"
            or (self.untinted and background.endswith("word"))
            or None,
            italic=foreground == "comment" or None,
            underline=(self.untinted and background.endswith("word")) or None,
            reverse=(self.untinted and background == "match") or None,
        )
        if self._terminal:
            quiet = foreground in ("comment", "muted", "faint")
            colour = _TERMINAL_FOREGROUNDS.get(foreground, self._text)
            if background.endswith("gutter"):
                colour, quiet = "green" if background == "+gutter" else "red", False
            elif background == "header":
                attributes += Style(underline=True)
            return attributes + Style(color=colour, bgcolor=self._base, dim=quiet or None)
        back = self._backgrounds[background]
        if emphasis:
            back = back.blend(*self._emphasis_tints[emphasis])
        least = _FAINT_CONTRAST if foreground == "faint" else _TEXT_CONTRAST
        front = _readable(self._foregrounds[foreground], back, least)
        return attributes + Style.from_color(front.rich_color, back.rich_color)


def _between(a: Color, b: Color, share: float) -> Color:
    """A colour part of the way round the wheel from one to another; mixing would give grey."""
    turn = (b.hsl.h - a.hsl.h + 0.5) % 1 - 0.5
    saturation = min(0.7, a.hsl.s, (a.hsl.s + b.hsl.s) / 2)
    return Color.from_hsl((a.hsl.h + turn * share) % 1, saturation, (a.hsl.l + b.hsl.l) / 2)
