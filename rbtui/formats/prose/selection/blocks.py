"""Which blocks of a review are its findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.selection.headings import finding_titles, lists_findings
from rbtui.formats.prose.selection.setting import (
    NO_FINDINGS,
    Repeats,
    Setting,
    at_least,
    cites_lines,
    gives_lines,
    has_title,
    is_marked,
    is_remark,
    only_names_a_file,
    own_labels,
    setting_after,
    setting_in,
    setting_of_review,
    stands,
)
from rbtui.formats.prose.selection.untitled import labels_as_items, rows_as_items
from rbtui.formats.prose.titles import read_title, severity_in, without_bold
from rbtui.formats.prose.wording import (
    CLEAR_PRAISE,
    is_ticked,
    objects,
    says_none,
    says_nothing_found,
    tone,
)

_ANNOUNCES = re.compile(r"\b(?:found|noticed|following|below|few|two|three|four)\b|:$", re.I)


@dataclass(frozen=True, slots=True)
class Selected:
    block: TextBlock
    setting: Setting
    table: TextBlock | None = None  # that it is a row of

    @property
    def is_guessed(self) -> bool:
        """Only its wording says that it is a finding."""
        block, setting = self.block, self.setting
        is_expected = self.table or setting.holds in (Holds.FINDINGS, Holds.ADVICE)
        is_placed = gives_lines(block, setting) or cites_lines(block)
        return not (is_expected or is_placed or is_marked(block) or read_title(block.text).named)

    def repeating(self, repeats: Repeats) -> "Selected":
        return replace(self, setting=at_least(self.setting, repeats))


def select(block: TextBlock, setting: Setting) -> Iterator[Selected]:
    children = block.children if setting.holds in NO_FINDINGS else labels_as_items(block.children)
    tones = [tone(one.prose) for one in children if is_remark(one) and not one.labels]
    faults, praise = tones.count(-1), tones.count(CLEAR_PRAISE)
    mostly_faults = faults > max(praise, 1) and (2 if praise else 3) * faults >= len(tones)
    mood = -1 if mostly_faults else int(praise >= max(faults, 2))
    headings = [one for one in children if one.form is BlockForm.HEADING]
    plain = finding_titles(headings, setting)
    inner = setting
    has_titles = any(one.form in (BlockForm.HEADING, BlockForm.ITEM) for one in children)
    for child, following in zip(children, [*children[1:], None], strict=False):
        if child.form is BlockForm.TABLE:
            for row in rows_as_items(child, setting):
                yield Selected(row, setting, child).repeating(Repeats.MAYBE)
        elif child.form is BlockForm.TEXT and not child.labels:
            if following and following.form is BlockForm.ITEM:
                inner = setting_after(child, setting)
            elif not has_titles and _is_loose_finding(child, inner):
                yield Selected(child, inner)
            elif inner is setting and len(child.text) < 200 and _ANNOUNCES.search(child.text):
                after = setting_after(child, setting)
                inner = after if after.holds is Holds.FINDINGS else setting
        elif child.form is BlockForm.HEADING:
            is_first = not block.text and child is headings[0]
            yield from _from_heading(child, setting, is_first, child in plain)
        elif is_remark(child):
            yield from _from_remark(child, inner, mood)


def _is_loose_finding(paragraph: TextBlock, setting: Setting) -> bool:
    """A plain paragraph is one only where findings are expected, and where it gives its lines."""
    is_expected = setting.holds is Holds.FINDINGS and len(paragraph.text.split()) > 3
    return is_expected and cites_lines(paragraph) and tone(paragraph.text) <= 0


def _from_heading(
    block: TextBlock, setting: Setting, is_first: bool, is_one: bool
) -> Iterator[Selected]:
    if whole := setting_of_review(block, setting, is_first):
        yield from select(block, whole)
    elif is_one:
        if stands(block, setting):
            yield Selected(block, setting)
    else:
        inside = setting_in(block, setting)
        found = list(select(block, inside))
        if not found and _is_told_in_prose(block, inside):
            found = [Selected(block, replace(inside, file=setting.file))]
        yield from found


def _is_told_in_prose(block: TextBlock, inside: Setting) -> bool:
    """A section of findings whose whole text is one, as in `## Bug` and a paragraph."""
    body = block.prose.partition("\n")[2].strip()
    if not body or any(map(has_title, block.children)):
        return False
    if says_none(body) or says_nothing_found(body):
        return False
    is_pointed = inside.file or (inside.subject and tone(body.partition(". ")[0]) < 0)
    is_expected = inside.holds is Holds.FINDINGS or (inside.holds is Holds.TOPIC and is_pointed)
    paragraphs = sum(one.form is BlockForm.TEXT for one in block.children)
    has_code = any(one.form is BlockForm.CODE for one in block.children)
    has_table = any(one.form is BlockForm.TABLE for one in block.children)
    return bool(is_expected) and (paragraphs <= 2 or has_code) and not has_table and tone(body) < 0


def _from_remark(block: TextBlock, setting: Setting, mood: int) -> Iterator[Selected]:
    parts = [one for one in block.children if has_title(one)]
    holds, generic = section_of(block.text)
    is_group = generic or only_names_a_file(block)
    if generic and setting.holds is Holds.FINDINGS and holds in (Holds.TOPIC, Holds.FINDINGS):
        is_rank = severity_in(block.text) or (holds is Holds.FINDINGS and block.number is None)
        is_group = bool(is_rank) or (len(parts) > 1 and lists_findings(block, setting))
    # A bare subject above titled items, as in `**Storage:**`, only groups them.
    is_bare = re.fullmatch(r"\*\*[^*`]{1,60}\*\*:?", block.text) and tone(block.text) >= 0
    if is_bare and len(parts) > 1 and not is_marked(block):
        is_group |= all(one.text.startswith("**") and tone(one.prose) <= 0 for one in parts)
    if parts and is_group and not own_labels(block) and not read_title(block.text).named:
        yield from select(block, setting_in(block, setting))
    elif stands(block, setting) and (block in setting.series or _is_finding(block, setting, mood)):
        yield Selected(block, setting)


def _is_finding(block: TextBlock, setting: Setting, mood: int) -> bool:
    text, marked = block.prose.strip(), is_marked(block)
    kinds = {label.kind for label in own_labels(block)}
    is_placed = gives_lines(block, setting) or (marked and "place" in kinds)
    if not (block.text or is_placed or kinds & {"problem", "fix"}):
        return False
    name, _, value = without_bold(block.text[:300]).partition(":")
    named = section_of(name)
    is_aside = named.generic and named.holds in (*NO_FINDINGS, Holds.RECAP, Holds.BACKGROUND)
    is_expected = setting.holds is Holds.FINDINGS and block.form is BlockForm.ITEM
    if value and is_aside and not marked and not (is_expected and tone(value) <= 0):
        return False
    is_brief = len(value.split()) < 6 and not (block.children or marked or cites_lines(block))
    if is_brief and re.search(r"\d", value) and (named.generic or block.form is BlockForm.LEAD):
        return False  # a count, a date or a version
    if (named.generic and says_nothing_found(value)) or value.strip(" .") in ("Yes", "No"):
        return False
    if not block.text and "problem" not in kinds and not marked:
        is_pointed = cites_lines(block) or (objects(text) and bool(setting.section))
        return is_pointed and setting.holds in (Holds.FINDINGS, Holds.TOPIC)
    has_lines = gives_lines(block, setting)
    if setting.holds is Holds.BACKGROUND and block.text[:3] == "[ ]" and not (has_lines or kinds):
        return False
    if setting.holds is Holds.RESOLVED or marked:
        is_sure = has_lines or kinds or setting.holds is Holds.FINDINGS
        return bool(is_sure) or tone(read_title(text).text) < CLEAR_PRAISE
    if setting.holds is Holds.BACKGROUND:
        return False
    is_to_do = block.text[:3] == "[ ]" and setting.holds is Holds.FINDINGS and not setting.repeats
    if block.text[:3].lower() in ("[x]", "[ ]") and not (has_lines or setting.severity or is_to_do):
        return False
    if setting.holds in (Holds.FINDINGS, Holds.ADVICE):
        if tone(text) == CLEAR_PRAISE and mood > 0 and not has_lines:
            return False
        return len(text.split()) > 1 or len(text) > 8 or has_lines
    if text.endswith("?") and not (has_lines or kinds):
        return False
    is_alone = not (has_lines or setting.section or read_title(block.text).number)
    if block.form is BlockForm.LEAD and is_alone:
        return tone(text) < 0 and len(value.split()) > 8
    if mood < 0:
        return tone(text) < CLEAR_PRAISE or (has_lines and not is_ticked(text) and len(text) > 150)
    if mood > 0:
        return tone(text) < 0 and (objects(text) or has_lines or bool(read_title(text).marked))
    return tone(text) < 0 or (tone(text) == 0 and has_lines)
