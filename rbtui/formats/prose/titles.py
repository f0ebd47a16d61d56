"""A title's parts: its number, its severity, and the words that remain."""

import re
from functools import lru_cache
from typing import NamedTuple

from rbtui.formats.common.vocabulary import severity_of

_EMOJI = (
    r"\u2139\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff"
)
_DECORATION = re.compile(rf"(?:[\s{_EMOJI}]|\[[ xX]\]|:[a-z_]{{3,25}}:|\d\ufe0f?\u20e3)*+")
_MARKS = {"high": "🔴🚨⛔🛑🟥", "medium": "🟡🟨", "low": "🟢🔵⚪🟩🟦"}
# Reviews' own ways to rank, besides the words that every format knows. The first that fits holds.
_RANKS = {
    "low": "non[- ]?block(?:ing|ers?)|nice[- ]to[- ]haves?|optional|nits|nitpicks|suggestions?|"
    "cosmetic|polish|could fix|baj[oa]s?|baix[oa]s?|menor(?:es)?|mineurs?|niedrig|低|轻微|軽微|"
    "낮음",
    "high": "must[- ](?:be )?(?:fix|address)(?:ed)?|blocking|blockers|crit|cr[ií]tic[oa]s?|"
    "critiques?|kritisch|alt[oa]s?|hoch|严重|关键|致命|高|重大|심각|높음",
    "medium": "should[- ](?:be )?(?:fix|address)(?:ed)?|important|warnings|m[eé]di[oa]s?|moyens?|"
    "importantes?|mittel|中等?|중간",
}
_RANK = re.compile(
    "|".join(rf"(?P<{level}>\b(?:{words})\b)" for level, words in _RANKS.items()) + r"|\w++", re.I
)
# Elsewhere in a title these are ordinary words.
_ONLY_AS_TAG = ("error", "note", "information", "hint")
_NOUN = r"(?:issue|finding|bug|vuln(?:erability)?|problem|concern|comment|item|问题|問題)"
_NUMBER = re.compile(
    rf"(?:(?P<named>P\d[.-]\d{{1,2}}|{_NOUN} ?#?\d{{1,3}}(?:\.\d{{1,2}}|[a-h]\b)?|"
    rf"\[(?-i:(?!P\d\])[A-Z]{{1,6}}-?\d{{1,3}})\]|"
    r"(?-i:(?!P\d\b|CWE|UTF|SHA|MD5|PR|ISO|AES|HTTP|ES\d|S3|EC2)"
    r"[A-Z]{1,8}(?:-[A-Z]{1,5})?-?\d{1,3}[a-z]?))"
    r"(?:[.:)：]|(?= )|$)|#?(?P<plain>\d{1,3}(?:\.\d{1,2}){1,2}(?= )|\d{1,3}(?:\.\d{1,2})?"
    r"(?=[.):、](?!\d)| [-–—·] )|(?<=#)\d{1,3}\b|(?-i:[A-Ha-h])(?=[.)] ))[.):、]?)\s*+(?:[-–—·|"
    r":]\s)?",
    re.I,
)
_TAG_WORDS = (
    r"(?:severity|priority|risk|issue|bug|impact|finding|level|严重度|严重程度|优先级|severidade?)"
)
_LEADING_TAG = re.compile(
    r"!\[(?P<badge>[^\]]{0,40})\]\([^()]{0,300}\)|"
    r"[\[(【](?P<bracket>[^\[\]()】]{1,40})[\])】](?!\()|"
    rf"`(?P<code>[\w -]{{2,14}})`|(?P<word>[\w-]{{1,14}}(?:[ /](?:{_TAG_WORDS}|fix|\w{{3,6}}))?"
    r")(?: \([^()]{1,30}\))?(?:[:：]|(?<=P\d)\.(?= )| ?[–—―·|]| --? |$)|"
    r"(?P<capitals>(?-i:[A-Z]{3,8}|P\d)) ",
    re.I,
)
_LATER_TAG = re.compile(
    r"[\[(]([^\[\]()]{1,40})[\])]|(?: [-–—|·] |severity: |[🔴🟠🟡🟢] )([^-–—|·]{1,24})$", re.I
)
_FILLER = re.compile(rf"\b(?:{_TAG_WORDS}|badge)\b|[\W\d_]", re.I)


class Title(NamedTuple):
    text: str
    number: str = ""  # "3" or "sec2"
    named: bool = False  # the number says that this is a finding: `Issue 3`, `SEC-2`
    severity: str | None = None  # from a word
    marked: str | None = None  # from an emoji, which reviews use less consistently
    tags: tuple[str, ...] = ()


def without_bold(text: str) -> str:
    parts = text.split("`")
    parts[::2] = [part.replace("**", "") for part in parts[::2]]
    return "`".join(parts)


def undecorated(text: str) -> str:
    """From its first word on."""
    lead = _DECORATION.match(text)
    return text[lead.end() if lead else 0 :]


def severity_in(words: str) -> str | None:
    """The first severity that a label's value or a section's title names."""
    for word in _RANK.finditer(re.sub(r"(?i)(?:high|low)[- ]level", "", words[:200])):
        if word.lastgroup:
            return word.lastgroup
        if word[0].lower() not in _ONLY_AS_TAG and (severity := severity_of(word[0])):
            return severity
    return None


def marked_severity(text: str) -> str | None:
    return next((level for level, marks in _MARKS.items() if set(marks) & set(text)), None)


def tag_severity(tag: str) -> str | None:
    """Of `High`, `P1 Badge` or `Major, security`, but not of `high memory use`."""
    for part in re.split(r"[,;/·|(]|\]\[", tag):
        word = _RANK.search(undecorated(re.sub(rf"(?i)\b{_TAG_WORDS}\b:?", "", part)))
        rest = _FILLER.sub("", word.string[word.end() :]) if word else ""
        severity = word and (word.lastgroup or severity_of(word[0]))
        if severity and (not rest or severity_of(rest)):
            return severity
    return None


@lru_cache(maxsize=1024)
def read_title(line: str) -> Title:
    text = undecorated(without_bold(line).strip())
    number, named, severity, tags = "", False, None, []
    for _ in range(4):
        if not number and (match := _NUMBER.match(text)):
            named = bool(match["named"])
            number = number_key(match["named"] or match["plain"])
            prefix = re.match(r"P\d|[A-Z]{3,}", match["named"] or "")
            severity = severity or (severity_in(prefix[0]) if prefix else None)
        elif (match := _LEADING_TAG.match(text)) and (
            (stated := tag_severity(tag := match[match.lastgroup or 0]))
            or (match["bracket"] and "." not in tag)
            or match["badge"]
        ):
            severity = severity or stated
            tags.append(tag)
        else:
            break
        text = undecorated(text[match.end() :].lstrip(" :-–—·|"))
    for later in _LATER_TAG.finditer(text[:300].partition("\n")[0]):
        tag = later[1] or later[2]
        if not severity and undecorated(tag).lower() not in _ONLY_AS_TAG:
            severity = tag_severity(tag)
    return Title(text, number, named, severity, marked_severity(line[:200]), tuple(tags))


def number_key(number: str) -> str:
    """One spelling for `Issue #3`, `#3` and `3.`, and for `SEC-02` and `[SEC2]`."""
    number = re.sub(rf"(?i)^{_NOUN}(?= |#)", "", number.strip("*[] "))
    return re.sub(r"(?<![\d.])0+(?=\d)|[^\w.]", "", number.lower()).rstrip(".")
