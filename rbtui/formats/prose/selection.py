"""Which blocks of a review are its findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rbtui.formats.prose.file_names import is_file, places_in
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.setting import (
    NO_FINDINGS,
    Repeats,
    Setting,
    at_least,
    file_of,
    gives_lines,
    has_title,
    is_marked,
    is_remark,
    only_names_a_file,
    own_labels,
    setting_after,
    setting_in,
    stands,
)
from rbtui.formats.prose.titles import read_title, severity_in, without_bold
from rbtui.formats.prose.untitled import labels_as_items, rows_as_items
from rbtui.formats.prose.wording import (
    CLEAR_PRAISE,
    asks,
    is_ticked,
    objects,
    says_nothing_found,
    tone,
)

_ANNOUNCES = re.compile(r"\b(?:found|noticed|following|below|few|two|three|four)\b|:$", re.I)
_ABOUT_THE_REVIEW = re.compile(
    r"\b(?:review|audit|report|revue|revis\w+)\b|审查|レビュー|리뷰", re.I
)


@dataclass(frozen=True, slots=True)
class Selected:
    block: TextBlock
    setting: Setting
    table: TextBlock | None = None  # that it is a row of

    @property
    def is_guessed(self) -> bool:
        """Only its wording says that it is a finding."""
        return not (
            self.table
            or self.setting.holds in (Holds.FINDINGS, Holds.ADVICE)
            or is_marked(self.block)
            or gives_lines(self.block, self.setting)
            or _cites_lines(self.block)
            or read_title(self.block.text).named
        )


def findings_of(outline: TextBlock) -> list[Selected]:
    """Beside findings that are plainly such, a mere remark must ask for something."""
    found = list(select(outline, Setting()))
    if all(one.is_guessed or (one.setting.repeats and not one.table) for one in found):
        return found
    sure = {one.setting.section for one in found if not one.is_guessed} - {None}
    # One that sets out its findings at length has no others in its passing remarks.
    is_formal = sum(not one.is_guessed and bool(own_labels(one.block)) for one in found) > 2
    kept = []
    for one in found:
        is_heading = one.block.form is BlockForm.HEADING
        is_brief = not is_heading and len(one.block.prose) < 200 and not is_marked(one.block)
        if is_formal and is_brief and one.setting.holds is Holds.ADVICE:
            kept.append(replace(one, setting=at_least(one.setting, Repeats.LIKELY)))
        elif not one.is_guessed or (is_heading and read_title(one.block.text).number):
            kept.append(one)
        elif (one.block.number and one.setting.section in sure) or _asks(one.block, is_formal):
            repeats = Repeats.NO if is_heading else Repeats.MAYBE
            kept.append(replace(one, setting=at_least(one.setting, repeats)))
    return kept


def _asks(block: TextBlock, is_formal: bool) -> bool:
    if block.form is BlockForm.HEADING:
        title = read_title(block.text)
        is_told = not is_formal and section_of(block.text).generic and asks(block.prose)
        return bool(title.marked or is_told) or tone(title.text) < 0
    names_file = any(map(is_file, places_in(block.text)))
    if is_formal:
        return names_file and asks(block.prose)
    return asks(block.prose) or (names_file and tone(block.prose) < 0)


def select(block: TextBlock, setting: Setting) -> Iterator[Selected]:
    children = (
        labels_as_items(block.children) if setting.holds not in NO_FINDINGS else block.children
    )
    tones = [tone(one.prose) for one in children if is_remark(one) and not one.labels]
    faults, praise = tones.count(-1), tones.count(CLEAR_PRAISE)
    mostly_faults = faults > max(praise, 1) and (2 if praise else 3) * faults >= len(tones)
    mood = -1 if mostly_faults else int(praise > max(faults, 1))
    headings = [one for one in children if one.form is BlockForm.HEADING]
    plain = {one for one in headings if _heads_one_finding(one, setting)}
    if 2 * len(plain) > len(headings):  # the others are then of their kind
        plain |= {one for one in headings if _is_like(one, plain, setting)}
    inner = setting
    has_titles = any(one.form in (BlockForm.HEADING, BlockForm.ITEM) for one in children)
    for child, following in zip(children, [*children[1:], None], strict=False):
        if child.form is BlockForm.TABLE:
            for row in rows_as_items(child, setting.holds):
                yield Selected(row, at_least(setting, Repeats.MAYBE), child)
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


def _is_like(block: TextBlock, findings: set[TextBlock], setting: Setting) -> bool:
    model = next(iter(findings))
    title, holds = read_title(block.text), section_of(block.text).holds
    if block.rank != model.rank or bool(title.number) != bool(read_title(model.text).number):
        return False
    if any(one.is_real_heading and not one.labels for one in block.children):
        return False
    if title.number:
        return holds in (Holds.UNKNOWN, Holds.TOPIC) and tone(block.prose) < 0
    return holds is Holds.UNKNOWN and not _lists_findings(block, setting) and tone(block.prose) < 0


def _is_loose_finding(paragraph: TextBlock, setting: Setting) -> bool:
    """A plain paragraph is one only where findings are expected, and where it gives its lines."""
    if setting.holds is not Holds.FINDINGS:
        return False
    return _cites_lines(paragraph) and len(paragraph.text.split()) > 3 and tone(paragraph.text) <= 0


def _from_heading(
    block: TextBlock, setting: Setting, is_first: bool, is_one: bool
) -> Iterator[Selected]:
    title = read_title(block.text)
    has_sections = any(one.is_real_heading and not one.labels for one in block.children)
    is_about_review = _ABOUT_THE_REVIEW.search(block.text) and (is_first or block.rank == 1)
    is_verdict = section_of(block.text).holds is Holds.RECAP
    is_above_all = is_first and has_sections and (block.rank == 1 or is_verdict)
    if not title.number and (is_about_review or is_above_all):
        holds = section_of(block.text).holds
        holds = holds if holds is Holds.FINDINGS and not has_sections else Holds.TOPIC
        yield from select(block, replace(setting, holds=holds, file=file_of(block)))
    elif is_one:
        if stands(block, setting):
            yield Selected(block, setting)
    else:
        inside = setting_in(
            block, replace(setting, section=setting.section if setting.repeats else None)
        )
        found = list(select(block, inside))
        if not found and _is_told_in_prose(block, inside):
            found = [Selected(block, replace(inside, file=setting.file))]
        yield from found


def _is_told_in_prose(block: TextBlock, inside: Setting) -> bool:
    """A section of findings whose whole text is one, as in `## Bug` and a paragraph."""
    body = block.prose.partition("\n")[2].strip()
    if not body or any(map(has_title, block.children)) or says_nothing_found(body):
        return False
    is_pointed = inside.file or (inside.subject and tone(body.partition(". ")[0]) < 0)
    is_expected = inside.holds is Holds.FINDINGS or (inside.holds is Holds.TOPIC and is_pointed)
    paragraphs = sum(one.form is BlockForm.TEXT for one in block.children)
    has_code = any(one.form is BlockForm.CODE for one in block.children)
    has_table = any(one.form is BlockForm.TABLE for one in block.children)
    return bool(is_expected) and (paragraphs <= 2 or has_code) and not has_table and tone(body) < 0


def _heads_one_finding(block: TextBlock, setting: Setting) -> bool:
    holds, generic = section_of(block.text)
    title = read_title(block.text)
    expected = setting.holds in (Holds.FINDINGS, Holds.ADVICE)
    parts = [one for one in block.children if has_title(one)]
    subtitles = [one for one in parts if one.form is BlockForm.HEADING]
    sections = {section_of(one.text).holds for one in subtitles if section_of(one.text).generic}
    labels = own_labels(block)
    kinds = [label.kind for label in labels]
    may_name_one = holds is Holds.TOPIC or (title.number and expected)
    if generic and not title.named and (not may_name_one or (subtitles and not kinds)):
        return False
    praises = any(section_of(one.text) == (Holds.PRAISE, True) for one in parts)
    tables = [one for one in block.children if one.rows and not kinds]
    if any(rows_as_items(one, setting.holds) for one in tables) or (
        tables and not title.number and block.children[0].rows
    ):
        return False
    if Holds.PRAISE in sections or (praises and file_of(block) and not title.number):
        return False
    if kinds.count("problem") > 2 and kinds.count("fix") != 1:
        return False
    if kinds.count("place") > 1 and kinds.count("problem") > 1 and (generic or not title.number):
        return False
    whole = [
        one
        for one in parts
        if is_marked(one) or (one.form is BlockForm.HEADING and read_title(one.text).number)
    ]
    has_own = is_marked(block) and bool(kinds)
    if whole and (not has_own or any(one.is_real_heading for one in whole)):
        is_listed = title.number and (title.severity or (expected and not generic))
        is_sure = title.named or is_listed or gives_lines(block, setting)
        is_sentence = is_listed and holds is Holds.UNKNOWN and len(title.text.split()) > 5
        has_parts = is_sentence and not any(one.is_real_heading for one in whole)
        if not is_sure or (len(whole) > 1 and not has_parts):
            return False
    if has_own or title.named:
        return True
    if only_names_a_file(block):
        return False
    if is_marked(block) and (holds is not Holds.FINDINGS or title.number):
        # `Medium: both can wait` heads a list, as `Medium` would.
        is_list = len(parts) > 1 and all(one.text.startswith("**") for one in parts)
        return bool(title.number) or not (is_list and _lists_findings(block, setting))
    if Holds.FINDINGS in sections and not (expected and (kinds or title.number)):
        return False
    if any(one.is_real_heading for one in subtitles) and not kinds:
        return False
    if _lists_findings(block, setting) and not (expected and title.number and not generic):
        return False
    if expected:
        is_bare_list = all(map(is_remark, block.children)) and bool(block.children)
        is_subject = len(title.text.split()) == 1 and tone(title.text) >= 0 and len(parts) > 1
        is_general = generic or holds is not Holds.UNKNOWN or (is_subject and not kinds)
        is_group = is_bare_list and is_general and not title.number
        is_apart = holds in (*NO_FINDINGS, Holds.RECAP) or (
            holds is Holds.BACKGROUND and is_bare_list
        )
        is_apart &= not (title.number or kinds or _cites_lines(block))
        is_lead_in = not block.is_real_heading and block.text.rstrip("* ").endswith(":")
        if is_group or is_apart or (is_lead_in and is_bare_list):
            return False
        return not generic or bool(title.number or kinds) or tone(block.prose) < 0
    if setting.holds is Holds.BACKGROUND or (holds not in (Holds.UNKNOWN, Holds.TOPIC) and parts):
        return False
    if holds not in (Holds.UNKNOWN, Holds.TOPIC, Holds.FINDINGS) and not gives_lines(
        block, setting
    ):
        return False
    if "problem" in kinds or "fix" in kinds or (title.marked and not generic):
        return tone(block.prose) < 0 or not generic
    if gives_lines(block, setting):
        return tone(block.prose) <= 0
    if generic and not title.number:
        return False
    is_bare_list = all(map(is_remark, block.children))
    most = 0 if _cites_lines(block) else -1
    return tone(title.text) < 0 or (not is_bare_list and tone(block.prose) <= most)


def _cites_lines(block: TextBlock) -> bool:
    return any(one.start_line and is_file(one) for one in places_in(block.prose[:1000]))


def _lists_findings(block: TextBlock, setting: Setting) -> bool:
    """Whether it holds only items that each have a title or a place of their own."""
    items = [one for one in block.children if is_remark(one)]
    others = [
        one for one in block.children if not is_remark(one) and one.form is not BlockForm.RULE
    ]
    if not items or len(others) > 1 or any(one.labels for one in block.children):
        return False
    is_placed = gives_lines(block, setting)
    return not is_placed and all(
        (one.text.lstrip("0123456789. ").startswith("**") or gives_lines(one, setting))
        and len(one.prose.split()) > 5
        for one in items
    )


def _from_remark(block: TextBlock, setting: Setting, mood: int) -> Iterator[Selected]:
    parts = [one for one in block.children if has_title(one)]
    holds, generic = section_of(block.text)
    is_group = generic or only_names_a_file(block)
    if generic and setting.holds is Holds.FINDINGS and holds in (Holds.TOPIC, Holds.FINDINGS):
        is_rank = severity_in(block.text) or (holds is Holds.FINDINGS and block.number is None)
        is_group = bool(is_rank) or (len(parts) > 1 and _lists_findings(block, setting))
    if parts and is_group and not own_labels(block) and not read_title(block.text).named:
        yield from select(block, setting_in(block, setting))
    elif stands(block, setting) and _is_finding(block, setting, mood):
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
    if value and (says_nothing_found(value) or not re.search(r"[^\W\d]", value)) and named.generic:
        return bool(block.children) and not value.strip()
    is_fact = value and len(value.split()) < 6 and re.search(r"\d", value) and not block.children
    if is_fact and not _cites_lines(block) and (named.generic or block.form is BlockForm.LEAD):
        return False  # a count, a date or a version
    if not block.text and "problem" not in kinds and not marked:
        is_pointed = _cites_lines(block) or (objects(text) and bool(setting.section))
        return is_pointed and setting.holds in (Holds.FINDINGS, Holds.TOPIC)
    has_lines = gives_lines(block, setting)
    if setting.holds is Holds.RESOLVED or marked:
        is_sure = has_lines or kinds or setting.holds is Holds.FINDINGS
        return bool(is_sure) or tone(read_title(text).text) < CLEAR_PRAISE
    if setting.holds is Holds.BACKGROUND:
        return False
    if block.text.lower().startswith(("[x]", "[ ]")) and not (has_lines or setting.severity):
        return False
    if setting.holds in (Holds.FINDINGS, Holds.ADVICE):
        if tone(text) == CLEAR_PRAISE and mood > 0 and not has_lines:
            return False
        return len(text.split()) > 1 or len(text) > 8 or has_lines
    if text.endswith("?") and not (has_lines or kinds):
        return False
    if setting.holds is Holds.RECAP:
        return tone(text) < 0
    if block.form is BlockForm.LEAD and not (
        has_lines or setting.section or read_title(block.text).number
    ):
        return tone(text) < 0 and len(value.split()) > 8
    if mood < 0:
        return tone(text) < CLEAR_PRAISE or (has_lines and not is_ticked(text) and len(text) > 150)
    if mood > 0:
        return tone(text) < 0 and (objects(text) or has_lines or bool(read_title(text).marked))
    return tone(text) < 0 or (tone(text) == 0 and has_lines)
