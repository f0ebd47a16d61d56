"""Command lines for well-known scanners.

The checkout belongs to the PR's author, so each one ignores the configuration, ignore files and
inline suppressions that it would otherwise read there.
"""

import os
from pathlib import Path

from rbtui.agents.command_line import find_program
from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError

PRESETS = ("ruff", "bandit", "semgrep")


def preset_spec(address: str, preset: str, rules: str | None = None) -> AgentSpec:
    """`rules` is a list of rule codes for ruff and bandit, and a file or folder for semgrep."""
    folders: tuple[str, ...] = ()
    # By default ruff and bandit leave out their rule against `assert`, which flags every test.
    if preset == "ruff":
        words = ["check", "--isolated", "--no-cache", "--ignore-noqa", "--no-respect-gitignore"]
        words += [f"--select={rules}"] if rules else ["--select=F,B,S,PLE", "--ignore=S101"]
        words += ["--output-format=sarif"]
    elif preset == "bandit":
        words = ["--recursive", "--quiet", f"--ini={os.devnull}", "--ignore-nosec"]
        words += [f"--tests={rules}" if rules else "--skip=B101"]
        words += ["--exclude=./.git", "--format=sarif"]
    elif preset == "semgrep":
        folders = (_local_rules(rules),)
        words = ["scan", "--config", *folders, "--metrics=off", "--disable-version-check"]
        words += ["--disable-nosem", "--no-git-ignore", "--x-ignore-semgrepignore-files"]
        words += ["--no-rewrite-rule-ids", "--sarif"]
    else:
        raise RbtuiError(f"There is no preset {preset!r}.", f"Use one of {', '.join(PRESETS)}.")
    program = find_program(preset)
    if program is None:
        package = "'bandit[sarif]'" if preset == "bandit" else preset
        raise RbtuiError(f"{preset} is not installed.", f"Install it: pip install {package}")
    return AgentSpec(address, (str(program), *words, "."), preset=preset, folders=folders)


def _local_rules(rules: str | None) -> str:
    if not rules or not (path := Path(rules).expanduser()).exists():
        raise RbtuiError(
            "The semgrep preset needs rules on this machine, since it runs with no network.",
            "Give --rules with a YAML file or a folder of them.",
        )
    return str(path.resolve())
