import subprocess
import sys

import pytest

from rbtui.flows.prs.code import open_code
from rbtui.flows.prs.placement.findings import place_findings
from rbtui.flows.prs.placement.paths import Tree
from tests.support.git import Repo
from tests.support.reports import candidate, comment, finding, places, read, result, review, sarif

FILES = [
    "src/db.py",
    "src/util.py",
    "lib/util.py",
    "util.py",
    "setup.py",
    "a b/café.py",
    "x/a.c",
    "y/a.c",
]


@pytest.mark.parametrize(
    ("written", "files"),
    [
        ("./src/db.py", ["src/db.py"]),
        ("src\\db.py", ["src/db.py"]),
        ("/home/ci/app/src/db.py", ["src/db.py"]),
        ("C:\\Build\\SRC\\DB.py", ["src/db.py"]),
        ("file:///d:/w/a%20b/caf%C3%A9.py", ["a b/café.py"]),
        ("a b/cafe\u0301.py", ["a b/café.py"]),
        ("b/src/db.py", ["src/db.py"]),
        ("app/src/db.py", ["src/db.py"]),
        ("db.py", ["src/db.py"]),
        ("util.py", ["util.py"]),
        ("a.c", ["x/a.c", "y/a.c"]),
        ("/ci/src/util.py", ["src/util.py", "util.py"]),
        ("../src/db.py", []),
        ("tests/setup.py", []),
        ("a%20b/café.py", []),
        ("/etc/passwd", []),
    ],
)
def test_the_files_that_a_path_may_mean(written, files):
    assert Tree(FILES, [written], "app").resolve(written) == files


def test_other_paths_or_a_given_root_settle_where_the_reviewer_ran():
    tree = Tree(FILES, ["/ci/src/db.py", "/ci/src/util.py", "/ci/.venv/pkg/setup.py"])
    assert tree.resolve("/ci/src/util.py") == ["src/util.py"]
    assert tree.resolve("/ci/.venv/pkg/setup.py") == []
    assert Tree(FILES, []).resolve("/ci/src/util.py", root="/ci/") == ["src/util.py"]
    assert Tree(FILES, []).resolve("util.py", root="lib") == ["lib/util.py"]
    assert Tree(FILES, []).resolve("../src/db.py", root="lib") == ["src/db.py"]


def numbered(*lines):
    return "".join(f"line {line}\n" for line in lines)


@pytest.fixture
def change(tmp_path, workspace):
    """The PR's first commit adds a line. Its second adds four above, and renames a file."""
    repo = Repo(tmp_path / "app")
    others = {"x/a.c": "x\n", "y/a.c": "y\n", "old.py": numbered(*"abcdef"), "gone.py": "1\n2\n"}
    base = repo.commit({"src/db.py": numbered(*range(1, 11)), **others})
    first = repo.commit({"src/db.py": numbered(1, 2, "new", *range(3, 11))})
    head = repo.commit(
        {
            "src/db.py": numbered(*"wxyz", 1, 2, "new", 3, 4, 5, 6, "seven", 8, 9, 10),
            "old.py": None,
            "new.py": numbered(*"abcdef"),
            "gone.py": None,
            "x/a.c": "changed\n",
        }
    )
    pr = repo.as_pr(workspace, base, head, number=7)
    code = open_code(workspace, pr)

    def place(content, code=code, **options):
        return place_findings(read(content), pr, code, **options)

    place.first, place.head = first, head
    return place


def test_a_scanner_is_limited_to_changed_lines_and_the_receipt_adds_up(change):
    log = sarif(
        result(line=7, text="changed"),
        result(line=5, text="unchanged"),
        result(line=None, text="whole file"),
        result("y/a.c", None, "untouched file"),
        result(".venv/lib/six.py", 1, "not in the repository"),
        result("a.c", 1, "ambiguous"),
        result(line=7, suppressions=[{"kind": "inSource"}]),
    )
    placed = change(log)
    assert places(placed) == [
        ("src/db.py:7", "changed"),
        ("src/db.py", "whole file"),
        ("", "ambiguous"),
    ]
    summary, *notes = placed.receipt.lines()
    assert summary == "Read 7, kept 3, suppressed 1, outside the change 3, unlocated 1."
    assert any("a.c (x/a.c or y/a.c)" in line for line in notes)
    assert any(".venv/lib/six.py" in line for line in notes)
    assert len(change(log, keep_all=True).findings) == 6


