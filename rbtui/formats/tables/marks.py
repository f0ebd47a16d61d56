"""What people have marked a row as: real, a false positive, a duplicate, or not decided yet."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from typing import Literal, NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.node import fold
from rbtui.formats.common.table import header_key
from rbtui.formats.common.vocabulary import is_undecided, severity_of, sign_of, truth_of
from rbtui.formats.tables.fields import Cell, Row, map_option

# Keys of a finding's `source`.
MARK, DUPLICATE = "mark", "duplicate"

# "listed" says only where the work stands. "dismissed" is false unless a reason says more.
Meaning = Literal["duplicate", "false", "undecided", "true", "dismissed", "unknown", "listed"]
_NOT_A = r"(?:nota|notan|not|no|non)(?:real)?(?:bug|issue|defect|problem|vulnerability|finding)s?"
_FALSE_POSITIVE = r"(?:false|falso|faux|falsch)(?:positives?|positivo|positif|positiv|alarms?)"
_PLAINLY_FALSE = rf"(?:confirmed|marked|markedas|closedas)?(?:{_FALSE_POSITIVE}|fps?|{_NOT_A})"
# Each is matched against a whole folded phrase.
_PHRASES: dict[Meaning, str] = {
    "duplicate": r"(?:closedas)?(?:duplicates?|duplicated|dupe?)(?:of.*|\d+)?",
    "false": rf"{_PLAINLY_FALSE}|false|rejected|reject|invalid|notvalid|incorrect|wrong|refuted"
    r"|disproved|disproven|bogus|hallucinat(?:ion|ed)|withdrawn|retracted|bydesign|asdesigned"
    r"|intended|intentional|(?:intended|expected)behaviou?r|work(?:s|ing)as(?:designed|intended|expected)"
    r"|not(?:applicable|exploitable|vulnerable|affected|real)|safe|benign|disagreed?|spurious|noise",
    "undecided": r"(?:possibl[ey]|probabl[ey]|likely|potential|suspected|maybe|proposed)"
    rf"(?:an?)?(?:{_FALSE_POSITIVE}|fp|notexploitable)|unconfirmed|unverified|untriaged|undecided"
    r"|not(?:confirmed|verified|reviewed|triaged|sure|reproducible)|unreviewed|unclear|unsure"
    r"|uncertain|inconclusive|disputed|plausible|tbd|pending|unknown|investigating|triage"
    r"|(?:needs?|awaiting|pending|under|to|in)(?:review|triage|verify|verification|investigation"
    r"|info|moreinfo)|(?:cannot|cant|couldnot|unableto)reproduce|worksforme|incomplete|outofscope"
    r"|ignored?|suppressed|muted|obsolete|usedintests",
    "true": rf"nota?{_FALSE_POSITIVE}|(?:confirmed)?truepositives?|tp|true|valid|validated"
    r"|confirmed"
    r"|verified|real|realbug|bug|correct|accepted|acknowledged|exploitable|vulnerable|reproduced"
    r"|(?:partially|partly)?(?:fixed|remediated|mitigated)|patched|addressed|willfix|tofix"
    r"|w(?:ont|illnot)(?:fix|do)|risk(?:accepted|acceptance)|accept(?:ed|able)?risk|deferred"
    r"|postponed",
    "dismissed": r"dismissed|declined|cancell?ed|discarded",
    "listed": r"open|opened|reopened|new|active|inactive|todo|backlog|assigned|triaged|reported"
    r"|inprogress|onhold|blocked|unresolved|unfixed|not(?:fixed|started)|outstanding|resolved"
    r"|closed|done|completed?|selectedfordevelopment",
}
_PATTERNS = {meaning: re.compile(pattern) for meaning, pattern in _PHRASES.items()}
_STRENGTH: tuple[Meaning, ...] = (
    *("duplicate", "false", "undecided", "true", "dismissed", "unknown", "listed"),
)
_VALID = {"true": True, "listed": True, "false": False, "dismissed": False}
_JOINT = r" (?:by|in|as|because|since|per) "
_PARTS = re.compile(rf"[,;:|/().\[\]\n]| [-–—] |[–—]|{_JOINT}", re.IGNORECASE)
_UNMISTAKABLE = re.compile(_PLAINLY_FALSE)
_USUALLY_A_MARK = re.compile(
    r"rejected|invalid|incorrect|wrong|withdrawn|dismissed|bydesign|worksasdesigned"
    r"|not(?:valid|exploitable)|dup(?:licate)?(?:(?:of\D{0,9})?\d+)?"
)
# Not at the dots and brackets of code.
_CLAUSES = re.compile(rf"[,;\n]|[.:](?: |\Z)| [-–—/(]|{_JOINT}", re.IGNORECASE)
_MENTION = re.compile(r"(?<!not a )(?<!not )(?<!no )\bfalse.positive", re.IGNORECASE)
_REMARKS = re.compile(r"note|comment|remark|response")
_KIND_NAMES = re.compile(r"categor|type|kind|rule")
_CODE_NAMES = re.compile(r"func|method|symbol|code|snippet|variable|param|module|component")
# These often hold a mark, and as often something else.
_JUDGEMENTS = re.compile(
    r"(?<!expected)(?<!actual)(?:assessment|result|conclusion|evaluation|judge?ment|review|response"
    r"|status|verdict|decision|resolution|outcome|triage(?:das)?|verification|validation"
    r"|classification|feedback)\Z"
)
# A column that asks whether the row is real, as `Is this a valid issue?` does.
_FAULT = "(?:bug|issue|finding|defect|vulnerability|problem)"
_IS_REAL = re.compile(
    rf"(?:(?:is|was)(?:this|it)?)?(?:an?)?(?:(?:valid|real|actual|true|genuine|legit(?:imate)?"
    rf"|confirmed|correct|exploitable){_FAULT}?|{_FAULT}(?:valid|real|confirmed|correct))"
    r"|is(?:this|it)an?(?:bug|issue|defect|problem)"
    r"|[a-z]{0,9}(?<!dis)agree[ds]?|(?:ground)?truth|label|tf|truefalse|keep|include"
)
_SET_ASIDE = ("outofscope", "suppressed", "ignored", "underreview", "disputed")
_TAG = re.compile(r"[\[(]([^\])]{2,30})[\])]")
_LAST_TAG = re.compile(rf"{_TAG.pattern}\.?\Z")
_OPENING_MARK = re.compile(r"false.positive ?(?::| [-–—] )", re.IGNORECASE)
_HEADING_NOISE = re.compile(r"(?:findings|(?<!non)issues|items|list|severity|priority|risk)?\d*\Z")


class RowMark(NamedTuple):
    valid: bool | None
    words: str = ""  # the column and its text, for the receipt
    duplicate: bool = False


class _CellMark(NamedTuple):
    field: str
    cell: Cell
    word: str
    meaning: Meaning

    def __str__(self) -> str:
        return f"{self.cell.name[:40]} {repr(self.word[:40]) if self.word else 'left blank'}"


@lru_cache(maxsize=1024)
def _meaning(text: str) -> Meaning:
    """Of `Closed`, and of `Inactive, False Positive` or `Rejected - the input is checked`."""
    parts = [fold(part) for part in (text, *_PARTS.split(text)[:20])]
    found = {name for name, words in _PATTERNS.items() if any(map(words.fullmatch, parts))}
    if "?" in text and found & {"false", "true", "duplicate"}:
        return "undecided"
    if found <= {"listed"} and _MENTION.search(text):
        return "unknown"
    return next((meaning for meaning in _STRENGTH if meaning in found), "unknown")


def _answer(word: str) -> bool | None:
    return sign_of(word) or truth_of(word)


def _validity(word: str) -> Meaning:
    if (answer := _answer(word)) is not None:
        return "true" if answer else "false"
    if sign_of(word) is False:
        return "false"
    if is_undecided(word) and (word.isascii() or fold(word)):
        return "undecided"
    meaning = _meaning(word)
    return "undecided" if meaning == "listed" else meaning


def _flag(word: str, meaning: Meaning) -> Meaning:
    """In a column that asks whether the row is a false positive, or a duplicate."""
    said = _meaning(word)
    if said not in ("unknown", "listed") and fold(word) not in ("true", "false"):
        return said
    answer = True if word.lower() == "x" else _answer(word)
    if answer is not None:
        return meaning if answer else "listed"
    if meaning == "duplicate" and any(map(str.isdigit, word)):
        return meaning  # the row that it repeats
    return "undecided" if word == "?" else "unknown"


def _stray(name: str, word: str) -> Meaning:
    """In a column that is not known to hold marks, only words that can mean nothing else."""
    key = header_key(name)
    if "falsepos" in key and not re.search(r"not|true|rate|risk|reason|likel", key):
        return _flag(word, "false") if len(word) < 10 else "unknown"
    if key in _SET_ASIDE and _flag(word, "false") == "false":
        return "undecided"
    if _IS_REAL.fullmatch(key) and _validity(word) == "false":
        return "false"
    if _JUDGEMENTS.search(key) and len(word) < 40 and _meaning(word) != "unknown":
        return _meaning(word)
    if _CODE_NAMES.search(key):
        return "listed"
    parts = [fold(part) for part in (*_CLAUSES.split(word)[:20], word)]
    marks = [part for part in parts if _UNMISTAKABLE.fullmatch(part)]
    if not _KIND_NAMES.search(key):
        marks += filter(_USUALLY_A_MARK.fullmatch, parts[:1] if _REMARKS.search(key) else parts)
    if marks and (len(word) < 60 or _UNMISTAKABLE.fullmatch(parts[0])):
        return "undecided" if "?" in word else _meaning(marks[0])
    doubted = _REMARKS.search(key) and (marks or _MENTION.search(word))
    return "unknown" if doubted else "listed"


def _heading_words(text: str) -> str:
    return _HEADING_NOISE.sub("", fold(text[:80]), count=1)


def heading_severity(text: str) -> str:
    """The grade in a heading such as `High severity`."""
    return word if severity_of(word := _heading_words(text)) else ""


def is_heading(text: str) -> bool:
    """Whether a row's only cell is a grade or a status, and so heads the rows under it."""
    return bool(heading_severity(text)) or _meaning(_heading_words(text)) != "unknown"


