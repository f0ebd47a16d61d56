"""Whether an answer that reports no fault may come from a review that was never finished.

The ways to say so have no end, so the harmless remarks are listed instead: a verdict, what the code
does, what was looked at, and which tests were run. Code is described in the present tense, and what
befell a review in the past.
"""

import re

from rbtui.core.text import one_line
from rbtui.formats.prose.all_clear import CHECKS, LONGEST, without_verdicts
from rbtui.formats.prose.wording import any_of, declares_clean, failure_in, tone

_NAMES = re.compile(r"```.*?```|`(?!git |gh )[^`\n]*+`|^Loaded cached credentials\.", re.S)
_WRAP = re.compile(r"(?<=[^\n]{40})\r?\n(?=[^\s#|*>\d-])")
_CLAUSE_END = re.compile(r"(?<=[.!?;]) |\n|, (?=(?:and|but|so|though|although|yet|as|with)\b)")
_PART = re.compile(r"^ *+(?:#++ |[-*] |\d++\. |\|)", re.M)
_DESCRIBES = re.compile(
    r"\W*+(?:(?:The|This|These) (?:[\w-]++ ){0,3}?(?:(changes)|change|patch|diff|commit|PR)|It) "
    r"(?:\w++ly |also )?(?!(?:is|are|was|were|has|have|had|could|can|cannot|did|between|you|range|"
    r"(?:contain|remain|exceed|seem|appear|look|lack|fail)s?|\w+ed)\b)(?(1)[a-z]+ |[a-z]+s )"
    r"|\W*+The (?:new|added|updated) |.*\b(?:correctly|properly|(?<!for )now|this \w+ adds)\b"
)
_LOOKED = re.compile(
    r"\W*+(?:What )?(?:I(?: also| have|['’]ve)? |The review )?(?:\w+ly )?(?:checked|reviewed|read|"
    r"traced|verified|confirmed|examined|inspected|analy[sz]ed|compared|looked|covered|found)\b"
    r"(?!.*(?:\b(?:only|not|but|before|until|out|\d+ of|0)\b|n['’]t))",
    re.I,
)
_OF_CHECKS = re.compile(rf"{CHECKS}|\b(?:behaviou?r|testing|compil\w+)\b|--check\b", re.I)
_OF_SEEING = any_of(r"read(?!-only)(?:ing)?|inspect\w*|examin\w+|review(?:ed)?|see|open")
# What becomes of code, or of a search for faults, may be told in the past too.
_HARMLESS_PAST = any_of(
    r"(?:(?:was|were|ha(?:s|ve) been) )?(?:not )?(?:\w+ly )?(?:(?:un)?changed|modified|affected|"
    r"touched|altered|introduced|added|removed|updated|renamed|moved|preserved|kept|made|fixed|"
    r"addressed|resolved|raised|replaced|needed|intended|expected|approved|passed)|"
    r"(?<=is fine  )(?:(?:was|were) (?!not)\w+|\w+ed)"
)
_PAST = any_of(r"was|were|been|had|could|did|came|went|got|ran|gave|hit|took|hung")
_PRESENT = any_of(
    r"is|are|has|have|do(?:es)?|(?<=\w )[a-z]{2,}[^\Ws]s(?= \w)|appear|seem|look|match|remain|know|"
    r"change"
)
_IS_LABEL = re.compile(r"\s*+(?:#|[\w ]{1,20}:|\W*+None\W*+$)")
_FIRST_PERSON = any_of(r"(?-i:I)(?!/)|my|me(?! know)")
_THE_REVIEW = any_of(
    r"(?:this|the|partial) (?:review(?:er)?|analysis)|^\W*+(?:the|this) (?:diff|patch|PR)"
)
_CHANGE = any_of(r"diff|patch|changes?|PR|commit|branch|your?|model|session")
_SETTING = any_of(
    r"review(?! is based)|reviewers?|inspection|repository|checkout|clone|workspace|environment|"
    r"sandbox|agents?|tools?|git|policy|prompt|(?:shell|exec) calls?"
)
_TROUBLE = any_of(
    r"(?<!does )(?<!do )not|(?!does|do)\w+n['’]t|cannot|never|none of|nothing|"
    r"I do(?: not|n['’]t)|(?:not|n['’]t) (?:load|open|respond|apply|work)|"
    r"un(?:able|available|readable|reachable|known|reviewed|read)|in(?:accessible|complete)|"
    r"impossible|without|lack\w*|missing|empty|blank|identical|corrupt\w*|broken|too \w+|fatal|"
    r"fail\w*|\w*errors?(?![ -](?:handling|messages?|paths?|cases?))|crashed|denied|refused|"
    r"rejected|forbidden|blocked|disabled|prevented|abort\w*|cancell?ed|halted|stopped|"
    r"interrupted|overloaded|expired|exhausted|exceed\w*|reached|tim(?:ed|ing) out|ran out|"
    r"cut (?:short|off)|truncated|(?:time|turn|output) limit|off limits|skip(?:ped|ping)|"
    r"partial(?:ly)?|forgot|needs? (?:\w+ )?(?:permission|approval|access)|files \w+: 0|"
    r"(?:no|0|zero) (?:\w+ ){0,3}?(?:files?|output|diff|access|comparison|commands?|commits)"
)
_UNFINISHED = any_of(
    r"so far|(?:report|flag|found) yet|at this point|nothing to review|a guess|title alone|"
    r"not logged in|not exist|too (?:large|big|long) (?:to|for)|"
    r"no (?:review|(?:code|changes?) (?:\w+ )?(?:supplied|provided|given))|"
    r"(?:has|were|are) no (?:(?:un)?(?:staged|committed) (?:or )?)*changes(?=[.,;]|$)"
)


