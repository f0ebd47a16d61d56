import pytest

from tests.support.bots import (
    COPILOT_ERROR,
    COPILOT_REVIEWS,
    ICON,
    codex_finding,
    copilot_count,
    diff_link,
    focus_area,
    focus_areas,
    fold,
    found_in,
    indented_fold,
    permalink,
    quoted,
    read_all,
    reviewer_guide,
)
from tests.support.reports import CODERABBIT_BODY, comment, review

PROMPT = fold("Prompt To Fix With AI", "`````markdown\nPath: src/db.py\nLine: 8:9\n`````")


def labels(severity):
    return f"**{ICON} {severity}** · **Stability** · **Low value**"


def coderabbit_fold(severity, title, place):
    summary = f"<strong>{ICON} {severity}</strong> · {title} · <code>{place[4:]}</code>"
    return indented_fold(summary, f"`{place}`\n{labels(severity)}", f"**{title}**")


def test_coderabbit_with_counts_after_colons():
    entry = f"`4-6`: {labels('Major')}\n\n**Lock it.**\n\n" + indented_fold("Why", "Two writers.")
    body = indented_fold(f"{ICON} Major comments: 1", indented_fold("src/db.py: 1", entry))
    assert found_in(body) == [("src/db.py:4-6", "**Lock it.**\n\nTwo writers.", "medium")]


def test_coderabbit_with_a_fold_for_each_finding():
    outside = coderabbit_fold("Critical", "The prompt leaks.", "src/db.py:7")
    later = indented_fold(f"{ICON} Minor (1)", coderabbit_fold("Minor", "Typo.", "src/a b.py:1-2"))
    body = quoted(f"**⚠️ Outside diff range comments (1)**\n\n{outside}") + "\n\n"
    assert found_in(body + quoted(indented_fold("Follow-up (1)", later))) == [
        ("src/db.py:7", "**The prompt leaks.**", "high"),
        ("src/a b.py:1-2", "**Typo.**", "low"),
    ]


def test_coderabbit_comments_that_it_failed_to_post():
    entry = "3-4: _⚠️ Potential issue_ | _🟠 Major_\n\n**Lock it.**"
    body = fold("🛑 Comments failed to post (1)", fold("src/db.py (1)", entry))
    assert found_in(body) == [("src/db.py:3-4", "**Lock it.**", "medium")]


def test_code_in_a_quoted_finding_stays_as_written():
    code = "```pycon\n>>> x\n`5`: </details>\n---\n```"
    body = fold("Nitpick comments (1)", fold("src/db.py (1)", f"`3`: Use ``<br>``:\n\n{code}"))
    assert found_in(quoted(body)) == [("src/db.py:3", f"Use ``<br>``:\n\n{code}", "low")]


def test_a_person_who_quotes_a_review_has_not_written_its_findings():
    assert found_in(quoted(CODERABBIT_BODY) + "\n\nAgreed.", "dana") == []


def test_a_body_of_which_nothing_can_be_read_is_not_clean():
    body = "**Actionable comments posted: 0**\n\n" + fold("Nitpick comments (2)", "New layout")
    reading = read_all([review(body)])
    assert reading.reviewed == []
    assert reading.failures[0].reason == "its body announces 2 comments, and 0 could be read"


WITHHELD = "**src/db.py:3**\n* It leaks.\n```\n# open()\n```\n**src/web.py:9**\n\n- It races.\n"


@pytest.mark.parametrize(
    "body",
    [
        fold("Comments suppressed due to low confidence (2)", WITHHELD),
        fold("Suppressed comments (2)", "**Previously missed (1)** — in older code.", WITHHELD),
        fold(
            "Review details",
            "### Files not reviewed (1)\n\n**lock.json:1**",
            f"### Suppressed comments (2)\n\n{WITHHELD}",
            "- **Files reviewed:** 2/3 changed files",
        ),
    ],
)
def test_copilot_s_withheld_comments(body):
    assert found_in(copilot_count("no new") + body, COPILOT_REVIEWS) == [
        ("src/db.py:3", "It leaks.", None),
        ("src/web.py:9", "It races.", None),
    ]


def test_copilot_s_previously_missed_and_not_its_other_lists():
    badge = '<picture><img src="m.png" alt="Medium severity"></picture>'
    missed = fold(f"{badge} Close the handle", "`src/\u200bdb.py:3`", "It leaks.")
    body = fold("<strong>Previously missed (1)</strong>", missed)
    body += fold("<strong>What changed in this PR</strong>", "`src/web.py:1`")
    assert found_in(body, COPILOT_REVIEWS) == [
        ("src/db.py:3", "Close the handle\n\nIt leaks.", "medium")
    ]


P1 = '<a href="#"><img alt="P1" src="https://badges.example/p1.svg"></a>'


