"""A short answer that describes the change, and finds no fault with it.

Codex words a clean review so: its explanation, and no comments below it. Such an answer may name
the faults that the change mends, or the tests that could not be run, so single words decide little.
"""

import re

from rbtui.formats.prose.wording import asks, failure_in, objects, tone

LONGEST = 1500  # characters
# A list, a table, a fence, a priority or a line of a file: each is a sign of findings.
_STRUCTURE = re.compile(
    r"^[ \t]*+(?:[-*•+] |\d++[.)] |\||```|[{\[]|::)|\bP[0-3]\b|\w\.\w{1,8}+(?::|#L)\d|\blines? \d",
    re.M,
)
_TITLE = re.compile(r"\A#{1,3} [\w ]{0,20}Review\s++(?:Target: [^\n]*+)?", re.I)
_FAULT = (
    r"(?:issue|finding|bug|problem|defect|regression|breakage|concern|blocker|"
    r"vulnerabilit(?:y|ie))s?"
)
_KINDS = r"(?:[\w/-]++,? ){0,8}?"
_WHICH = r"(?: (?:[\w-]++ ){0,8}?(?:that|which) (?:[\w'’-]++ ?){1,14})?"
_NONE_FOUND = re.compile(
    r"(?:(?:, )?\b(?:but|and|though) )?(?:I )?(?:"
    r"\b(?:did|do|could|can) ?n[o'’]t (?:find|identify|see|spot|detect|notice|observe) "
    rf"(?:any |an? )?{_KINDS}{_FAULT}|\bno {_KINDS}{_FAULT}"
    rf"|\b(?:(?:does|do) ?n[o'’]t|without) (?:(?:appear|seem) to )?introduc\w++ {_KINDS}{_FAULT}"
    r"|\bnothing (?:\w++ )?(?:stood out|stands out|to (?:flag|report))"
    rf"|\b(?:did|do) ?n[o'’]t (?:find|see) anything(?: \w++)?)\b{_WHICH}",
    re.I,
)
_ONLY_SOME = re.compile(
    r"\b(?:other|further|additional|more|else|major|critical|serious|blocking|blockers|high\w*+)\b"
    rf"|(?:no|any) (?:\w++ )?(?:security|performance) {_FAULT}",
    re.I,
)
_APPROVAL = re.compile(
    r"\b(?:patch|changes?|diff|commit|PR) (?:is|are|looks?|appears?|seems?)(?: to be)? "
    r"(?:\w++ly )?(?:correct|safe|sound|fine|good|consistent)\b"
    r"|\b(?:so (?:it|they) )?(?:(?:does|do|should) ?n[o'’]t|without) (?:(?:appear|seem) to )?"
    r"(?:affect|break|chang|alter|modif|touch)\w*+ (?:[\w-]++ ){0,3}?"
    r"(?:behaviou?r|tests|code|functionality)",
    re.I,
)
CHECKS = r"\b(?:tests?|suite|build|type ?check\w*+|lint\w*+|checks|validation|verification)\b"
# Checks that were not run, or that fail for a reason outside the change.
_UNCHECKED = re.compile(
    r"\bI (?:\w++ )?(?:not|\w+n['’]t|unable to|not able to) (?:\w+ly )?(?:re-?)?"
    rf"(?:run|execute|verify)\b|{CHECKS}.{{0,120}}(?:(?:not|n['’]t) (?:be )?(?:\w+ly )?"
    r"(?:(?:re-?)?run|executed|verified|validated|performed|complete|start)|"
    r"(?:was|were) (?:limited|blocked|unavailable)|sandbox|environment|pre-existing|unrelated)",
    re.I,
)
_OF_THE_CHANGE = re.compile(
    r"(?:The|This|These) (?:[\w-]++ ){0,3}?(?:changes?|patch|diff|commit|PR|pull request|"
    r"refactor\w*+|updates?)\b"
)
_HARM = re.compile(
    r"\b(?:incorrect(?:ly)?|wrong(?:ly)?|unsafe|broken|crash(?:es)?|breaks|leaks|forgets|fails to|"
    r"(?:introduces|has|contains) (?:an?|two|some) (?:\w++ ){0,3}?(?:bug|regression|race|leak))\b",
    re.I,
)
_MENDS = re.compile(r"\b(?:fix|prevent|avoid|correct|resolv|address)(?:e?s|ing)\b", re.I)
_CONSEQUENCE = re.compile(
    r"\b(?:so|which|because|leaving|no longer|drops|when|if|will|would|can|caus(?:es|ing)|"
    r"requires|needs)\b",
    re.I,
)


def is_all_clear(text: str, lists_faults: bool = False) -> bool:
    """It must say that it found nothing, unless its writer is known to list what it finds."""
    text = _TITLE.sub("", text.strip()).strip()
    if len(text) > LONGEST or _STRUCTURE.search(text) or failure_in(text):
        return False
    words = re.sub(r"`[^`]*+`", "code", " ".join(text.split()))
    found = [match[0] for match in _NONE_FOUND.finditer(words)]
    if not (found or (lists_faults and (_APPROVAL.search(words) or _OF_THE_CHANGE.match(words)))):
        return False
    return not any(
        _leaves_doubt(sentence, found, lists_faults)
        for sentence in re.split(r"(?<=[.!?;]) ", words)
    )


def without_verdicts(sentence: str, instead: str = "and") -> str:
    """What it says besides that it found nothing, or that the change is sound."""
    return _APPROVAL.sub(f" {instead} ", _NONE_FOUND.sub(f" {instead} ", sentence))


def _leaves_doubt(sentence: str, verdicts: list[str], lists_faults: bool) -> bool:
    rest = without_verdicts(sentence)
    harm = _HARM.search(rest)
    if "?" in rest or (harm and not _MENDS.search(rest, 0, harm.start())):
        return True
    if _UNCHECKED.search(rest):
        return asks(rest)
    if objects(rest):
        return True
    rules_out_all = any(not _ONLY_SOME.search(one) for one in verdicts)
    is_description = bool(_OF_THE_CHANGE.match(sentence))
    if rules_out_all and (is_description or lists_faults):
        return False
    # With only some faults ruled out, any other plain statement may be one.
    needs_praise = bool(verdicts) and not (rules_out_all or is_description or rest != sentence)
    return tone(rest) < needs_praise or (tone(rest) < 1 and bool(_CONSEQUENCE.search(rest)))
