"""Whether a remark complains, praises, declares the change clean, or says that it failed."""

import re

from rbtui.formats.prose.titles import undecorated, without_bold

CLEAR_PRAISE = 2
_READ = 2000  # characters of one remark


def any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.I)


_FAULT = (
    r"(?:issues?|findings?|bugs?|problems?|concerns?|vulnerabilit(?:y|ies)|defects?|regressions?|"
    r"blockers?|comments|suggestions|risks?)"
)
_KINDS = r"(?:[\w/-]++,? ){0,5}?"
_NONE_FOUND = any_of(
    rf"(?:no|zero|0) {_KINDS}{_FAULT}|(?:not|n[o'’]t) (?:find|identify|see|spot|detect|notice) "
    rf"(?:any|an?) {_KINDS}{_FAULT}|nothing (?:\w+ )?to (?:report|flag|fix)|"
    rf"{_FAULT}(?: found)?: (?:none|0)"
)
_APPROVES = re.compile(
    r"\bLGTM\b|\blooks good to me\b|^\W*+(?:(?:\w+[ _])?(?:verdict|decision|status|recommendation)"
    r"\W++)?(?:approved?|ready (?:to|for) merge|ship(?: it)?)"
    r"(?: (?:for|and|once)\b|\W*+$)",
    re.I | re.M,
)
_NOTHING = re.compile(
    r"[(_*]*+(?:(?:none|nothing|n/a|no|无|なし|없음)(?:\W*+$|[.!]| [-–—(]| (?:found|identified|"
    r"noted|detected|observed|blocking|at this|in this|for this|to )))",
    re.I,
)
_NOTHING_IN_CHINESE = re.compile(
    r"(?:无|無|未发现|未發現|没有发现)\w{0,12}(?:问题|問題|漏洞|风险|错误)\W*+$"
)
_REQUESTS = (
    r"consider|should(?:n['’]t)?|recommend(?:ed)?|suggest|please|needs? (?:to|an?)|must|"
    r"(?:could|would|might) (?:be|benefit|use|also|add)|worth|nit"
)
_ASKS = any_of(_REQUESTS)
_OBJECTS = any_of(
    rf"{_REQUESTS}|but|however|although|though|except|otherwise|apart from|other than|aside from|"
    r"besides"
)
_COMPLAINS = any_of(
    r"missing|lacks?|lacking|never|cannot|can['’]t|not|\w+n['’]t|could|might|may|fails?|failing|"
    r"bugs?|leak(?:s|ed)?|races?|crash(?:es)?|broken|breaks?|wrong|incorrect(?:ly)?|unused|unsafe|"
    r"un(?:documented|handled|bounded|necessary|tested|checked|validated|clear|reachable|sanitized|defined)|"
    r"in(?:consisten|efficien|sufficien)\w+|incomplete|insecure|duplicat\w+|redundant|hard-?coded|"
    r"dead code|typos?|vulnerab\w+|injection|risk[sy]?|silently|stale|misleading|confusing|fragile|"
    r"skips|skipped|loses|exposes|overwrites|off by one|forgets|"
    r"hard-?codes|hangs?|for now|unneeded|hard to|non-?idiomatic|instead of|zero|brittle|"
    r"deprecated|too \w+|overflows?|panics?|swallow\w+|ignore[sd]|expensive|slow|mismatch|"
    r"bypass\w*|off-by-one|magic numbers?|potential(?:ly)?|issue|problem|concern|without|"
    r"no (?:\w+ ){0,2}(?:tests?|validation|checks?|handling|limits?|limiting|timeout|guard|way|"
    r"cleanup)"
)
_ORDERS = re.compile(
    r"(?:^|[:.—] )(?:add|use|remove|replace|rename|avoid|move|extract|ensure|fix|validate|"
    r"prefer|make|drop|guard|wrap|document|handle|update|verify|split|refactor|delete|implement|"
    r"create|improve|optimi[sz]e|clarify|consolidate|simplify|reduce|define|enforce) (?!\d+:)",
    re.I,
)
_PRAISES = any_of(
    r"good|great|nice(?:ly)?|excellent|well|correct(?:ly)?|proper(?:ly)?|clean(?:ly)?|clear(?:ly)?|"
    r"solid|comprehensive|thorough(?:ly)?|appropriate(?:ly)?|robust|consistent(?:ly)?|follows|"
    r"sound|fine|safe(?:ly)?|efficient(?:ly)?|elegant|smart|thoughtful|strong|acceptable|"
    r"reasonable|prevents?|avoids|improves|ensures|pass(?:es|ed)?|ok|achieved|compliant|intact"
)
_AVOIDED = any_of(
    r"(?:no|avoid(?:s|ing)|prevent(?:s|ing)|to (?:avoid|prevent)|against|without) (?:\w+ )?"
    r"(?:un\w+|duplicat\w+|hard-?coded|breaking|injection|leaks?|races?|redundant|dead)(?: \w+)?"
)
_PRAISING_TITLE = re.compile(
    r"(?:good|great|nice|excellent|strong|solid|clean(?! ?up)|comprehensive|proper|well|"
    r"positive)\b",
    re.I,
)
_DESCRIBES = any_of(
    r"fix(?:es|ed)|adds|removes|replaces|addresses|resolves|prevents|handles|checked|reviewed|"
    r"verified|previously|no longer|now"
)
_GOOD_MARKS, _BAD_MARKS = frozenset("✅✓✔☑👍🌟"), frozenset("⚠❌✗❗🔴🟠🟡🚨🐛💡")
# A sign in code, in quotes or within a sentence is what the remark is about, and no mark on it.
_SIGN_AS_WORD = re.compile(r"`[^`]*+`|[\"“'][^\w\s]{1,2}[\"”']|(?<=\w )[^\w\s]{1,2}(?= [a-z])")
_DONE = re.compile(
    r"^~~|[(\[—–:-] ?(?:✅ ?)?(?:now |already )?(?:fixed|resolved|addressed|withdrawn|"
    r"false positive)(?: in \W?\w{7,40}\W?)?[)\]. ✅]*+$|^[\[(]?(?:fixed|resolved|"
    r"addressed)(?:[\]):]| [-–—])",
    re.I,
)
_MENDED = re.compile(
    r"\W*+(?:fixed|resolved|addressed|done|pass(?:ed)?|ok|false.positive|invalid|rejected|"
    r"refuted)\b",
    re.I,
)
_FOLLOWS_UP = any_of(
    r"(?:previous(?:ly)?|prior|earlier|last|original|initial) (?:\w+ )?(?:reviews?|round|findings|"
    r"issues|audit|feedback|identified|reported|flagged)|re-?review\w*|re-?verif\w+|"
    r"(?:round|pass|iteration) #?[2-9]|(?:second|third|follow-up) (?:review|pass|round)"
)
_PASSED = re.compile(
    r"^\W*+PASS\b|[→:—–-] \W{0,3}PASS(?:ED)?(?: \(|\W*+$)|\((?:GOOD|CORRECT|OK|PASS(?:ED)?)\)$"
)
_RETRACTS = re.compile(
    r"(?:^|[.—–;] ?)(?:no (?:issues?|action (?:needed|required)|changes? (?:needed|"
    r"required))(?: here)?|not (?:an issue|a bug))\.?\s*+\Z",
    re.I,
)
_ENDORSES = re.compile(r"[.!] This is (?:an? )?(?:great|good|excellent) (?:practice|design|choice)")
# Unlike the tests, a reviewer cannot do without these.
_TO_SEE_THE_CHANGE = r"(?:any (?:shell )?commands?|`?git (?:diff|show)(?! --check))"
_FAILED = re.compile(
    r"^\W*+(?:API Error\b|Execution error|Invalid API key|Credit balance is too low|"
    r"Prompt is too long|Error: Reached max turns|Claude encountered an error|Request timed out|"
    r"Review was interrupted|Reviewer failed to output a response)|"
    r"\b(?:diff|patch|changes?|repository) could ?n[o'’]t be (?:read|reviewed|inspected|accessed)|"
    r"^(?:There (?:are|is)|I (?:found|see)) no (?:changes|diff) "
    r"(?:against|relative|between|compared)|\bthe diff is empty|"
    r"\b(?:usage|rate|session|weekly|quota) (?:limit )?(?:reached|exceeded)|"
    r"\bhit your (?:\w+ )?limit|\b(?:no|an empty) (?:diff|changes) (?:to review|was provided)|"
    r"\b(?:I(?:['’]m| am| was)? (?:could ?n[o'’]t|can ?not|can['’]t|unable to|not able to|"
    r"wasn['’]t able to|do(?: not|n['’]t)(?: have(?: permission to)?)?)|^(?:unable|failed) to) "
    r"(?:review|(?:access(?: to)?|see|read|fetch|retrieve|get|view|open|load|find|complete|perform|"
    r"inspect|examine|obtain) (?:the|this|a|your) (?:\w+ )?(?:review|diff|PR|pull request|"
    r"patch|changes|repository|code|files)|"
    r"(?:access|read|inspect) (?:any of the (?:changes|files)|commit `?[0-9a-f]{7,40})|"
    rf"(?:run|execute) {_TO_SEE_THE_CHANGE})\b|"
    rf"\bprevent(?:ed|s) me from (?:(?:running|executing) {_TO_SEE_THE_CHANGE}|"
    r"(?:read|inspect|review|access)ing (?:the|this) (?:diff|patch|changes?|repository))\b|"
    r"\b(?:the|this) (?:review could ?n[o'’]t be (?:completed|performed)|(?:diff|patch|changes) "
    r"(?:was|were) (?:not (?:reviewed|inspected)|inaccessible)(?=[.:;,]| because))",
    re.I | re.M,
)
_QUALIFIED = any_of(
    r"no (?:critical|blocking|major|serious|security|performance|other|further|high\S*) \w+|"
    r"no blockers"
)


