import sqlite3
from contextlib import closing

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Review, RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace
from tests.support.records import add_golden, add_pr, add_review, finding, golden


def test_wal_and_foreign_keys_are_on(workspace):
    assert workspace.store.connection.value("PRAGMA journal_mode") == "wal"
    with pytest.raises(sqlite3.IntegrityError):
        workspace.store.reviews.save(Review(RunKey("a"), "no-such-pr"))
    assert workspace.store.reviews.runs() == {}


def test_decisions_cannot_be_changed_or_deleted(workspace):
    record(workspace, add_pr(workspace).key, [NewVerdict("valid", "id", True)])
    for sql in ("DELETE FROM decisions", "UPDATE decisions SET value = 'false'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            workspace.store.connection.write(sql)


def test_ids_follow_content_and_occurrence_and_never_change(workspace):
    pr = add_pr(workspace)
    first, second, other = add_review(workspace, pr, "a", finding("x"), finding("x"), finding("y"))
    assert len({first.id, second.id, other.id}) == 3
    assert add_review(workspace, pr, "a", finding("y"), finding("x")) == (other, first)
    # Stored verdicts and packs rest on these.
    assert (first.id, add_golden(workspace, pr, golden("x"))[0].id) == (
        "0ae22605cdb36ed5e8cd",
        "9ef943f37f140545502c",
    )


def test_replacing_golden_findings_keeps_the_old_and_the_added(workspace):
    pr, store = add_pr(workspace), workspace.store.golden
    add_golden(workspace, pr, golden("old"), golden("kept"))
    store.add(pr.key, [golden("by hand")], "accepted", "tester", "Added")
    add_golden(workspace, pr, golden("new"), golden("kept"))
    assert [(e.finding.message, e.membership) for e in store.stored(pr.key)] == [
        ("new", "accepted"),
        ("kept", "accepted"),
        ("old", "removed"),
        ("by hand", "accepted"),
    ]
    assert not store.replace(pr.key, [golden("new"), golden("kept")], "tester", "Again")


def test_another_program_s_file_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "rbtui.db")) as other:
        other.execute("CREATE TABLE theirs (x)")
    with pytest.raises(RbtuiError, match="another program's"):
        Workspace(tmp_path)
    (tmp_path / "rbtui.db").write_text("not a database, though long enough to be read as one")
    with pytest.raises(RbtuiError, match="damaged"):
        Workspace(tmp_path)


def test_an_author_s_name_in_another_encoding_is_stored(workspace):
    workspace.store.golden.replace(add_pr(workspace).key, [], "caf\udce9", "Imported")
    assert [event.author for event in workspace.store.golden.events()] == ["caf?"]
