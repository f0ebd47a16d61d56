"""Suppression comments: what is written, and that the tools then pass over the finding."""

import ast
import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.fixing.suppressions import checked_reason
from tests.support.fixing import result, ruff, sarif, tool_output

CODE = '''\
import subprocess  # needed below
eval(a)  # noqa: E501 is long
exec(b); eval(c)  # nosec B101
text = "# not a comment" + eval(d)
query = """select * from t
where x = %s""" % e
subprocess.call(
    f,
    shell=True)
'''


def test_ruff_and_bandit_heed_one_comment_and_the_code_is_the_same(checkout):
    repo = checkout({"a.py": CODE.replace("\n", "\r\n")})

    def reports():
        bandit = tool_output(repo.path, "bandit", "-q", "-f", "json", "a.py")
        return ruff(repo.path, "S"), bandit

    repo.scan(*reports())
    assert len(repo.findings) == 13
    for number in range(13):  # so each finds the comments of those before it
        repo.suppress(number, reason="see issue #12")
    after = repo.read().decode()
    assert after.split("\r\n")[1:3] == [
        "eval(a)  # noqa: E501, S307 is long  # nosec B307  # reason: see issue #12",
        "exec(b); eval(c)  # nosec B101 B102 B307  # noqa: S102, S307  # reason: see issue #12",
    ]
    assert ast.dump(ast.parse(after)) == ast.dump(ast.parse(CODE))
    by_ruff, by_bandit = reports()
    assert json.loads(by_ruff) == [] and b'"test_id"' not in by_bandit


def test_after_a_continuation_the_comment_goes_where_ruff_reads_it(checkout):
    repo = checkout({"a.py": "x = eval(a) + \\\n    1"})
    repo.scan(ruff(repo.path, "S307")).suppress()
    assert repo.read() == b"x = eval(a) + \\\n    1  # noqa: S307  # reason: known"
    assert json.loads(ruff(repo.path, "S307")) == []


SHELL = "#!/bin/sh\ncd /\n"


@pytest.mark.parametrize(
    ("tool", "rule", "name", "line", "before", "after"),
    [
        (
            "mypy",
            "misc",
            "a.py",
            1,
            "f()  # why\n",
            "f()  # type: ignore[misc]  # why  # reason: known\n",
        ),
        (
            "mypy",
            "misc",
            "a.py",
            1,
            "f()  # type: ignore[arg-type]\n",
            "f()  # type: ignore[arg-type, misc]  # reason: known\n",
        ),
        ("pylint", "W0123", "a.py", 1, "f()\n", "f()  # pylint: disable=W0123  # reason: known\n"),
        (
            "Semgrep OSS",
            "a.b-c",
            "a.go",
            2,
            "package a\nvar b = 1 /* c */\n",
            "package a\nvar b = 1 /* c */ // nosemgrep: a.b-c // reason: known\n",
        ),
        (
            "gosec",
            "G101",
            "a.go",
            2,
            "package a\nvar b = 1 // c\n",
            "package a\nvar b = 1 // #nosec G101 -- known // c\n",
        ),
        (
            "golangci-lint",
            "unused",
            "a.go",
            2,
            "package a\nvar b = 1 //nolint:lll // long\n",
            "package a\nvar b = 1 //nolint:lll,unused // long; known\n",
        ),
        (
            "staticcheck",
            "U1000",
            "a.go",
            2,
            "package a\nvar b = 1\n",
            "package a\n//lint:ignore U1000 known\nvar b = 1\n",
        ),
        (
            "ESLint",
            "@ts/no-x",
            "a.ts",
            2,
            "{\r\n\tf();\r\n}",
            "{\r\n\t// eslint-disable-next-line @ts/no-x -- known\r\n\tf();\r\n}",
        ),
        (
            "ESLint",
            "semi",
            "a.js",
            2,
            "// eslint-disable-next-line a\nf()\n",
            "// eslint-disable-next-line a, semi -- known\nf()\n",
        ),
        (
            "ShellCheck",
            "SC2086",
            "a.sh",
            4,
            SHELL + "ls \\\n $a\n",
            SHELL + "# shellcheck disable=SC2086 # reason: known\nls \\\n $a\n",
        ),
        (
            "RuboCop",
            "Security/Eval",
            "a.rb",
            1,
            "eval(a)\n",
            "eval(a) # rubocop:disable Security/Eval -- known\n",
        ),
        (
            "gitleaks",
            "key",
            "a.yml",
            1,
            "key: abc\nb: 1\n",
            "key: abc # gitleaks:allow # reason: known\nb: 1\n",
        ),
    ],
)
def test_each_tool_gets_its_own_comment(checkout, tool, rule, name, line, before, after):
    repo = checkout({name: before})
    repo.scan(sarif(result(name, line, rule=rule), tool=tool)).suppress()
    assert repo.read(name).decode() == after
    assert repo.suppress().changes == []


