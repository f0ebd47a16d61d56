import pytest

from rbtui.core.records import Finding, RunKey
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage.miss_causes import MissExplainer, file_type
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def why(workspace, said, place="app.py", elsewhere=None):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("fault", file=place, line=5 if place else None))
    add_links(workspace, add_review(workspace, pr, "bot", *said), goldens, set())
    if elsewhere:
        add_review(workspace, add_pr(workspace, 2), "bot", finding("far", file=elsewhere))
    return (
        MissExplainer(workspace).of_run(CaseCache(workspace).case(pr.key), RunKey("bot"), 0).words
    )


@pytest.mark.parametrize(
    ("said", "place", "elsewhere", "words"),
    [
        ([finding("x", 5)], "app.py", None, "something else said on those lines"),
        ([finding("x", 50)], "./app.py", None, "something else said in that file"),
        ([finding("x")], "b.py", None, "nothing said in that file"),
        ([finding("x")], "ci.yml", None, "nothing said in any .yml file"),
        ([finding("x")], "ci.yml", "other.YML", "nothing said in that file"),
        ([finding("x")], "tests/test_app.py", None, "nothing said in any test file"),
        ([], "app.py", None, "nothing said in that file"),
        ([], None, None, "nothing said on that PR"),
        ([finding("x")], None, None, "nothing like it said, and no file to go by"),
        ([Finding("x")], "app.py", None, "nothing like it said, and no file to go by"),
    ],
)
def test_the_cause_follows_from_where_it_spoke(workspace, said, place, elsewhere, words):
    assert why(workspace, said, place, elsewhere) == words


def test_types_of_file():
    tests = ("a/b_test.go", "x.spec.ts", "src/CartTest.java", "spec/user.rb", "test_a.py")
    assert {file_type(path) for path in tests} == {"test"}
    others = ("latest.py", "contest/a.py", "docker/Dockerfile", ".env")
    assert list(map(file_type, others)) == [".py", ".py", "Dockerfile", ".env"]
