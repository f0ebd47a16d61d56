"""Well-known scanners: their command lines, the files that they read, and those that they cannot.

The checkout belongs to the PR's author, so each one ignores the configuration, ignore files and
inline suppressions that it would otherwise read there, and its own list of folders to skip.
"""

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self
from urllib.parse import unquote

from rbtui.agents.command_line import find_program
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.core.prs.diffs import FileDiff

# What each one picks from a folder. Given by name, any other file would be taken for Python.
_PATTERNS = {
    "ruff": ("*.py", "*.pyi", "*.ipynb", "pyproject.toml"),
    "bandit": ("*.py", "*.pyw"),
    "semgrep": ("*",),  # its rules choose
}
PRESETS = tuple(_PATTERNS)
CHANGED_FILES = "$CHANGED_FILES"  # a preset's last word, which stands for the files to scan
SYNTAX_ERROR = "invalid-syntax"  # ruff's rule for code that it cannot parse

RUFF_JSON = "--output-format=json"  # the only format that says which fixes are unsafe

_RUFF_SARIF, _RUFF_FORMAT = "--output-format=sarif", "RUFF_OUTPUT_FORMAT"
_ALL_RULES = "ALL"
_IGNORING_SUPPRESSIONS = ("--ignore-noqa", "--ignore-nosec", "--disable-nosem")
_WHOLE_TREE = (".",)
_MOST_NAMES = 5000  # bubblewrap takes 9,000 arguments
_MOST_BYTES = 25_000 if os.name == "nt" else 200_000
_RUFF_FAILED = re.compile(r"^warning: Failed to lint (.+?): ", re.MULTILINE)
_SEMGREP_FAILED = re.compile(r"(?: at line | when running \S+ on )(.+?)(?::\d+)?:$", re.MULTILINE)


def preset_spec(address: str, preset: str, rules: str | None = None) -> AgentSpec:
    """`rules` is a list of rule codes for ruff and bandit, and a file or folder for semgrep."""
    folders: tuple[str, ...] = ()
    if rules and rules.upper() == _ALL_RULES and preset != "semgrep":
        rules = _ALL_RULES
    # By default ruff and bandit leave out their rule against `assert`, which flags every test.
    if preset == "ruff":
        words = ["check", "--isolated", "--no-cache", "--ignore-noqa", "--no-respect-gitignore"]
        words += [f"--select={rules}"] if rules else ["--select=F,B,S,PLE", "--ignore=S101"]
        words += ["--exclude=", _RUFF_SARIF]
    elif preset == "bandit":
        words = ["--recursive", "--quiet", f"--ini={os.devnull}", "--ignore-nosec"]
        if rules != _ALL_RULES:
            words += [f"--tests={rules}" if rules else "--skip=B101"]
        words += ["--exclude=", "--format=sarif"]
    elif preset == "semgrep":
        folders = (_local_rules(rules),)
        words = ["scan", "--config", *folders, "--metrics=off", "--disable-version-check"]
        words += ["--disable-nosem", "--no-git-ignore", "--x-ignore-semgrepignore-files"]
        words += ["--max-target-bytes=0", "--no-rewrite-rule-ids", "--sarif"]
    else:
        raise RbtuiError(f"There is no preset {preset!r}.", f"Use one of {', '.join(PRESETS)}.")
    program = find_program(preset)
    if program is None:
        package = "'bandit[sarif]'" if preset == "bandit" else preset
        raise RbtuiError(f"{preset} is not installed.", f"Install it: pip install {package}")
    return AgentSpec(address, (str(program), *words, CHANGED_FILES), preset=preset, folders=folders)


def for_own_checkout(spec: AgentSpec) -> AgentSpec:
    """There a comment such as `# nosec` is the user's decision, and fixes may be applied."""
    flags: tuple[str, ...] = _IGNORING_SUPPRESSIONS if spec.preset else ()
    if spec.preset == "ruff" and takes_changed_files(spec):
        # Ruff takes the flag only once, but lets it overrule the variable.
        flags += (_RUFF_SARIF,)
        spec = replace(spec, environment={**spec.environment, _RUFF_FORMAT: "sarif"})
    return replace(spec, command=tuple(word for word in spec.command if word not in flags))


