import pytest

from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import fix_message, intent


@pytest.mark.parametrize(
    ("expected", "subjects"),
    [
        ("fix", "fix(client)!: send falsy bodies|Fix off-by-one in pager (#12)|[BUG] lost rows"),
        ("fix", "SHOP-12: Fixed rounding|Avoid crash with no items|Add missing bounds check"),
        ("fix", "cache: prevent stale reads|Fix date format for invoices|Fix comment deletion"),
        ("fix", "Fix crash in docs viewer|security: escape names|Fix the bug in parse_docs"),
        ("revert", 'Revert "Cache prices"|revert: cache prices'),
        ("upkeep", 'Revert "Revert "Cache prices""|feat: fix-up mode|refactor: fix layering'),
        ("upkeep", "Fix typo|Fix flaky test|fix(docs): wrong link|fix: formatting|Fix tests"),
        ("upkeep", "Fix comment in cart|Refactor totals and fix naming|Bump x to fix y"),
        ("upkeep", "Fix isort|Fix type annotation|fix: remove unnecessary copy"),
        ("unknown", "Add prefix option|Add fixtures|Add crash reporting|Use fixed-width fonts"),
    ],
)
def test_a_subject_says_why_a_commit_was_made(expected, subjects):
    assert {s: intent(s) for s in subjects.split("|")} == dict.fromkeys(
        subjects.split("|"), expected
    )


def test_a_branch_name_speaks_only_when_the_title_does_not():
    assert intent("Exit with 1 when logged out", "acme/fix-8845") == "fix"
    assert intent("Docs: name the repository", "acme/fix-fedora") == "upkeep"
    assert intent("Exit with 1", "acme/prefix-work") == "unknown"


def test_a_body_speaks_only_when_the_subject_adds_nothing():
    assert intent("Handle empty carts", body="They gave a 500.\n\nFixes #4") == "fix"
    assert intent("Handle empty carts", body="Closes #4") == "unknown"
    assert intent("Allow empty carts", body="Fixes #4") == "unknown"


def test_a_message_keeps_the_explanation_and_drops_what_tools_added():
    body = "<!-- template -->\n* wip\n\nThe loop began\nat one.\n\nFixes #3\nSigned-off-by: T <t@x>"
    assert fix_message("Fix total (#9)", body) == "Fix total\n\nThe loop began at one."


def test_files_have_roles():
    roles = {
        "lockfile": "yarn.lock web/package-lock.json go.sum pnpm-lock.yaml",
        "test": "tests/a.py a_test.go src/a.spec.ts FooTest.java test_a.py",
        "docs": "README docs/conf.py notes.md",
        "generated": "vendor/a.go a.min.js a.pb.go",
        "code": "src/latest.py contest/a.py lock.py CMakeLists.txt Dockerfile",
    }
    for role, paths in roles.items():
        assert {role_of(path) for path in paths.split()} == {role}
