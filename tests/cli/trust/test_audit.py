import csv
import json

import pytest
from openpyxl import Workbook

from tests.support.audit import add_reviewed_prs, is_same, is_true
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


@pytest.fixture
def ask(workspace, rbtui):
    add_reviewed_prs(workspace, range(1, 9), {"hawk": (2, 1, 1, 1), "moles": (1, 0, 1, 3)})
    return lambda *options: json.loads(rbtui("questions", "--json", *options).stdout)


def right_answer(question):
    if question["kind"] == "validity":
        return is_true(question["candidate"])
    said = enumerate(question["candidates"], 1)
    return [number for number, message in said if is_same(message, question["golden"])]


def lines(questions):
    return "".join(json.dumps({"id": q["id"], "answer": right_answer(q)}) + "\n" for q in questions)


def stored(workspace):
    return [verdict.change for verdict in workspace.store.decisions.all()]


def test_questions_stay_the_same_until_they_are_answered(ask, rbtui):
    first = ask("--limit", 12)
    assert ask("--limit", 12) == first == ask()[:12]
    assert {question["kind"] for question in ask("--limit", 60)} == {"validity", "match"}
    assert "hawk" not in json.dumps(first) + rbtui("questions").output
    done = rbtui("answer", "-", input=lines(first))
    assert done.stdout == "Saved 12 answers.\n" and "12 answers so far" in done.stderr
    assert not {q["id"] for q in first} & {q["id"] for q in ask()}
    again = rbtui("answer", "-", input=lines(first))
    assert again.stdout == "Saved 0 answers, 12 given before.\n"


def test_answering_everything_corrects_the_judge(ask, rbtui):
    assert "Nothing is audited" in rbtui("audit", "--results").stderr
    while questions := ask("--limit", 100):
        rbtui("answer", "-", input=lines(questions))
    hawk, moles = json.loads(rbtui("audit", "--json").stdout)
    assert (hawk["judged_recall"], hawk["corrected_low"]) == pytest.approx((1 / 3, 2 / 3))
    assert (hawk["audited_count"], hawk["question_count"], hawk["judge_error_count"]) == (24, 24, 8)
    assert moles["estimates"]["false_alarms_per_pr"] == {"value": 3, "low": 3, "high": 3}
    assert "8 of 24" in rbtui("audit", "--results").stdout


def test_a_match_that_answers_made_leaves_its_validity_question_answerable(ask, rbtui):
    questions = ask("--limit", 500)
    for kind in ("match", "validity"):
        own = [question for question in questions if question["kind"] == kind]
        assert rbtui("answer", "-", input=lines(own)).stdout == f"Saved {len(own)} answers.\n"


def test_a_spreadsheet_is_filled_in_and_is_not_written_over(ask, rbtui, workspace, tmp_path):
    path, questions = tmp_path / "q.csv", ask("--limit", 40)
    rbtui("questions", "--limit", 40, "--out", path)
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines(keepends=True))
    for row, question in zip(rows[:30], questions, strict=False):
        answer = right_answer(question)
        words = {True: "Yes", False: "FALSE"}
        row[1] = (
            (" ".join(map(str, answer)) or "none") if isinstance(answer, list) else words[answer]
        )
    with path.open("w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows])
    assert "not saved" in rbtui("questions", "--out", path, code=1).stderr
    assert rbtui("answer", path, "--by", "second").stdout == "Saved 30 answers, 10 left blank.\n"
    assert {verdict.author for verdict in workspace.store.decisions.all()} == {"second"}
    same = rbtui("answer", "-", "--by", "second", input=lines(questions[:30]))
    assert same.stdout == "Saved 0 answers, 30 given before.\n"
    rbtui("questions", "--out", path)


@pytest.fixture
def one_match(workspace, rbtui):
    """With twelve candidates, in the order of their lines."""
    pr = add_pr(workspace)
    known = add_golden(workspace, pr, golden("leak"))
    found = add_review(workspace, pr, "bot", *(finding(f"=n{n}", n) for n in range(1, 13)))
    add_links(workspace, found, known, set())
    asked = json.loads(rbtui("questions", "--json").stdout)
    ids = {question["kind"]: question["id"] for question in asked}
    return ids, [one.id for one in found]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2", [2]), ("2.0", [2]), ("10", [10]), ("1 3", [1, 3]), ("3, 1", [1, 3]), ("1,3", [1, 3]),
        ("1;10", [1, 10]), ("[2, 4]", [2, 4]), ("#1 and #2", [1, 2]),
        ("none", []), ("No", []), ("0", []), ("[]", []), ("✗", []),
    ],
)  # fmt: skip
def test_the_ways_of_writing_matches(one_match, rbtui, workspace, tmp_path, written, meant):
    ids, findings = one_match
    book = Workbook()
    for row in (["Audit"], ["ID", "Answer"], [ids["match"].upper(), written]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    rbtui("answer", tmp_path / "a.xlsx")
    links = {change.subject: change.value for change in stored(workspace)}
    assert [links[id_] for id_ in findings] == [n in meant for n in range(1, 13)]


@pytest.mark.parametrize(
    ("kind", "answer", "problem"),
    [
        ("match", [13], "from 1 to 12"), ("match", [0], "from 1 to 12"),
        ("match", [1, 1], "each once"), ("match", True, "which findings"),
        ("match", "1.3", "which findings"), ("match", "1-3", "which findings"),
        ("match", "1.05", "which findings"), ("match", "2,1", "may have made"),
        ("match", [True], "whole number"),
        ("validity", [1], "true or false"), ("validity", "maybe", "true or false"),
        ("validity", "👍", "true or false"), ("validity", "none", "true or false"),
        ("validity", False, "answers this question otherwise"),
        ("q0001-000-0000000000000000", True, "no such question"), ("7", True, "no question's id"),
    ],
)  # fmt: skip
def test_one_bad_answer_saves_none(one_match, rbtui, workspace, kind, answer, problem):
    ids, _ = one_match
    given = [{"id": ids["validity"], "answer": True}, {"id": ids.get(kind, kind), "answer": answer}]
    refused = rbtui("answer", "-", input="\n".join(map(json.dumps, given)), code=1)
    assert problem in refused.stderr and "line 2" in refused.stderr
    assert stored(workspace) == []


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("✓", [True]),
        ("❌", [False]),
        ("n/a", []),
        ("skip", []),
        ("Pending", []),
        ("—", []),
        ("?", []),
    ],
)
def test_the_ways_of_writing_validity(one_match, rbtui, workspace, written, meant):
    rbtui("answer", "-", input=f"id,answer\n{one_match[0]['validity']},{written}\n")
    assert [change.value for change in stored(workspace)] == meant


def test_a_file_without_answers_is_refused(one_match, rbtui):
    assert "`id` and `answer`" in rbtui("answer", "-", input="id,note\n1,2\n", code=1).stderr
    unfilled = rbtui("questions", "--json").stdout
    assert "has no `answer`" in rbtui("answer", "-", input=unfilled, code=1).stderr


def test_questions_hold_no_formula_and_no_secret(one_match, rbtui, workspace, tmp_path):
    said = finding("Possible hardcoded password: 'hunter2-x9Q'", file=None, line=None, rule="B105")
    pr = workspace.store.prs.all()[0]
    add_review(workspace, pr, "scanner", said, finding("=cmd()", file=None, line=None))
    rbtui("questions", "--out", tmp_path / "q.csv", "--agent", "scanner")
    text = (tmp_path / "q.csv").read_text("utf-8-sig")
    assert (
        "[secret]" in text and "hunter2" not in text and ",'=cmd()," in text and "=n1" not in text
    )
