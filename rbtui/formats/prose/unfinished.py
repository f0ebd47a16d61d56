"""Whether an answer that reports no fault says that its review went wrong.

Words such as "failed" and "unavailable" mostly describe the code or its tests. So one counts only
where its subject is the reviewer, its tools, or the change that it was to read.
"""

import re

from rbtui.core.text import one_line
from rbtui.formats.prose.all_clear import CHECKS, LONGEST, without_verdicts
from rbtui.formats.prose.wording import any_of, failure_in

_CODE = re.compile(r"```.*?```|`(?!git |gh |bwrap:|sandbox-exec:)[^`\n]*+`", re.S)
_WRAP = re.compile(r"(?<=[^\n]{40})\r?\n(?=[^\s#|*>\d-])")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|\n")
_CLAUSE_END = re.compile(r"[,:(—]|\b(?:and|but|so|because|since|as|(?:al)?though)\b", re.I)
# What the code does in some case, or used to do.
_OF_THE_CODE = re.compile(r"\b(?:when(?:ever)?|if|whether|unless|previously)\b[^,]*+", re.I)
_OF_CHECKS = re.compile(rf"{CHECKS}|--check\b", re.I)

_NOT = r"(?:\w*n['’]t|\w* ?not|\w* ?never|(?:\w+ )?unable to|failed to)(?: able to)?"
_READ = (
    r"(?:read|inspect|examine?|review|assess|evaluate?|access|open|load|fetch|retrieve?|obtain|"
    r"locate?|determine|see|look(?:ed)? at)(?:ed)?"
)
_CHANGE = (
    r"(?:diff|patch|changes?|PR|pull request|commit|merge base|repo(?:sitory)?|checkout|workspace|"
    r"working tree|(?:changed|modified|remaining|source|other|any) files?|the code)"
)
_MEANS = (
    r"(?:review(?:er)?|analysis|inspection|agents|sandbox|shell|git|gh|tools?|commands|upstream|"
    r"(?:tool|shell|exec) calls?)"
)
# A word that ends in -s or -ed may be the verb, as in "The patch retries failed uploads".
_SUBJECT = rf"^(?:\S++ ){{0,5}}?(?:{_CHANGE}|{_MEANS})`? (?:\S++(?<!s)(?<!ed) ){{0,3}}?"
_WENT_WRONG = (
    r"(?:(?:is|are|was|were|been|remains|to be) (?:\w+ly )?(?:un(?:available|readable|reviewed)|"
    r"inaccessible|empty|blank|incomplete|inconclusive|too (?:large|big|long))|"
    r"(?:was|were|been) (?:denied|blocked|prevented|rejected|declined|truncated|omitted|"
    r"cut (?:short|off)|interrupted|aborted|cancell?ed|skipped|missing)|"
    rf"{_NOT} (?:be )?(?:available|accessible|possible|provided|{_READ}|completed?|finish|start)|"
    r"(?:failed|crashed|timed out|stopped|refused|exceeded)(?! \w+s\b)|"
    r"(?:blocked|denied|rejected) (?:every|each|all|my) (?:\w+ )?(?:command|call|read)s?|"
    r"refuses to diff|returned (?:[45]\d\d|an error|no output)|has no changes$)"
)
_TROUBLE = any_of(rf"{_SUBJECT}{_WENT_WRONG}")
_UNREAD = any_of(
    rf"(?:I(?:['’]m)? |^){_NOT} (?:[\w ]{{1,30}} or )?(?:\w+ly )?{_READ} (?:\S++ ){{0,2}}?{_CHANGE}"
)
_UNFINISHED = any_of(
    r"(?:found|fine) +so far|nothing to review|there (?:is|was) no diff|contains no files|"
    r"without (?:the diff|access)|(?:title|description) alone|I only (?:had|saw)|partial review|"
    rf"skipping review|{_READ} (?:only )?(\d++) of (?:the )?(?!\1\b)\d++|files reviewed: 0|"
    r"out of credits|(?:bwrap|sandbox-exec|^Error)(?=:)|^Error (?:when|executing)|"
    r"stream disconnected|(?:working tree|branch|HEAD) is identical to|"
    # A message of a few words, such as "Permission denied."
    r"^(?!no )(?:[a-z]++:? ){1,3}(?:error|denied|unavailable|exhausted|overloaded|expired|aborted|"
    r"skipped|incomplete)(?=[.:]|$)"
)


def unfinished_in(text: str) -> str:
    """Why no findings may not mean a clean review, if `text` gives a reason."""
    if failure := failure_in(text):
        return one_line(failure, 200)
    prose = _CODE.sub("…", _WRAP.sub(" ", text)).replace("**", "")
    for sentence in dict.fromkeys(_SENTENCE_END.split(prose)):
        if _tells_of_trouble(sentence[:LONGEST]):
            return f"it may not have reviewed the change: {one_line(sentence, 160)!r}"
    return ""


def _tells_of_trouble(sentence: str) -> bool:
    words = without_verdicts(sentence, "fine")
    clauses = [one.strip(" -*#>|`") for one in _CLAUSE_END.split(_OF_THE_CODE.sub("", words))]
    if any(map(_UNREAD.search, clauses)):
        return True
    if _OF_CHECKS.search(words):  # a sandbox often stops the tests, and not the review
        clauses = [one for one in clauses if re.search(_CHANGE, one) and not _OF_CHECKS.search(one)]
    elif _UNFINISHED.search(words):
        return True
    return any(map(_TROUBLE.search, clauses))
