"""What was said about a golden finding holds for what it is edited, merged or split into."""

import json
from dataclasses import replace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.golden import edit as golden_edit
from rbtui.flows.scoring.cases import load_case
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.flows.trust.agreement import rater
from rbtui.flows.workspace import Workspace
from rbtui.store.judges.hosted import HostedCoverage
from tests.support.records import RECORDED, add_golden, add_links, add_pr, add_review, finding
from tests.support.records import golden as true_finding

QUERY, LEAK = "The query is bulit from the name", "The log file is never closed"


class Bench:
    """Two golden findings and two of an agent's, which the imported judge does not link."""

    def __init__(self, workspace):
        self.workspace, self.recorder, self.pr = (
            workspace,
            VerdictRecorder(workspace),
            add_pr(workspace),
        )
        self.query, self.leak = add_golden(
            workspace, self.pr, true_finding(QUERY), true_finding(LEAK, line=9)
        )
        self.found = add_review(
            workspace, self.pr, "bot", finding("Injection by quotes"), finding("Handles run out")
        )
        self.judge_links()

    def judge_links(self, *links):
        add_links(self.workspace, self.found, [self.query, self.leak], links)

    def say(self, author, kind, golden, value):
        record(self.workspace, self.pr.key, [NewVerdict(kind, golden.id, value)], author=author)

    def link(self, author, index, golden, same=True):
        change = NewVerdict("link", self.found[index].id, same, golden.id)
        record(self.workspace, self.pr.key, [change], author=author)

    @property
    def rows(self):
        return golden_edit.rows_of(self.workspace, [self.pr.key], "accepted")

    @property
    def verdicts(self):
        return self.workspace.store.decisions.current(self.pr.key)

    def edit(self, index=0, **fields):
        row = self.rows[index]
        golden_edit.edit(self.recorder, row, replace(row.finding, **fields))

    def covered(self, judge="recorded"):
        identity = self.workspace.store.judges.current(judge)
        return load_case(self.workspace, self.pr.key, identity).resolved[RunKey("bot")].covered


@pytest.fixture
def bench(workspace):
    return Bench(workspace)


@pytest.mark.parametrize(
    "fields", [{"message": "Mended"}, {"start_line": 4, "end_line": 5}, {"file": "other.py"}]
)
def test_an_edit_keeps_each_persons_word_under_their_name(bench, fields):
    bench.link("ann", 0, bench.query)
    bench.link("bob", 1, bench.query, same=False)
    bench.say("ann", "membership", bench.query, "accepted")
    bench.say("ann", "note", bench.query, "Seen in production")
    bench.say("bob", "category", bench.query, "security")
    bench.say("ann", "severity", bench.query, "low")
    bench.say("bob", "severity", bench.query, "medium")

    bench.edit(**fields)

    new, other = bench.rows
    assert (other.finding.id, bench.covered()) == (bench.leak.id, (True, False))
    assert new.finding.id != bench.query.id and new.entry.disputed == {"severity"}
    links = [bench.verdicts.get("link", one.id, new.finding.id) for one in bench.found]
    assert [(link.authors, link.value) for link in links] == [("ann", True), ("bob", False)]
    assert bench.verdicts.notes(new.finding.id) == [("ann", "Seen in production")]
    assert bench.verdicts.get("category", new.finding.id).authors == "bob"
    bench.say("cy", "severity", new.finding, "high")
    assert bench.rows[0].finding.label.severity == "high"


def test_a_link_outlasts_judging_undo_redo_and_editing_back(bench):
    bench.link("ann", 0, bench.query)
    bench.edit(message="Mended")
    finish(judge_workspace(bench.workspace, "words"))
    assert bench.covered("words") == (True, False)
    bench.recorder.undo()
    assert (bench.rows[0].finding.id, bench.covered()) == (bench.query.id, (True, False))
    bench.recorder.redo()
    bench.link("ann", 0, bench.rows[0].finding, same=False)
    bench.workspace.author = "bob"
    bench.edit(message=QUERY)
    assert [(row.finding.id, row.entry.disputed) for row in bench.rows] == [
        (bench.query.id, set()),
        (bench.leak.id, set()),
    ]
    assert bench.covered() == (False, False)


def test_an_imported_judges_answers_hold_whenever_they_arrive(bench):
    bench.edit(message="Mended")
    bench.edit(message="Mended again")
    assert bench.covered() == (False, False)
    bench.judge_links((0, 0))
    assert bench.covered() == (True, False)
    unit = bench.pr.key, "bot", bench.query.id
    HostedCoverage(bench.workspace.store.connection).save("folder", {unit: True})
    covered = rater(bench.workspace, "folder").answers(bench.pr.key).covered
    assert covered == {(RunKey("bot"), bench.rows[0].finding.id): True}


