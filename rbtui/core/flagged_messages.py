"""Whether a finding is about a credential, and which values its message gives away."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias

from rbtui.core.credentials import find_credentials, is_literal, looks_random, secret_name
from rbtui.core.flagged_code import FlaggedFile, assigned_literals

# A finding "reports" a credential in the code, or only "mentions" one, as any about logins does.
Concern: TypeAlias = Literal["reports", "mentions", ""]

NOUN = (
    r"pass(?:word|wd|phrase|code)|secret|credential|token|keys?(?![a-z])|pwd|salt(?![a-z])"
    r"|connection string|dsn(?![a-z])|webhook"
)
_CWES = {f"CWE-{number}" for number in (258, 259, 260, 321, 540, 615, 798, 1392, 1393, 1394)}
_TOOL = re.compile(
    r"(?:git|better)leaks|trufflehog|secret|ggshield|gitguardian|noseyparker|kingfisher|talisman"
)
_RULE = re.compile(
    r"(?:^|[:./])(?:[bs]10[5-7]|g101|s2068|s6418|s6437)(?:$|:)"
    rf"|hard.?cod.*(?:{NOUN})|(?:{NOUN}).*hard.?cod|ckv_secret|^secrets?[:./]|\.secrets\."
    r"|no-secrets|(?:detected|generic)-.*(?:key|token|secret|password)"
    r"|(?:api|access|private|secret)[-_](?:key|token)(?:-id)?$|-pat$|^jwt(?:-token)?$"
)
_SOURCE = r"(?:the |your |our )?(?:source|code|repo|version control|git\b|config|file|image)"
_IN_THE_CODE = (
    r"hard.?cod|hard.?wired|committ(?:ed|ing)|\bcommits\b|check(?:ed|ing)[ -]in|embedd|baked"
    rf"|inlined|(?:(?:plain|clear).?text|stored|written|exposed|visible|directly) in"
    rf"(?:to)? {_SOURCE}"
    r"|\brotate|\brevoke (?:it|this|them)|secrets? manager|environment variable|env var"
    r"|string literal"
)
_REPORT = re.compile(
    rf"{_IN_THE_CODE}|(?:leaked|exposed|literal|default|live|real) (?:[\w-]+ ){{0,2}}(?:{NOUN})"
    rf"|(?:{NOUN})s? (?:is |was |are |has been )?(?:detected|found|leaked|exposed|literal)"
    rf"|(?:leaks?|exposes?) (?:the|a|an|your|our) (?:[\w-]+ ){{0,2}}(?:{NOUN})"
    rf"|(?:detected|found) (?:an? )?(?:[\w-]+ ){{0,2}}(?:{NOUN})|\bsecret .*\n.*\nmatch: "
)
_NOUNS = (
    "passw",
    "passphrase",
    "passcode",
    "secret",
    "credential",
    "pwd",
    "private key",
    "api key",
)
_VAGUE_NOUNS = ("token", "key", "salt", "connection string", "dsn", "webhook")
# One of these is in every match of _REPORT. Testing for them first is ten times as fast.
_CUES = (
    "hard", "commit", "checked in", "checked-in", "checking", "embedd", "baked", "inlined", " in ",
    " into ", "rotate", "revoke", "manager", "env", "literal", "leaked", "leaks ", "leak the",
    "leak a ", "leak your", "leak our", "expose", "default", "live ", "real ", "detected",
    "found", "match: ",
)  # fmt: skip
_CWE_IN_TEXT = re.compile(r"cwe-(?:259|321|798)\b")
_CLOSE_BY = re.compile(NOUN)

_WHOLE_VALUE = re.compile(
    r"Possible hardcoded password: '(.*)'|\bRaw(?: result)?: *(\S+)|^Secret: +(\S+)$",
    re.DOTALL | re.MULTILINE,
)
_QUOTED = re.compile(
    r"""(?<!\w)(?:`(?P<inner>["'])(?P<both>[^`\n]+)(?P=inner)`|`(?P<code>[^`\n]+)`(?!`)"""
    r"""|"(?P<double>[^"\n]+)"|'(?P<single>[^'\n]+)'|[“‘](?P<curly>[^”’\n]{1,200})[”’])(?!\w)"""
)
_UNQUOTED = re.compile(
    r"""(?<![^\s(])\**+(?P<user>[\w-]++/)?(?P<value>[^\s(`"'=]++=*+)[.,]?(?!\S)"""
)
_LIST_SEPARATOR = re.compile(r",? (?:and |or )?|/")
_INTRODUCTION = re.compile(
    rf"(?:(?:{NOUN})s?\b[`*]*|\b(?:value|string|literal)|hard.?coded(?: as| to)?|set to"
    r"|defaults? to)(?: (?:is|was|of|value|found|detected|such as))?[ :=(*]*$",
    re.IGNORECASE,
)
_NAMING = re.compile(
    r"(?:assigned to[ a-z]*:|variable|constant|field|argument|parameter|named?|commit|file) $",
    re.IGNORECASE,
)
_TERM = re.compile(
    r"(?i:(?:sha|md|aes|rsa|[hrep]s|base|utf|oauth|pbkdf|argon|ed|x|python|ipv|u?int|cwe|cve|rfc"
    r"|owasp|tls|line|lines|v)[-_ ]?v?\d[\w.:-]{0,12}|\d+[-a-z]{1,12}|[a-z]+-\d{1,4})"
    r"|[A-Z]{1,4}\d{3,4}|.*\w\(.*\)|.*://.*|.*\{\w*\}.*"
    r"|\*{3,}.*|.*\*{4}|[\w./-]+\.[a-z]{1,5}(?::[\d-]+)?"
)
_CONSTANT = re.compile(r"[A-Z]+\d?(?:_[A-Z]*\d?[A-Z]*)+")
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)*")


def concern(message: str, producer: str, rule: str | None, cwe: str | None) -> Concern:
    if cwe in _CWES or _by_origin(producer, rule or ""):
        return "reports"
    text = message.lower()
    if "raw result: " in text or ("cwe-" in text and _CWE_IN_TEXT.search(text)):
        return "reports"
    plainly = any(map(text.__contains__, _NOUNS))
    if plainly or any(map(text.__contains__, _VAGUE_NOUNS)):
        for cue in _REPORT.finditer(text) if any(map(text.__contains__, _CUES)) else ():
            if _CLOSE_BY.search(text, max(cue.start() - 80, 0), cue.end() + 80):
                return "reports"
        if plainly or "_key" in text or "_token" in text or "apikey" in text:
            return "mentions"
    return ""


@lru_cache(maxsize=4096)
def _by_origin(producer: str, rule: str) -> bool:
    return bool(_TOOL.search(producer.lower()) or _RULE.search(rule.lower()))


def stated_values(message: str) -> list[str]:
    """What a scanner gives as the value itself."""
    return [match[match.lastindex or 0] for match in _WHOLE_VALUE.finditer(message)]


def quoted_values(message: str, reports: bool, file: FlaggedFile) -> Iterator[str]:
    """The values in a reviewer's prose. A name in the flagged file is none."""
    assigned = [message[start:end] for start, end in assigned_literals(message)]
    settings = [message[one.start : one.end].rstrip(".)") for one in find_credentials(message)]
    yield from (v for v in assigned + settings if looks_random(v, 6) and not _is_name(v, file))
    if reports:
        yield from (*assigned, *_in_quotes(message, file), *_unquoted(message, file))


def _in_quotes(message: str, file: FlaggedFile) -> Iterator[str]:
    last_end = None  # of the last value, which may have begun a list
    for match in _QUOTED.finditer(message):
        value, before = match[match.lastgroup or 0], _before(match)
        if _NAMING.search(before) or not is_literal(value) or _TERM.fullmatch(value):
            continue
        if file.has_name(value) or _CONSTANT.fullmatch(value):
            continue
        if match.lastgroup == "code":
            if _is_name(value, file) or re.search(r"[\s\[]|=(?!=*$)", value):
                continue
            unusual = _is_scrambled(value)
        else:
            unusual = looks_random(value, 5) and not _is_name(value, file)
        listed = last_end and _LIST_SEPARATOR.fullmatch(message, last_end, match.start())
        if unusual or listed or _INTRODUCTION.search(before):
            last_end = match.end()
            yield value


def _unquoted(message: str, file: FlaggedFile) -> Iterator[str]:
    for match in _UNQUOTED.finditer(message):
        value, before = match["value"].rstrip("*.,;:)"), _before(match)
        if not looks_random(value, 5) or _is_name(value, file) or _NAMING.search(before):
            continue
        is_login = match["user"] and "/" not in value
        if is_login or _INTRODUCTION.search(before) or _is_scrambled(value):
            yield value


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 40, 0) : match.start()]


def _is_scrambled(value: str) -> bool:
    """Letters, digits and signs change places more often than in any name."""
    changes = len(re.findall(r"[A-Za-z]\d|\d(?=[A-Za-z])|[!#$%&*@^]", value))
    return len(value) >= 10 and changes >= 4 and " " not in value and value.count("/") < 2


def _is_name(value: str, file: FlaggedFile) -> bool:
    if file.has_name(value) or _TERM.fullmatch(value) or _CONSTANT.fullmatch(value):
        return True
    if not _DOTTED.fullmatch(value) or _is_scrambled(value):
        return False
    in_parts = bool(secret_name(value) or re.search("[a-z][_A-Z]", value))
    return "." in value or (in_parts and not re.search(r"\d{2}|\d$", value))
