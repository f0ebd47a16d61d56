"""The items, rows and titled blocks of a review that were not read as findings."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.text import one_line
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.selection.blocks import Selected
from rbtui.formats.prose.selection.setting import (
    Setting,
    cites_lines,
    is_marked,
    is_remark,
    setting_in,
    setting_of_review,
    stands,
)
from rbtui.formats.prose.titles import undecorated, without_bold
from rbtui.formats.prose.wording import tone

_FACT = re.compile(r"\*\*[\w /-]{1,30}(?::\*\*|\*\*:) .{1,100}$")  # `**Branch:** main`
_MOST_NAMED = 4  # sections


class PassedOver(NamedTuple):
    section: str  # the nearest heading
    is_plainly_none: bool  # praise, a summary or a checklist
    is_like_finding: bool  # it complains, with a severity or a file's lines


def passed_over(outline: TextBlock, found: list[Selected]) -> list[PassedOver]:
    # By lines, since rows and runs of labelled parts become blocks only when they are selected.
    taken = {part.start for one in found for part in one.block.walk()}
    return list(_below(outline, Setting(), "", taken))


def _below(block: TextBlock, setting: Setting, title: str, taken: set[int]) -> Iterator[PassedOver]:
    for child in (one for one in block.children if one.start not in taken):
        is_free = taken.isdisjoint(one.start for one in child.walk())
        if child.rows and not child.labels:
            for line, cells in enumerate(child.rows[1:], child.start + 2):
                if line not in taken:
                    yield _judged(TextBlock(BlockForm.ITEM, " | ".join(cells)), setting, title)
        elif is_free and is_remark(child):
            yield _judged(child, setting, title)
        elif child.form is not BlockForm.HEADING:
            yield from _below(child, setting, title, taken)
        elif whole := setting_of_review(child, setting, is_first=not block.text):
            yield from _below(child, whole, child.text, taken)
        elif is_free and is_marked(child):
            yield _judged(child, setting, child.text)
        elif not is_free or any(is_remark(one) or one.rank or one.rows for one in child.children):
            yield from _below(child, setting_in(child, setting), child.text, taken)
        elif child.children and not section_of(child.text).generic:
            yield _judged(child, setting_in(child, setting), child.text)


def _judged(block: TextBlock, setting: Setting, title: str) -> PassedOver:
    is_open = stands(block, setting) and not block.text.lower().startswith("[x]")
    mood = tone(block.prose) if is_open else 1
    is_summary = setting.holds in (Holds.RECAP, Holds.BACKGROUND)
    is_pointed = mood < 0 and (is_marked(block) or cites_lines(block))
    is_none = mood > 0 or is_summary or (mood == 0 and bool(_FACT.match(block.text)))
    return PassedOver(title, is_none and not is_pointed, is_pointed and not is_summary)


def sections_to_check(passed: list[PassedOver]) -> str:
    """The likeliest to hold a finding come first."""
    weights: Counter[str] = Counter()
    for one in passed:
        if not one.is_plainly_none:
            title = one_line(undecorated(without_bold(one.section)).strip(" :"), 50)
            weights[f'"{title}"' if title else "the start"] += 100 if one.is_like_finding else 1
    named = ", ".join(title for title, _ in weights.most_common(_MOST_NAMED))
    more = len(weights) - _MOST_NAMED
    return f"{named} and {more:,} more" if more > 0 else named
