"""Masking known secrets in text that a reader gets, at a cost that does not grow with them."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote, unquote

from rbtui.core.records import Finding
from rbtui.core.secrets.credentials import (
    find_shapes,
    looks_random,
    mask_spans,
    may_start_a_shape,
    private_key_lines,
    secret_name,
)
from rbtui.core.secrets.flagged_code import Span, assigned_literals
from rbtui.core.secrets.flagged_messages import NOUN
from rbtui.core.secrets.ordinary_words import is_ordinary

_PREFIX, _SHORTENED, _INSIDE_WORDS = 5, 8, 10
_MOST_REMEMBERED_WORDS = 500_000
_NEARBY = 60
_NOUN = re.compile(NOUN, re.IGNORECASE)
_GIVEN = re.compile(rf"""{NOUN}\w*["'`\]]* *(?:[=:]+>?|\bis) *["'`]?$""", re.IGNORECASE)
# As in a setting or a sentence. In code, `password = value` names a variable.
_GIVEN_BARE = re.compile(rf"(?:(?=[A-Z])(?i:{NOUN})[A-Z_]*=|(?i:password|secret)(?:: | is ))$")
_ELLIPSIS = re.compile(r"""[^\s"'`.…]{0,200}+(?=\.\.\.|…)""")
_QUOTED_RANDOM = re.compile(r"""["'][^"']*(?:\d|[a-z][A-Z])""")
_QUOTED = re.compile(r"""(["'`])([^"'`\n]+)\1""")
_PLAIN_WORDS = re.compile(r"[^\W\d_]+(?:[-_ ][^\W\d_]+)*")


class Mask:
    """The secrets of a workspace. How widely each is masked depends on how unusual it is.

    `s3cr3t-pw` is masked everywhere. `swordfish` is masked as a word in the PRs that flag it, and
    in others where it stands as a credential's value. `admin` is masked only where it stands so,
    in the PRs that flag it.
    """

    def __init__(self) -> None:
        self._unusual: set[str] = set()
        self._shortened: set[str] = set()  # how the long ones start
        # Each of these with the PRs that flag it.
        self._words: dict[str, set[str]] = defaultdict(set)
        self._ordinary: dict[str, set[str]] = defaultdict(set)
        self._lines: dict[str, set[Span]] = defaultdict(set)  # by a flagged line's text
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by how a value starts
        self._prefix_sizes: set[int] = set()
        # Texts share most of their words, so each word is searched once.
        self._harmless: set[str] = set()
        self._starts: dict[str, list[tuple[int, str]]] = {}

    def add_value(self, value: str, pr_key: str, *, is_name: bool = False) -> None:
        """`is_name` says that the code has an identifier of the same spelling."""
        for line in filter(None, map(str.strip, value.split("\n"))):
            if is_name or is_ordinary(line) or line.startswith("-----"):
                self._ordinary[line].add(pr_key)
                self._index(line)
            elif _PLAIN_WORDS.fullmatch(line) and len(line) < 16 and not looks_random(line):
                self._words[line].add(pr_key)
                self._index(line)
            else:
                for spelling in _spellings(line):
                    self._unusual.add(spelling)
                    self._index(spelling)
                    if len(spelling) > _SHORTENED + 4:
                        self._shortened.add(spelling[:_SHORTENED])
        self._harmless.clear()
        self._starts.clear()

    def add_place(self, line: str, start: int, end: int) -> None:
        """A value on a flagged line, which is masked there however ordinary it is."""
        indent = len(line) - len(line.lstrip())
        self._lines[line.strip()].add((start - indent, end - indent))

    def _index(self, value: str) -> None:
        prefix = value.split()[0][:_PREFIX]
        self._lengths[prefix].add(len(value))
        self._prefix_sizes.add(len(prefix))

    def text(self, text: str, pr_key: str = "") -> str:
        """Call it before a text is cut, escaped or highlighted."""
        if self._harmless.issuperset(words := text.split()) or self._all_harmless(words):
            return text
        spans = [(one.start, one.end) for one in find_shapes(text)]
        spans += [span for span in assigned_literals(text) if looks_random(text[slice(*span)])]
        spans += self._known(text, pr_key)
        offset = 0
        for line in text.split("\n"):
            # A line that is nothing but an ordinary value could be anywhere.
            if (found := self._lines.get(stripped := line.strip())) and not is_ordinary(stripped):
                indent = offset + len(line) - len(line.lstrip())
                spans += [(indent + start, indent + end) for start, end in found]
            offset += len(line) + 1
        return mask_spans(text, spans)

    def code(self, lines: list[str], shown: Iterable[int], pr_key: str) -> list[str]:
        """A file's lines, of which those with these numbers are safe to show."""
        # Only its first line tells that a private key is one, and that may not be shown.
        whole = "\n".join(lines)
        keys = list(private_key_lines(whole))
        masked = mask_spans(whole, keys).split("\n") if keys else [*lines]
        for number in shown:
            masked[number - 1] = self.text(masked[number - 1], pr_key)
        return masked

    def finding(self, finding: Finding, pr_key: str) -> Finding:
        """With its id, so that it still names the stored finding. Its details, which quote code
        too, are left out."""
        suggestion = finding.suggestion and self._suggestion(finding.suggestion, pr_key)
        message = self.text(finding.message, pr_key)
        return replace(finding, message=message, suggestion=suggestion, details={})

    def _suggestion(self, code: str, pr_key: str) -> str:
        """A fix may hold a value alone, with no name beside it to tell that it is a credential."""
        literals = _QUOTED.finditer(code)
        spans = [one.span(2) for one in literals if pr_key in self._ordinary.get(one[2], ())]
        return self.text(mask_spans(code, spans), pr_key)

    def _all_harmless(self, words: list[str]) -> bool:
        if len(self._harmless) > _MOST_REMEMBERED_WORDS:
            self._harmless.clear()
        for word in set(words) - self._harmless:
            if word in self._starts:
                continue
            starts = [
                (index, word[index : index + size])
                for size in self._prefix_sizes
                for index in range(len(word) - size + 1)
                if word[index : index + size] in self._lengths
                and (size == _PREFIX or _may_be_short_value(word, index, size))
            ]
            if starts or may_start_a_shape(word) or _QUOTED_RANDOM.search(word):
                self._starts[word] = starts
            else:
                self._harmless.add(word)
        return self._harmless.issuperset(words)

    def _known(self, text: str, pr_key: str) -> Iterator[Span]:
        for word in re.finditer(r"\S+", text):
            for index, prefix in self._starts.get(word[0], ()):
                start = word.start() + index
                for length in self._lengths[prefix]:
                    if self._is_secret(text, start, start + length, pr_key):
                        yield start, start + length
                if text[start : start + _SHORTENED] in self._shortened:
                    rest = _ELLIPSIS.match(text, start + _SHORTENED)
                    yield from [(start, rest.end())] if rest else []

    def _is_secret(self, text: str, start: int, end: int, pr_key: str) -> bool:
        value = text[start:end] if end <= len(text) else ""
        is_ordinary_here = pr_key in self._ordinary.get(value, ())
        if not (is_ordinary_here or value in self._unusual or value in self._words):
            return False
        before, after = text[max(start - _NEARBY, 0) : start], text[end : end + _NEARBY]
        if value in self._unusual:
            apart = not (before[-1:].isalnum() or after[:1].isalnum())
            return apart or len(value) >= _INSIDE_WORDS or before.endswith(("-p", "\\n"))
        if re.match(r"\w", before[-1:]) or re.match(r"\w", after):
            return False
        return pr_key in self._words.get(value, ()) or _stands_as_value(value, before, after)


def _may_be_short_value(word: str, index: int, size: int) -> bool:
    """A prefix is short when the value, or its first word, ends there."""
    return not word[index + size : index + size + 1].isalnum()


def _stands_as_value(value: str, before: str, after: str) -> bool:
    mark = before[-1:]
    quoted = mark in ("'", '"', "`") and after.startswith(mark)
    if re.match(r"""["']?(?:\]|:\s|\s?=)|[.(\[-]\w""", after):
        return False  # a key, or part of an expression
    if secret_name(value):
        # Ruff quotes the variable's name where bandit quotes its value, and both may be "password".
        return quoted and mark != "`" and bool(_GIVEN.search(before))
    if not quoted:
        return bool(_GIVEN_BARE.search(before) and re.match(r"[.`]?(?:$|\s\W|\n)|\. |`", after))
    return bool(_NOUN.search(before[-30:]) or _NOUN.search(after[:30]))


def _spellings(value: str) -> set[str]:
    """As code, JSON, a URL, HTML or Markdown may write it."""
    return {
        spelling
        for text in (value, re.sub(r"\\(.)", r"\1", value), unquote(value))
        for spelling in (
            text,
            json.dumps(text)[1:-1],
            repr(text)[1:-1],
            quote(text, safe="", errors="replace"),
            html.escape(text),
            re.sub(r"([_*])", r"\\\1", text),
        )
        if spelling == spelling.strip() and not is_ordinary(spelling)
    }