def _words(text: str) -> str:
    return re.sub(r"`[^`]*+`", "code", without_bold(text[:_READ]))


def says_nothing_found(text: str) -> bool:
    """`None.` or `No issues found`, as a remark's first words."""
    text = undecorated(_words(text)).lstrip("_*")
    text = re.sub(r"^There (?:are|is|were) (?=no )", "", text)
    found = _NONE_FOUND.match(text) or _NONE_FOUND.match(text.partition(": ")[2])
    return bool(_NOTHING.match(text) or _NOTHING_IN_CHINESE.match(text) or found) and not objects(
        text
    )


def says_none(text: str) -> bool:
    """`None.` is a section's whole answer, whatever explains it."""
    return without_bold(text[:20]).startswith("None.")


def declares_clean(text: str) -> bool:
    return bool(_NONE_FOUND.search(_words(text)) or _APPROVES.search(_words(text)))


def gives_approval(text: str) -> bool:
    return any(_APPROVES.search(_words(line)) for line in text.split("\n"))


def rules_out_only_some(text: str) -> bool:
    return bool(_QUALIFIED.search(_words(text)))


def asks(text: str) -> bool:
    return bool(_ASKS.search(_words(text)) or _BAD_MARKS & set(text[:5]))


def objects(text: str) -> bool:
    """Whether it asks for something or has a reservation, whatever else it says."""
    return bool(_OBJECTS.search(_words(text)))


