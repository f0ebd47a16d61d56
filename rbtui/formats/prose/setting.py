"""What the titles above a block, and its own form, say of it."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from rbtui.formats.common.places import find_lines
from rbtui.formats.prose.file_names import is_file, leading_place, places_in
from rbtui.formats.prose.labels import Labelled
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.titles import read_title, severity_in, without_bold
from rbtui.formats.prose.wording import (
    is_settled,
    is_ticked,
    only_praises,
    says_nothing_found,
    tone,
)

_ONE_FAULT = re.compile(
    r"(?:\w+ ){0,2}(?:bug|issue|problem|concern|risk|suggestion|nit|vulnerability|limitation|typo)"
    r"(?: \(\w+\))?(?::| [-–—]) +\S",
    re.I,
)
_LOGGED = re.compile(r"\[?(?:error|fatal|warn(?:ing)?|info|note)\b", re.I)
_TO_DO = re.compile(r"before merg|\b(?:changes|fixes)\b", re.I)
# `Security improvements`, among a change's merits, are ones that it has made.
_ACHIEVED = re.compile(
    r"^(?!(?:suggested|potential|possible|recommended|minor)\b)\w+ (?:improvements|enhancements|"
    r"fixes)",
    re.I,
)
_REMARKS = re.compile(r"concerns|weaknesses|nit(?:pick)?s|suggestions|for improvement", re.I)
_STILL_OPEN = re.compile(
    r"\b(?:still|unresolved|not (?:yet )?(?:fixed|addressed|resolved))\b|❌", re.I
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


def at_least(setting: Setting, repeats: Repeats) -> Setting:
    return replace(setting, repeats=max(setting.repeats, repeats))


def setting_in(block: TextBlock, setting: Setting) -> Setting:
    holds, generic = section_of(block.text)
    title = read_title(block.text)
    file = file_of(block)
    if file and holds is Holds.BACKGROUND:
        holds = Holds.UNKNOWN
    if holds in (Holds.TOPIC, Holds.UNKNOWN):
        is_apart = setting.holds is Holds.BACKGROUND and block.is_real_heading
        holds = Holds.TOPIC if is_apart else setting.holds
        if title.severity or (
            holds is Holds.TOPIC and block.is_real_heading and tone(title.text) < 0
        ):
            holds = Holds.FINDINGS
        if is_ticked(block.text) and holds is Holds.TOPIC and not generic:
            holds = Holds.BACKGROUND
    elif (setting.holds is Holds.RESOLVED and not _STILL_OPEN.search(block.text)) or (
        setting.holds in (Holds.PRAISE, Holds.BACKGROUND) and _ACHIEVED.search(title.text)
    ):
        holds = setting.holds
    elif (
        holds is Holds.RECAP
        or (holds is Holds.ADVICE and setting.holds is Holds.BACKGROUND)
        or (
            holds is Holds.FINDINGS
            and setting.holds is Holds.BACKGROUND
            and not block.is_real_heading
        )
    ):
        setting = at_least(setting, Repeats.LIKELY)
    elif setting.holds is Holds.RECAP and _REMARKS.search(title.text):
        setting = replace(setting, repeats=Repeats.MAYBE, section=None)
    elif holds is Holds.ADVICE or (
        holds is Holds.FINDINGS and (setting.holds is Holds.BACKGROUND or _TO_DO.search(block.text))
    ):
        setting = at_least(setting, Repeats.MAYBE)
    severity = title.severity or (severity_in(title.text) if holds is Holds.FINDINGS else None)
    return replace(
        setting,
        holds=holds,
        severity=severity
        or (title.marked if holds is Holds.FINDINGS else None)
        or setting.severity,
        file=file or setting.file,
        subject=title.text if generic else setting.subject,
        section=setting.section if setting.repeats and setting.section else block,
    )


def setting_after(lead_in: TextBlock, setting: Setting) -> Setting:
    """The setting of a list after a line such as `I found two problems:`."""
    words = re.split(r"[.!?] ", without_bold(lead_in.text[-300:]))[-1].lower()
    if setting.holds in NO_FINDINGS or says_nothing_found(words):
        return setting
    if re.search(r"\b(?:good|well|liked?|strengths|positives?)\W*+$|good shape", words):
        return replace(setting, holds=Holds.PRAISE)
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
    """The one file that a title is about."""
    named = [block.text, *(one.value for one in own_labels(block) if one.kind == "place")]
    files = {one.file for text in named for one in places_in(text[:500]) if is_file(one)}
    return files.pop() if len(files) == 1 else ""


def only_names_a_file(block: TextBlock) -> bool:
    place = leading_place(read_title(block.text).text)
    if place and not place.location.start_line:
        return not re.search(r"\w", re.sub(r"\([^()]*+\)", "", place.rest))
    return bool(re.match(r"(?i)(?:changes|review|issues) (?:in|of|to) \S+$", block.text))


def stands(block: TextBlock, setting: Setting) -> bool:
    if setting.holds in NO_FINDINGS:
        return setting.holds is Holds.RESOLVED and bool(_STILL_OPEN.search(block.text[:200]))
    title = read_title(block.text).text
    if any(one.kind == "severity" and says_nothing_found(one.value) for one in own_labels(block)):
        return False
    return not (
        is_settled(title.partition("\n")[0], block.prose.rstrip())
        or is_ticked(block.text)
        or only_praises(title, block.prose)
        or says_nothing_found(title or block.prose.strip())
    )
