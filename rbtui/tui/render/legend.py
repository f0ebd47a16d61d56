"""A line that explains the marks on show, and no others."""

from collections.abc import Iterable

from textual.content import Content

from rbtui.core.scoring import statuses
from rbtui.core.scoring.statuses import BADGES, Badge
from rbtui.tui.render import styled_text

# Where the mark's own word would need explaining in turn.
_PLAINER = {statuses.NOVEL: "true, not golden", statuses.AVOIDED: "false, not raised"}


def explained(glyph: str, words: str, style: str = "") -> Content:
    return Content.assemble((glyph, style), " ", styled_text.muted(words))


def legend(badges: Iterable[Badge]) -> list[Content]:
    """Each of these once, and always in the same order."""
    shown = dict.fromkeys(badges)
    ordered = dict.fromkeys([*(badge for badge in BADGES if badge in shown), *shown])
    return [
        explained(badge.glyph, _PLAINER.get(badge, badge.word), styled_text.TONES[badge.tone])
        for badge in ordered
    ]
