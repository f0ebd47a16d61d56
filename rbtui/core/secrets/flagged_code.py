"""Where the credential stands on flagged lines, in any language or configuration format."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from rbtui.core.prs.languages import main_language
from rbtui.core.secrets.credentials import (
    find_credentials,
    is_literal,
    is_reference,
    looks_random,
    secret_name,
)

Span: TypeAlias = tuple[int, int]

_LONGEST_VALUE_LINES, _LONGEST_STATEMENT = 100, 12
_STRING = (
    r"""(?P<quote>\"\"\"|'''|["`]|(?<![\w&<])'|(?<=\b[bru])')"""
    r"""(?P<text>(?:\\.?|(?!(?P=quote))[^\\])*+)(?P<closed>(?P=quote))?"""
)
_LITERAL = re.compile(_STRING)
_NOT_CODE = re.compile(
    r"""(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|/\*.*?(?:\*/|\Z)|`[^`]*`?"""
    r"""|<<[<~-]?["']?(?P<end>[A-Z]+).*?(?:\n\s*(?P=end)|\Z))"""
    r"""|"(?:\\.|[^"\\\n])*+"?|(?<![&<])'(?:\\.|[^'\\\n])*+'?|(?:#|//|-- ).*"""
)
_WORD = re.compile(r"[A-Za-z_][\w-]*")
_ASSIGNMENT = (
    r"""(?<![\w-])(?P<name>[\w-]++)["'`\]]{0,2}"""
    r"(?:: ?&?\w+ | string |\[\] ?)? *(?::=|=>|===?|[=:]) *[bru@]?"
)
_ASSIGNED = re.compile(
    rf"""{_ASSIGNMENT}(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\\n])++)(?P=quote)"""
)
_ENDS_IN_ASSIGNMENT = re.compile(rf"""{_ASSIGNMENT}["']?$""")
_ENDS_IN_DEFINITION = re.compile(r"""(?:\bENV|#\s*define)\s+(?P<name>\w+)\s+["']?$""")
# A literal here names where the value is looked up, or is a prompt.
_LOOKUP = re.compile(
    r"(?i:[\w\])]\[|(?:get|getenv|env|environ|fetch|var|pop|getProperty|getString|getHeader"
    r"|getParameter|GetEnvironmentVariable|LookupEnv|config|input|getpass|prompt|open|import"
    r"|require|encode|decode|getBytes|split|startswith|endswith)\(\s*|\b(?:name|key|id|type)=)$"
)
# A colon after such a literal ends an `if`, so the literal is no key.
_BEFORE_A_VALUE = re.compile(r"(?:[=?]|\bin|\bis) *[bru]?$")
_SETTING = re.compile(
    r"""[\s#;-]*+(?:(?:export|set|ENV|ARG|readonly|local) +)?["']?(?P<name>[\w./@-]++)["']?"""
    r"""(?:(?P<sign>\s*+[:?]?=|:(?!//))|\s)\s*+(?P<value>.*)"""
)
_ELEMENT = re.compile(r"<(?P<name>[\w:.-]++)[^<>]*+>\s*+(?P<value>[^<>]+)<")
_VARIABLE = re.compile(r"[A-Z_]+")
_BLOCK = re.compile(r"[|>][+-]?\d?")
_HERE_DOCUMENT = re.compile(r"""<<[<~-]?["']?([A-Z]+)""")
_WORD_IN_DATA = re.compile(r"""[^\s"'`<>(){}\[\],;:=]++(?:=++(?![\w"']))?""")
_NUMBERS = re.compile(
    r"(?:^|[={\[(])\s*+((?:(?:0x[\da-fA-F]+|-?\d+), ?){3,}+(?:0x[\da-fA-F]+|-?\d+)?|\d{5,}+(?=;?$))"
)
_AFTER_PASSWORD = re.compile(r"""\bpassword +([^\s"']+)\s*$""")


class Value(NamedTuple):
    line: int  # from 1
    start: int
    end: int


def assigned_literals(text: str) -> Iterator[Span]:
    """Strings given straight to a credential's name, as in `password = "…"`."""
    for match in _ASSIGNED.finditer(text) if "=" in text or ":" in text else ():
        if secret_name(match["name"]) == "always" and is_literal(match["text"]):
            yield match.span("text")


class FlaggedFile:
    """Each line is read once, however many findings flag it."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.lines = lines
        # Elsewhere a value needs no quotes, so a bare word may be one.
        self._is_code = main_language([path.rpartition("/")[2]]) not in ("", "Shell")
        self._read: dict[int, tuple[list[Value], list[Value]]] = {}

    def has_name(self, word: str) -> bool:
        """Whether it has such an identifier, which must stay readable."""
        return bool(_WORD.fullmatch(word)) and word in self._names

    @cached_property
    def _names(self) -> frozenset[str]:
        if self._is_code:
            return frozenset(re.findall(r"\w+", _NOT_CODE.sub(" ", "\n".join(self.lines))))
        settings = filter(None, map(_SETTING.match, self.lines))
        return frozenset(setting["name"] for setting in settings if setting["sign"])

    def text(self, value: Value) -> str:
        return self.lines[value.line - 1][value.start : value.end]

    def named(self, numbers: range) -> list[Value]:
        """The values that these lines give to names such as `password`."""
        return [value for number in self._within(numbers) for value in self._values(number)[0]]

    def unnamed(self, numbers: range) -> list[Value]:
        """Their other values, for when a finding says that one of them is a credential."""
        return [value for number in self._within(numbers) for value in self._values(number)[1]]

    def is_assigned(self, value: Value) -> bool:
        """Whether it is all that a credential's name is given, rather than an argument."""
        before = self.lines[value.line - 1][max(value.start - 80, 0) : value.start]
        name = _ENDS_IN_ASSIGNMENT.search(before) or _ENDS_IN_DEFINITION.search(before)
        return bool(name and secret_name(name["name"]) == "always")

    def statement(self, numbers: range) -> range:
        """These lines, and those on which their last call or list goes on."""
        stop = numbers.stop
        for line in self.lines[max(stop - 2, 0) : stop + _LONGEST_STATEMENT]:
            if not line.rstrip().endswith(("(", ",", "[", "{")):
                break
            stop += 1
        return range(numbers.start, stop)

    def _within(self, numbers: range) -> range:
        return range(max(numbers.start, 1), min(numbers.stop, len(self.lines) + 1))

    def _values(self, number: int) -> tuple[list[Value], list[Value]]:
        if number not in self._read:
            found = [*self._literals(number), *self._bare(number)]
            found = [(value, named) for value, named in found if self.text(value).strip()]
            self._read[number] = [v for v, n in found if n], [v for v, n in found if not n]
        return self._read[number]

    def _literals(self, number: int) -> Iterator[tuple[Value, bool]]:
        line, done, named = self.lines[number - 1], 0, False
        in_list = False  # as in `auth = ("shop", "…")`, where the name covers every value
        for match in _LITERAL.finditer(line):
            before, text = line[done : match.start()], match["text"]
            done = match.end()
            after = line[done : done + 8].lstrip()
            clause = re.split(r",|;|\band\b|&&", before)[-1]
            if _has_secret_name(clause):
                named, in_list = True, clause.rstrip().endswith(("(", "["))
            elif re.search(r"\w{2}\s*[=:]", clause.replace("value=", "")):
                named = False
            is_key = after.startswith((":", "=>")) and not _BEFORE_A_VALUE.search(before)
            is_key |= bool(re.match(r"=[^=]", after)) and not self._is_code
            is_lookup = bool(_LOOKUP.search(before[-40:]))
            names_next = after.startswith(",") and before.endswith("(") and not named
            if is_key or is_lookup or (names_next and _WORD.fullmatch(text) and secret_name(text)):
                named = bool(secret_name(text)) or (named and is_lookup)
                continue
            compared = bool(re.match(r"[=!]=|\.equals", after))
            is_named = named or (compared and _has_secret_name(line[done : done + 40]))
            start = match.start("text")
            for inner in find_credentials(text):
                yield Value(number, start + inner.start, start + inner.end), True
            # A password may look like a path by chance.
            by_chance = is_named and looks_random(text, 6) and not re.search("[{$]", text)
            if (by_chance or not is_reference(text)) and not _is_login_url(text):
                yield Value(number, *match.span("text")), is_named
            if not match["closed"] and (match["quote"] != "'" or not self._is_code):
                yield from ((value, is_named) for value in self._until(number, match["quote"]))
            named = named and not after.startswith(";" if in_list else (",", ";"))
        if self._is_code:
            yield from self._continued(number, named or _has_secret_name(line[done:]))

    def _continued(self, number: int, named: bool) -> Iterator[tuple[Value, bool]]:
        """A value that starts, or goes on, below its name."""
        line = self.lines[number - 1].rstrip()
        if marker := _HERE_DOCUMENT.search(line):
            yield from ((value, named) for value in self._until(number, marker[1]))
        elif line.endswith(("=", "(", "[", "+", "\\", ":", "=>", ".", '"')) and named:
            for below, text in self._below(number):
                match = re.match(rf"\s*[+.]?\s*[bru]?{_STRING}(?!\s*:)", text)
                if not match or text.lstrip().startswith('"""'):
                    break
                yield Value(below, *match.span("text")), True

    def _bare(self, number: int) -> Iterator[tuple[Value, bool]]:
        line = self.lines[number - 1]
        comment = max(line.find("#"), line.find("//"))
        found = find_credentials(line)
        for start, end, kind, _ in found:
            text = line[start:end]
            # In code, what follows `password=` without quotes is mostly a variable.
            in_comment = looks_random(text, 6) and 0 <= comment < start
            if kind != "setting" or not self._is_code or text.isdigit() or in_comment:
                yield Value(number, start, end), True
        for match in () if found else _WORD_IN_DATA.finditer(line):
            text = match[0]
            is_random = looks_random(text, 6) and is_literal(text) and not text.startswith("-")
            if is_random and not any(map(self.has_name, re.findall(r"\w+", text))):
                yield Value(number, *match.span()), False
        if self._is_code:
            for match in _NUMBERS.finditer(line):
                before = line[max(match.start() - 80, 0) : match.start()]
                yield Value(number, *match.span(1)), _has_secret_name(before)
            return
        if last := _AFTER_PASSWORD.search(line):
            yield Value(number, *last.span(1)), True
        for match in _ELEMENT.finditer(line):
            if is_literal(match["value"]):
                yield Value(number, *match.span("value")), bool(secret_name(match["name"]))
        if setting := _SETTING.match(line):
            yield from self._setting(number, setting)

    def _setting(self, number: int, setting: re.Match[str]) -> Iterator[tuple[Value, bool]]:
        name, start = setting["name"], setting.start("value")
        value = re.split(r"\s#", setting["value"])[0].rstrip(" \t\r\\")
        # Kubernetes puts `name` on one line and `value` on the next.
        above = self.lines[number - 2] if name == "value" and number > 1 else ""
        named = bool(secret_name(name)) or _has_secret_name(above)
        if name in ("name", "key") and _VARIABLE.fullmatch(value) and secret_name(value):
            if "".join(self.lines[number : number + 1]).lstrip().startswith("value:"):
                yield from ((one, True) for one in self.named(range(number + 1, number + 2)))
        elif not setting["sign"] and " " in value:
            return
        elif marker := _HERE_DOCUMENT.match(value):
            yield from ((one, named) for one in self._until(number, marker[1]))
        elif _BLOCK.fullmatch(value) or (named and not value):
            for below, text in self._below(number):
                if _indent(text) <= setting.start("name") or (not value and ": " in text):
                    break
                yield Value(below, _indent(text), len(text.rstrip())), named
        elif is_literal(value) and not (value.startswith(("'", '"', "[")) or _is_login_url(value)):
            yield Value(number, start, start + len(value)), named

    def _until(self, number: int, closing: str) -> list[Value]:
        """The rest of a string that spans lines. Nothing, if it does not end nearby."""
        values = []
        for below, text in self._below(number):
            inside, closed, _ = text.partition(closing)
            if not inside.lstrip().startswith("-----"):
                values.append(Value(below, _indent(inside), len(inside.rstrip())))
            if closed:
                return values
        return []

    def _below(self, number: int) -> Iterator[tuple[int, str]]:
        return enumerate(self.lines[number : number + _LONGEST_VALUE_LINES], number + 1)


def _has_secret_name(code: str) -> bool:
    return any(map(secret_name, _WORD.findall(code[-200:])))


def _is_login_url(value: str) -> bool:
    """Only its credential is masked."""
    return "://" in value and bool(find_credentials(value))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
