from rbtui.core.records import PullRequest
from tests.support.reports import BASE, HEAD, KEY, REPO, write


def test_the_receipt_says_what_each_mark_became(rbtui, workspace, tmp_path):
    workspace.store.prs.save(PullRequest(KEY, REPO, "acme/app", 7, BASE, HEAD))
    statuses = ("Won't fix", "Open", "Not a bug", "Duplicate", "Needs review")
    rows = "".join(f"a.py,{line},Fault {line},{one}\n" for line, one in enumerate(statuses, 1))
    sheet = write(tmp_path / "audit.csv", f"File,Line,Issue,Status\n{rows}")
    said = rbtui("import", "golden", sheet, "--pr", KEY).stdout
    stored = workspace.store.golden.imported(KEY)
    assert [(one.start_line, one.label.valid) for one in stored] == [
        (1, True),
        (2, True),
        (3, False),
        (5, None),
    ]
    assert "Read 5, kept 4," in said
    assert "marked as duplicates 1" in said
    assert """Read as true: Status "Won't fix" (1), Status 'Open' (1).""" in said
    assert "Read as false: Status 'Not a bug' (1)." in said
