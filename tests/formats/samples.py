"""A sample of every format, and of each layout within it, to damage and to fuzz."""

from tests.formats.comments import test_bodies, test_graphql
from tests.formats.prose import test_layouts, test_review
from tests.formats.reviews import test_command_lines as command_lines
from tests.formats.reviews import test_pr_agent_guide
from tests.formats.scanners import test_checkstyle, test_reports, test_tool_text
from tests.formats.tables import test_workbook
from tests.support import bots, reports

_AT = {"artifactLocation": {"uri": "src/db.py"}, "region": {"charOffset": 4, "charLength": 1}}
_EDIT = {"deletedRegion": {"startLine": 3, "endColumn": 2}, "insertedContent": {"text": "y"}}
_SHEETS = {"Audit": [["Audit"], ["File", "Line", "Issue", "Status"], ["db.py", 3, "Bad", "Open"]]}
_BODIES = {
    "coderabbitai[bot]": reports.CODERABBIT_BODY,
    bots.COPILOT_REVIEWS: bots.fold(
        "Comments suppressed due to low confidence (2)", test_bodies.WITHHELD
    ),
    "chatgpt-codex-connector[bot]": bots.codex_finding(bots.permalink("src/db.py#L2-L3")),
    "github-actions[bot]": bots.reviewer_guide(
        bots.focus_areas(bots.focus_area(bots.diff_link("src/db.py", "R2-R3")))
    ),
}

EVERY_SAMPLE = {
    **reports.SAMPLES,
    "SARIF with a flow": reports.sarif(
        {
            "message": {"text": "Bad"},
            "locations": [{"physicalLocation": _AT}, *reports.result()["locations"]],
            "codeFlows": [
                {"threadFlows": [{"locations": [{"location": {"physicalLocation": _AT}}]}]}
            ],
            "fixes": [{"artifactChanges": [_AT | {"replacements": [_EDIT]}]}],
        }
    ),
    **{f"report {n}": report for n, (report, _) in enumerate(test_reports.REPORTS)},
    "gitleaks": [test_reports.GITLEAKS],
    "detect-secrets": test_reports.detect_secrets(),
    "TruffleHog": test_reports.TRUFFLEHOG,
    **{f"text {n}": text for n, (text, _) in enumerate(test_tool_text.OUTPUTS)},
    "Checkstyle": test_checkstyle.report(),
    **{login: [reports.review(body, login)] for login, body in _BODIES.items()},
    "CodeRabbit's comment": [
        reports.comment(reports.CODERABBIT_COMMENT, "coderabbitai[bot]", side="LEFT")
    ],
    "GraphQL": test_graphql.answer(reviewThreads={"nodes": [test_graphql.THREAD]}),
    "CodeRabbit's events": command_lines.lines(command_lines.found(), command_lines.complete(1)),
    "CodeRabbit's older text": command_lines.OLDER,
    "CodeRabbit's newer text": command_lines.NEWER,
    "PR-Agent's plain guide": test_pr_agent_guide.PLAIN,
    "Codex's events": command_lines.codex_run(test_review.REVIEW),
    "Codex's log": f"OpenAI Codex v1\n----\nuser\nReview it\ncodex\n{test_review.REVIEW}",
    "Codex's reaction": [{"user": {"login": "chatgpt-codex-connector[bot]"}, "content": "+1"}],
    "an agent's answer": test_review.result(test_review.REVIEW),
    **{f"Markdown: {name}": text for name, text in list(test_layouts.LAYOUTS.items())[:8]},
    "Markdown table": "|File|Line|Issue|Valid|\n|--|--|--|--|\n| db.py | 3 | Bad | tp |",
    "XLSX": test_workbook.xlsx(_SHEETS),
    "ODS": test_workbook.ods(_SHEETS),
}
