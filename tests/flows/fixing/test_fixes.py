"""Suggested fixes, from a tool's report to the bytes in the checkout."""

import os
import shutil

import pytest

from rbtui.core.details import rule_explanation, suggested_fixes
from rbtui.core.errors import RbtuiError
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.fixing.fixes import fix_choices, plan_fixes, text_after_fix
from rbtui.flows.triage.verdicts import record
from tests.support.fixing import result, ruff, sarif

CODE = """\
import os, sys
import json


def load(path):
\ttry:
\t\tname = "😀é" + f"plain"; other = path == None
\texcept KeyError:
\t\tpass
\ttry:
\t\tprint(json.dumps("😀"), f"a", f"b")
\texcept OSError:
\t\tpass
\treturn name, other"""
RULES = "F401,F541,E711,W292"
TWICE = "def a():\n    try:\n        b()\n    except OSError:\n        pass\n\n\n" * 2


@pytest.mark.parametrize("form", ["json", "sarif", "rdjson"])
def test_the_result_is_what_ruff_itself_writes(checkout, tmp_path, form):
    files = {"a.py": CODE, "é b.py": "\ufeff" + CODE.replace("\n", "\r\n")}
    repo = checkout(files)
    expected = shutil.copytree(repo.path, tmp_path / "expected")
    ruff(expected, RULES, "json", "--fix")
    plan = repo.scan(ruff(repo.path, RULES, form)).fix()
    assert len(plan.settled) == 14
    for name, before in files.items():
        assert repo.read(name) == (expected / name).read_bytes() != before.encode()
    assert plan.cautions
    repo.edit.revert()
    assert {name: repo.read(name).decode() for name in files} == files


def test_ruffs_sarif_gives_the_whole_help(checkout):
    repo = checkout({"a.py": "x = y == None\n"})
    [finding] = repo.scan(ruff(repo.path, "E711", "sarif")).findings
    assert "## Why is this bad?" in rule_explanation(finding.details)
    assert text_after_fix(finding, "x = y == None\n") == "x = y is None\n"


@pytest.mark.parametrize("form", ["json", "sarif", "rdjson"])
def test_an_unsafe_fix_is_never_shown_as_safe(checkout, form):
    repo = checkout({"a.py": 'raise ValueError("no")\n'})
    assert "unsafe" in next(iter(repo.scan(ruff(repo.path, "EM101", form)).fix().cautions))


def choices(repo):
    verdicts = repo.workspace.store.decisions.current(repo.pr.key)
    return fix_choices(repo.code, repo.path, [[one] for one in repo.findings], verdicts)


def test_among_many_a_false_finding_is_not_fixed(checkout):
    repo = checkout({"a.py": 'x = f"a"\ny = f"b"\n'})
    repo.scan(ruff(repo.path, "F541"))
    record(repo.workspace, repo.pr.key, [NewVerdict("valid", repo.findings[0].id, False)])
    [(_, plan)] = choices(repo)
    assert plan.new_text("a.py") == 'x = f"a"\ny = "b"\n'
    assert plan.left_out == "1 marked false or won't fix"


def test_unsafe_fixes_are_a_second_choice_among_many(checkout):
    repo = checkout({"a.py": 'x = f"a"\ny = x == None\n'})
    repo.scan(ruff(repo.path, RULES))
    (_, safe), (_, every) = choices(repo)
    assert (safe.new_text("a.py"), safe.left_out) == (
        'x = "a"\ny = x == None\n',
        "1 that may be unsafe",
    )
    assert every.new_text("a.py") == 'x = "a"\ny = x is None\n'
    assert "ruff calls this fix unsafe" in next(iter(every.cautions))


@pytest.mark.parametrize("order", [[(0,), (1,)], [(1,), (0,)], [(0, 1)]])
def test_two_fixes_that_need_the_same_import_add_it_once(checkout, order):
    repo = checkout({"a.py": TWICE})
    repo.scan(ruff(repo.path, "SIM105"))
    for numbers in order:
        repo.fix(*numbers)
    fixed = "def a():\n    with contextlib.suppress(OSError):\n        b()\n\n\n"
    assert repo.read().decode() == "import contextlib\n" + fixed * 2


def test_a_fix_that_another_has_made_only_settles_its_finding(checkout):
    repo = checkout({"a.py": "import os, sys\nx = 1\n"})
    repo.scan(ruff(repo.path, "F401")).fix(0)
    plan = repo.fix(1)
    assert (plan.changes, len(plan.settled), repo.read()) == ([], 1, b"x = 1\n")


