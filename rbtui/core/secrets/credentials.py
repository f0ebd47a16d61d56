"""Finding credentials in text: by their shape, or by the name that they are given."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

MASK = "[secret]"


class Credential(NamedTuple):
    """Where a credential's value stands in a text, and the name that introduces it."""

    start: int
    end: int
    kind: Literal["token", "url", "header", "option", "setting"]
    name: str = ""


_TOKENS = (
    r"sk-(?=[\w-]{0,80}(?:[\dA-Z]|[a-z]{16})|(?:ant|proj|live|test)-)[\w-]{16,}",
    r"[sr]k_(?:live|test)_\w{10,}",
    r"(?:gh[pousr]|hf|npm|gsk|r8|sq[apu]|whsec|shp(?:at|ca|pa|ss)|dop_v1)_[A-Za-z0-9]{20,}",
    r"(?:github|dckr)_pat_[\w-]{20,}",
    r"(?:gl(?:pat|rt|dt|ptt)|xai|nvapi|pplx|GOCSPX)-(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}",
    r"(?:xox[abeoprs]|xapp)-\d[\w-]{9,}",
    r"A[KS]IA[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}",
    r"(?:pypi-AgE|ya29\.|hvs\.(?=[A-Z])|AGE-SECRET-KEY-1|ATATT3)[\w=-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
)
_TOKEN = re.compile(rf"(?:(?<![A-Za-z0-9-])|(?<=:-)|(?<=\\n))(?:{'|'.join(_TOKENS)})", re.ASCII)
_MARKER = re.compile(r"-----BEGIN|://.*[@=/]|Bearer|(?i:authorization)")
_WEBHOOK = re.compile(r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})")
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# A line of a key, after the quotes, escapes and headers that may stand between two of them.
_KEY_LINE = re.compile(
    r"""(?:\\+[nr]|[\s"'`+,;.\\#*>-]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|b(?=["']))*+"""
    r"""([A-Za-z0-9+/]{16,}+=*|[A-Za-z0-9+/=]++(?=(?:\\+[nr]|[\s"'`+,\\])*+-----END))"""
)
_USER_INFO = re.compile(r"""://([^\s/:@"'<>]*+)(?::([^\s/"<>]{1,512}))?@(?!sha256:)(?=[\w\[${])""")
_SCHEME = re.compile(
    r"""(?i:authorization\\?["']?\]?\s*[:=,]\s*\\?["']?(?:bearer|basic|token|api-?key) +)"""
    r"""(?P<certain>[^\s"'`\\,;]+)|\bBearer +(?P<likely>[\w.~+/=-]{12,})"""
)
# Options whose names say nothing, of the programs that take a password in them.
_SHORT_OPTION = re.compile(
    r"""\b(?:curl\b[^|;&]{0,400}?\s(?:-u\s*|--(?:proxy-)?user[\s=])["']?[^\s:"']*:"""
    r"""|(?:sshpass|(?:docker|podman)\s+login\b[^|;&]{0,400}?)\s+-p\s*["']?"""
    r"""|mysql\w*\b[^|;&]{0,400}?\s-p["']?)([^\s"']+)"""
)
_NAME = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)"""
    r"""(?P<separator>\\?["']\]?[ \t]*[:=][ \t]*|:[-=]|=|:[ \t]*|[ \t]+=[ \t]*(?=\\?["'])|[ \t]+)"""
)
_VALUE = re.compile(r"""(\\?["'])(?P<quoted>[^\n]*?)\1|["']?(?P<bare>[^\s"'`]+)""")
_TELLING_CHARS = 200  # of a value, by which it is judged
_QUERY_VALUE = re.compile(r"""(?P<bare>[^\s"'`&#<>)]+)""")

_SECRET_WORD = "pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)key"
_ALWAYS = re.compile(
    rf"(?:{_SECRET_WORD}|_pass|_pwd?|(?:^|_)(?:authorization|bearer|jwt)"
    r"|(?:api|access|secret|private|auth|licen[cs]e|subscription|account|master|signing"
    r"|open_?ai|open_?router|anthropic|claude|gemini|mistral|groq|cohere|azure|llm)_key)$"
)
_PERHAPS = re.compile(
    rf"(?:{_SECRET_WORD}|(?:^|_)(?:key|keys|pass|pwd?|pat|auth|cookie|login|cred(?:ential)?s?))"
    r"(?:_|\d*$)"
)
# `--no-password`, `--eos-token`, `--sort-key`, `--key-file` and `--token-env` hold no credential.
_NEVER = re.compile(
    r"(?:^|_)(?:no|use|ask|prompt|skip|ignore|with|without|allow|check|detect|scan|find|show|hide"
    r"|mask|redact|require|enable|disable|max|min|per|eos|bos|pad|unk|sep|cls|stop|start|end|special"
    r"|first|second|single|multi|one|two|must|public|hardcoded)_(?:api_)?[a-z]+$"
    # A `PROJECT_TOKEN` and a `CACHE_PASSWORD` are credentials, though.
    r"|(?:^|_)(?:sort|cache|project|primary|foreign|partition|group|idempotency|(?:local)?storage"
    r"|dict(?:ionary)?|map|translation|lookup|json)_keys?$"
    r"|(?:^|_)(?:input|output|context)_token$|(?:^|_)(?:review|final|last|third)_pass$"
    r"|_(?:file|path|dir|env|var|variable|name|id|url|uri|endpoint|host|header|type|mode|method"
    r"|cmd|command|helper|provider|stdin|fd|limit|budget|count|length|size|regex|pattern|rules?"
    r"|model|format|field|prefix|sock|version|commit|sha|digest|user|username)$"
)
# Not random, yet no name either: a login, a long number or word, or one that says what it is.
_KEY_LIKE = re.compile(r"\w+:\w+|\d{12,}|[a-z]{16,}|sk-[\w-]+|(?=.{12})[a-z-]*secret[a-z-]*")
_IN_QUERY = {"key", "sig", "signature", "x-amz-signature", "auth", "pass", "pwd"}

_STAND_IN = re.compile(
    r"(?i:(?:sk-)?(?:none|null|nil|true|false|yes|no|on|off|auto|empty|unset|unused|dummy|fake"
    r"|placeholder|ignored|local|ollama|lm-?studio|n/?a|stdin|env|bearer|basic|required|optional"
    r"|not?[-_]?(?:key|needed|required|used)[a-z_-]*|(?:dummy|fake)[-_]?(?:key|token)"
    r"|your[-_][a-z_-]+|(?:\[|<)?redacted(?:\]|>)?|x+))|(?P<one>.)|[\W_]*"
)
_REFERENCE = re.compile(
    r"\\?\$(?:[({]|env:|(?:[A-Z_][A-Z_\d]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+)(?![\w$!@#%])|\d$)"
    r"""|%\w+%$|%s$|%\(|`|\{(?:[{"']|\\"|[\w.]*\}$)|<[A-Za-z_ /|-]+>$|\[secret\]"""
    r"|(?:env|file|op|vault):|os\.environ|process\.env|[A-Za-z_][\w.]*[(\[](?:[\"')]|$|[\w.]+[)\]])"
    r"|(?:id|src|type)=|\.[*+]|\\[sSwW]|\[\^|\[\w-\w|\(\.|\(\?"
)
_PATH = re.compile(
    r"@?(?:~|\.{1,2})/.*|@?/(?!.*[A-Za-z0-9]{24})[\w./ @-]*|[A-Z]:\\.*|[\w.-]+/"
    r"|[\w./@-]*\.(?:json|pem|key|txt|ya?ml|toml|env|p12|pub|crt|cfg|ini|py|js|sh)"
)


def looks_random(value: str, shortest: int = 8) -> bool:
    """Whether a value is unlike a word or a name: it mixes letters with digits, or cases."""
    if len(value) < shortest or " " in value or not re.search("[A-Za-z]", value):
        return False
    return bool(re.search(r"\d", value)) or len(re.findall("[a-z][A-Z]", value)) > len(value) / 6


def is_literal(value: str) -> bool:
    """Whether a value is itself, rather than a variable, a file or a word for "no key"."""
    return not (_STAND_IN.fullmatch(value) or is_reference(value))


def is_reference(value: str) -> bool:
    return bool(_REFERENCE.match(value) or _PATH.fullmatch(value))


@lru_cache(maxsize=8192)
def secret_name(name: str) -> Literal["always", "perhaps", ""]:
    """How surely a variable, option or key of this name holds a credential."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).strip("_").lower()
    if _NEVER.search(words):
        return ""
    return "always" if _ALWAYS.search(words) else "perhaps" if _PERHAPS.search(words) else ""


def is_credential(name: str, value: str) -> bool:
    """Whether a setting holds a credential, going by its name."""
    certainty = secret_name(name)
    if not certainty or not is_literal(value) or _names_a_variable(value):
        return False
    return certainty == "always" or looks_random(value, 7) or bool(_KEY_LIKE.fullmatch(value))


def _names_a_variable(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value) and secret_name(value))


def may_start_a_shape(word: str) -> bool:
    """False for most words. A text in which it is false for all has nothing for `find_shapes`."""
    return len(word) > 5 and bool(_TOKEN.search(word) or _MARKER.search(word))


def find_shapes(text: str) -> Iterator[Credential]:
    """What is a credential wherever it stands, in prose and in code too."""
    for match in _TOKEN.finditer(text):
        yield Credential(*match.span(), "token")
    for span in private_key_lines(text):
        yield Credential(*span, "token")
    for match in _SCHEME.finditer(text):
        group = "certain" if match["certain"] else "likely"
        if is_literal(match[group]) and (group == "certain" or looks_random(match[group])):
            yield Credential(*match.span(group), "header", "Authorization")
    if "://" in text:
        yield from _in_urls(text)


def private_key_lines(text: str) -> Iterator[tuple[int, int]]:
    for header in _KEY_HEADER.finditer(text):
        position = header.end()
        while line := _KEY_LINE.match(text, position):
            yield line.span(1)
            position = line.end()


def _in_urls(text: str) -> Iterator[Credential]:
    for match in _WEBHOOK.finditer(text):
        yield Credential(*match.span(1), "url")
    for match in _USER_INFO.finditer(text):
        if looks_random(match[1], 16) and is_literal(match[1]):
            yield Credential(*match.span(1), "url")
        if match[2] and is_literal(match[2]):
            yield Credential(*match.span(2), "url")
    for match in re.finditer(r"[?&;]([\w.-]++)=", text):
        name = match[1]
        if not (name.lower() in _IN_QUERY or secret_name(name)):
            continue
        value = _QUERY_VALUE.match(text, match.end())
        if value and is_credential("token" if name.lower() in _IN_QUERY else name, value[0]):
            yield Credential(*value.span(), "url", name)


def find_credentials(text: str) -> list[Credential]:
    """The credentials in a command, a setting or a log, in order. They may overlap."""
    found = [*find_shapes(text)]
    in_urls = {one.start for one in found if one.kind == "url"}
    found += [one for one in _named(text) if one.start not in in_urls]
    found += [
        Credential(*match.span(1), "option")
        for match in _SHORT_OPTION.finditer(text)
        if is_literal(match[1])
    ]
    return sorted(found, key=lambda one: (one.start, not one.name))


def _named(text: str) -> Iterator[Credential]:
    done = 0
    for match in _NAME.finditer(text):
        name, separator = match["name"], match["separator"]
        is_option = name.startswith("-")
        if match.start() < done or (separator.isspace() and not is_option):
            continue
        if not secret_name(name):
            continue
        _, value, quoted = _value_at(text, match.end(), match.end() + _TELLING_CHARS)
        if separator.isspace() and value.startswith(("-", "|", "&", ">", "<", "2>")):
            continue
        after_colon = separator.strip() == ":"
        is_header = after_colon and (name.lower() in ("authorization", "cookie") or "-" in name)
        # A sentence may have a colon after "password".
        if after_colon and not (quoted or is_header or looks_random(value, 6)):
            continue
        if is_credential(name, value):
            start, value, _ = _value_at(text, match.end(), len(text))
            done = start + len(value)
            kind: Any = "option" if is_option else "header" if is_header else "setting"
            yield Credential(start, done, kind, name)


def _value_at(text: str, position: int, limit: int) -> tuple[int, str, bool]:
    """Where the value starts, the value, and whether it is in quotes."""
    found = _VALUE.match(text, position, limit)
    if found is None:
        return position, "", False
    if found["quoted"] is not None:
        return found.start("quoted"), found["quoted"], True
    return found.start("bare"), found["bare"].rstrip(";,\\"), False


def mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with one mask in place of each stretch that the spans cover."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not pieces:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def mask_credentials(text: str) -> str:
    """A command, a setting or a log, with `[secret]` in place of each credential."""
    return mask_spans(text, [(one.start, one.end) for one in find_credentials(text)])


def mask_settings(value: Any, name: str = "") -> Any:
    """Decoded JSON with its credentials masked, also those that only their key gives away."""
    if isinstance(value, Mapping):
        return {key: mask_settings(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        names = [option_name(item) or name for item in ("", *value)]
        return [mask_settings(item, before) for before, item in zip(names, value, strict=False)]
    if not isinstance(value, str):
        return value
    named = is_credential(name, value) and not option_name(value)
    return MASK if named else mask_credentials(value)


def option_name(word: object) -> str:
    """The word, if it is an option whose value may be the next word."""
    return word if isinstance(word, str) and re.fullmatch(r"--?[A-Za-z][\w.-]*", word) else ""
