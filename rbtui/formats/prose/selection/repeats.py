"""A summary's rows and a closing list's items, joined with the findings that they repeat."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from rbtui.formats.common.items import ParsedFinding
from rbtui.formats.prose.mentions import same_file
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds
from rbtui.formats.prose.selection.blocks import Selected
from rbtui.formats.prose.selection.setting import Repeats, is_marked
from rbtui.formats.prose.titles import read_title

_COMMON_WORDS = (
    "the and for with from that this are not add fix use should could consider when all has have "
    "can into its missing issue before after instead new more make implement ensure"
)
_COMMON = frozenset(_COMMON_WORDS.split())
_REFERS = re.compile(r"(?:#|\b(?:issue|finding|item)s? #?)\d{1,2}\b|\b(?:see|as noted) above", re.I)
_MOST_COMPARED = 300  # findings, with which each possible repeat is compared


@dataclass(slots=True)
class Draft:
    selected: Selected
    parsed: ParsedFinding
    number: str = field(init=False)
    title: set[str] = field(init=False)
    words: set[str] = field(init=False)

    def __post_init__(self) -> None:
        block, message = self.selected.block, self.parsed.finding.message
        self.number = read_title(block.text).number or str(block.number or "")
        self.title, self.words = _stems(message.partition("\n")[0][:200]), _stems(message[:1500])


def _stems(text: str) -> set[str]:
    words = re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]{2}", text.lower())
    return {word.removesuffix("s")[:5] for word in words if word not in _COMMON}


def without_repeats(drafts: list[Draft]) -> list[Draft]:
    """Parts are taken from the least repetitive on, and the result is in the review's order."""
    parts: dict[tuple[Repeats, bool, TextBlock | None], list[Draft]] = defaultdict(list)
    for draft in _first_copies(drafts):
        setting, table = draft.selected.setting, draft.selected.table
        parts[setting.repeats, table is None, table or setting.section].append(draft)
    kept: list[Draft] = []
    for key in sorted(parts, key=lambda key: (*key[:2], -_length(parts[key]))):
        part, known = parts[key], kept[:_MOST_COMPARED]
        first, length = part[0].selected, _length(part)
        if first.table and first.setting.severity and key[0] is Repeats.MAYBE:
            # A table for each severity is no summary of a few remarks.
            known = [one for one in known if one.selected.block.is_real_heading]
            known = [one for one in known if one.selected.setting.holds is Holds.FINDINGS]
        elif first.table and key[0] is Repeats.MAYBE:  # a review may have a table for each subject
            known = [one for one in known if not one.selected.table]
        elif not first.table and (not key[0] or first.setting.holds is Holds.FINDINGS):
            # A list of findings repeats only what has been said at greater length.
            least = length * (1 if key[0] else 2)
            known = [one for one in known if len(one.parsed.finding.message) > least]
        kept += _new_in(part, known) if known else part
    return sorted(kept, key=lambda draft: draft.selected.block.start)


def _first_copies(drafts: list[Draft]) -> list[Draft]:
    """A command line may print its review twice: as it comes, and at the end."""
    firsts: dict[object, Draft] = {}
    for draft in drafts:
        finding = draft.parsed.finding
        key = (finding.place, *finding.message.split("\n")[:3]) if finding.start_line else id(draft)
        firsts.setdefault(key, draft)
    return list(firsts.values())


def _length(drafts: list[Draft]) -> float:
    return sum(len(draft.parsed.finding.message) for draft in drafts) / len(drafts)


