import json

import pytest

from rbtui.core.details import Location
from rbtui.core.errors import RbtuiError
from rbtui.formats.detect import read_with_failures
from rbtui.formats.prose.review import MAX_CHARACTERS, findings_in
from tests.support.reports import places, read


def test_a_finding_has_its_claims_and_its_text_without_them():
    [item] = findings_in(
        "## Minor\n\n### 1. **Rule is evaluated**\n"
        "- **Severity:** Critical\n- **Files:** `a.py:3-4`, `b.py:9`\n- **Category:** Security\n"
        "- **Rule:** `no-eval`\n- **CWE:** CWE-95, CWE-20\n\n"
        "The text comes from `web.py:20`.\n\n```suggestion\nparse(rule)\n```\n\n---\nThat is all."
    )
    finding = item.finding
    assert finding.message == "Rule is evaluated\n\nThe text comes from `web.py:20`."
    assert (finding.place, finding.severity, finding.rule) == ("a.py:3-4", "high", "no-eval")
    assert (finding.cwe, finding.suggestion) == ("CWE-95", "parse(rule)")
    assert list(finding.source.values()) == ["security"]
    assert finding.details == {
        "cwes": ["CWE-95", "CWE-20"],
        "also": [{"file": "b.py", "start_line": 9, "end_line": 9}],
        "related": [{"file": "web.py", "start_line": 20, "end_line": 20}],
        "fixes": [
            {
                "replacements": [
                    {"file": "a.py", "text": "parse(rule)\n", "start_line": 3, "end_line": 4}
                ]
            }
        ],
    }


@pytest.mark.parametrize(
    ("section", "title", "severity"),
    [
        ("Findings", "[P1] It leaks", "high"),
        ("Findings", "![P2 Badge](https://x.example/p2.svg) It leaks", "medium"),
        ("Findings", "🔴 It leaks", "high"),
        ("Findings", "It leaks (Low)", "low"),
        ("Findings", "Token leaks (Medium)", "medium"),
        ("Findings", "Nit: it leaks", "low"),
        ("Findings", "High memory use, as it leaks", None),
        ("Findings", "Error path leaks", None),
        ("Must fix", "It leaks", "high"),
        ("Non-blocking issues", "It leaks", "low"),
        ("🟡 Issues", "It leaks", "medium"),
        ("Critical", "[Low] It leaks", "low"),
    ],
)
def test_severity(section, title, severity):
    [item] = findings_in(f"## {section}\n### {title}\nSee `a.py:3`.")
    assert item.finding.severity == severity
    assert "leaks" in item.finding.message


def test_words_that_may_be_files_are_left_to_placement():
    [item] = findings_in("## Bugs\n- `cart.total` skips an item on line 7.")
    assert item.finding.file is None
    assert item.mentions == (Location("cart.total", 7, 7), Location("", 7, 7))


def test_the_file_of_a_proposed_fix_is_only_a_mention():
    [item] = findings_in("## Bugs\n### No limit on uploads\n**Fix:** add one to `limits.py`.")
    assert (item.finding.file, item.mentions) == (None, (Location("limits.py"),))


def test_another_files_lines_are_not_taken_for_the_labelled_ones():
    [item] = findings_in("## Bugs\n### It leaks\n**File:** `a.py`\n\nSee `b.py`, line 14.")
    assert item.finding.place == "a.py"


def test_a_summarys_row_is_counted_and_gives_its_severity():
    reading = read(
        "# Review\n| # | Severity | Issue |\n|-|-|-|\n| 1 | High | Handle leaks |\n\n"
        "## Findings\n### 1. The handle leaks\nAt `a.py:3`."
    )
    assert [(one.place, one.severity) for one in reading.findings] == [("a.py:3", "high")]
    assert reading.skipped == {"repeats of a finding": 1}


@pytest.mark.parametrize(
    "closing",
    [
        "## Recommendations\n1. Close the upload's handle when parsing fails.\n2. Tidy up.",
        "## Next steps\n1. Mend it.\n2. Ask again.",
        "## Summary\n**Key issues:**\n- Upload handle leaks",
        "### 2. Queries are safe\n**Severity:** None\n**File:** `b.py`",
        "### 2. Old name in the docs (fixed)\nSee `b.py:4`.",
    ],
)
def test_what_follows_the_findings_adds_none(closing):
    text = "## Bugs\n### 1. The upload's handle leaks\nWhen parsing fails, `a.py:3` returns."
    assert [one.finding.place for one in findings_in(f"{text}\n{closing}")] == ["a.py:3"]


def test_short_advice_and_passing_remarks_add_nothing_to_findings_set_out_at_length():
    faults = "".join(f"### It leaks {n}\n**File:** `a.py:{n}`\n" for n in (1, 2, 3))
    rest = "## Testing\n- Consider more cases\n## Recommendations\n- Set up nightly builds"
    found = findings_in(f"## Issues and recommendations\n{faults}{rest}")
    assert [one.finding.place for one in found] == ["a.py:1", "a.py:2", "a.py:3"]


def test_a_recommendation_that_is_new_is_a_finding():
    found = findings_in("## Bugs\n- The handle leaks.\n## Recommendations\n- Cache the rates.")
    assert [one.finding.message for one in found] == ["The handle leaks.", "Cache the rates."]


