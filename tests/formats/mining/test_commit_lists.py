import io

import openpyxl
import pytest

from rbtui.formats.mining.bug_tracker import read_bugs
from tests.support.git import Repo
from tests.support.reports import encoded

A, B = "a1" * 20, "b2" * 20
REPO, CVE = "https://git.example/acme/shop", "CVE-2099-1234"


def listed(content):
    bugs = read_bugs(encoded(content), "fixes.txt")
    return [(bug.id, bug.commits, bug.prs, bug.title) for bug in bugs]


@pytest.mark.parametrize(
    ("line", "row"),
    [
        (A.upper(), ("", (A,), (), "")),
        (f"{A},{B[:7]}  # Totals are short", ("", (A, B[:7]), (), "Totals are short")),
        (f"- `{A}`: Totals are short", ("", (A,), (), "Totals are short")),
        (f"2. {REPO}/commit/{A} Totals", ("", (A,), (), "Totals")),
        (f"{REPO}/pull/12", ("", (), (12,), "")),
        ("#12 #13", ("", (), (12, 13), "")),
        (CVE.lower(), (CVE, (), (), "")),
        (f"https://nvd.example/vuln/detail/{CVE}", (CVE, (), (), "")),
        (f"{CVE}: {A}", (CVE, (A,), (), "")),
        (f"{A},{CVE}", (CVE, (A,), (), "")),
        (f"SHOP-7\t{A}\tTotals", ("SHOP-7", (A,), (), "Totals")),
        (f"{CVE} Totals, see {B[:7]}", (CVE, (B[:7],), (), f"Totals, see {B[:7]}")),
        (f"{A[:7]} {CVE}: escape names", (CVE, (A[:7],), (), f"{CVE}: escape names")),
        (f"{A[:7]} Revert {B[:7]} (#12)", ("", (A[:7],), (), f"Revert {B[:7]} (#12)")),
        (f"{A[:7]} #12 UTF-8 names", ("", (A[:7],), (), "#12 UTF-8 names")),
        (f"{A[:7]} backport/{B}/pr", ("", (A[:7],), (), f"backport/{B}/pr")),
        (f"{A[:7]} defaced pages", ("", (A[:7],), (), "defaced pages")),
        (f"{A[:7]} Totals, title, fix", ("", (A[:7],), (), "Totals, title, fix")),
    ],
)
def test_a_line_gives_its_id_fixes_and_title(line, row):
    assert listed(line) == [row]


def test_comments_and_blank_lines_are_no_rows_and_a_bad_line_is_one():
    text = f"# fixes\n\n{A}\n#{B}\n// later\nnonsense\n{CVE}\n"
    bugs = read_bugs(text.encode(), "fixes.txt")
    assert [(bug.place, bug.commits, bug.problem[:24]) for bug in bugs] == [
        ("fixes.txt, line 3", (A,), ""),
        ("fixes.txt, line 6", (), "The line names no commit"),
        ("fixes.txt, line 7", (), ""),
    ]


@pytest.mark.parametrize(
    "options",
    [
        "--oneline",
        "--oneline --graph --decorate --color",
        "--format=%H%x09%s",
        "--decorate --color --stat",
        "--patch",
    ],
)
def test_git_s_log_is_a_list(tmp_path, options):
    repo = Repo(tmp_path / "repo")
    first = repo.commit({"a.py": "x = 1\n"}, "Escape names")
    second = repo.commit({"a.py": "x = 2\n"}, f"Bound the queue\n\nIt began in\n{B}.")
    rows = listed(repo.git("log", *options.split()))
    assert [([sha[:7] for sha in commits], title) for _, commits, _, title in rows] == [
        ([second[:7]], "Bound the queue"),
        ([first[:7]], "Escape names"),
    ]


def test_a_json_array_and_a_sheet_without_a_header_are_lists_too():
    book = openpyxl.Workbook()
    book.active.append([CVE, A])
    book.save(saved := io.BytesIO())
    assert listed(saved.getvalue()) == listed([f"{CVE} {A}"]) == [(CVE, (A,), (), "")]
