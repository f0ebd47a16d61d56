"""What the titles above a block, and its own form, say of it."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from rbtui.formats.common.places import find_lines
from rbtui.formats.prose.file_names import is_file, leading_place, places_in
from rbtui.formats.prose.labels import Labelled
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import ASIDE, Holds, section_of
from rbtui.formats.prose.titles import read_title, severity_in, without_bold
from rbtui.formats.prose.wording import (
    is_mended,
    is_ticked,
    says_none,
    says_nothing_found,
    tone,
    withdraws,
)

_ONE_FAULT = re.compile(
    r"(?:\w+ ){0,2}(?:bug|issue|problem|concern|risk|suggestion|nit|vulnerability|limitation|typo)"
    r"(?: \(\w+\))?(?::| [-–—]) +(?!(?:low|medium|high)$)\S",
    re.I,
)
_LOGGED = re.compile(r"\[?(?:error|fatal|warn(?:ing)?|info|note)\b", re.I)
_TO_DO = re.compile(r"before merg|\b(?:changes|fixes)\b", re.I)
# `Security improvements`, among a change's merits, are ones that it has made.
_ACHIEVED = re.compile(
    r"^(?!(?:suggested|potential|possible|recommended|minor)\b)(?:\w+ ){1,3}"
    r"(?:improvements|enhancements|fixes)",
    re.I,
)
_REMARKS = re.compile(r"concerns|weaknesses|nit(?:pick)?s|suggestions|for improvement", re.I)
_STILL_OPEN = re.compile(
    r"\b(?:still|unresolved|not (?:yet )?(?:fixed|addressed|resolved))\b|❌", re.I
)
FIXED = re.compile(r"\bfixed\b|\bfixes (?:applied|made)|(?:found|identified) \S+ resolved", re.I)
_ABOUT_THE_REVIEW = re.compile(
    r"\b(?:review|audit|report|revue|revis\w+)\b|审查|レビュー|리뷰", re.I
)
NO_FINDINGS = (Holds.PRAISE, Holds.RESOLVED)


class Repeats(IntEnum):
    """How likely a part of a review is to say again what another part has said."""

    NO = 0
    MAYBE = 1
    LIKELY = 2


@dataclass(frozen=True, slots=True)
class Setting:
    """What the titles above a block say of it."""

    holds: Holds = Holds.TOPIC
    repeats: Repeats = Repeats.NO
    severity: str | None = None
    file: str = ""
    subject: str = ""
    section: TextBlock | None = None
    follows_up: bool = False  # what is marked as fixed is then an earlier review's finding
    fixed_here: bool = False  # the section lists what this review found and fixed
    series: frozenset[TextBlock] = frozenset()  # findings by the company that they are in


def at_least(setting: Setting, repeats: Repeats) -> Setting:
    return replace(setting, repeats=max(setting.repeats, repeats))


def setting_of_review(block: TextBlock, setting: Setting, is_first: bool) -> Setting | None:
    """Under the title of the whole review, whose words say little. None under another heading."""
    holds = section_of(block.text).holds
    has_sections = any(one.is_real_heading and not one.labels for one in block.children)
    is_about_review = _ABOUT_THE_REVIEW.search(block.text) and (is_first or block.rank == 1)
    is_above_all = is_first and has_sections and (block.rank == 1 or holds is Holds.RECAP)
    clues = bool(is_about_review) + is_above_all
    if clues < (2 if read_title(block.text).number else 1):
        return None
    if holds is not Holds.FINDINGS or has_sections:
        holds = Holds.TOPIC
    # `Review of a.py` is about that file. A longer title is the change's, and names one in passing.
    is_short = len(block.text.split()) < 7 or leading_place(block.text)
    return replace(setting, holds=holds, file=file_of(block) if is_short else "")


def setting_in(block: TextBlock, setting: Setting) -> Setting:
    holds, generic = section_of(block.text)
    title = read_title(block.text)
    file = file_of(block)
    is_in_summary = setting.holds is Holds.BACKGROUND
    section = setting.section if setting.repeats and setting.section else block
    if holds in (Holds.TOPIC, Holds.UNKNOWN) or (file and holds is Holds.BACKGROUND):
        holds = Holds.TOPIC if is_in_summary and block.is_real_heading else setting.holds
        complains = block.is_real_heading and tone(ASIDE.sub("", title.text)) < 0
        passes = any(one.kind == "status" and is_mended(one.value) for one in own_labels(block))
        if title.severity or (holds is Holds.TOPIC and complains):
            holds = Holds.FINDINGS
        elif (passes and holds is Holds.TOPIC) or (
            holds in (Holds.TOPIC, Holds.FINDINGS, Holds.ADVICE) and is_ticked(block.text)
        ):
            holds = Holds.TOPIC if generic else Holds.BACKGROUND
    elif (
        (setting.holds is Holds.RESOLVED and not _STILL_OPEN.search(block.text))
        or (setting.holds is Holds.PRAISE and not generic)
        or (setting.holds in (Holds.PRAISE, Holds.BACKGROUND) and _ACHIEVED.search(title.text))
    ):
        holds = setting.holds
    elif holds is Holds.RECAP or (is_in_summary and holds is Holds.ADVICE):
        setting = at_least(setting, Repeats.LIKELY)
    elif is_in_summary and holds is Holds.FINDINGS:
        setting = at_least(setting, Repeats.MAYBE if block.is_real_heading else Repeats.LIKELY)
    elif setting.holds is Holds.RECAP and holds is Holds.FINDINGS and _sets_out_findings(block):
        setting, section = replace(setting, repeats=Repeats.NO), block
    elif setting.holds is Holds.RECAP and _REMARKS.search(title.text):
        setting, section = replace(setting, repeats=Repeats.MAYBE), block
    elif holds is Holds.ADVICE or (holds is Holds.FINDINGS and _TO_DO.search(block.text)):
        setting = at_least(setting, Repeats.MAYBE)
    rank = (severity_in(title.text) or title.marked) if holds is Holds.FINDINGS else None
    return replace(
        setting,
        holds=holds,
        severity=title.severity or rank or setting.severity,
        file=file or setting.file,
        fixed_here=setting.fixed_here or bool(FIXED.search(title.text) and not setting.follows_up),
        subject=title.text if generic else setting.subject,
        section=section,
    )


def _sets_out_findings(block: TextBlock) -> bool:
    """With labelled parts, which a recap does without."""
    return block.is_real_heading and sum(len(own_labels(one)) > 1 for one in block.walk()) > 1


def setting_after(lead_in: TextBlock, setting: Setting) -> Setting:
    """The setting of a list after a line such as `I found two problems:`."""
    words = re.split(r"[.!?] ", without_bold(lead_in.text[-300:]))[-1].lower()
    if setting.holds in NO_FINDINGS or says_nothing_found(words):
        return setting
    if re.search(r"\b(?:good|well|liked?|strengths|positives?|sound)\W*+$|good shape", words):
        return replace(setting, holds=Holds.PRAISE)
    if re.match(r"(?:these|this) (?:\w+ ){1,2}(?:will|would)\b", words):
        return replace(setting, holds=Holds.BACKGROUND)
    faults = r"issues?|bugs?|problems?|concerns?|findings?|nits?|suggestions?|comments?|improve\w*"
    if re.search(rf"\b(?:{faults}|to (?:fix|address|consider))\b", words):
        if re.search(r"\b(?:fixes|fixed|addresses|addressed|resolve[sd])\b", words):
            return replace(setting, holds=Holds.RESOLVED)
        if setting.holds is Holds.BACKGROUND:
            setting = at_least(setting, Repeats.LIKELY)
        severity = severity_in(words) if len(words) < 40 and "no " not in words else None
        return replace(setting, holds=Holds.FINDINGS, severity=severity or setting.severity)
    describes = r"\b(?:this|the) (?:pr|change|patch|commit)\b|\b(?:checked|verified|ran|reviewed)\b"
    if setting.holds is not Holds.FINDINGS and re.search(describes, words):
        return replace(setting, holds=Holds.BACKGROUND)
    return setting


def own_labels(block: TextBlock) -> list[Labelled]:
    """Those of the block's parts. A label without a value has what stands under it."""
    return [
        label if label.value else label._replace(value=part.prose.partition("\n")[2])
        for part in block.children
        for label in part.labels
    ]


