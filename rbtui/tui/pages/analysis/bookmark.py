"""Where the insights screen was left for an example's code, so that it opens there again."""

from typing import NamedTuple

from rbtui.core.analysis.sections import CellLink


class Bookmark(NamedTuple):
    tab: int
    agent: str
    rival: str
    example: CellLink