@pytest.mark.parametrize(
    "text",
    [
        "LGTM",
        "No issues found.",
        "### Code review\n\nNo issues found. Checked for bugs and CLAUDE.md compliance.",
        "I did not find any discrete, actionable bugs in this change.",
        "# Security review\nNo high-confidence vulnerabilities were identified.",
        "## Summary\nFixes the missing total.\n## Findings\nNone.\n## Strengths\n- Good tests",
        "# Review: implement totals\n## Summary\nIt skips tax.\n## Checked\n- Empty carts\n"
        "- Old data is not lost\n## Verdict\nNo issues found.",
        "## Critical\n- None\n## Minor\n_None found._",
        "## Resolved issues\n1. **Leak** in `a.py:3`\n\n## Verdict\nLGTM",
        "# Review\n| File | Summary |\n|-|-|\n| a.py | Adds totals |\n\nNo issues found.",
    ],
)
def test_a_review_that_says_so_is_clean(text):
    reading = read(text)
    assert (reading.format, reading.items) == ("Markdown", [])


@pytest.mark.parametrize(
    "text",
    [
        "The loop seems odd to me, and the log worries me.",
        "LGTM, but the loop skips the first item.",
        "No blocking issues. The handle leaks when the call fails.",
        "No security issues found. The total is off by one.",
        "No critical issues. The loop starts at one.",
        "Not LGTM.",
        "## Summary\nAdds totals.\n## Strengths\n- Short",
        "# Shop\n## Install\n- You should have Python\n- Do not use root",
        "WARNING: cannot open config.yaml\nERROR: giving up",
        "# Review\n## Findings\n",
    ],
)
def test_other_prose_is_refused(text):
    assert findings_in(text) is None
    with pytest.raises(RbtuiError, match="no findings in a known format"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "I could not access the diff, so no issues were found.",
        'API Error: 529 {"type":"error"}',
        "Claude AI usage limit reached",
        "I'm unable to review this PR.\n\n1. Please grant the `gh` tool\n2. Try again",
    ],
)
def test_an_agents_error_is_a_failed_review(text):
    reading = read_with_failures(text.encode(), "review.md")
    assert (len(reading.failures), reading.items) == (1, [])


DIFF = """\
--- a/app.py
+++ b/app.py
@@ -1,3 +1,2 @@
-    # This should raise, or the total in app.py:12 is wrong.
-    # TODO: fix the race, which loses an update.
+    return total
"""


@pytest.mark.parametrize(
    "text", [DIFF, f"diff --git a/app.py b/app.py\n{DIFF}", f"commit 3f9c2ab\n\n    Fix\n\n{DIFF}"]
)
def test_a_diff_is_refused_unless_a_review_quotes_it(text):
    with pytest.raises(RbtuiError, match="is a diff"):
        read(text)
    assert (
        len(read(f"## Race (`app.py:12`)\n\nIt loses one.\n\n```diff\n{text}```\n").findings) == 1
    )


@pytest.mark.parametrize(
    "title", ["## `{}`: {}", "### 1. {} — {}", "**{}** - {}", "## {1} (`{0}`)"]
)
def test_a_title_loses_its_place_and_keeps_the_text_under_it(title):
    said = [("a.py:4", "Division", "The count can be zero."), ("a.py:9", "Leak", "It stays open.")]
    text = "\n".join(f"{title.format(place, name)}\n\n{body}\n" for place, name, body in said)
    assert [(one.place, *one.message.split("\n\n")) for one in read(text).findings] == said


def test_a_finding_about_limits_is_no_failure():
    text = "## Bugs\n- The client retries for ever once the rate limit exceeded reply comes."
    assert len(read(text).findings) == 1


def test_data_after_words_is_read_as_data():
    data = json.dumps([{"file": "a.py", "line": 3, "message": "Leaks"}])
    text = f"## Review\nNo security issues found.\n```json\n{data}\n```"
    assert places(read(text)) == [("a.py:3", "Leaks")]


def test_limits():
    with pytest.raises(RbtuiError, match="characters for prose"):
        read("## Bugs\n- It leaks\n" + "x" * MAX_CHARACTERS)
    with pytest.raises(RbtuiError, match="nested deeper"):
        read("## Bugs\n" + "> " * 200 + "It leaks")


REVIEW = "## Bugs\n- **Leak** at `a.py:3`"
EVENT = {"type": "assistant", "session_id": "s", "message": {"content": []}}


def result(answer, **more):
    return {"type": "result", "subtype": "success", "is_error": False, "result": answer} | more


@pytest.mark.parametrize(
    "output",
    [
        result(REVIEW),
        [EVENT, EVENT, result(REVIEW)],
        result('Done.\n```json\n[{"file": "a.py", "line": 3, "message": "Leak"}]\n```'),
        result("", structured_output={"findings": [{"file": "a.py", "line": 3, "message": "L"}]}),
        {"response": REVIEW, "stats": {"models": {}}},
    ],
)
def test_an_answer_inside_an_agents_json(output):
    assert [one.place for one in read(output).findings] == ["a.py:3"]


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        (result("No issues found", is_error=True), "No issues found"),
        (result(None, subtype="error_max_turns"), "error_max_turns"),
        (result(""), "empty"),
        ([EVENT, EVENT], "end before"),
        ({"session_id": "s", "error": {"message": "Quota"}}, "Quota"),
    ],
)
def test_an_agents_json_that_tells_of_an_error_is_a_failed_review(output, reason):
    with pytest.raises(RbtuiError, match=f"failed review: .*{reason}"):
        read(output)
