from rbtui.core.records import Finding, PullRequest
from rbtui.flows.grouping import group_same_issue
from rbtui.judge.words import WordsJudge

PR = PullRequest("acme_shop_1-00000000", "", "acme/shop", 1)
LEAK = "The temporary file is never closed when the upload fails."
LEAK_AGAIN = "A failed upload leaks the temporary file, which is not closed."
INJECTION = "The email is concatenated into the SQL query, which allows injection."


def groups(*findings):
    grouped = group_same_issue(WordsJudge(), PR, findings)
    return [[findings.index(finding) for finding in group] for group in grouped]


def at(message, file="app.py"):
    return Finding(message, file, 10, 10)


def test_reports_of_one_issue_are_gathered_in_order():
    assert groups(at(LEAK), at(INJECTION), at(LEAK_AGAIN)) == [[0, 2], [1]]
    assert groups() == []


def test_a_finding_that_names_two_issues_does_not_chain_them():
    both = at(f"{LEAK} {INJECTION}")
    assert groups(at(LEAK), both) == groups(at(INJECTION), both) == [[0, 1]]
    assert len(groups(at(LEAK), both, at(INJECTION))) == 2


def test_a_finding_with_no_file_does_not_join_two_files():
    unplaced = [Finding(LEAK, producer=name) for name in "ab"]
    assert groups(at(LEAK), *unplaced, at(LEAK, "other.py")) == [[0, 1, 2], [3]]