def _new_in(part: list[Draft], known: list[Draft]) -> list[Draft]:
    numbered = {one.number: one for one in known if one.number}
    numbers = sorted(one.number for one in known if one.number)
    if part[0].selected.table and numbers == sorted(draft.number for draft in part):
        for draft in part:  # a row for each numbered finding, in whatever words
            _complete(numbered[draft.number], draft, 1)
        return []
    new = []
    for draft in part:
        original = max(known, key=partial(_likeness, draft))
        if (likeness := _likeness(draft, original)) >= 0.5:
            _complete(original, draft, likeness)
        elif not _REFERS.search(draft.parsed.finding.message[:300]):
            new.append(draft)
    first = part[0].selected
    if not first.setting.repeats:  # such as nits, unless most of them have been said before
        is_list = all(draft.selected.block.form is BlockForm.ITEM for draft in part)
        return new if is_list and len(part) > 1 and 2 * len(new) < len(part) else part
    if first.table and len(part) > len(known):  # the details cover only the worst of its rows
        return new
    if not _is_summary(part, new, known):
        return new
    return [draft for draft in new if _stands_alone(draft, known)]


def _is_summary(part: list[Draft], new: list[Draft], known: list[Draft]) -> bool:
    """If it is one, its other entries also repeat findings, only in other words."""
    first = part[0].selected
    akin = len(part) - len(new) + sum(_is_akin(draft, known) for draft in new)
    if first.setting.repeats is Repeats.LIKELY:
        return first.setting.holds is not Holds.FINDINGS or akin > 0
    if first.setting.holds is Holds.ADVICE:
        return 3 * len(new) <= 2 * len(part) or 2 * akin >= len(part)
    return 2 * len(new) <= len(part)


def _stands_alone(draft: Draft, known: list[Draft]) -> bool:
    block, setting = draft.selected.block, draft.selected.setting
    if draft.parsed.finding.start_line:
        place = draft.parsed.mentions[0]
        return not any(place in one.parsed.mentions or _same_place(draft, one) for one in known)
    is_full = is_marked(block) or len(draft.parsed.finding.message) > 300
    return block.form is BlockForm.HEADING and setting.repeats is Repeats.MAYBE and is_full


def _is_akin(draft: Draft, known: list[Draft]) -> bool:
    """A piece of advice shares fewer words with its finding than a repeated title does."""
    return any(
        len(draft.words & one.title) >= max(2, min(len(one.title) / 3, 4))
        or len(draft.words & one.words) >= max(2, 0.4 * len(draft.words))
        for one in known
    )


def _same_place(one: Draft, other: Draft) -> bool:
    a, b = one.parsed.finding, other.parsed.finding
    if not (a.file and b.file and a.start_line and b.start_line and same_file(a.file, b.file)):
        return False
    return a.start_line <= (b.end_line or 0) and b.start_line <= (a.end_line or 0)


def _likeness(repeat: Draft, original: Draft) -> float:
    a, b = repeat.parsed.finding, original.parsed.finding
    size = max(len(repeat.title), 2)
    in_title = len(repeat.title & original.title) / max(min(size, len(original.title)), 2)
    likeness = max(in_title, 0.75 * len(repeat.title & original.words) / size)
    if repeat.selected.table and repeat.number and repeat.number == original.number:
        likeness += 0.35 if repeat.number.isdigit() else 1
    if _same_place(repeat, original):
        return likeness + 0.4
    if a.file and b.file and (not same_file(a.file, b.file) or (a.start_line and b.start_line)):
        return likeness - 0.3
    return likeness


def _complete(original: Draft, repeat: Draft, likeness: float) -> None:
    """A summary's row often has the place or the severity that the details leave out."""
    if repeat.selected.table is None or likeness < 0.7:
        return
    finding, row = original.parsed.finding, repeat.parsed.finding
    mentions = (*original.parsed.mentions, *repeat.parsed.mentions)
    if row.file and (not finding.file or (row.start_line and not finding.start_line)):
        file = finding.file if finding.file and same_file(finding.file, row.file) else row.file
        finding = replace(finding, file=file, start_line=row.start_line, end_line=row.end_line)
        mentions = (*repeat.parsed.mentions, *original.parsed.mentions)
    finding = replace(
        finding, severity=finding.severity or row.severity, cwe=finding.cwe or row.cwe
    )
    original.parsed = ParsedFinding(finding, mentions=tuple(dict.fromkeys(mentions)))
