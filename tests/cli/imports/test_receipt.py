"""What an import says of how it read a file, and the options that settle it."""

import json

import pytest

from tests.support.git import Repo
from tests.support.records import add_pr
from tests.support.reports import result, sarif, write

AUDIT = """Where;Observation text;Status
db.py line 2;Leaks \x1b[2J;Fixed
db.py line 2;Leaks again;Duplicate
gone.py;Races;False positive
"""
MAP = ("--map", "message=Observation text")


@pytest.fixture
def take(tmp_path, workspace, rbtui):
    repo = Repo(tmp_path / "app")
    base, head = repo.commit({"src/db.py": "a\n"}), repo.commit({"src/db.py": "a\nb\n"})
    workspace.store.prs.save(repo.as_pr(workspace, base, head))

    def run(content, *options, kind="findings", code=0):
        agent = ["--agent", "bot"] if kind == "findings" else []
        path = write(tmp_path / "report", content)
        return rbtui("import", kind, path, *agent, *options, code=code)

    return run


def test_a_dry_run_shows_what_the_import_stores_and_stores_nothing(take, workspace):
    shown = take(AUDIT, *MAP, "--dry-run", kind="golden").stdout.splitlines()
    assert [line.split()[:3] for line in shown[:3]] == [
        ["Place", "Label", "Message"],
        ["src/db.py:2", "true", "Leaks"],
        ["gone.py", "false", "Races"],
    ]
    assert "\x1b" not in shown[1]
    assert not workspace.store.golden.reviewed_prs()
    assert take(AUDIT, *MAP, kind="golden").stdout.splitlines()[:-1] == shown[3:-1]


def test_a_dry_run_in_json_has_the_findings_and_the_fields(take, workspace):
    shown = json.loads(take(AUDIT, *MAP, "--dry-run", "--json").stdout)
    assert [one["file"] for one in shown["findings"]] == ["src/db.py", "src/db.py", "gone.py"]
    assert shown["formats"]["table"]["message"] == ["Observation text"]
    assert not workspace.store.reviews.runs()


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("x.py:1: A\ny.py:1: B\ndb.py:2: C", "Most findings (2 of 3) have no place"),
        ("x.py:1: A\ndb.py:2: C", None),
        (sarif(result(line=1), result(line=1), result(line=2)), "Most findings (2 of 3) lie out"),
        (sarif(result(line=1), result(line=2)), None),
        (sarif(), None),
    ],
)
def test_the_receipt_warns_when_most_findings_miss_the_change(take, content, warning):
    warnings = [line for line in take(content).stdout.splitlines() if line.startswith("Warning")]
    assert [line[9 : 9 + len(warning or "")] for line in warnings] == ([warning] if warning else [])


def test_a_named_format_overrules_detection(take):
    lines = "src/db.py:1:1: Old"
    assert "outside the change 1" in take(lines, "--dry-run").stdout
    assert "kept 1" in take(lines, "--format", "list").stdout


@pytest.mark.parametrize("options", [("--map", "message"), (*MAP, "--map", "message=Where")])
def test_a_bad_map_is_a_usage_error(take, options):
    assert "--map" in take(AUDIT, *options, code=2).stderr


def test_an_empty_file_names_the_option_for_a_silent_linter(rbtui, workspace):
    key = add_pr(workspace).key
    refused = rbtui("import", "findings", "-", "--agent", "a", "--pr", key, input="", code=1)
    assert "--silent-is-clean" in refused.output
