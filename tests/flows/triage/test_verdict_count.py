from rbtui.core.labels import Label
from rbtui.core.triage.verdict_count import as_given
from rbtui.flows.triage.verdicts import VerdictRecorder, label_changes
from tests.support.contest import add_prs
from tests.support.records import add_review, finding


def test_an_answer_counts_once_however_it_is_stored(workspace, rbtui, tmp_path, monkeypatch):
    [(pr, _)] = add_prs(workspace, 1)
    said = add_review(workspace, pr, "bot", *(finding(f"claim {n}") for n in range(6)))
    recorder = VerdictRecorder(workspace)
    for group in (said[:3], said[3:5], said[5:]):
        recorder.decide(pr.key, label_changes(group, Label(True, "high", "security")), "")
    recorder.undo()
    stored = workspace.store.decisions.all()
    assert (len(stored), list(map(len, as_given(stored)))) == (21, [9, 6])

    pack = tmp_path / "all.rbpack"
    assert "Verdicts and notes: 2, with their history" in rbtui("pack", "create", pack).output
    monkeypatch.setenv("RBTUI_HOME", str(tmp_path / "elsewhere"))
    assert " 2 verdicts" in rbtui("pack", "import", pack).output


def test_a_verdict_in_bulk_counts_for_each_finding(workspace):
    [(pr, _)] = add_prs(workspace, 1)
    said = add_review(workspace, pr, "bot", *(finding(f"claim {n}") for n in range(3)))
    VerdictRecorder(workspace).decide(pr.key, label_changes(said, Label(True, "low")), "", "bulk")
    assert len(as_given(workspace.store.decisions.all())) == 3
