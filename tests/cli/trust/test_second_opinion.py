"""A colleague answers what someone else decided, and `agreement` compares the two."""

import json
from itertools import islice

import pytest

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from rbtui.flows.trust.sample import draw
from rbtui.flows.workspace import Workspace
from tests.support.audit import add_reviewed_prs, answer_questions, estimates_of
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.workbench import workbench


@pytest.fixture
def decided(workspace):
    """Ann calls two of five findings true and two false, and links the first."""
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, golden("known"))
    found = add_review(workspace, pr, "hawk", *(finding(f"said {n}", n + 1) for n in range(5)))
    add_links(workspace, found, known, set())
    said = [NewVerdict("valid", one.id, n < 2) for n, one in enumerate(found[:4])]
    said.append(NewVerdict("link", found[0].id, True, known[0].id))
    record(workspace, pr.key, said, author="ann")
    return pr, found


def asked(rbtui, *options):
    return json.loads(rbtui("questions", "--json", "--second-opinion", *options).stdout)


def sheet(questions, true=("said 0", "said 1", "said 2")):
    answers = ((q["id"], q["candidate"] in true if "candidate" in q else [1]) for q in questions)
    return "\n".join(json.dumps({"id": id_, "answer": answer}) for id_, answer in answers)


def agreement(rbtui, *names):
    return {row["question"]: row for row in json.loads(rbtui("agreement", *names, "--json").stdout)}


def test_it_asks_only_what_was_decided_and_tells_no_answer(rbtui, workspace, decided):
    questions = asked(rbtui, "Ann")
    assert sorted(q.get("candidate", "match") for q in questions) == [
        "match",
        *(f"said {n}" for n in range(4)),
    ]
    assert asked(rbtui) == questions and asked(rbtui, "ann", "--limit", 2) == questions[:2]
    flipped = [NewVerdict("valid", one.id, n >= 2) for n, one in enumerate(decided[1][:4])]
    record(workspace, decided[0].key, flipped, author="ann")
    assert asked(rbtui) == questions
    rbtui("answer", "-", input=sheet(questions[:2]))
    assert asked(rbtui) == questions[2:]
    assert "people are: ann, tester" in rbtui("questions", "--second-opinion", "x", code=1).output


def test_a_dispute_waits_for_someone_who_sees_it(rbtui, workspace, decided):
    pr, found = decided
    answers = sheet(asked(rbtui))

    def disputed():
        return workspace.store.decisions.current(pr.key).disputed("valid", found[2].id)

    for name in ("bob", "cy"):
        rbtui("answer", "-", "--by", name, input=answers)
        assert disputed()
    assert estimates_of(workspace).answered == 0
    audit = json.loads(rbtui("questions", "--json").stdout)
    assert [q["candidate"] for q in audit] == ["said 4"]

    before = agreement(rbtui, "ann", "bob")
    assert (before["validity"]["count"], before["validity"]["kappa"]) == (4, 0.5)
    assert before["matching"]["agreement"] == 1
    record(workspace, pr.key, [NewVerdict("valid", found[2].id, False)], author="bob")
    assert "Saved 0" in rbtui("answer", "-", "--by", "cy", input=answers).output
    assert not disputed()
    after = agreement(rbtui, "ann", "bob")["validity"]
    assert after["kappa"] == 0.5
    assert [(d["candidate"], d["settled"]) for d in after["disputes"]] == [("said 2", True)]
    assert "no dispute to open" in rbtui("agreement", "ann", "bob", "--triage").output


def test_a_colleagues_sheet_cannot_replace_ones_own_verdicts(rbtui, decided, monkeypatch):
    monkeypatch.setenv("RBTUI_AUTHOR", "ann")
    assert "so are yours" in rbtui("questions", "--second-opinion", code=1).output
    assert "so are yours" in rbtui("audit", "--second-opinion", "ann", code=1).output
    answers = sheet(asked(rbtui, "ann"))
    assert "--by NAME" in rbtui("answer", "-", input=answers, code=1).output
    assert "Saved 5" in rbtui("answer", "-", "--by", "bob", input=answers).output
    assert asked(rbtui, "ann") == []


def test_agreeing_leaves_the_estimates_and_a_dispute_is_not_drawn(rbtui, workspace):
    add_reviewed_prs(workspace, range(1, 5), {"hawk": (0, 0, 2, 2)})
    answer_questions(workspace, 10)
    before = estimates_of(workspace).json("hawk")
    questions = [q for q in asked(rbtui, "tester") if "candidate" in q]
    rbtui("answer", "-", "--by", "bob", input=sheet(questions, ("right 4.0", "right 4.1")))
    assert questions and estimates_of(workspace).json("hawk") == before
    rbtui("answer", "-", "--by", "cy", input=sheet(questions, ("wrong 4.0", "wrong 4.1")))
    drawn = {f"{one.number:016x}" for one in islice(draw(estimates_of(workspace), 1), 100)}
    assert drawn and drawn.isdisjoint(q["id"][-16:] for q in questions)


def test_a_person_named_like_a_judge(rbtui, decided):
    rbtui("answer", "-", "--by", "words", input=sheet(asked(rbtui)))
    assert agreement(rbtui, "ann", "person:words")["validity"]["count"] == 4
    assert "write person:words" in rbtui("agreement", "ann", "words", code=1).output
    assert "person:words" in rbtui("agreement", "ann", "nobody", code=1).output
    for same in ("people", "person:Ann"):
        assert "same verdicts" in rbtui("agreement", "ann", same, code=1).output


async def test_the_audit_page_asks_it_and_a_pack_brings_it_back(rbtui, decided, tmp_path):
    theirs, there, back = tmp_path / "theirs", tmp_path / "there.zip", tmp_path / "back.zip"
    rbtui("pack", "create", there)
    rbtui("pack", "import", there, "--home", theirs)
    with Workspace(theirs) as copy:
        async with workbench(copy, screen="audit", second_opinion="ann") as ui:
            first = ui.app.page.subjects()
            await ui.press("t", "u")
            assert ui.app.page.subjects() == first
            for left in range(5, 0, -1):
                assert f"ann's verdicts: {left} question" in ui.words
                assert not any(word in ui.text.lower() for word in ("hawk", "disput", "judge:"))
                await ui.press("t")
            assert "rbtui agreement ann tester" in ui.words
            await ui.press(":second_opinion", "2")
            assert "said 4" in ui.text
    rbtui("pack", "create", back, "--home", theirs)
    rbtui("pack", "import", back)
    assert agreement(rbtui, "ann", "tester")["validity"]["only_second"] == 2