def marks_heading(text: str) -> bool:
    """Whether a name or a heading, such as `False positives (3)`, rejects its rows."""
    return _meaning(_heading_words(text)) in ("false", "duplicate", "dismissed")


def rejects(status: str) -> bool:
    return _meaning(status[:300]) == "false"


def is_tagged_false(message: str) -> bool:
    """As by `[false positive]` or `(not a bug)`, at either end."""
    tags = (_TAG.match(message), _LAST_TAG.search(message[-40:]))
    return any(tag and len(tag[1]) > 3 and _UNMISTAKABLE.fullmatch(fold(tag[1])) for tag in tags)


def _said(row: Row) -> Iterator[tuple[str, Cell, str, Meaning]]:
    """Each field, cell and text that says something, with its meaning."""
    for field in ("valid", "false_positive", "duplicate", "status"):
        for cell in row.filled(field):
            word = ", ".join(cell.words)[:300]
            if field in ("valid", "status"):
                yield field, cell, word, (_validity if field == "valid" else _meaning)(word)
            else:
                yield (
                    field,
                    cell,
                    word,
                    _flag(word, "duplicate" if field == "duplicate" else "false"),
                )
    for cell in row.named("status"):  # some write it for no status, and some for not applicable
        if header_key(cell.name) == "status" and str(cell.node.value).strip().lower() == "n/a":
            yield "status", cell, "N/A", "undecided"
    if "status" in row.mapped:
        return
    remarks = row.named("message") if row.has("title") else []
    others = [*row.unread(), *row.named("severity"), *row.named("category"), *row.named("reason")]
    for cell in [*others, *(one for one in remarks if _REMARKS.search(header_key(one.name)))]:
        if not cell.blank and (word := ", ".join(cell.words)[:300]):
            yield "status", cell, word, _stray(cell.name, word)
    for cell in (*row.named("title"), *row.named("message")):
        text = cell.node.value if isinstance(cell.node.value, str) else ""
        if is_tagged_false(text):
            yield "status", cell, "false positive", "false"
        elif tag := _TAG.match(text):
            yield "status", cell, tag[0], _stray("", tag[1])
        elif _OPENING_MARK.match(text) and not _REMARKS.search(header_key(cell.name)):
            yield "status", cell, text, "unknown"  # it may also report a bug in a checker