def leaves_doubt(text: str, strictly: bool) -> bool:
    """Whether a review that calls itself clean may yet hold a finding here.

    A description of a change may well speak of the faults that the change mends.
    """
    for sentence in re.split(r"(?<=[.!?])\s|\n", text):
        words = _NONE_FOUND.sub("fine", _words(sentence))
        if _OBJECTS.search(words) or _BAD_MARKS & set(words):
            return True
        if _DESCRIBES.search(words):
            continue
        if tone(sentence) < 0 or (strictly and tone(sentence) == 0 and len(words.split()) > 3):
            return True
    return False


def is_ticked(text: str) -> bool:
    line = without_bold(text[:_READ]).partition("\n")[0]
    signs = set(_SIGN_AS_WORD.sub("", line))
    is_good = _PASSED.search(line) or (_GOOD_MARKS & signs and not objects(line))
    return bool(is_good) and not _BAD_MARKS & set(line)


def is_mended(status: str) -> bool:
    return bool(_MENDED.match(status)) or is_ticked(status)


def follows_a_review(text: str) -> bool:
    return bool(_FOLLOWS_UP.search(text))


def is_order(text: str) -> bool:
    return bool(_ORDERS.match(undecorated(_words(text))))


def withdraws(title: str, text: str) -> bool:
    """It only praises or finds nothing, is marked as mended, or is taken back by its last words."""
    if (_PRAISING_TITLE.match(title) and tone(text) > 0) or says_nothing_found(title or text):
        return True
    if _ENDORSES.search(_words(text)) and not objects(text) and tone(text) >= 0:
        return True
    line = undecorated(without_bold(title[:_READ].partition("\n")[0]))
    return bool(_DONE.search(line) or _RETRACTS.search(without_bold(text[-100:])))


def tone(text: str) -> int:
    """Below 0 for a complaint, above 0 for praise, and 0 for a plain statement."""
    if is_ticked(text) or says_nothing_found(text):
        return CLEAR_PRAISE
    words = _NONE_FOUND.sub("fine", _words(text))
    words = _AVOIDED.sub("fine", words)
    if _BAD_MARKS & set(words[:80]) or _OBJECTS.search(words) or is_order(text):
        return -1
    words = re.sub(
        r"(?i)(?:not|n['’]t) (?:\w+ )?(?:proper|correct|clea|safe|well)\w*", "wrong", words
    )
    complaints = len(_COMPLAINS.findall(words)) + len(_ORDERS.findall(words))
    complaints += text.startswith("**No ")
    praise = len(_PRAISES.findall(words))
    return -1 if complaints > praise else 0 if not praise else 1 if complaints else CLEAR_PRAISE


def failure_in(text: str) -> str:
    """The line in which an agent says that it did not review, near the start of its answer."""
    start = text.lstrip()[:_READ]
    match = _FAILED.search(start)
    return start[start.rfind("\n", 0, match.end()) + 1 :].partition("\n")[0] if match else ""