@pytest.mark.parametrize(
    ("tool", "rule", "name", "line", "content", "said"),
    [
        ("CodeQL", "py/x", "a.py", 1, "f()\n", "no suppression comment for CodeQL"),
        ("ruff", "invalid-syntax", "a.py", 1, "f(\n", "cannot name invalid-syntax"),
        ("semgrep", "a\nimport os", "a.py", 1, "f()\n", "cannot name"),
        ("ruff", "EXE001", "a.py", 1, "#!/usr/bin/python\n", "`#!` line"),
        ("ruff", "F401", "a.toml", 1, "a = 1\n", "file of this kind"),
        ("bandit", "B307", "a.py", 1, "eval(a) + \\\n 1\n", "change the code"),
        ("bandit", "B307", "a.py", 1, "eval(a)  # nosec assert_used\n", "lists no rules"),
        ("pylint", "C0301", "a.py", 1, "# long\nf()\n", "lines below"),
        ("semgrep", "a", "a.py", 1, 'f("""\n""")\n', "part of a string"),
        ("semgrep", "a", "a.js", 1, "f(`\n`)\n", "part of a string"),
        ("semgrep", "a", "a.c", 1, "#define A \\\n 1\n", "change the code"),
        ("semgrep", "a", "a.json", 1, "{}\n", "file of this kind"),
        ("semgrep", "a", "a.php", 1, "<b>text</b>\n<?php f();\n", "part of a string"),
        ("gitleaks", "a", "a.yml", 2, "key: |\n  abc\n  def\n", "part of a string"),
        ("gitleaks", "a", "a.yml", 1, "key: abc\n  def\n", "change the code"),
        ("gitleaks", "a", "a.sh", 2, "cat <<E\nabc\nE\n", "part of a string"),
        ("ESLint", "a", "a.js", 2, "f(`\n${a}`)\n", "part of a string"),
        ("ESLint", "a", "a.jsx", 2, "x = <a>\n  <b/>\n</a>\n", "part of a string"),
        ("ESLint", "a", "a.js", 2, "/* a\n b */\n", "part of a string"),
        ("ShellCheck", "SC2086", "a.sh", 2, "#!/bin/sh\nls $a\n", "whole file"),
        (
            "ShellCheck",
            "SC2086",
            "a.sh",
            4,
            SHELL + "if a; then b\nelif ls $a; then c; fi\n",
            "whole command",
        ),
    ],
)
def test_where_no_comment_can_go(checkout, tool, rule, name, line, content, said):
    repo = checkout({name: content})
    repo.scan(sarif(result(name, line, rule=rule), tool=tool))
    with pytest.raises(RbtuiError, match=said):
        repo.suppress()


def test_a_comment_follows_its_line_and_refuses_a_changed_one(checkout):
    repo = checkout({"a.py": "eval(a)\nx = 1\neval(b)\n"})
    repo.scan(ruff(repo.path, "S307"))
    repo.write({"a.py": "import os\neval(a, {})\nx = 1\neval(b)\n"})
    assert repo.suppress().left_out == "1 on lines that changed since the scan"
    assert repo.read() == b"import os\neval(a, {})\nx = 1\neval(b)  # noqa: S307  # reason: known\n"


@pytest.mark.parametrize(
    "reason",
    [
        "",
        "a \\",
        "\\u000a f()",
        "?> <b>",
        "a */ f()",
        "# nosec",
        "coding: rot13",
        "nosemgrep",
        "a\u202eb",
        "a\0",
    ],
)
def test_a_reason_cannot_leave_its_comment_or_order_a_tool(reason):
    with pytest.raises(RbtuiError):
        checked_reason(reason)


def test_a_reason_stays_on_one_line():
    assert checked_reason("a\nimport os\r\u2028\x0cb") == "a import os b"


def test_plain_lines_that_name_no_tool_get_noqa(checkout):
    repo = checkout({"a.py": "import os\n"})
    repo.scan(b"a.py:1:1: F401 'os' imported but unused\n", name="lint{}.txt").suppress()
    assert repo.read() == b"import os  # noqa: F401  # reason: known\n"