def _unclear(said: _CellMark) -> RbtuiError:
    return said.cell.node.error(
        f"{said.word[:40]!r} is neither true nor false",
        "Write confirmed, false positive, duplicate or undecided (in a column that asks a "
        f"question, yes or no), or leave such marks unread with {map_option(said.field, '')}.",
    )


def mark_of(row: Row, heading: str = "") -> RowMark:
    """A row that nothing marks is true, as its list says. A word that is unclear is refused."""
    said = list(starmap(_CellMark, _said(row)))
    if heading:
        repeats = _meaning(_heading_words(heading)) == "duplicate"
        under = Cell("under", row.node)
        said.append(_CellMark("status", under, heading, "duplicate" if repeats else "false"))
    affirming = [one for one in said if one.meaning == "true"]
    if row.has("valid") and not (row.filled("valid") or affirming):
        said.append(_CellMark("valid", row.named("valid")[0], "", "undecided"))
    statuses = set(row.named("status"))
    said = [one for one in said if one.meaning != "listed" or one.cell in statuses]
    if not said:
        return RowMark(True)
    strongest = min(said, key=lambda one: _STRENGTH.index(one.meaning))
    verdict = next((one for one in affirming if one.field == "valid"), None)
    if verdict and strongest.meaning == "false":
        raise row.node.error(
            f"{verdict} contradicts {strongest}",
            f"Correct one of them, or leave one unread with {map_option(strongest.field, '')}.",
        )
    if verdict and strongest.meaning == "undecided":
        strongest = verdict
    # A team's own statuses do no harm beside a verdict. A verdict that cannot be read does.
    for one in said:
        if one.meaning == "unknown" and (
            strongest.meaning == "unknown"
            or (strongest.meaning == "true" and one.field != "status")
        ):
            raise _unclear(one)
    return RowMark(_VALID.get(strongest.meaning), str(strongest), strongest.meaning == "duplicate")