def unfinished_in(text: str, is_answer: bool = True) -> str:
    """Why no findings may not mean a clean review, if `text` gives a reason.

    A log, and a long answer that shows it read the code, say much that is harmless. So there, only
    plain trouble with the review counts.
    """
    if failure := failure_in(text):
        return one_line(failure, 200)
    strictly = len(text) <= LONGEST and (is_answer or declares_clean(text))
    has_parts = len(_PART.findall(text)) > 1
    sentences = _WRAP.sub(" ", text) if is_answer or strictly else text
    for clause in dict.fromkeys(_CLAUSE_END.split(_NAMES.sub("…", sentences).replace("**", ""))):
        if _raises_doubt(clause[:LONGEST], strictly, has_parts):
            return f"it may not have reviewed the change: {one_line(clause, 160)!r}"
    return ""


def _raises_doubt(clause: str, strictly: bool, has_parts: bool) -> bool:
    rest = without_verdicts(clause, "is fine")
    words = _HARMLESS_PAST.sub("is", rest)
    of_itself = _FIRST_PERSON.search(words)
    if not of_itself and _DESCRIBES.match(clause):
        return False
    if _UNFINISHED.search(clause):
        return True
    if _LOOKED.match(rest):
        return False
    trouble = _TROUBLE.search(words)
    if _OF_CHECKS.search(words) and not (trouble and _OF_SEEING.search(words, trouble.end())):
        return bool(trouble and _THE_REVIEW.search(words, 0, trouble.start()))
    if trouble and (of_itself or _THE_REVIEW.search(words)):
        return True
    return strictly and not _is_about_code(clause, words, bool(trouble), has_parts)


def _is_about_code(clause: str, words: str, has_trouble: bool, has_parts: bool) -> bool:
    """`words` are the clause's, with its verdicts and its harmless past put in the present.

    An answer in sections, lists or tables may leave its verbs out.
    """
    is_present = (has_parts or _PRESENT.search(words)) and not _PAST.search(words)
    if has_trouble:
        of_the_review = declares_clean(clause) or _CHANGE.search(words) or _SETTING.search(words)
        return bool(is_present) and not of_the_review
    if declares_clean(clause) or _IS_LABEL.match(clause) or not _may_be_english(words):
        return not _PAST.search(words)
    if _FIRST_PERSON.search(words) or _SETTING.search(words):
        return False
    return bool(is_present) or tone(words) > 0


def _may_be_english(words: str) -> bool:
    letters = "".join(filter(str.isalpha, words))
    return len(letters) > 1 and letters.isascii()