def is_remark(block: TextBlock) -> bool:
    return block.form in (BlockForm.ITEM, BlockForm.LEAD)


def has_title(block: TextBlock) -> bool:
    return block.form in (BlockForm.HEADING, BlockForm.LEAD, BlockForm.ITEM) and not block.labels


def is_marked(block: TextBlock) -> bool:
    """Whether its own form says that it is a finding, wherever it stands."""
    title = read_title(block.text)
    labels = [label for label in (*block.labels, *own_labels(block)) if label.value]
    kinds = {label.kind for label in labels}
    if any(label.kind == "severity" and severity_in(label.value) for label in labels):
        return len(kinds) > 1 or bool(block.text)
    if "problem" in kinds and kinds & {"place", "lines", "fix", "detail"}:
        return True
    if "fix" in kinds and kinds & {"place", "lines", "detail", "evidence"}:
        return True
    if section_of(block.text).generic and not title.named:
        return False
    if _LOGGED.match(block.text) and not gives_lines(block, Setting()):
        return False
    return bool((title.severity and len(title.text.split()) > 1) or _ONE_FAULT.match(title.text))


def gives_lines(block: TextBlock, setting: Setting) -> bool:
    """Whether its title, a label or its first words give lines."""
    first = next((one.text for one in block.children[:1] if one.form is BlockForm.TEXT), "")
    texts = [block.text, *(one.value for one in own_labels(block) if one.kind == "place")]
    return (
        any(one.start_line and is_file(one) for text in texts for one in places_in(text[:500]))
        or bool((place := leading_place(first)) and place.location.start_line)
        or bool(setting.file and find_lines(block.text[:60]))
        or any(one.kind == "lines" for one in own_labels(block))
    )


