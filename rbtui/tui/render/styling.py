"""Styled text to segments, several times quicker than Textual's own way."""

from collections.abc import Sequence
from itertools import pairwise

from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.content import Content, Span
from textual.style import Style

from rbtui.tui.render.direct import LightStrip, Mixin
from rbtui.tui.render.lines import fit


class Styling(Mixin):
    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles_by_names.clear()

    def __init__(self, *, id: str | None = None) -> None:
        self._styles_by_names: dict[tuple[str | Style, ...], RichStyle] = {}
        super().__init__(id=id)

    def style_of(self, *names: str | Style) -> RichStyle:
        try:
            return self._styles_by_names[names]
        except KeyError:
            style = sum(map(self._get_style, names), self.visual_style).rich_style
            self._styles_by_names[names] = style
            return style

    def segments(self, content: Content, *under: str) -> list[Segment]:
        """One line of text over some styles."""
        text, spans = content.plain, content.spans
        if (pieces := self._side_by_side(text, spans, under)) is not None:
            return pieces
        edges = sorted({0, len(text), *[edge for span in spans for edge in span[:2]]})
        place = {edge: index for index, edge in enumerate(edges)}
        names: list[tuple[str | Style, ...]] = [under] * len(edges)
        for start, end, style in spans:
            for index in range(place[start], place[end]):
                names[index] += (style,)
        return [
            Segment(text[start:end], self.style_of(*own))
            for (start, end), own in zip(pairwise(edges), names, strict=False)
        ]

    def _side_by_side(
        self, text: str, spans: Sequence[Span], under: tuple[str, ...]
    ) -> list[Segment] | None:
        """None unless the spans come in order and do not overlap, as most do."""
        pieces, done = [], 0
        for start, end, style in spans:
            if start < done:
                return None
            if start > done:
                pieces.append(Segment(text[done:start], self.style_of(*under)))
            if end > start:
                pieces.append(Segment(text[start:end], self.style_of(*under, style)))
            done = end
        if done < len(text):
            pieces.append(Segment(text[done:], self.style_of(*under)))
        return pieces

    def strip_of(self, segments: list[Segment], width: int) -> LightStrip:
        """Padded or cut to a width."""
        return LightStrip(fit(segments, width, self.style_of()), width)
