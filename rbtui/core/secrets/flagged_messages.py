"""Whether a finding is about a credential, and which values its message gives away."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias

from rbtui.core.secrets.credentials import find_credentials, is_literal, looks_random, secret_name
from rbtui.core.secrets.flagged_code import FlaggedFile, assigned_literals

# A finding "detects" a credential when its rule, tool, CWE or very words say so, and "reports" one
# when its words suggest it. It only "mentions" one as any finding about logins does.
Concern: TypeAlias = Literal["detects", "reports", "mentions", ""]

_PLAIN_NOUNS = ("password", "passwd", "passphrase", "passcode", "pwd", "secret", "credential")
_NOUNS = ("token", "key", *_PLAIN_NOUNS, "salt", "dsn", "webhook", "connection string")
NOUN = rf"(?:{'|'.join(_NOUNS)})s?(?![a-z])"
_CWES = {f"CWE-{number}" for number in (258, 259, 260, 321, 540, 615, 798, 1392, 1393, 1394)}
_TOOL = re.compile(
    r"(?:git|better)leaks|trufflehog|secret|ggshield|gitguardian|noseyparker|kingfisher|talisman"
)
_RULE = re.compile(
    r"(?:^|[:./])(?:[bs]10[5-7]|g101|s2068|s6418|s6437|cwe-(?:259|321|798))(?:$|:)"
    rf"|hard.?cod.*(?:{'|'.join(_NOUNS)})|{NOUN}.*hard.?cod"
    r"|ckv_secret|^secrets?[:./]|\.secrets\."
    r"|no-secrets|(?:detected|generic)-.*(?:key|token|secret|password)"
    r"|(?:api|access|private|secret)[-_](?:key|token)(?:-id)?$|-pat$|^jwt(?:-token)?$"
)
_SOURCE = r"(?:the |your |our )?(?:source|code|repo|version control|git\b|config|file|image)"
_A_CREDENTIAL = rf" (?:[\w-]+ ){{0,2}}{NOUN}"
# Near one of the nouns, each says that the credential is in the code. All start with plain text,
# which is many times faster to look for than a pattern.
_CUES = {
    start: re.compile(rf"{start}(?<![a-z]{start}){rest}")
    for start, rest in {
        "hard": ".?(?:cod|wired)",
        "commit": r"(?:ted|ting|s)\b",
        "check": r"(?:ed|ing|s)[ -]in(?:to)?\b",
        "embed": "",
        "baked": "",
        "inlined": "",
        "rotate": "",
        "revoke": " (?:it|this|them)",
        "vault": "",
        **dict.fromkeys(("in the source", "in source", "in the repo", "in version control"), ""),
        "secret": r"(?:s? manager| .*\n.*\nmatch: )",
        "env": "(?:ironment)? var",
        "literal": "",
        "plain": f".?text in {_SOURCE}",
        "clear": f".?text in {_SOURCE}",
        **dict.fromkeys(("stored", "written", "visible", "directly"), f" in(?:to)? {_SOURCE}"),
        **dict.fromkeys(("default", "live", "real", "production"), _A_CREDENTIAL),
        **dict.fromkeys(("detected", "found"), rf"(?:{_A_CREDENTIAL}|[.:!]|$| in {_SOURCE})"),
        "leak": rf"(?:ed|(?:s|ing)? (?:the|an?|y?our){_A_CREDENTIAL})",
        "expos": rf"(?:ed|(?:es?|ing) (?:the|an?|y?our){_A_CREDENTIAL})",
    }.items()
}
_MENTIONS = (*_PLAIN_NOUNS, "private key", "api key", "apikey", "_key", "_token")
_HARD_CODED = re.compile(rf"hard.?coded (?:\w+ )?(?:{'|'.join(_PLAIN_NOUNS)})")
_CWE_IN_TEXT = re.compile(r"cwe-(?:259|321|798)\b")
_NOUN_IN_CONTEXT = re.compile(
    rf"(?P<before>\b\w{{1,20}}[ _-])?(?P<noun>{NOUN})(?=(?P<after> \w+)?)"
)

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
    rf"(?:{NOUN}[`*]*|\b(?:value|string|literal)|hard.?coded(?: as| to)?|set to"
    r"|defaults? to)(?: (?:is|was|of|value|found|detected|such as))?[ :=(*]*$",
    re.IGNORECASE,
)
_NAMING = re.compile(
    r"(?:assigned to[ a-z]*:|variable|constant|field|argument|parameter|named?|commit|file) $",
    re.IGNORECASE,
)
# Algorithms, standards, references, calls, URLs, templates, paths and what is masked already.
TERM = re.compile(
    r"(?i:(?:sha|md|aes|rsa|[hrep]s|base|utf|oauth|pbkdf|argon|ed|x|python|ipv|u?int|cwe|cve|rfc"
    r"|owasp|tls|line|lines|v)[-_ ]?v?\d[\w.:-]{0,12}|\d+[-a-z]{1,12}|[a-z]+-\d{1,4})"
    r"|[A-Z]{1,4}\d{3,4}|.*\w\(.*\)|.*://.*|.*\{\w*\}.*"
    r"|(?:\\\w+)+|\*{3,}.*|.*\*{4}|[\w./@-]+\.[a-z]{1,8}(?::[\d-]+)?"
)
_CONSTANT = re.compile(r"[A-Z]+\d?(?:_[A-Z]*\d?[A-Z]*)+")
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)*")


def concern(message: str, producer: str, rule: str | None, cwe: str | None) -> Concern:
    if cwe in _CWES or _by_origin(producer, rule or ""):
        return "detects"
    text = message.lower()
    if "raw result: " in text or ("cwe-" in text and _CWE_IN_TEXT.search(text)):
        return "detects"
    if not any(map(text.__contains__, _NOUNS)):
        return ""
    if "hard" in text and _HARD_CODED.search(text):
        return "detects"
    for start in filter(text.__contains__, _CUES):
        for cue in _CUES[start].finditer(text):
            nouns = _NOUN_IN_CONTEXT.finditer(text, max(cue.start() - 80, 0), cue.end() + 80)
            if any(map(_means_a_credential, nouns)):
                return "reports"
    return "mentions" if any(map(text.__contains__, _MENTIONS)) else ""


def _means_a_credential(noun: re.Match[str]) -> bool:
    """A "cache key" and a "token limit" do not."""
    if not noun["noun"].startswith(("key", "token")):
        return True
    return all(map(secret_name, (noun[0], f"token{noun['after'] or ''}")))


@lru_cache(maxsize=4096)
def _by_origin(producer: str, rule: str) -> bool:
    return bool(_TOOL.search(producer.lower()) or _RULE.search(rule.lower()))


def stated_values(message: str) -> list[str]:
    """What a scanner gives as the value itself."""
    return [match[match.lastindex or 0] for match in _WHOLE_VALUE.finditer(message)]


def quoted_values(message: str, about: Concern, file: FlaggedFile) -> Iterator[str]:
    """The values in a reviewer's prose. A name in the flagged file is none."""
    assigned = [message[start:end] for start, end in assigned_literals(message)]
    settings = [message[one.start : one.end].rstrip(".)") for one in find_credentials(message)]
    yield from (v for v in assigned + settings if looks_random(v, 6) and not _is_name(v, file))
    if about != "mentions":
        yield from (*assigned, *_in_quotes(message, file), *_unquoted(message, file))


def _in_quotes(message: str, file: FlaggedFile) -> Iterator[str]:
    last_end = None  # of the last value, which may have begun a list
    for match in _QUOTED.finditer(message):
        value, before = match[match.lastgroup or 0], _before(match)
        if _NAMING.search(before) or not is_literal(value) or TERM.fullmatch(value):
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
    if file.has_name(value) or TERM.fullmatch(value) or _CONSTANT.fullmatch(value):
        return True
    if not _DOTTED.fullmatch(value) or _is_scrambled(value):
        return False
    in_parts = bool(secret_name(value) or re.search("[a-z][_A-Z]", value))
    return "." in value or (in_parts and not re.search(r"\d{2}|\d$", value))