def test_a_fix_follows_its_lines_and_refuses_changed_ones(checkout):
    repo = checkout({"a.py": 'a = f"x"\nb = 1\na = f"x"\nc = 2\n'})
    repo.scan(ruff(repo.path, "F541"))
    repo.write({"a.py": '# new\r\n\r\nz = f"x"\r\nb = 1\r\na = f"x"\r\nc = 2\r\n'})
    with pytest.raises(RbtuiError, match=r"a\.py:1 has changed since the scan"):
        repo.fix(0)
    repo.fix(1)
    assert repo.read() == b'# new\r\n\r\nz = f"x"\r\nb = 1\r\na = "x"\r\nc = 2\r\n'


def test_a_fix_elsewhere_is_refused_if_the_flagged_line_changed(checkout):
    repo = checkout({"a.py": "a = 1\nb = 2\n"})
    repo.scan(sarif(result("a.py", 2, [("a.py", (1, 1, 1, 2), "c")])))
    repo.write({"a.py": "a = 1\nb = 3\n"})
    with pytest.raises(RbtuiError, match=r"a\.py:2 has changed"):
        repo.fix()


def test_an_old_report_does_not_edit_newer_code(checkout):
    repo = checkout({"a.py": "import os\nkeep = 1\n"})
    repo.scan(ruff(repo.path, "F401")).fix()
    os.utime(repo.reports[0], (1e9, 1e9))
    with pytest.raises(RbtuiError, match="changed after the report was written"):
        repo.reopen().fix()
    assert repo.read() == b"keep = 1\n"


def test_overlapping_fixes_and_those_that_empty_a_block_are_left_out(checkout):
    repo = checkout({"a.py": "if x:\n    a = 1\n    b = 2\nc = 345\n"})
    regions = [(2, 1, 3, 1), (3, 1, 4, 1), (4, 5, 4, 7), (4, 6, 4, 8)]
    results = (result("a.py", at[0], [("a.py", at, "")], rule=f"R{at[1]}") for at in regions)
    plan = repo.scan(sarif(*results, result("a.py", 1))).fix()
    assert repo.read() == b"if x:\n    b = 2\nc = 5\n"
    assert (
        plan.left_out == "1 that would break the syntax, 1 overlapping another fix, 1 without a fix"
    )


def test_one_issue_of_two_tools_is_fixed_once(checkout):
    repo = checkout({"a.py": "a = 1\n"})
    fixes = ([("a.py", (1, 5, 1, 6), text)] for text in "23")
    repo.scan(*(sarif(result("a.py", 1, fix), tool=f"t{n}") for n, fix in enumerate(fixes)))
    plan = plan_fixes(repo.code, repo.path, [repo.findings])
    assert (plan.new_text("a.py"), len(plan.settled), plan.refusals) == ("a = 2\n", 2, [])


@pytest.mark.parametrize(
    ("run", "region"),
    [
        ({"columnKind": "utf16CodeUnits"}, (2, 5, 2, 6)),
        ({"columnKind": "unicodeCodePoints"}, (2, 4, 2, 5)),
        ({"tool": "Semgrep OSS"}, (2, 8, 2, 9)),
        ({"columnKind": "utf16CodeUnits"}, {"charOffset": 6, "charLength": 1}),
        ({}, {"byteOffset": 10, "byteLength": 1}),
    ],
)
def test_columns_are_counted_in_the_tools_unit(checkout, run, region):
    repo = checkout({"a.txt": "é\n😀é\txy\n"})
    repo.scan(sarif(result("a.txt", 2, [("a.txt", region, "Z")]), **run)).fix()
    assert repo.read("a.txt").decode() == "é\n😀é\tZy\n"


@pytest.mark.parametrize(
    ("name", "content", "edits", "said"),
    [
        ("a.txt", "😀é xy\n", [((1, 4, 1, 5), "Z")], "how it counts columns"),
        ("a.txt", "xy\nz\n", [((1, 9, 1, 10), "Z")], "does not have"),
        ("a.txt", "xy\n", [((7, 1, 7, 2), "Z")], "does not have"),
        ("a.txt", "xyz\n", [((1, 1, 1, 3), "A"), ((1, 2, 1, 4), "B")], "overlap each other"),
        ("a.txt", "x\ry\nz\n", [((2, 1, 2, 2), "Z")], "lone carriage returns"),
        ("a.ipynb", "{}\n", [((1, 1, 1, 2), "Z")], "notebook"),
        ("a.txt", "xy\n".encode("utf-16"), [((1, 1, 1, 2), "Z")], "not plain text"),
        ("a.py", b"# coding: latin-1\nx = 1\n", [((2, 5, 2, 6), "'Ж'")], "cannot hold"),
        ("a.txt", "xy\r\n", [((1, 3, 2, 1), "\n")], "only line endings"),
    ],
)
def test_what_could_land_wrongly_is_refused(checkout, name, content, edits, said):
    repo = checkout({name: content})
    repo.scan(sarif(result(name, 1, [(name, *edit) for edit in edits])))
    with pytest.raises(RbtuiError, match=said):
        repo.fix()


