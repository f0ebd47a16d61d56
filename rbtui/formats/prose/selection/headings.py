"""Whether a heading is one finding's title, or stands above several."""

import re

from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.selection.setting import (
    NO_FINDINGS,
    Setting,
    cites_lines,
    file_of,
    gives_lines,
    has_title,
    is_marked,
    is_remark,
    only_names_a_file,
    own_labels,
)
from rbtui.formats.prose.selection.untitled import rows_as_items
from rbtui.formats.prose.titles import read_title
from rbtui.formats.prose.wording import is_order, tone


def finding_titles(headings: list[TextBlock], setting: Setting) -> set[TextBlock]:
    """Of headings that stand side by side."""
    found = {one for one in headings if one in setting.series or _heads_one_finding(one, setting)}
    if 2 * len(found) > len(headings):  # the others are then of their kind
        model = next(one for one in headings if one in found)
        found |= {one for one in headings if _is_like(one, model, setting)}
    return found


def _heads_one_finding(block: TextBlock, setting: Setting) -> bool:
    holds, generic = section_of(block.text)
    title = read_title(block.text)
    expected = setting.holds in (Holds.FINDINGS, Holds.ADVICE)
    parts = [one for one in block.children if has_title(one)]
    subtitles = [one for one in parts if one.form is BlockForm.HEADING]
    sections = {section_of(one.text).holds for one in subtitles if section_of(one.text).generic}
    kinds = [label.kind for label in own_labels(block)]
    content = [one for one in block.children if one.form is not BlockForm.RULE]
    is_bare_list = bool(content) and all(map(is_remark, content))
    is_tagged = title.number or (title.tags and title.text)
    if is_tagged and kinds.count("problem") == 1 and is_marked(block) and not parts:
        return True
    if block.text.rstrip("* ").endswith(":") and [one.form for one in content] == [BlockForm.CODE]:
        return False
    is_topic = len(title.text.split()) < 3 and not (title.named or kinds[1:])
    if is_topic and content and re.match(r"(?:There (?:are|is) no|None)\b", content[0].text):
        return False
    may_name_one = holds is Holds.TOPIC or (title.number and expected)
    if generic and not title.named and (not may_name_one or (subtitles and not kinds)):
        return False
    if not kinds and any(rows_as_items(one, setting) for one in content if one.rows):
        return False
    if Holds.PRAISE in sections or (content and content[0].rows and not (kinds or title.number)):
        return False
    if file_of(block) and any(section_of(one.text) == (Holds.PRAISE, True) for one in parts):
        return False
    if kinds.count("problem") > 2 and kinds.count("fix") != 1:
        return False
    whole = [one for one in parts if is_marked(one)]
    whole += [one for one in subtitles if read_title(one.text).number and not is_marked(one)]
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
        return bool(title.number) or not (is_list and lists_findings(block, setting))
    if any(one.is_real_heading for one in subtitles) and set(kinds) <= {"detail", "status"}:
        return False
    if lists_findings(block, setting) and not (expected and title.number and not generic):
        return False
    if expected:
        is_to_do = all(is_order(one.text) or one.text.startswith("[ ]") for one in parts)
        is_short = len(title.text.split()) <= (4 if is_to_do else 1)
        is_subject = is_short and tone(title.text) >= 0 and (len(parts) > 1 or is_to_do)
        is_general = generic or holds is not Holds.UNKNOWN or (is_subject and not kinds)
        is_group = is_bare_list and is_general and not title.number
        is_apart = holds in (*NO_FINDINGS, Holds.RECAP)
        is_apart &= not (title.number or kinds or cites_lines(block))
        is_lead_in = not block.is_real_heading and block.text.rstrip("* ").endswith(":")
        if is_group or is_apart or (is_lead_in and is_bare_list):
            return False
        return not generic or bool(title.number or kinds) or tone(block.prose) < 0
    if setting.holds is Holds.BACKGROUND or (holds not in (Holds.UNKNOWN, Holds.TOPIC) and parts):
        return False
    has_lines = gives_lines(block, setting)
    if holds not in (Holds.UNKNOWN, Holds.TOPIC, Holds.FINDINGS) and not has_lines:
        return False
    if "problem" in kinds or "fix" in kinds or (title.marked and not generic):
        return tone(block.prose) < 0 or not generic
    if generic and not (title.number or has_lines):
        return False
    is_told = has_lines or (bool(content) and not is_bare_list)
    most = 0 if has_lines or cites_lines(block) else -1
    return tone(title.text) < 0 or (is_told and tone(block.prose) <= most)


def _is_like(block: TextBlock, model: TextBlock, setting: Setting) -> bool:
    is_group = any(one.is_real_heading for one in block.children) or lists_findings(block, setting)
    is_specific = section_of(block.text).holds is Holds.UNKNOWN
    is_alike = bool(read_title(block.text).number) == bool(read_title(model.text).number)
    return is_alike and is_specific and not is_group and tone(block.prose) < 0


def lists_findings(block: TextBlock, setting: Setting) -> bool:
    """Whether it holds only items that each have a title or a place of their own."""
    items = [one for one in block.children if is_remark(one)]
    others = sum(one.form is not BlockForm.RULE for one in block.children) - len(items)
    if not items or others > 1 or any(one.labels for one in block.children):
        return False
    is_placed = gives_lines(block, setting)
    return not is_placed and all(
        (one.text.lstrip("0123456789. ").startswith("**") or gives_lines(one, setting))
        and len(one.prose.split()) > 5
        for one in items
    )
