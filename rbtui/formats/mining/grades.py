"""A bug's severity, from a tracker's word or number, a CVSS score or a CVSS vector."""

import math
import re

from rbtui.formats.common.node import fold
from rbtui.formats.common.vocabulary import severity_of, severity_of_score

_GRADES = {
    **dict.fromkeys(("urgent", "immediate", "important", "s1", "sev1", "1"), "high"),
    **dict.fromkeys(("normal", "s2", "sev2", "2"), "medium"),
    **dict.fromkeys(("negligible", "s3", "s4", "sev3", "sev4", "3", "4"), "low"),
}
_VECTOR = re.compile(r"(?:CVSS:([\d.]{3})/)?((?:[A-Za-z]{1,3}:[A-Za-z]{1,5}/?){6,40})")
_VERSION = re.compile(
    r"cvss ?v[234](?:\.\d)?|cvss ?[234](?:\.\d)?(?=:| +\d)|cvss:\d\.\d/", re.IGNORECASE
)
_SCORE = re.compile(r"(?<![\w.,/])(10|\d)(?:[.,](\d\d?))?(?![\w.,])")
# The weights of CVSS 3.1, section 7.4.
_EXPLOITABILITY = {
    "AV": {"N": 0.85, "A": 0.62, "L": 0.55, "P": 0.2},
    "AC": {"L": 0.77, "H": 0.44},
    "PR": {"N": 0.85, "L": 0.62, "H": 0.27},
    "UI": {"N": 0.85, "R": 0.62},
}
_PRIVILEGES_ACROSS_SCOPES = {"PR": {"N": 0.85, "L": 0.68, "H": 0.5}}
_IMPACT = {"H": 0.56, "L": 0.22, "N": 0.0}


def _base_score(vector: str) -> float | None:
    """Of a CVSS 3 vector. Those of other versions lack one of its metrics."""
    metrics = dict(part.partition(":")[::2] for part in vector.upper().split("/"))
    try:
        changed = {"C": True, "U": False}[metrics["S"]]
        weights = _EXPLOITABILITY | (_PRIVILEGES_ACROSS_SCOPES if changed else {})
        ease = 8.22 * math.prod(weights[name][metrics[name]] for name in weights)
        harm = 1 - math.prod(1 - _IMPACT[metrics[name]] for name in "CIA")
    except KeyError:
        return None
    impact = 7.52 * (harm - 0.029) - 3.25 * (harm - 0.02) ** 15 if changed else 6.42 * harm
    score = min((impact + ease) * (1.08 if changed else 1), 10) if impact > 0 else 0
    return math.ceil(round(score * 10, 4)) / 10


def cvss_score(text: str) -> float | None:
    """The score as it is written, else that of the first vector that can be worked out."""
    text = text[:1000]
    if written := _SCORE.search(_VERSION.sub(" ", _VECTOR.sub(" ", text))):
        return float(f"{written[1]}.{written[2] or 0}")
    scores = (_base_score(vector) for _, vector in _VECTOR.findall(text))
    return next((score for score in scores if score is not None), None)


def is_score(text: str) -> bool:
    """Whether a severity is a CVSS score for sure, and no rank from 1 to 5."""
    score = cvss_score(text)
    return score is not None and (score > 5 or not score.is_integer() or "AV:" in text)


def grade_of(text: str, scored: bool = False) -> str | None:
    """Also from `2 - High` and `severity::high`. If `scored`, a number is a CVSS score."""
    parts = re.split(r"[\s:/(),-]+", text[:200])
    if word := severity_of(text) or next(filter(None, map(severity_of, parts)), None):
        return word
    if scored and (score := cvss_score(text)) is not None:
        return severity_of_score(score)
    return _GRADES.get(fold(text.removesuffix(".0")))