def takes_ruff_json(spec: AgentSpec) -> bool:
    """Whether `RUFF_JSON` may be among its arguments."""
    return _RUFF_FORMAT in spec.environment and _RUFF_SARIF not in spec.command


def _local_rules(rules: str | None) -> str:
    if not rules or not (path := Path(rules).expanduser()).exists():
        raise RbtuiError(
            "The semgrep preset needs rules on this machine, since it runs with no network.",
            "Give --rules with a YAML file or a folder of them.",
        )
    return str(path.resolve())


def takes_changed_files(spec: AgentSpec) -> bool:
    return spec.preset in PRESETS and spec.command[-1:] == (CHANGED_FILES,)


class Targets(NamedTuple):
    """The changed files that a preset reads, and its arguments at head and on the base."""

    files: list[str]
    arguments: tuple[str, ...]
    base_arguments: tuple[str, ...]

    @classmethod
    def of(cls, spec: AgentSpec, diff: Sequence[FileDiff]) -> Self:
        files = _readable(spec, ((file.new_path, file.new_mode) for file in diff))
        # Deleted files too, since their code may have moved to another file.
        base_files = _readable(spec, ((file.old_path, file.old_mode) for file in diff))
        named = _arguments(files), _arguments(base_files)
        if spec.keep_all or (files and _WHOLE_TREE in named):
            named = _WHOLE_TREE, _WHOLE_TREE  # on both sides, or old alarms would look new
        return cls(files, *named)

    def limited_to(self, paths: Collection[str]) -> Self:
        """The base keeps its arguments, so its stored scan still serves."""
        files = [file for file in self.files if file in paths]
        return self._replace(files=files, arguments=_arguments(files))


def files_to_scan_again(
    spec: AgentSpec, diff: Sequence[FileDiff], edits: Sequence[FileDiff]
) -> list[str] | None:
    """The only files whose alarms can differ since `edits` were made. None if any file's can.

    Ruff and bandit read each file by itself, but ruff also looks at which modules there are.
    """
    if spec.preset not in ("ruff", "bandit") or not takes_changed_files(spec):
        return None
    before = _readable(spec, ((file.old_path, file.old_mode) for file in edits))
    after = _readable(spec, ((file.new_path, file.new_mode) for file in edits))
    whole = Targets.of(spec, diff).arguments == _WHOLE_TREE
    return None if whole or before != after else after


def _readable(spec: AgentSpec, files: Iterable[tuple[str | None, str]]) -> list[str]:
    """A link or a submodule has another mode, and holds no code."""
    return [
        path
        for path, mode in files
        if path
        and mode.startswith("100")
        and any(map(PurePosixPath(path).match, _PATTERNS[spec.preset]))
    ]


def _arguments(paths: Sequence[str]) -> tuple[str, ...]:
    """The whole tree stands in for names that no command line can hold."""
    names = tuple(f"./{path}" for path in paths)  # so that none reads as an option
    line = " ".join(names).encode()
    fits = len(names) <= _MOST_NAMES and len(line) <= _MOST_BYTES
    return names if fits and b"\\x" not in line else _WHOLE_TREE  # `\xe9` is not the real name


def unread_files(sarif: bytes, stderr: str, root: str) -> list[str]:
    """The files that a preset could not parse or gave up on. Its exit code does not show them."""
    try:
        named = [*_RUFF_FAILED.findall(stderr), *_failed_in(sarif)]
    except (ValueError, LookupError, TypeError):  # not a report, so the review fails anyway
        return []
    inside = root.replace("\\", "/").lstrip("/") + "/"
    return sorted({posixpath.normpath(name.lstrip("/").removeprefix(inside)) for name in named})


def _failed_in(sarif: bytes) -> Iterator[str]:
    for run in json.loads(sarif)["runs"]:
        failures = [result for result in run["results"] if result["ruleId"] == SYNTAX_ERROR]
        for invocation in run.get("invocations", ()):
            failures += invocation.get("toolConfigurationNotifications", ())  # bandit's
            for notice in invocation.get("toolExecutionNotifications", ()):
                yield from _SEMGREP_FAILED.findall(notice["message"]["text"])[:1]
        for failure in failures:
            for place in failure.get("locations", ()):
                uri = place["physicalLocation"]["artifactLocation"]["uri"]
                yield unquote(uri.removeprefix("file://"), errors="backslashreplace")