@pytest.mark.parametrize(
    "section",
    [
        fold(
            "<h3>Comments Outside Diff (1)</h3>",
            f"1. `src/db.py`, line 8-9 ([link]({permalink('src/db.py#L8-L9')}))",
            f"   {P1} **Leak**\n\n   - **Twice** a day",
        ),
        fold(
            "Additional Comments (1)",
            f"**`src/db.py`**\n{P1} **Leak**",
            "- **Twice** a day",
            PROMPT,
        ),
        f"<h3>Comments Outside Diff</h3>\n\n- {P1}&nbsp;**Leak** `src/db.py:8-9` "
        f'<a href="{permalink("src/db.py#L8")}">▶</a>\n\n  - **Twice** a day',
    ],
)
def test_greptile_s_comments_outside_the_diff(section):
    summary = "<h3>Greptile Summary</h3>\n\n1. `src/web.py`, line 2 is new\n\n"
    assert found_in(summary + section, "greptile-apps[bot]") == [
        ("src/db.py:8-9", "**Leak**\n\n- **Twice** a day", "high")
    ]


def test_codex_s_findings_under_permalinks():
    body = "### 💡 Codex Review\n\n" + codex_finding(permalink("src/db.py#L3-L4"))
    body += codex_finding(permalink("src/a%20b.py#L9"), "Flush it", 2)
    body += fold("ℹ️ About Codex in GitHub", "How to start a review.")
    assert found_in(body, "chatgpt-codex-connector[bot]") == [
        ("src/db.py:3-4", "**Close the handle**\n\nIt stays open.", "high"),
        ("src/a b.py:9", "**Flush it**\n\nIt stays open.", "medium"),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "### Bug: Leak\n\nIt stays open.\n\n"
        "<!-- LOCATIONS START\nsrc/db.py#L3-L4\nLOCATIONS END -->",
        fold(
            "<h3>Bug: Leak</h3>",
            "It stays open.",
            fold("<code>src/db.py#L3-L4</code>", permalink("src/db.py#L3-L4")),
        ),
    ],
)
def test_bugbot_s_bugs_in_a_body(body):
    assert found_in(body, "cursor") == [("src/db.py:3-4", "Bug: Leak\n\nIt stays open.", None)]


def test_pr_agent_s_guide_gives_focus_areas_and_security_concerns():
    on_gitlab = "https://git.example/a/b/-/blob/main/src/web.py?ref_type=heads#L5-6"
    body = reviewer_guide(
        "🧪&nbsp;<strong>No relevant tests</strong>",
        "🔒&nbsp;<strong>Security concerns</strong><br><br>\n\n"
        "<strong>Injection:</strong><br> In SQL.",
        focus_areas(
            focus_area(diff_link("src/db.py", "R3-R4")),
            f"<a href='{on_gitlab}'><strong>Race</strong></a><br>Two writers.",
            "<strong>Naming</strong><br>Unclear.",
        ),
    )
    assert found_in(body, "dana") == [
        ("", "Injection:\n In SQL.", None),
        ("", "Leak\n\nThe handle stays open.", None),
        ("src/web.py:5-6", "Race\n\nTwo writers.", None),
        ("", "Naming\n\nUnclear.", None),
    ]


def suggestions(title, place, impact):
    return (
        f"<table><tbody><tr><td rowspan=1>General</td>\n<td>\n\n<details><summary>{title}</summary>"
        f"\n\n___\n\n**Call <code>close</code> when <br>done.**\n\n[{place}](https://git.example/d)"
        "\n\n```diff\n+close()\n```\n<details><summary>Suggestion importance[1-10]: 8</summary>\n\n"
        f"Why: so.\n\n</details></details></td><td align=center>{impact}\n\n</td></tr></table>"
    )


def test_pr_agent_s_suggestions_with_those_of_earlier_commits():
    body = "## PR Code Suggestions ✨\n\n" + suggestions("Close it", "app/[id].py [3-4]", "High")
    body += fold("Suggestions up to commit abc1234", suggestions("✅ <s>Old</s>", "a.py [7]", "7"))
    assert found_in(body, "github-actions[bot]") == [
        ("app/[id].py:3-4", "Close it\n\nCall `close` when done.", "high"),
        ("a.py:7", "Old\n\nCall `close` when done.", "medium"),
    ]
    assert read_all([review(body)]).findings[0].suggestion == "+close()"


QODO_BANNER = '<img src="https://badges.example/h" height="20px" alt="Action required">\n\n'
QODO_TITLE = "The prompt leaks <code>🐞 Bug</code> <code>⛨ Security</code>"
QODO_TEXT = "<pre>\n<b><i>ask</i></b> logs the user&#x27;s text.\n</pre>"
QODO_MESSAGE = "The prompt leaks\n\n`ask` logs the user's text."


