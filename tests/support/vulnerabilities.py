"""A set that was made from fixes, and reviewers with every kind of result on it."""

from dataclasses import replace

from rbtui.core.golden.proposals import LATER_FIX, sourced
from tests.support.contest import add_agent
from tests.support.records import add_golden, add_pr, add_review, finding, golden

# One for each PR, from number 1: its id, CWE, severity and its PR's kind.
BUGS = (
    ("CVE-2031-0001", "CWE-89", "high", "real"),
    ("CVE-2031-0002", "CWE-79", "medium", "replayed"),
    ("CVE-2031-0003", "CWE-22", "high", "replayed"),
    ("CVE-2031-0004", "CWE-400", "low", "replayed"),
)


def vulnerability(bug_id, cwe, severity="high", title=None, **fields):
    bug = {"id": bug_id, "title": title or f"Title of {bug_id}", "description": f"How {cwe} arises"}
    fault = golden(f"fault {cwe}", True, severity, "security", cwe=cwe, producer=LATER_FIX)
    return sourced(replace(fault, **fields), LATER_FIX, bug_id, bug=bug)


def add_vulnerabilities(workspace, bugs=BUGS):
    """Gives (PR, golden findings), as `add_agent` takes them."""
    made = []
    for number, (bug_id, cwe, severity, kind) in enumerate(bugs, 1):
        pr = add_pr(workspace, number, title=f"Change {number}", kind=kind)
        made.append((pr, add_golden(workspace, pr, vulnerability(bug_id, cwe, severity))))
    return made


def add_reviewers(workspace, prs):
    """`keen` catches the first always, and the second in two rounds of three.

    `shaky` catches the first, has the second pending, crashes on the third and misses the last.
    """
    add_agent(
        workspace, prs, "keen", lambda pr, round_: [0] * (pr == 1 or (pr == 2 and round_ > 1))
    )
    add_agent(workspace, [prs[0], prs[3]], "shaky", lambda pr, _: [0] * (pr == 1), rounds=1)
    add_review(workspace, prs[1][0], "shaky", finding("unescaped name"))
    add_review(workspace, prs[2][0], "shaky", status="crashed")
