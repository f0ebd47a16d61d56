from contextlib import suppress

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.items import ReadOptions
from rbtui.formats.detect import read_findings
from tests.support.reports import places, read

RUFF = """\
F401 [*] Bad thing
 --> a.py:3:8
  |
3 | import os  # b.py:1:1: E501 no finding
  |        ^^
help: Remove it
  - import os

Found 1 error.
[*] 1 fixable with the `--fix` option.
"""
RUST = """\
    Checking shop v0.1.0
error[E0382]: Bad thing
  --> src/a.rs:3:5
   |
3  |     take(x);
   |          ^ here
note: it was moved
  --> src/b.rs:9:1
   = help: clone it

error: could not compile `shop` due to 1 previous error
"""
GCC = """\
a.c: In function 'main':
a.c:3:9: error: Bad thing [-Werror=shadow]
    3 |   int x;
      |       ^
a.h:1:5: note: declared here
"""
BANDIT = """\
Test results:
>> Issue: [B602:shell] Bad thing
   Severity: High   Confidence: Low
   CWE: CWE-78 (https://example.com/78)
   More Info: https://example.com/b602
   Location: ./a.py:3:4
3\tcall(x, shell=True)

--------------------------------------------------
"""
GOSEC = """\
Results:

[/w/a.go:3-4] - G304 (CWE-22): Bad thing (Confidence: HIGH, Severity: MEDIUM)
    2: func f() {
  > 3: \tos.Open(p)

[/w/a.go:9] - G104 (NoSec) (CWE-703): Quiet (Confidence: HIGH, Severity: LOW)

Summary:
  Files  : 1
  Issues : 1
"""
# The text; then its place, tool, rule, severity and CWE.
OUTPUTS = [
    (RUFF, "a.py:3|ruff|F401||"),
    ("a.py:3:8: F401 [*] Bad thing\nFound 1 error.", "a.py:3|ruff|F401||"),
    ("a.py:\n  3:8 F401 Bad thing\n", "a.py:3|ruff|F401||"),
    ("my app/a.py:3:1: E302 Bad thing\n# Setup\n^\n", "my app/a.py:3||E302||"),
    ("C:\\w\\a.py:3:1: E302 Bad thing", "C:\\w\\a.py:3||E302||"),
    ("\x1b[1ma.py\x1b[0m:3:1: \x1b[31mE302\x1b[0m Bad thing", "a.py:3||E302||"),
    ("2026-01-02T03:04:05.1234567Z a.py:3:1: E302 Bad thing", "a.py:3||E302||"),
    (RUST, "src/a.rs:3||E0382|high|"),
    (GCC, "a.c:3||shadow|high|"),
    ("a.c:3:1: warning: Bad thing [cert-err34-c]", "a.c:3||cert-err34-c|medium|"),
    (BANDIT, "./a.py:3|bandit|B602|high|CWE-78"),
    (GOSEC, "/w/a.go:3-4|gosec|G304|medium|CWE-22"),
    (
        "a.go:3:1: [CWE-22] Bad thing (Rule:G304, Severity:LOW, Confidence:HIGH)",
        "a.go:3|gosec|G304|low|CWE-22",
    ),
    ("a.go:3: Bad thing (lll)\n\tf()\n1 issues:\n* lll: 1", "a.go:3|golangci-lint|lll||"),
    ("# shop/db\n./a.go:3:2: Bad thing", "./a.go:3||||"),
    ("a.py:3: error: Bad thing  [misc]\na.py:3: note: See docs", "a.py:3|mypy|misc|high|"),
    ("a.py:3:1:4:2: error: Bad\nthing  [misc]\n    f()\n    ^~~", "a.py:3-4|mypy|misc|high|"),
    ("***** Module a\na.py:3:0: W0123: Bad thing (eval-used)", "a.py:3|pylint|W0123|medium|"),
    ("a.ts(3,5): error TS2322: Bad thing", "a.ts:3|tsc|TS2322|high|"),
    ("a.ts:3:5 - error TS2322: Bad thing\n\nFound 1 error.", "a.ts:3|tsc|TS2322|high|"),
    ("a.js: line 3, col 7, Error - Bad thing (a/b)\n\n1 problem", "a.js:3|ESLint|a/b|high|"),
    ("a.js:3:7: Bad thing [Warning/semi]", "a.js:3|ESLint|semi|medium|"),
    ("\n/w/a.js\n  3:7  error  Bad thing  @x/y\n\n✖ 1 problem", "/w/a.js:3|ESLint|@x/y|high|"),
    ("a.sh:3:4: note: Bad thing [SC2086]", "a.sh:3|ShellCheck|SC2086|low|"),
    ("In a.sh line 3:\nrm $1\n   ^-- SC2086 (info): Bad thing", "a.sh:3|ShellCheck|SC2086|low|"),
    ("a.rb:3:1: C: [Correctable] Style/If: Bad thing", "a.rb:3|RuboCop|Style/If|low|"),
    ("a.go:3:1: Bad thing (SA4006)", "a.go:3|staticcheck|SA4006||"),
    ("a.py:3: B602[bandit]: HIGH: Bad thing", "a.py:3|bandit|B602|high|"),
    ("Dockerfile:3 DL3008 warning: Bad thing", "Dockerfile:3|hadolint|DL3008|medium|"),
    ("[WARN] A.java:3:5: Bad thing [MagicNumber]", "A.java:3||MagicNumber|medium|"),
    ("```text\na.py:3:1: E302 Bad thing\n```", "a.py:3||E302||"),
]


