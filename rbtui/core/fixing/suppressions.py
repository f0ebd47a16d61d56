"""Each tool's comment for silencing one finding, and adding it to the comment that a line has."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rbtui.core.details import tool_key
from rbtui.core.errors import RbtuiError
from rbtui.core.fixing.refusal import EditRefused
from rbtui.core.records import Finding

_NAME = r"\w[\w./@-]*|@\w[\w./@-]*"
# Faults of a `noqa` itself or of a whole module, which a comment on their line does not silence.
_UNHEEDED = ("RUF101", "RUF102", "C0114", "missing-module-docstring")
_REASON = "reason:"
_LONGEST_REASON = 200
_INSTEAD = "Mark it won't fix, or silence it in the tool's settings."


@dataclass(frozen=True)
class Directive:
    tools: tuple[str, ...]
    form: str  # what follows the sign that starts a comment. `{}` stands for the rules
    opening: str  # a pattern for the same, up to the rules, in every spelling that the tool takes
    rule: str = _NAME  # a pattern. Empty if the comment names no rule
    separator: str = ", "
    languages: tuple[str, ...] = ()  # none for any
    # On the flagged line, anywhere in its comment or first in it, or on a line of its own above.
    place: Literal["anywhere", "first", "above"] = "anywhere"
    before_reason: str = ""  # where the tool has a syntax for one
    # For a line that ends inside these, the tool reads the comment where they end.
    reads_past: tuple[str, ...] = ()
    needs_code: bool = False  # on a line without any, it would cover the rest of the file

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        gap = r"[,\s]+" if self.rule != _NAME else r"\s*,\s*"
        rules = f"(?:{self.rule})(?:{gap}(?:{self.rule}))*" if self.rule else "(?!)"
        return re.compile(rf"(?:{self.opening})(?P<rules>{rules})?\]?")

    @property
    def with_reason(self) -> str:
        """A pattern without groups, for all of it up to the next comment."""
        reason = rf"(?:{self.before_reason}.*?(?= // | # |$))?" if self.before_reason else ""
        return self.pattern.pattern.replace("?P<rules>", "?:") + reason


_PYTHON, _GO = ("python",), ("go",)
DIRECTIVES = (
    Directive(
        ("ruff", "flake8"),
        " noqa: {}",
        r"#\s*(?i:noqa)\b(?::\s*)?",
        r"[A-Z]+\d+",
        languages=_PYTHON,
        reads_past=("string", "continuation"),
    ),
    Directive(
        ("bandit",),
        " nosec {}",
        r"#\s*nosec\b(?::?\s*(?=B\d))?",
        r"B\d+",
        " ",  # bandit takes only the last of a list with bare commas
        _PYTHON,
        reads_past=("string",),
    ),
    Directive(
        ("mypy",),
        " type: ignore[{}]",
        r"#\s*type:\s*ignore(?:\s*\[\s*)?",
        languages=_PYTHON,
        place="first",
        needs_code=True,
    ),
    Directive(
        ("pyright",),
        " pyright: ignore[{}]",
        r"#\s*pyright:\s*ignore(?:\s*\[\s*)?",
        languages=_PYTHON,
        needs_code=True,
    ),
    Directive(
        ("pylint",),
        " pylint: disable={}",
        r"#\s*pylint:\s*disable\s*=\s*",
        separator=",",
        languages=_PYTHON,
        needs_code=True,
    ),
    Directive(("semgrep",), " nosemgrep: {}", r"(?:#|//|--) (?i:nosem(?:grep)?)\b(?:[:=]\s?)?"),
    Directive(
        ("eslint",),
        " eslint-disable-next-line {}",
        r"//\s*eslint-disable-next-line\b\s*",
        languages=("javascript", "typescript", "tsx"),
        place="above",
        before_reason=" -- ",
    ),
    Directive(
        ("gosec",),
        " #nosec {}",
        r"//\s*#nosec\b(?:\s*(?=G\d))?",
        r"G\d+",
        " ",
        _GO,
        "first",
        " -- ",
    ),
    Directive(
        ("golangci-lint",),
        "nolint:{}",
        r"//\s*nolint\b:?",
        separator=",",
        languages=_GO,
        place="first",
        before_reason=" // ",
        needs_code=True,
    ),
    Directive(
        ("staticcheck",),
        "lint:ignore {}",
        r"//lint:ignore\s+",
        r"[A-Z]+\d+",
        ",",
        _GO,
        "above",
        " ",
    ),
    Directive(
        ("shellcheck",),
        " shellcheck disable={}",
        r"#\s*shellcheck\s+disable=",
        r"(?:SC)?\d+",
        ",",
        ("bash",),
        "above",
    ),
    Directive(
        ("rubocop",),
        " rubocop:disable {}",
        r"#\s*rubocop\s*:\s*disable\s+",
        languages=("ruby",),
        place="first",
        before_reason=" -- ",
        needs_code=True,
    ),
    Directive(("gitleaks",), " gitleaks:allow", r"(?:#|//|--)\s*gitleaks:allow", ""),
    Directive(("trufflehog",), " trufflehog:ignore", r"(?:#|//|--)\s*trufflehog:ignore", ""),
    Directive(
        ("detect-secrets",),
        " pragma: allowlist secret",
        r"(?:#|//|--)\s*pragma: ?allowlist[ -]secret",
        "",
    ),
)
_BY_TOOL = {tool: directive for directive in DIRECTIVES for tool in directive.tools}
_ANY_DIRECTIVE = re.compile("|".join(one.with_reason for one in DIRECTIVES).encode())
_ANY_REASON = re.compile(rf"(?:#|//|--) {_REASON}.*".encode())
_GAP = re.compile(rb"(?<=\S)[ \t]+(?=#|//|--)")
# What would end the comment or carry it on to the next line, and what a tool would obey.
_UNSAFE = re.compile(
    r"\\|\*/|\?>|\?\?/|#(?!\d)|//\s*nolint|coding[:=]"
    r"|\b(?:nosem|nosonar|nopmd|pylint:|pragma:|gitleaks:|trufflehog:)",
    re.IGNORECASE,
)


def _tool_of(finding: Finding) -> str:
    """The plain lines of ruff and of flake8 name no tool, and look alike."""
    tool = str(finding.source.get("tool") or "")
    if not tool and finding.source.get("type") == "tool" and (finding.file or "").endswith(".py"):
        return "flake8" if re.fullmatch(r"[A-Z]+\d+", finding.rule or "") else finding.producer
    return tool or finding.producer


def can_suppress(finding: Finding) -> bool:
    return bool(finding.start_line) and tool_key(_tool_of(finding)) in _BY_TOOL


def directive_for(finding: Finding) -> Directive:
    tool, rule = _tool_of(finding), finding.rule
    directive = _BY_TOOL.get(tool_key(tool))
    if directive is None:
        raise EditRefused(
            "of a tool without a suppression comment",
            f"rbtui knows no suppression comment for {tool or 'this reviewer'}.",
            _INSTEAD,
        )
    if rule in _UNHEEDED or (directive.rule and not re.fullmatch(directive.rule, rule or "")):
        raise EditRefused(
            "without a rule that a comment can name",
            f"A comment for {tool} must name a rule, and "
            + (f"cannot name {rule}." if rule else "this finding has none."),
            _INSTEAD,
        )
    return directive


def no_place(place: str, why: str) -> EditRefused:
    return EditRefused(
        "with no place for a comment", f"No comment can go at {place}: {why}.", _INSTEAD
    )


def checked_reason(reason: str) -> str:
    """On one line."""
    reason = " ".join(reason.split())
    if not reason or len(reason) > _LONGEST_REASON or not reason.isprintable():
        raise RbtuiError(
            "That reason does not fit in a comment.",
            f"Write one line of plain text, of at most {_LONGEST_REASON} characters.",
        )
    if unsafe := _UNSAFE.search(reason):
        raise RbtuiError(
            f"`{unsafe[0]}` in a comment could end it, or give a tool an order.",
            "Write the reason without it.",
        )
    return reason


def without_directives(line: bytes) -> bytes:
    """To tell that a line is the same but for what suppresses findings."""
    if (bare := _ANY_DIRECTIVE.sub(b"", line)) != line:
        bare = _ANY_REASON.sub(b"", bare)
    return _GAP.sub(b" ", bare.rstrip())


def with_directive(
    comment: str, sign: str, gap: str, directive: Directive, rule: str, reason: str, place: str
) -> str:
    """A comment, which may be empty, that also suppresses a rule. `gap` goes between its parts."""
    note = f"{sign} {_REASON} "
    if found := directive.pattern.search(comment):
        if not directive.rule or rule in re.split(r"[,\s]+", found["rules"] or ""):
            return comment
        if not found["rules"]:
            raise no_place(place, f"its `{found[0].strip()}` lists no rules to add this one to")
        end = found.end("rules")
        comment, rest = f"{comment[:end]}{directive.separator}{rule}", comment[end:]
        if directive.before_reason:
            if rest.startswith(directive.before_reason):
                return comment + _with_reason(rest, reason)
            return f"{comment}{directive.before_reason}{reason}{rest}"
        comment += rest
    else:
        own = sign + directive.form.format(rule)
        own += directive.before_reason and directive.before_reason + reason
        if directive.place == "first":
            if any(one.place == "first" and one.pattern.match(comment) for one in DIRECTIVES):
                raise no_place(place, "two tools would each need theirs to come first")
            comment = gap.join(filter(None, (own, comment)))
        else:
            before, noted, earlier = comment.partition(note)
            comment = gap.join(filter(None, (before.rstrip(), own, noted + earlier)))
        if directive.before_reason:
            return comment
    return _with_reason(comment, reason) if note in comment else f"{comment}{gap}{note}{reason}"


def _with_reason(text: str, reason: str) -> str:
    return text if text.endswith(f" {reason}") else f"{text}; {reason}"
