"""Other tools' and people's words for severities, categories and verdicts."""

import re

from rbtui.core.labels import CATEGORIES, CONTEXTS, UNCLASSIFIED, parse_severity
from rbtui.formats.common.node import Node, fold


def _by_synonym(**synonyms: str) -> dict[str, str]:
    return {
        word: meaning.replace("_", "-")
        for meaning, words in synonyms.items()
        for word in words.split()
    }


_SEVERITIES = _by_synonym(
    high="blocker error fatal severe highest p0 p1",
    medium="major warning warn moderate med p2",
    low="minor info information informational note trivial nit nitpick hint lowest p3 p4",
)
_CATEGORIES = {fold(category): category for category in CATEGORIES} | _by_synonym(
    correctness="bug bugs defect codedefect logic bugrisk",
    security="securityvulnerability vulnerability injection sqlinjection commandinjection xss "
    "pathtraversal ssrf csrf",
    reliability="build ci dependencies errorhandling",
    maintainability="maintainabilityandreadability readability style codesmell",
    testing="test tests",
    documentation="doc docs",
    performance="perf",
    api_architecture="api architecture design",
    accessibility="a11y",
)
_CONTEXTS = {fold(context): context for context in CONTEXTS} | _by_synonym(
    diff_only="difflevel", diff_plus_related_files="filelevel", broader_project_context="repolevel"
)
_TRUE = "tp true truepositive valid yes y 1 10 t confirmed accepted real wahr vrai verdadero ja"
_FALSE = "fp false falsepositive invalid no n 0 00 f rejected falsch faux falso nein"
_VALIDITY = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_UNDECIDED = (
    "",
    "unknown",
    "unsure",
    "pending",
    "todo",
    "skip",
    "open",
    "na",
    "null",
    "none",
    "nan",
)
_SIGNS = dict.fromkeys("✓✔✅☑", True) | dict.fromkeys("✗✘❌✖", False)
_CWE = re.compile(r"\bcwe[-_ :/]?0*(\d{1,5})\b", re.IGNORECASE | re.ASCII)
_BARE_CWE = re.compile(r"(?:^|(?<=[,;]))\s?(?=[1-9])")


def severity_of(word: str) -> str | None:
    return parse_severity(fold(word)) or _SEVERITIES.get(fold(word))


def severity_of_score(score: float) -> str | None:
    """CVSS's bands; its critical is high."""
    return "high" if score >= 7 else "medium" if score >= 4 else "low" if score > 0 else None


def category_of(word: str) -> str | None:
    """One of the ten categories. A word that names none of them is `other`."""
    return (
        None if fold(word) in (*_UNDECIDED, UNCLASSIFIED) else _CATEGORIES.get(fold(word), "other")
    )


def context_of(word: str) -> str | None:
    return _CONTEXTS.get(fold(word))


def truth_of(word: str) -> bool | None:
    """Yes or no, true or false, tp or fp. None for any other word."""
    return _VALIDITY.get(fold(word))


def sign_of(word: str) -> bool | None:
    """True for a tick alone, and false for a cross."""
    return None if fold(word) else _SIGNS.get(word[:1])


def is_undecided(word: str) -> bool:
    return fold(word) in _UNDECIDED


def validity_of(node: Node) -> bool | None:
    """True, false or undecided. Any other word is refused: it must not pass as either."""
    word = fold(node.word())
    if word in _UNDECIDED:
        return None
    if word not in _VALIDITY:
        raise node.error(
            f"{node.word()[:40]!r} is neither true nor false",
            "Write tp or fp (or true or false, yes or no), or leave it blank for undecided.",
        )
    return _VALIDITY[word]


def cwes_in(*texts: str) -> list[str]:
    """The CWEs that the texts name, each as `CWE-78`."""
    return [f"CWE-{number}" for number in dict.fromkeys(_CWE.findall(" ".join(texts)))]


def cwes_in_column(text: str) -> list[str]:
    """In a column of CWEs, a bare number is one too."""
    return cwes_in(_BARE_CWE.sub(" CWE-", text))


def cwe_in(*texts: str) -> str | None:
    return next(iter(cwes_in(*texts)), None)