def test_encoding_line_endings_and_mode_stay(checkout):
    text = "# Größe und Länge für später\r\necho a\r\necho b"
    repo = checkout({"a.sh": text.encode("cp1252")})
    (repo.path / "a.sh").chmod(0o751)
    edit = ("a.sh", {"startLine": 2}, "echo schön\necho c")
    repo.scan(sarif(result("a.sh", 2, [edit]))).fix()
    assert repo.read("a.sh") == text.replace("echo a", "echo schön\r\necho c").encode("cp1252")
    assert (repo.path / "a.sh").stat().st_mode & 0o777 == 0o751


def test_offsets_count_the_crlf_that_git_does_not_store(checkout):
    repo = checkout({"a.js": "a();\r\nb();\r\nvar c;\r\n", ".gitattributes": "* text\n"})
    message = {"ruleId": "no-var", "severity": 2, "message": "var", "line": 3}
    message["fix"] = {"range": [12, 15], "text": "let"}
    repo.scan([{"filePath": "a.js", "messages": [message]}])
    assert repo.code.new_text("a.js") == "a();\nb();\nvar c;\n"
    repo.fix()
    assert repo.read("a.js") == b"a();\r\nb();\r\nlet c;\r\n"


def _rdjson(*suggestions):
    location = {"path": "a.txt", "range": {"start": {"line": 2}}}
    return {"diagnostics": [{"message": "m", "location": location, "suggestions": suggestions}]}


def _range(start, end, text):
    edges = (dict(zip(("line", "column"), edge, strict=False)) for edge in (start, end))
    return {"range": dict(zip(("start", "end"), edges, strict=True)), "text": text}


def _comment(body, **more):
    return [{"id": 1, "user": {"login": "bot"}, "path": "a.txt", "line": 3, "body": body, **more}]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (_rdjson(_range((2,), (3,), "x")), "é1\nx\n4"),
        (_rdjson(_range((2,), (2,), "")), "é1\n3\n4"),
        (_rdjson(_range((1, 3), (1, 4), "x"), _range((4,), (4,), "y")), "éx\n2\n3\ny"),
        (_rdjson(_range((2,), (2,), "x"), _range((2,), (2,), "y")), "é1\nx\n3\n4"),
        (_comment("Say it.\r\n```suggestion\r\n  x\r\n\r\n```", start_line=2), "é1\n  x\n\n4"),
        (_comment("Drop this line.\n```suggestion\n```"), "é1\n2\n4"),
        (_comment("Join them.\n```suggestion:-2+0\nx\n```"), "x\n4"),
        ([{"file": "a.txt", "line": 4, "message": "No.\n```suggestion\nx\n```"}], "é1\n2\n3\nx"),
    ],
)
def test_suggestions_of_other_formats(checkout, report, expected):
    repo = checkout({"a.txt": "é1\n2\n3\n4"})
    repo.scan(report).fix()
    assert repo.read("a.txt").decode() == expected


def test_a_block_in_a_markdown_review(checkout):
    repo = checkout({"a.py": "def f():\n    return 1\n"})
    review = b"1. `a.py:2` returns the wrong count.\n\n   ```suggestion\n       return 2\n   ```\n"
    repo.scan(review, name="review{}.md").fix()
    assert repo.read() == b"def f():\n    return 2\n"


def test_a_comment_on_an_earlier_commit_keeps_its_fix_while_its_lines_are_intact(checkout):
    repo = checkout({})
    commit = repo.commit({"a.txt": "1\n2\n3\n4\n"})
    repo.write({"a.txt": "0\n1\ntwo\n3\n4\n"})
    body = "Say it otherwise.\n```suggestion\nx\n```"
    comments = _comment(body, commit_id=commit) + _comment(
        body, commit_id=commit, start_line=2, id=2
    )
    repo.scan(comments)
    assert [len(suggested_fixes(one.details)) for one in repo.findings] == [1, 0]
    repo.fix(0)
    assert repo.read("a.txt") == b"0\n1\ntwo\nx\n4\n"


def test_shellchecks_fix_is_taken_only_where_a_tab_is_one_column(checkout):
    repo = checkout({"a.sh": "\techo é $1\n"})
    quotes = [
        {"line": 1, "endLine": 1, "column": at, "endColumn": at, "replacement": '"'}
        for at in (9, 11)
    ]
    comment = {"file": "a.sh", "line": 1, "endColumn": 11, "level": "info", "code": 2086}
    comment |= {"message": "Quote it.", "fix": {"replacements": quotes}}
    with pytest.raises(RbtuiError, match="no fix"):
        repo.scan([comment]).fix()
    repo.scan({"comments": [comment]}).fix()
    assert repo.read("a.sh").decode() == '\techo é "$1"\n'