def test_qodo_s_numbered_findings():
    parts = (
        fold("Description", QODO_TEXT),
        fold("Code", f"<code>[src/db.py[R3-4]]({diff_link('src/db.py', 'R3-R4')})</code>"),
        fold("Evidence", "<code>[src/web.py[1-2]](https://git.example/b)</code>"),
    )
    body = "<h3>Code Review by Qodo</h3>\n\n<code>🐞 Bugs (1)</code>\n\n" + QODO_BANNER
    body += fold(f"  1.  {QODO_TITLE}", *map(quoted, parts))
    assert found_in(body, "qodo-code-review[bot]") == [("src/db.py:3-4", QODO_MESSAGE, "high")]


@pytest.mark.parametrize(
    ("body", "message", "severity"),
    [
        (f"{P1} **Leak**\n\nIt leaks.\n\n{PROMPT}", "**Leak**\n\nIt leaks.", "high"),
        ("**logic:** It leaks.\n\n**Context Used:** A rule", "It leaks.", None),
        ("[nitpick] Rename it.", "Rename it.", "low"),
        ("![security-high](h.svg) ![medium](m.svg)\n\nIt leaks.", "It leaks.", "high"),
        (
            "### Leak\n\n<!-- **High Severity** -->\n\n[![Fix](f.svg)](https://x.example)\n\n"
            "<sup>Reviewed by [Cursor Bugbot](https://x.example) for commit abc.</sup>",
            "Leak",
            "high",
        ),
        (f"{QODO_BANNER}1\\. {QODO_TITLE}\n\n{QODO_TEXT}\n{PROMPT}", QODO_MESSAGE, "high"),
        ("**Suggestion:** Close it. [possible issue, importance: 8]", "Close it.", "medium"),
        ("_🛠️ Refactor suggestion_\n\n_⚠️ Potential issue_ | _🔴 Critical_\n\nLeak", "Leak", "high"),
        ("**🔒 Leak**\n\n_It is rare._", "**🔒 Leak**\n\n_It is rare._", None),
    ],
)
def test_comments_on_lines_lose_their_boilerplate(body, message, severity):
    [finding] = read_all([comment(body, "helper[bot]")]).findings
    assert (finding.message, finding.severity) == (message, severity)


def test_a_bot_s_whole_markdown_review_is_split():
    body = "## Code review\n\n### 1. The handle leaks\n\n`src/db.py:3` never closes it.\n\n"
    body += "### 2. Two writers race\n\n`src/web.py:9` takes no lock.\n"
    reading = read_all([review(body, "claude")])
    assert [(i.author, i.finding.place, i.general) for i in reading.items] == [
        ("claude", "src/db.py:3", False),
        ("claude", "src/web.py:9", False),
    ]


@pytest.mark.parametrize(
    ("login", "body"),
    [
        ("github-actions[bot]", "## Coverage\n\n- `src/db.py:3` is not covered by a test"),
        ("github-actions[bot]", "The preview failed: something went wrong."),
        ("gemini-code-assist[bot]", "## Code Review\n\n- `src/db.py:3` leaks, as noted there."),
        ("coderabbitai[bot]", "## Walkthrough\n\nRate limit exceeded is now handled."),
        ("helper[bot]", "## Review help\n\n### Issues\n\n- Put missing rules in `rules.md`."),
        ("dana", "I was unable to review this today."),
    ],
)
def test_summaries_and_reports_are_neither_findings_nor_failures(login, body):
    reading = read_all([review(body, login)])
    assert ([item.general for item in reading.items], reading.failures) == ([True], [])


@pytest.mark.parametrize(
    ("login", "body", "reason"),
    [
        (COPILOT_REVIEWS, COPILOT_ERROR, COPILOT_ERROR),
        ("Copilot", "## Overview\n\nCopilot wasn't able to review any files.", "any files"),
        (
            "coderabbitai",
            "<!-- This is an auto-generated comment: skip review by coderabbit.ai -->\n\n"
            "> [!IMPORTANT]\n> ## Review skipped\n> \n> It is a draft.\n\n## Walkthrough",
            "Review skipped: It is a draft.",
        ),
        ("coderabbitai", "Currently processing new changes in this PR.", "Currently processing"),
        ("cursor", "<h3>Bugbot couldn't run - usage limit reached</h3>", "usage limit"),
        ("chatgpt-codex-connector", "You have reached your Codex usage limits.", "usage limits"),
        ("greptile-apps", "Too many files changed for review (900).", "Too many files"),
        ("gemini-code-assist", "> [!WARNING]\n> You have reached your daily quota limit.", "quota"),
        ("github-actions", "Failed to generate code suggestions for PR", "Failed to generate"),
        (
            "claude[bot]",
            "**Claude encountered an error** —— [View job](https://x.example)",
            "error",
        ),
    ],
)
def test_a_notice_that_there_is_no_review_is_a_failure(login, body, reason):
    reading = read_all([review(body, login)])
    [failure] = reading.failures
    assert (reason in failure.reason, failure.pr.number, reading.items) == (True, 7, [])


