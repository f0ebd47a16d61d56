"""A review's findings, with each block judged beside the others of its series or list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rbtui.formats.prose.file_names import is_file, places_in
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.selection.blocks import Selected, select
from rbtui.formats.prose.selection.setting import (
    Repeats,
    Setting,
    cites_lines,
    gives_lines,
    is_marked,
    own_labels,
)
from rbtui.formats.prose.titles import read_title
from rbtui.formats.prose.wording import asks, follows_a_review, gives_approval, is_order, tone


def findings_of(outline: TextBlock) -> list[Selected]:
    titles = [block.text for block in outline.walk() if block.is_real_heading]
    setting = Setting(follows_up=follows_a_review("\n".join([*titles, outline.prose[:1000]])))
    possible = list(select(outline, setting))
    if series := frozenset(_rest_of_series(outline, possible)):
        possible = list(select(outline, replace(setting, series=series)))
    if any(not one.is_guessed and (one.table or not one.setting.repeats) for one in possible):
        return list(_beside_sure_ones(possible))
    approves = len(titles) > 2 and gives_approval(outline.prose)
    return [one for one in possible if not (approves and one.is_guessed and _is_in_passing(one))]


def _rest_of_series(outline: TextBlock, found: list[Selected]) -> Iterator[TextBlock]:
    """Where most of a numbered run are findings, so are the others. A guess counts half."""
    weights = Counter({one.block: 1 if one.is_guessed else 2 for one in found})
    for run in [*_numbered_runs(outline), *_continued_lists(outline)]:
        if sum(weights[one] for one in run) > len(run):
            for one in run:
                holds_marked = any(weights[part] and is_marked(part) for part in one.walk())
                if weights[one] < 2 and not holds_marked and not section_of(one.text).generic:
                    yield one


def _numbered_runs(outline: TextBlock) -> list[list[TextBlock]]:
    """Headings of one level that count on from each other, even across sections."""
    runs: dict[int, list[list[TextBlock]]] = defaultdict(list)
    last: dict[int, int] = {}
    for block in outline.walk():
        number = read_title(block.text).number if block.rank else ""
        if number.isdecimal():
            if last.get(block.rank) != int(number) - 1:
                runs[block.rank].append([])
            runs[block.rank][-1].append(block)
            last[block.rank] = int(number)
    return [run for level in runs.values() for run in level]


def _continued_lists(outline: TextBlock) -> list[list[TextBlock]]:
    """Numbered items that count on from one section to the next."""
    runs: list[list[tuple[TextBlock, TextBlock]]] = []
    for section in (block for block in outline.walk() if block.form is BlockForm.HEADING):
        for item in (one for one in section.children if one.number):
            if not runs or (runs[-1][-1][1].number or 0) + 1 != item.number:
                runs.append([])
            runs[-1].append((section, item))
    return [[item for _, item in run] for run in runs if run[0][0] is not run[-1][0]]


def _beside_sure_ones(found: list[Selected]) -> Iterator[Selected]:
    """Beside findings that are plainly such, a mere remark must ask for something."""
    sure = {one.setting.section for one in found if not one.is_guessed} - {None}
    # One that sets out its findings at length, or under a title, has few others in passing.
    is_formal = sum(not one.is_guessed and bool(own_labels(one.block)) for one in found) > 2
    is_tagged = is_formal or sum(is_marked(one.block) for one in found) > 2
    expected = [one for one in found if one.setting.holds is Holds.FINDINGS]
    has_section = not all(one.setting.repeats for one in expected)
    items = (one.block for one in found if one.block.form is not BlockForm.HEADING)
    lined = [tone(one.prose) for one in items if cites_lines(one)]
    lines_mean_faults = lined.count(-1) > max(len(lined) / 2, 2)
    for one in found:
        block, setting = one.block, one.setting
        title, number = read_title(block.text)[:2]
        is_heading = block.form is BlockForm.HEADING
        is_brief = not is_heading and len(block.prose) < 200 and not is_marked(block)
        if block in setting.series:
            yield one
        elif is_formal and is_brief and setting.holds is Holds.ADVICE:
            yield one.repeating(Repeats.LIKELY)
        elif is_tagged and is_heading and _is_unlike_findings(one):
            if tone(title) < 0 or (number and _names_file(block.prose) and asks(block.prose)):
                yield one.repeating(Repeats.LIKELY if is_order(title) else Repeats.MAYBE)
        elif has_section and not (is_heading or one.table) and _is_in_passing(one):
            if lines_mean_faults and gives_lines(block, setting):
                yield one
        elif not one.is_guessed or (is_heading and number):
            yield one
        elif (block.number and setting.section in sure) or _asks(block, is_formal):
            yield one if is_heading else one.repeating(Repeats.MAYBE)


def _is_in_passing(one: Selected) -> bool:
    """A remark under some topic, which neither asks for anything nor starts with a complaint."""
    block = one.block
    if one.setting.holds is not Holds.TOPIC or is_marked(block) or asks(block.prose):
        return False
    if cites_lines(block) or block.number:
        return tone(block.prose) >= 0
    opening = re.split(r"(?<=\w)\*\*|[.;] ", block.text, maxsplit=1)[0]
    is_pointed = block.rank or block.text.startswith("**") or _names_file(block.prose)
    return not (is_pointed and tone(opening) < 0)


def _is_unlike_findings(one: Selected) -> bool:
    """It has no mark, label or place of its own, and stands in no section of findings."""
    has_parts = {label.kind for label in own_labels(one.block)} & {"place", "problem", "fix"}
    is_pointed = has_parts or is_marked(one.block) or gives_lines(one.block, one.setting)
    return one.setting.holds is Holds.TOPIC and not (is_pointed or read_title(one.block.text).named)


def _asks(block: TextBlock, is_formal: bool) -> bool:
    if block.form is BlockForm.HEADING:
        title = read_title(block.text)
        is_told = not is_formal and section_of(block.text).generic and asks(block.prose)
        return bool(title.marked or is_told) or tone(title.text) < 0
    names_file = _names_file(block.text)
    if block.text.startswith("**") and tone(block.text.split("**")[1]) < 0:
        return not is_formal or _names_file(block.prose)
    if is_formal:
        return names_file and asks(block.prose)
    return asks(block.prose) or (names_file and tone(block.prose) < 0)


def _names_file(text: str) -> bool:
    return any(map(is_file, places_in(text[:1000])))