def test_a_reviewer_keeps_findings_outside_the_change_and_never_outside_the_repository(change):
    placed = change("y/a.c:1: Stale\nnone.py:2: Invented\n../../etc/passwd:1: Escapes")
    assert places(placed) == [("y/a.c:1", "Stale"), ("none.py:2", "Invented"), ("", "Escapes")]
    assert placed.receipt.unlocated == 2


def test_reviewbench_paths_are_not_guessed_at(change):
    placed = change(candidate(finding(file="db.py"), finding(file="./src/db.py")))
    assert [one.file for one in placed.findings] == ["db.py", "src/db.py"]


def test_lines_of_an_earlier_commit_do_not_drift(change):
    comments = [
        comment("Moved", commit=change.first, line=3),
        comment("Rewritten", commit=change.first, line=8),
        comment("Renamed", commit=change.first, line=2, path="old.py"),
        comment("At head", commit=change.head, line=3),
    ]
    placed = change(comments)
    assert [one.place for one in placed.findings] == [
        "src/db.py:7",
        "src/db.py",
        "new.py:2",
        "src/db.py:3",
    ]
    assert placed.findings[1].source["alignment"] == "code_changed"


def test_a_lost_commit_is_placed_by_its_text_or_not_at_all(change):
    lost = "d" * 40
    placed = change(
        [comment(commit=lost, diff_hunk="@@ -1 +1 @@\n line 2\n+line new"), comment(commit=lost)]
    )
    assert [one.place for one in placed.findings] == ["src/db.py:7", "src/db.py"]


def test_old_side_lines_move_to_head(change):
    comments = [
        comment(commit=change.head, side="LEFT", line=7),
        comment(commit=change.head, side="LEFT", line=2),
        comment(commit=change.head, side="LEFT", line=2, path="gone.py"),
    ]
    assert [one.place for one in change(comments).findings] == [
        "src/db.py:12",
        "src/db.py:6",
        "gone.py:2",
    ]


def test_summaries_are_left_out_unless_asked_for(change):
    reviews = [review("This PR adds a query.", "helper[bot]")]
    assert (change(reviews).findings, change(reviews).receipt.read) == ([], 1)
    assert places(change(reviews, keep_all=True)) == [("", "This PR adds a query.")]


def test_without_code_everything_is_kept_and_the_receipt_says_why(change):
    placed = change(sarif(result("./src/db.py", 5), result("file:///ci/src/db.py")), code=None)
    assert [one.file for one in placed.findings] == ["src/db.py", "ci/src/db.py"]
    assert "Not limited to changed lines" in "".join(placed.receipt.lines())
    assert (
        change(sarif(result("/ci/src/db.py")), code=None, root="/ci").findings[0].file
        == "src/db.py"
    )


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"ruff check --isolated --no-cache --select S307 --output-format {kind} ."
            for kind in ("sarif", "rdjson", "gitlab", "json", "json-lines")
        ),
        "bandit -q -r . -f sarif",
        "bandit -q -r . -f json",
    ],
)
def test_real_scanners_land_on_awkward_names(tmp_path, workspace, command):
    names = ["50%20off#1.py", "my dir/café.py"]
    repo = Repo(tmp_path / "app")
    base = repo.commit(dict.fromkeys(names, "eval(input())\n"))
    head = repo.commit(dict.fromkeys(names, "eval(input())\neval(input('new'))\n"))
    pr = repo.as_pr(workspace, base, head)
    scan = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=repo.path, capture_output=True
    )
    placed = place_findings(read(scan.stdout), pr, open_code(workspace, pr))
    assert sorted(one.place for one in placed.findings) == [f"{name}:2" for name in names]
    assert placed.receipt.outside == 2