def test_a_failure_does_not_count_where_the_bot_also_reviewed():
    failed = review(COPILOT_ERROR, COPILOT_REVIEWS)
    assert read_all([failed, comment(login="Copilot")]).failures == []
    assert len(read_all([failed, comment(login="Copilot", number=8)]).failures) == 1


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("**Actionable comments posted: 3**", 3),
        ("No actionable comments were generated in the recent review. 🎉", 0),
        (copilot_count(2), 2),
        (copilot_count("no new"), 0),
        ("<!-- ccr-overview-v2 -->\n\n**Findings:** None", 0),
        ("- [Leak](#discussion_r5) · New\n- [Race](#discussion_r4)", 1),
        ("<sub>3 files reviewed, no comments</sub>", 0),
        ("Cursor Bugbot has reviewed your changes and found 2 potential issues.", 2),
        ("✅ Bugbot reviewed your changes and found no new issues!", 0),
        ("Codex Review: Didn't find any major issues.", 0),
        ("## Code Review\n\nIt adds a cache. I have no feedback to provide.", 0),
        (reviewer_guide("⚡&nbsp;<strong>No major issues detected</strong>"), 0),
        ("## PR Code Suggestions ✨\n\nNo code suggestions found for the PR.", 0),
        ("## Code review\n\nNo issues found.", 0),
    ],
)
def test_a_review_says_how_many_comments_it_has(body, count):
    assert [one.inline for one in read_all([review(body, "claude[bot]")]).reviewed] == [count]


def test_ruling_out_major_issues_does_not_hide_a_reviews_minor_ones():
    body = "## Code review\n\nNo major issues detected.\n\n### Minor issues\n"
    body += "1. The handle leaks in `src/db.py:3`"
    assert [place for place, *_ in found_in(body, "claude[bot]")] == ["src/db.py:3"]


def test_sourcerys_advice_on_the_whole_change():
    body = "Hey - I've left some high level feedback:\n\n- Close the file.\n- Lock it.\n\n"
    assert found_in(body + fold("Prompt for AI Agents", "- Close the file.")) == [
        ("", "Close the file.", None),
        ("", "Lock it.", None),
    ]


@pytest.mark.parametrize(
    ("body", "message", "severity"),
    [
        ("P1: It leaks.", "It leaks.", "high"),
        ("**P2** It leaks.", "It leaks.", "medium"),
        ("logic: It leaks.", "It leaks.", None),
        (f"{ICON} **Critical:** It leaks.", "**Critical:** It leaks.", "high"),
        ("Error: closed is what it prints.", "Error: closed is what it prints.", None),
        ("It leaks.\n**Severity: low**\nWas this useful?", "It leaks.\n**Severity: low**", "low"),
    ],
)
def test_a_severity_that_any_bot_states(body, message, severity):
    [finding] = read_all([comment(body, user={"login": "checker[bot]"})]).findings
    assert (finding.message, finding.severity) == (message, severity)


@pytest.mark.parametrize(
    "body",
    [
        "Codex usage limits have been reached for code reviews.",
        "The review timed out.",
        "Your pull request is larger than the review limit.",
        "Claude Code is working…",
        "Preparing review...",
    ],
)
def test_a_review_that_did_not_end_has_failed(body):
    [failure] = read_all([review(body)]).failures
    assert failure.reason == body


LISTED = fold("Locations (1)", f"- [`src/db.py#L3-L4`]({permalink('src/db.py#L3-L4')})")
GEMINI_TROUBLE = "I am having trouble creating individual review comments."


@pytest.mark.parametrize(
    ("body", "message", "severity"),
    [
        (f"### Bug: Leak\n\n{LISTED}", "Bug: Leak", None),
        (fold("<h3>Bug: Leak</h3>", LISTED), "Bug: Leak", None),
        (f"{permalink('src/db.py#L3-L4')}\n**[P1] Leak**", "**[P1] Leak**", "high"),
        (fold("Suppressed comments (1)", "**src/db.py:3-4** Leak"), "Leak", None),
        (fold(GEMINI_TROUBLE, "### src/db.py (3-4)\n\n![low](low.svg)\n\nLeak"), "Leak", "low"),
        (
            "### Additional Comments (1)\n\n1. `src/db.py`, line 3-4\n   Leak\n\n"
            "<sub>2 files reviewed, 1 comment</sub>",
            "Leak",
            None,
        ),
    ],
)
def test_further_layouts_of_bodies(body, message, severity):
    assert found_in(body) == [("src/db.py:3-4", message, severity)]