@pytest.mark.parametrize(("text", "facts"), OUTPUTS, ids=[facts for _, facts in OUTPUTS])
def test_each_layout_gives_its_one_finding(text, facts):
    reading = read(text)
    [found] = reading.findings
    given = (found.place, found.producer, found.rule, found.severity, found.cwe)
    assert "|".join(fact or "" for fact in given) == facts
    assert (found.message, reading.scanner, reading.incomplete) == ("Bad thing", True, False)


def test_notes_and_further_lines_belong_to_their_finding():
    note = {"file": "a.h", "start_line": 1, "end_line": 1, "note": "declared here"}
    assert read(GCC).findings[0].details == {"related": [note]}
    assert read(GOSEC).skipped["suppressed"] == 1
    for first in ("a.ts(3,5): error TS2345: Wrong", "a.ts:3:5: Wrong"):
        assert places(read(f"{first}\n  It lacks `id`.")) == [("a.ts:3", "Wrong\nIt lacks `id`.")]


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("All checks passed!", "ruff"),
        ("a.py:3: note: Not checked\nSuccess: no issues found in 2 source files", "mypy"),
        ("0 issues.", "golangci-lint"),
        ("-----\nYour code has been rated at 10.00/10", "pylint"),
        ("Test results:\n\tNo issues identified.\n\nCode scanned:", "bandit"),
        ("Results:\n\nSummary:\n  Files  : 2\n  Issues : 0", "gosec"),
    ],
)
def test_a_tools_own_all_clear_is_a_clean_scan(text, tool):
    reading = read(text)
    assert (reading.items, reading.tools) == ([], {tool})


@pytest.mark.parametrize(
    "text",
    [
        "ruff failed\n  Cause: no such rule",
        "warning: Failed to lint a: gone\nwarning: No Python files found x\nAll checks passed!",
        'level=error msg="Timeout exceeded"\n0 issues.',
        "a.go:1:1: undefined: x (typecheck)",
        "/w/a.js\n  1:1  error  Parsing error: Unexpected token",
        "shop:1:0: F0001: No module named shop (fatal)",
        "error TS18003: No inputs were found.",
    ],
)
def test_a_run_that_broke_is_a_failed_review(text):
    with pytest.raises(RbtuiError, match="holds a failed review"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "a.py:3: Leaks\nb.py:4: error: Races",
        "a.py:3: SHA256 is no password hash",
        "a.py:3:5: Leaks\nb.py:4: Races",
        "- a.py:3:5: Leaks",
        "a.py:3:5: E501 Long\n- b.py:4: Races",
        "## Lint\n\nb.py:4: Races\n\n```\na.py:3:1: E302 Blank lines\n```",
        "I ran the linter and read the change.\na.py:3:1: E302 Blank lines",
        "- The total in a.py is wrong\nAll checks passed!",
        "10:30:45: started\n2026-01-02T10:30:45: done",
    ],
)
def test_lists_reviews_and_logs_are_not_a_scanners(text):
    formats = []
    with suppress(RbtuiError):
        formats.append(read(text).format)
    assert "scanner text" not in formats


def test_a_named_format_reads_past_other_text():
    text = b"## Lint\na.py:3: Leaks\n"
    reading = read_findings(text, "log", ReadOptions(format="scanner-text"))
    assert (places(reading), reading.scanner) == ([("a.py:3", "Leaks")], True)


@pytest.mark.parametrize(
    ("text", "rule", "severity"),
    [
        (
            "::error title=ruff (F401),file=a.py,line=3::a.py:3:8: F401 Bad thing",
            "F401",
            None,
        ),
        ("::group::Lint\n::notice file=a.py,line=3::Bad thing%0A\n::endgroup::", None, "low"),
        ("a.py\n  3:1  ⚠  Bad thing  no-bad\n\n✖ 1 problem (0 errors)", "no-bad", "medium"),
        ("a.py\n3:1  Error: Bad thing  no-bad", "no-bad", "high"),
        ("a.py(3,1): error no-bad : Bad thing", "no-bad", "high"),
        ("  ⚠ eslint(no-bad): Bad thing\n   ╭─[a.py:3:1]\n 3 │ x\n   ╰────", "no-bad", "medium"),
        ("[WARNING] a.py:[3,1] Bad thing", None, "medium"),
        ("a.py:3:1 Bad thing", None, None),
        ("a.py:3:1 lint/noBad ━━━━\n\n  ✖ Bad thing\n\n  > 3 │ x", "lint/noBad", "high"),
        ("a.py:3: warning: Bad thing\n  x = 1\n  ^\n1 warning", None, "medium"),
        ("  a.py:3:1: Bad thing", None, None),
        ("a.py:3 MD041/first-line Bad thing", "MD041", None),
        ("a.py:3:\tNoBad:\tBad thing", "NoBad", None),
        (
            "ruff..Failed\n- hook id: ruff\n- exit code: 1\n\na.py:3:1: E501 Bad thing",
            "E501",
            None,
        ),
    ],
)
def test_further_layouts_are_scans(text, rule, severity):
    reading = read(text)
    assert (reading.scanner, places(reading)) == (True, [("a.py:3", "Bad thing")])
    assert (reading.findings[0].rule, reading.findings[0].severity) == (rule, severity)


@pytest.mark.parametrize(
    "text", ["./ci/lint.sh: line 3: ruff: command not found", "ci/lint.sh: 3: eslint: not found"]
)
def test_a_shells_complaint_is_no_finding(text):
    with pytest.raises(RbtuiError, match="failed review"):
        read(text)
