"""What a commit's message says about why it was made."""

import re
from typing import Literal, TypeAlias

# "upkeep" is anything that says that it is no fix; "unknown" says neither.
Intent: TypeAlias = Literal["fix", "revert", "upkeep", "unknown"]


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-])(?:{pattern})(?![\w(])", re.IGNORECASE)


_NUMBER = re.compile(r"(?:\s*\([#!]\d+\))+\.?$")
_TICKET = re.compile(r"^(?:\[?[A-Z][A-Z0-9]+-\d+\]?|\[?#\d+\]?)[: -]*")
_PREFIX = re.compile(r"(?P<kind>[\w/.-]+) ?(?:\((?P<scope>[^)]*)\))?!?:\s*|\[(?P<tag>[^]]+)\]:?\s*")
_FIX_KINDS = _words(r"fix(?:e[sd])?|bug|bug ?fix|hotfix|security|sec")
_OTHER_KINDS = _words(
    r"feat(?:ure)?|enhance(?:ment)?|enh|refactor(?:ing)?|perf|style|chore|docs?|tests?|ci|build"
    r"|deps(?:-dev)?|release|lint|cleanup|wip|examples?|benchmarks?"
)
_OTHER_SCOPES = _words(r"docs?|readme|tests?|ci|deps(?:-dev)?|lint|style|examples?|benchmarks?")
_CHORES = _words(
    r"typos?|spelling|misspell\w*|grammar|wording|lint(?:s|er|ers|ing)?|eslint|prettier|gofmt"
    r"|rustfmt|clippy|flake8|pylint|mypy|ruff|pep ?8|go vet|staticcheck|jsdoc|docstrings?|docs?"
    r"|documentation|readme|changelog|flaky|flakes?|ci|nits?|merge conflicts?|bad merge|rebase"
    r"|unused|unnecessary|deprecat\w+|dead code|code style|coding style|help (?:text|message)"
    r"|type (?:hint|annotation)s?|isort"
    r"|(?:compiler?|compilation|build) (?:warning|error)s?"
    r"|(?:failing|broken|unit|integration|in) tests?"
    r"|fix\w* (?:up )?(?:the |a |some |code |misleading |outdated |stale )?(?:tests?|specs?"
    r"|comments?|format(?:ting)?|whitespace|style|styling|warnings?|typing|naming|names|imports)"
    r"(?= *$| in | and | for | of | on | after | across |[,.])"
)
_UPKEEP_VERBS = re.compile(
    r"(?:refactor|renam|reformat|format|restructur|reorgani[sz]|clean|tidy|simplif|extract|bump"
    r"|upgrad|migrat|implement|introduc|rewrit|rework|redesign|document|optimi[sz]|speed|reland"
    r"|reapply|release|merge|support|improv|enhanc|polish|tweak)\w*\b",
    re.IGNORECASE,
)
_ADDS = re.compile(r"add(?:s|ed|ing)?\b(?! (?:an? |the )?missing)", re.IGNORECASE)
_SAYS_FIX = _words(
    r"(?:bug|hot)?fix(?:e[sd]|ing)?(?![- ](?:width|size|point|length))|bugs?|regression"
    r"|cve-\d+-\d+|vulnerabilit(?:y|ies)"
)
_SAYS_FAULT = _words(
    r"crash\w*|panic\w*|segfault\w*|deadlock\w*|leak\w*|race(?: condition)?|overflow\w*|underflow"
    r"|off[- ]by[- ]one|use[- ]after[- ]free|double[- ]free|injection|xss|traversal|npe"
    r"|(?:null|nil) (?:pointer|deref\w*)|infinite (?:loop|recursion)|divi\w+ by zero|corrupt\w*"
    r"|incorrect(?:ly)?|wrong(?:ly)?|broken|hangs?|out[- ]of[- ](?:bounds|range)"
)
_REPAIRS = re.compile(
    r"(?:correct|repair|prevent|guard|add(?:s|ed)? (?:an? |the )?missing)(?:s|ed)?\b", re.IGNORECASE
)
# Features close issues too, so the body counts only under a subject that adds nothing.
_EXPLAINS_FIX = re.compile(
    r"^fixes:? +(?:\S*#\d+|\S*/issues/\d+|[0-9a-f]{7,40}\b)|\bfix\w* (?:an?|the) (?:\w+ )?"
    r"(?:bug|regression|crash|panic|race|leak)\b",
    re.IGNORECASE | re.MULTILINE,
)
_EXTENDS = re.compile(
    r"(?:allow|enable|creat|expos|provid|offer|show|display|print|includ|new|make|let|updat|chang"
    r"|remov|replac|switch|mov)\w*\b",
    re.IGNORECASE,
)
_FIX_BRANCH = re.compile(r"(?:^|/)(?:bug|bugfix|hotfix|fix)[/_-]", re.IGNORECASE)
_REFORMATS = _words(
    r"^re-?(?:format|indent)\w*|^style(?=[:(])|code formatting|(?:run|apply|with) (?:prettier"
    r"|gofmt|rustfmt|clang-format|black|(?:the )?formatter)"
)
_TRAILER = re.compile(
    r"^(?:[\w-]+-by:|change-id:|see merge request|\(cherry picked|this reverts |reverts \S*#"
    r"|(?:fix(?:es|ed)?|close[sd]?|resolves?|refs?|see|related(?: to)?):? +(?:\S*#\d+|http\S+)\W*$"
    r"|-{3,}$|[-*] \[[ x]\]|#+ )",
    re.IGNORECASE,
)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LONGEST_EXPLANATION = 700


def intent(subject: str, branch: str = "", body: str = "") -> Intent:
    subject = _TICKET.sub("", subject[:300].strip())
    if re.match(r"revert\b", subject, re.IGNORECASE):
        return "upkeep" if subject.lower().count("revert") > 1 else "revert"
    declared = False
    if prefix := _PREFIX.match(subject):
        kind = prefix["kind"] or prefix["tag"]
        if _OTHER_KINDS.fullmatch(kind) or _OTHER_SCOPES.fullmatch(prefix["scope"] or ""):
            return "upkeep"
        declared = bool(_FIX_KINDS.fullmatch(kind))
        subject = subject[prefix.end() :]
    subject = _NUMBER.sub("", subject)
    fault = bool(_SAYS_FAULT.search(subject))
    if _CHORES.search(f"fix {subject}" if declared else subject) and not fault:
        return "upkeep"
    if _UPKEEP_VERBS.match(subject) and not fault:
        return "upkeep"
    if declared or _SAYS_FIX.search(subject):
        return "fix"
    if _ADDS.match(subject) or _UPKEEP_VERBS.match(subject):
        return "unknown"
    explained = _EXPLAINS_FIX.search(body[:2000]) and not _EXTENDS.match(subject)
    hinted = fault or explained or _REPAIRS.match(subject) or _FIX_BRANCH.search(branch)
    return "fix" if hinted else "unknown"


def reformats(subject: str) -> bool:
    """Whether the commit only lays out code that others wrote."""
    return bool(_REFORMATS.search(subject[:300])) and intent(subject) != "fix"


def fix_message(subject: str, body: str) -> str:
    """The subject and the start of the explanation, without what tools appended."""
    subject = _NUMBER.sub("", subject.strip()[:1000])
    lines = (line.strip() for line in _HTML_COMMENT.sub("", body[:10_000]).splitlines())
    text = "\n".join(line for line in lines if not _TRAILER.match(line))
    kept: list[str] = []
    for paragraph in map(str.strip, re.split(r"\n{2,}", text)):
        if paragraph.startswith("* ") and "\n* " not in paragraph:  # a squashed commit's subject
            if kept:
                break
        elif paragraph and paragraph != subject:
            kept.append(paragraph if "```" in paragraph else re.sub(r"\n(?![-*] )", " ", paragraph))
    return "\n\n".join([subject, shortened("\n\n".join(kept[:2]))]).strip()


def shortened(explanation: str) -> str:
    if len(explanation) <= _LONGEST_EXPLANATION:
        return explanation
    start = explanation[:_LONGEST_EXPLANATION]
    return (start.rpartition(" ")[0] or start) + "…"
