"""Comments in the layouts of review bots."""

from hashlib import sha256

from rbtui.formats.detect import read_with_failures
from tests.support.reports import HEAD, REPO, encoded, review

COPILOT_REVIEWS = "copilot-pull-request-reviewer[bot]"
COPILOT_ERROR = "Copilot encountered an error and was unable to review this pull request."
ICON = '<picture><img src="icon.svg" width="16" alt=""></picture>'


def read_all(content):
    return read_with_failures(encoded(content), "report")


def found_in(body, login="coderabbitai[bot]"):
    reading = read_all([review(body, login)])
    assert reading.notes == []
    return [
        (item.finding.place, item.finding.message, item.finding.severity)
        for item in reading.items
        if not item.general
    ]


def fold(summary, *content):
    return (
        f"<details>\n<summary>{summary}</summary>\n\n" + "\n\n".join(content) + "\n\n</details>\n"
    )


def indented_fold(summary, *content):
    return fold(summary, "<blockquote>\n<dl>\n<dd>\n<br>", *content, "</dd>\n</dl>\n</blockquote>")


def quoted(text):
    return "\n".join(f"> {line}" for line in text.split("\n"))


def copilot_count(count):
    return (
        "## Pull request overview\n\nCopilot reviewed 2 out of 2 changed files in this pull "
        f"request and generated {count} comments.\n"
    )


def diff_link(path, lines):
    return f"{REPO}/pull/7/files#diff-{sha256(path.encode()).hexdigest()}{lines}"


def permalink(place, commit=HEAD):
    return f"{REPO}/blob/{commit}/{place}"


def codex_finding(link, title="Close the handle", priority=1):
    badge = f"<sub><sub>![P{priority} Badge](https://badges.example/p)</sub></sub>"
    return f"{link}\n**{badge}  {title}**\n\nIt stays open.\n\n"


def reviewer_guide(*cells):
    rows = "".join(f"<tr><td>{cell}</td></tr>\n" for cell in cells)
    return f"## PR Reviewer Guide 🔍\n\n<table>\n{rows}</table>\n"


def focus_areas(*issues):
    return "⚡&nbsp;<strong>Recommended focus areas for review</strong><br><br>\n\n" + "\n\n".join(
        issues
    )


def focus_area(link, header="Leak", content="The handle stays open."):
    return (
        f"<details><summary><a href='{link}'><strong>{header}</strong></a>\n\n{content}\n"
        "</summary>\n\n```python\ncell = '</td>'\n```\n\n</details>"
    )