def file_of(block: TextBlock) -> str:
    """The file that a title starts with, or else the only one that it names.

    A document in an aside, as in `Style (per GUIDE.md)`, is what the code is measured against.
    """
    title = re.sub(r"\([^()]{1,80} \S{1,200}\.md\b[^()]{0,80}\)", "", block.text[:500])
    named = [title, *(one.value for one in own_labels(block) if one.kind == "place")]
    files = {one.file for text in named for one in places_in(text[:500]) if is_file(one)}
    if first := leading_place(read_title(block.text).text):
        return first.location.file
    return files.pop() if len(files) == 1 else ""


def only_names_a_file(block: TextBlock) -> bool:
    place = leading_place(read_title(block.text).text)
    if place and not place.location.start_line:
        return not re.search(r"\w", re.sub(r"\([^()]*+\)", "", place.rest))
    return bool(re.match(r"(?i)(?:changes|review|issues) (?:in|of|to) \S+$", block.text))


def cites_lines(block: TextBlock) -> bool:
    return any(one.start_line and is_file(one) for one in places_in(block.prose[:1000]))


def stands(block: TextBlock, setting: Setting) -> bool:
    """Whether it is neither praise, nor taken back, nor an earlier review's that is now fixed."""
    title, labels = read_title(block.text).text, own_labels(block)
    if setting.holds is Holds.RESOLVED:
        is_own = setting.fixed_here and (is_marked(block) or gives_lines(block, setting))
        return is_own or bool(_STILL_OPEN.search(block.text[:200]))
    if setting.holds is Holds.PRAISE:
        return False
    if section_of(block.text).generic and block.children and says_none(block.children[0].text):
        return False
    if any(one.kind == "severity" and says_nothing_found(one.value) for one in labels):
        return False
    if setting.follows_up and any(one.kind == "status" and is_mended(one.value) for one in labels):
        return False
    if not setting.follows_up and FIXED.search(title[:200]) and is_marked(block):
        return True
    return not (is_ticked(block.text) or withdraws(title, block.prose.strip()))