def test_a_merge_is_covered_by_what_covered_either_finding(bench):
    bench.link("ann", 1, bench.leak)
    bench.link("ann", 1, bench.query, same=False)
    bench.say("ann", "note", bench.query, "First")
    bench.say("ann", "note", bench.leak, "Second")
    bench.say("bob", "severity", bench.leak, "low")
    golden_edit.merge(bench.recorder, bench.rows)
    assert bench.covered() == (True,)
    assert bench.verdicts.get("link", bench.found[1].id, bench.query.id).authors == "ann"
    assert bench.verdicts.notes(bench.query.id) == [("ann", "First\nSecond")]
    assert bench.rows[0].finding.label.severity == "low"

    golden_edit.split(bench.recorder, bench.rows[0])
    assert bench.covered() == (False, True)
    bench.recorder.undo()
    bench.link("ann", 1, bench.query, same=False)
    assert bench.covered() == (False,)


def test_a_merge_keeps_an_imported_link_unless_a_person_undid_it(bench):
    bench.judge_links((1, 1))
    golden_edit.merge(bench.recorder, bench.rows)
    assert bench.covered() == (True,)
    bench.link("ann", 1, bench.leak, same=False)
    assert bench.covered() == (False,)


def test_a_split_gives_a_link_to_one_part_and_the_rest_to_all(bench):
    bench.link("ann", 0, bench.query)
    bench.link("bob", 1, bench.query, same=False)
    bench.say("ann", "note", bench.query, "Two things")
    golden_edit.split(bench.recorder, bench.rows[0], ["It is slow", "Quotes allow injection"])
    assert bench.covered() == (False, True, False)
    for part in (row.finding.id for row in bench.rows[:2]):
        assert bench.verdicts.value("link", bench.found[1].id, part) is False
        assert bench.verdicts.notes(part) == [("ann", "Two things")]


@pytest.mark.parametrize(
    ("first", "covered"), [("It is slow", (None, True, False)), (QUERY, (True, False, None))]
)
def test_an_imported_link_goes_to_one_part_and_the_others_are_pending(bench, first, covered):
    bench.judge_links((0, 0))
    golden_edit.split(bench.recorder, bench.rows[0], [first, "Quotes allow injection"])
    assert bench.covered() == covered


def test_work_on_the_old_wording_arrives_in_a_pack(bench, rbtui, tmp_path):
    def exchange(source, target, name):
        rbtui("--home", source.home, "pack", "create", tmp_path / name)
        rbtui("--home", target.home, "pack", "import", tmp_path / name)

    with Workspace(tmp_path / "ann") as other:
        other.author = "ann"
        theirs = Bench(other)
        bench.edit(message="Mended here")
        theirs.link("ann", 0, theirs.query)
        theirs.edit(message="Mended there")
        exchange(other, bench.workspace, "there.rbpack")
        exchange(bench.workspace, other, "here.rbpack")
        for side in (bench, theirs):
            assert [row.finding.message for row in side.rows] == ["Mended there", LEAK]
            assert side.covered() == (True, False)


def test_an_edited_proposal_can_be_accepted_by_someone_else(bench):
    bench.workspace.store.golden.add(bench.pr.key, [true_finding("Tpyo")], "proposed", "", "")
    [row] = golden_edit.rows_of(bench.workspace, [bench.pr.key], "proposed")
    golden_edit.edit(bench.recorder, row, replace(row.finding, message="Typo"))
    [row] = golden_edit.rows_of(bench.workspace, [bench.pr.key], "proposed")
    bench.say("ann", "membership", row.finding, "accepted")
    assert (bench.rows[-1].finding.message, bench.rows[-1].entry.disputed) == ("Typo", set())


def test_an_edited_finding_comes_back_once_with_its_benchmark(bench, rbtui, tmp_path):
    rbtui("export", "bench", "--out", tmp_path / "before")
    rbtui("import", "bench", tmp_path / "before", "--replace")
    bench.link("ann", 0, bench.query)
    bench.say("ann", "membership", bench.query, "accepted")
    stale = bench.rows[0]
    rbtui("golden", "edit", bench.query.id, "--message", "Mended")
    rbtui("export", "bench", "--out", tmp_path / "after")
    for folder in ("before", "after", "before"):
        rbtui("import", "bench", tmp_path / folder, "--replace")
        assert [row.finding.message for row in bench.rows] == ["Mended", LEAK]
        assert bench.covered(RECORDED.name) == (True, False)
    with pytest.raises(RbtuiError, match="was edited into"):
        golden_edit.edit(bench.recorder, stale, replace(stale.finding, message="Again"))


def test_a_scan_that_awaits_its_code_is_not_gathered(bench, rbtui, tmp_path):
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 1}}}
    alarm = {"ruleId": "S307", "message": {"text": "Avoid eval"}, "locations": [place]}
    run = {"tool": {"driver": {"name": "ruff"}}, "results": [alarm]}
    (scan := tmp_path / "scan.sarif").write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    rbtui("import", "findings", scan, "--agent", "ruff", "--pr", bench.pr.key)
    for source in (["--agent", "ruff"], ["--from", scan, "--pr", bench.pr.key]):
        assert "lacks the code" in rbtui("golden", "gather", *source, code=1).stderr
    assert golden_edit.rows_of(bench.workspace, [bench.pr.key], "proposed") == []
