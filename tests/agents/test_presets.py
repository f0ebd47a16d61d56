"""The real ruff and bandit."""

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.flows.agents.registration import add_agent, command_spec, preset_spec
from tests.support.agents import add_prs, run_once

# All that a PR could add to silence a scanner.
MUTED = {
    "my pkg/é 50%20off.py": "# ruff: noqa\n\n\ndef run(text):\n    eval(text)  # noqa  # nosec\n",
    "ruff.toml": 'exclude = ["*.py"]\n[lint.per-file-ignores]\n"*" = ["ALL"]\n',
    ".ignore": "*.py\n",
    ".bandit": "[bandit]\nexclude = my pkg\nskips = B307\ntests = B102\n",
    "bandit/__init__.py": "raise SystemExit(0)\n",
}


@pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "bare"])
@pytest.mark.parametrize(("preset", "rule"), [("ruff", "S307"), ("bandit", "B307")])
def test_a_pr_cannot_mute_a_preset(workspace, tmp_path, preset, rule, sandboxed):
    add_prs(workspace, tmp_path, files=MUTED)
    add_agent(workspace, preset_spec("bot", preset))
    review = run_once(workspace, sandboxed=sandboxed)
    assert [(f.place, f.rule) for f in review.findings] == [("my pkg/é 50%20off.py:5", rule)]


@pytest.mark.parametrize(
    "command",
    [
        "ruff check --select S307,F401 --output-format sarif",
        "ruff check --select S307,F401 --output-format rdjson -o report.json .",
        "bandit -r . -f sarif -o $RB_OUT",
    ],
)
def test_a_scanner_needs_only_its_command_line(workspace, tmp_path, command):
    add_prs(workspace, tmp_path, files={"new.py": "eval(input())\n"})
    add_agent(workspace, command_spec("bot", command))
    assert [finding.place for finding in run_once(workspace).findings] == ["new.py:1"]


def test_findings_on_unchanged_lines_are_kept_on_request(workspace, tmp_path):
    add_prs(workspace, tmp_path)
    add_agent(workspace, preset_spec("bot", "ruff", "F401", keep_all=True))
    assert [finding.place for finding in run_once(workspace).findings] == ["app.py:1"]


@pytest.mark.parametrize("rules", [None, "auto", "p/python"])
def test_semgrep_takes_only_local_rules(rules):
    with pytest.raises(RbtuiError, match="rules on this machine"):
        preset_spec("bot", "semgrep", rules)
