import pytest

from rbtui.core.progress import finish
from rbtui.core.records import Finding
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.workbench_state import WorkbenchState
from tests.support.records import add_pr, add_review


def alarm(rule, message, line=1, cwe=None):
    return Finding(message, "app.py", line, line, rule=rule, cwe=cwe)


def b101(line=1):
    return alarm("B101", "Use of assert detected. It is removed when optimised.", line, "CWE-703")


def s101(line=1):
    return alarm("S101", "Use of `assert` detected", line)


B103 = alarm("B103", "Chmod setting a permissive mask 0o777 on file (/tmp/x).", cwe="CWE-732")
PTH101 = alarm("PTH101", "`os.chmod()` should be replaced by `Path.chmod()`")
B607 = alarm("B607", "Starting a process with a partial executable path", cwe="CWE-78")
S603 = alarm("S603", "`subprocess` call: check for execution of untrusted input")
B608 = alarm("B608", "Possible SQL injection through string-based query construction", cwe="CWE-89")
SQL = alarm("formatted-sql", "A formatted SQL query allows SQL injection.", cwe="CWE-89")
REMARK = alarm(None, "The name is formatted into the query string, which allows SQL injection.", 2)
F401 = alarm("F401", "`os` imported but unused")


def open_scan(workspace, **tools):
    pr = add_pr(workspace, set_name=None, kind="scan")
    for tool, findings in tools.items():
        add_review(workspace, pr, f"{tool}@triage", *findings)
    state = WorkbenchState(workspace, only_pr=pr.key)
    state.adopt(finish(state.load()))
    return state


@pytest.mark.parametrize(
    ("tools", "rows"),
    [
        ({"bandit": [b101()], "ruff": [s101()]}, ["B101:1 S101:1"]),
        ({"bandit": [b101(1)], "ruff": [s101(2)]}, ["B101:1", "S101:2"]),
        ({"bandit": [b101(1), b101(2)], "ruff": [s101(2)]}, ["B101:1", "B101:2 S101:2"]),
        ({"bandit": [B103], "ruff": [PTH101]}, ["B103:1", "PTH101:1"]),
        ({"bandit": [B607], "ruff": [S603]}, ["B607:1", "S603:1"]),
        ({"bandit": [B608, SQL]}, ["B608:1", "formatted-sql:1"]),
        ({"bandit": [B608], "semgrep": [SQL]}, ["B608:1 formatted-sql:1"]),
        ({"bandit": [B608, b101(2)], "bot": [REMARK]}, ["B101:2", "B608:1 None:2"]),
        ({"flake8": [F401], "ruff": [F401]}, ["F401:1 F401:1"]),
    ],
)
def test_a_scan_opens_with_one_row_for_each_issue(workspace, tools, rows):
    state = open_scan(workspace, **tools)
    shown = [sorted(f"{f.rule}:{f.start_line}" for f in q.findings) for q in state.queue]
    assert sorted(map(" ".join, shown)) == rows
    assert state.questions.ungrouped(state.queue) is None


def test_alarms_on_every_line_pair_up_and_untouched_rows_stay_the_same_objects(workspace):
    lines = range(1, 301)
    state = open_scan(workspace, bandit=map(b101, lines), ruff=map(s101, lines))
    before = state.queue
    assert [[f.start_line for f in q.findings] for q in before] == [[n, n] for n in lines]

    fixed = [NewVerdict("resolution", f.id, "fixed") for q in before[:200] for f in q.findings]
    state.refresh_after(state.recorder.decide(before[0].pr_key, fixed, ""))

    assert list(map(id, state.queue)) == list(map(id, before[200:]))
    assert (len(state.questions.issues(before[0].pr_key)), state.questions.change) == (600, "")
    state.refresh_after(state.recorder.undo())
    assert (state.queue, state.questions.change) == (before, "")
