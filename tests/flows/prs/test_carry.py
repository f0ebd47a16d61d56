"""Which verdicts carry to another revision, and that the order of commands does not matter."""

from dataclasses import replace

import pytest

from rbtui.core.progress import finish
from rbtui.core.records import Finding, Review, RunKey, make_pr_key
from rbtui.core.triage.triaged import triaged
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from tests.support.git import Repo

SAFE = "def total(request):\n    formula = '1 + 1'\n    return eval(formula)\n"
TAINTED = SAFE.replace("'1 + 1'", "request.args['f']")
HIDING = {
    "false": ("valid", False),
    "duplicate": ("duplicate", True),
    "wont_fix": ("resolution", "wont_fix"),
}


class Revisions:
    def __init__(self, workspace, folder):
        self.workspace, self.repo = workspace, Repo(folder)
        self.base = self.repo.commit()

    def add(self, text, *messages):
        """A revision of PR 1, on whose line 3 an agent says these things."""
        pr = self.repo.as_pr(self.workspace, self.base, self.repo.commit({"app.py": text}))
        self.workspace.store.prs.save(pr)
        findings = [Finding(one, "app.py", 3, 3, rule=one[:4]) for one in messages or ["Unsafe"]]
        self.workspace.store.reviews.save(Review(RunKey("bot"), pr.key, tuple(findings)))
        finish(carry_to_new_results(self.workspace, [pr.key]))
        return pr

    def finding(self, pr):
        return self.workspace.store.reviews.get(RunKey("bot"), pr.key).findings[-1]

    def say(self, pr, kind, value, author=None):
        record(
            self.workspace, pr.key, [NewVerdict(kind, self.finding(pr).id, value)], author=author
        )

    def status(self, pr):
        verdicts = self.workspace.store.decisions.current(pr.key)
        return triaged(self.finding(pr), verdicts).status

    def suggested(self, pr):
        return self.finding(pr).source.get("suggested")


@pytest.fixture
def revisions(workspace, tmp_path):
    return Revisions(workspace, tmp_path / "app")


@pytest.mark.parametrize("status", HIDING)
def test_no_verdict_hides_a_line_whose_input_has_changed(revisions, status):
    revisions.say(revisions.add(SAFE), *HIDING[status])
    tainted = revisions.add(TAINTED)
    assert revisions.status(tainted) == "unchecked"
    suggested = revisions.suggested(tainted)
    assert suggested.get("status", "false") == status
    assert suggested["why"].endswith("but the function around it has changed.")
    assert revisions.status(revisions.add(SAFE + "\n\ndef other():\n    pass\n")) == status


def test_no_verdict_hides_an_alarm_about_another_name(revisions):
    revisions.say(revisions.add(SAFE, "Undefined name `hook`"), "valid", False)
    later = revisions.add(SAFE, "Undefined name `owner`")
    assert revisions.status(later) == "unchecked"
    assert revisions.suggested(later)["why"].endswith("but the message differs.")


def test_a_duplicate_shows_again_when_it_is_the_only_report_left(revisions):
    revisions.say(revisions.add(SAFE, "Avoid eval", "Unsafe"), "duplicate", True)
    assert revisions.status(revisions.add(SAFE, "Avoid eval", "Unsafe")) == "duplicate"
    alone = revisions.add(SAFE, "Unsafe")
    assert revisions.status(alone) == "unchecked"
    assert revisions.suggested(alone)["why"].endswith("the finding that it repeated is gone.")


def test_fixed_takes_back_wont_fix_and_does_not_carry(revisions):
    first = revisions.add(SAFE)
    revisions.say(first, "resolution", "wont_fix")
    revisions.say(first, "resolution", "fixed")
    assert revisions.status(revisions.add(SAFE)) == "unchecked"


def test_a_verdict_reaches_revisions_that_came_before_it(revisions, workspace):
    first, second, tainted = revisions.add(SAFE), revisions.add(SAFE), revisions.add(TAINTED)
    recorder = VerdictRecorder(workspace)
    recorder.decide(first.key, [NewVerdict("valid", revisions.finding(first).id, False)], "")
    assert [revisions.status(pr) for pr in (second, tainted)] == ["false", "unchecked"]
    assert revisions.suggested(tainted)["valid"] is False
    recorder.undo()
    assert (revisions.status(second), revisions.suggested(tainted)) == ("unchecked", None)

    recorder.redo()
    revisions.say(second, "valid", True, author="ann")
    assert [revisions.status(pr) for pr in (first, second)] == ["disputed"] * 2
    revisions.say(second, "valid", True, author="bob")
    assert [revisions.status(pr) for pr in (first, second)] == ["confirmed"] * 2


def test_a_verdict_on_another_agent_s_same_claim_carries_and_is_undone(revisions, workspace):
    first, second = revisions.add(SAFE), revisions.add(SAFE)
    reviews, same = workspace.store.reviews, (revisions.finding(first),)
    (theirs,) = reviews.save(Review(RunKey("other"), first.key, same)).findings
    recorder = VerdictRecorder(workspace)
    recorder.decide(first.key, [NewVerdict("valid", theirs.id, False)], "")
    assert revisions.status(second) == "false"
    (later,) = reviews.save(Review(RunKey("later"), second.key, same)).findings
    reviews.save(Review(RunKey("bot"), second.key))
    assert workspace.store.decisions.current(second.key).value("valid", later.id) is False
    recorder.undo()
    assert workspace.store.decisions.current(second.key).get("valid", later.id) is None


def test_a_label_carries_to_an_agent_that_alone_reviewed_the_later_revision(revisions, workspace):
    first, second = revisions.add(SAFE), revisions.add(SAFE)
    reviews, same = workspace.store.reviews, (revisions.finding(first),)
    (theirs,) = reviews.save(Review(RunKey("other"), first.key, same)).findings
    reviews.save(Review(RunKey("bot"), first.key))
    changes = [NewVerdict("valid", theirs.id, True), NewVerdict("duplicate", theirs.id, True)]
    record(workspace, first.key, changes)
    assert revisions.status(second) == "confirmed"


def test_a_verdict_that_arrives_in_a_pack_carries(revisions, rbtui, workspace, tmp_path):
    first = revisions.add(SAFE)
    workspace.store.sets.add("main", [first.key])
    rbtui("pack", "create", tmp_path / "before.rbpack")
    revisions.say(first, "valid", False)
    rbtui("pack", "create", tmp_path / "after.rbpack")

    other = "--home", tmp_path / "other"
    rbtui(*other, "pack", "import", tmp_path / "before.rbpack")
    with type(workspace)(other[1]) as revisions.workspace:
        second = revisions.add(SAFE)
        rbtui(*other, "pack", "import", tmp_path / "after.rbpack")
        assert revisions.status(second) == "false"


def test_a_verdict_carries_when_the_code_arrives(revisions, rbtui, workspace):
    first = revisions.add(SAFE)
    revisions.say(first, "valid", False)
    head = revisions.repo.commit({"other.py": "pass\n"})
    second = replace(first, key=make_pr_key(first.nwo, 1, head), head=head)
    workspace.store.prs.save(second)
    workspace.store.reviews.save(Review(RunKey("bot"), second.key, (revisions.finding(first),)))
    rbtui("pr", "fetch", second.key, "--from", revisions.repo.path)
    assert revisions.status(second) == "false"
