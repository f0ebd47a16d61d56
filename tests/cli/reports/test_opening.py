import csv
import io
import json
import re
from dataclasses import replace

import pytest

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.audit import answer_questions
from tests.support.contest import add_agent, add_contest, add_prs, as_json, by_agent
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.vulnerabilities import vulnerability

FITTED_ON = "https://github.com/grafana/grafana/pull/79265"


@pytest.fixture
def markdown(rbtui):
    return lambda *flags: rbtui("export", "markdown", *flags).stdout.replace("\\", "")


def answer_to(question, text):
    return text.split(f"{question}? ")[1].split("\n")[0]


def test_it_tells_from_the_data_whether_the_judge_was_fitted_on_it(workspace, rbtui, markdown):
    for number in (1, 2):
        pr = add_pr(workspace, number, "martian")
        add_golden(workspace, pr, golden("The lock is never released"))
        add_review(workspace, pr, "bot", finding("The lock is never released"))
    rbtui("judge", "--judge", "words")
    text = markdown()
    assert "does not read the code" in answer_to("what was caught", text)
    assert "55 of 936 decisions, about 1 in 17" in answer_to("is it wrong", text)
    assert answer_to("on these PRs", text).startswith("None of them")
    workspace.store.prs.save(replace(pr, url=f"{FITTED_ON}/"))
    assert answer_to("on these PRs", markdown()).startswith("Yes, on 1 of these 2 PRs")


def test_nothing_is_claimed_of_an_imported_judge(workspace, markdown):
    (pr, _), *_ = add_contest(workspace)
    workspace.store.prs.save(replace(pr, url=FITTED_ON))
    text = markdown()
    assert "made elsewhere" in answer_to("what was caught", text)
    assert answer_to("is it wrong", text) == "No person has checked its matches on these PRs."
    assert answer_to("on these PRs", text) == "That is not known."


def test_it_says_whether_what_is_pending_could_change_the_choice(workspace, markdown):
    prs = add_prs(workspace)
    add_agent(workspace, prs, "good", [0, 1], rounds=1)
    add_agent(workspace, prs, "poor", [0], rounds=1)
    assert answer_to("change the choice", markdown()) == "Nothing is pending."
    add_agent(workspace, prs, "poor", [0], unlabelled=6, rounds=1)
    assert answer_to("change the choice", markdown()).startswith("No:")
    could = answer_to("change the choice", markdown("--rank-by", "augmented_f"))
    assert could.startswith("Yes: it could decide whether good beats poor.")
    add_agent(workspace, prs, "poor", [0, 1], unlabelled=6, rounds=1)
    assert answer_to("change the choice", markdown()).startswith("Only by noise:")


def test_recall_without_a_hit_is_explained_where_it_happens(workspace, rbtui, markdown, tmp_path):
    ((pr, goldens),) = add_prs(workspace, 1)
    said = add_review(workspace, pr, "both", finding("two faults in one"))
    add_links(workspace, said, goldens, {(0, 0), (0, 3)})
    note = "For both, recall is above 0 with no hit"
    assert note in markdown("--severity", "low") and note not in markdown("--severity", "high")
    rbtui("report", "--out", tmp_path / "r.html")
    views = (tmp_path / "r.html").read_text().split('data-choice="')[1:]
    noted = {view.rpartition('|1">')[0] for view in views if note in view} - {""}
    assert noted == {"low|", "low|testing", "|testing"}


def test_a_miss_is_doubtful_everywhere_until_a_person_has_looked(workspace, markdown):
    pr = add_pr(workspace, title="Greet")
    goldens = add_golden(workspace, pr, vulnerability("SEC-9", "CWE-79", "low"))
    line = goldens[0].start_line
    add_links(workspace, add_review(workspace, pr, "keen", finding("it", line)), goldens, {(0, 0)})
    (near,) = said = add_review(workspace, pr, "near", finding("something else", line))
    add_links(workspace, said, goldens, set())
    text = markdown()
    assert "| caught | doubtful miss |" in text and text.count("doubtful miss by near") == 2
    assert "*(Greet · " in text and "Greet" not in markdown("--no-code")
    record(workspace, pr.key, [NewVerdict("link", near.id, False, goldens[0].id)])
    assert "| caught | missed |" in markdown() and "doubtful" not in markdown()


def test_a_doubtful_miss_and_a_title_give_no_secret_away(workspace, rbtui, markdown, tmp_path):
    secret = "Zx9-q7Lm2-pw"
    pr = add_pr(workspace, title=f"Rotate {secret}")
    goldens = add_golden(workspace, pr, golden("Leaks", category="security"))
    flagged = finding(f"{'x' * 361} Possible hardcoded password: '{secret}'", rule="B105")
    add_links(workspace, add_review(workspace, pr, "near", flagged), goldens, set())

    def both(*flags):
        rbtui("report", "--out", tmp_path / "r.html", *flags)
        return (tmp_path / "r.html").read_text() + markdown(*flags)

    full, bare = both(), both("--no-code")
    assert "Rotate [secret] · app.py:1" in full and secret[:4] not in full
    assert "commented on these lines" in bare and not re.search("Rotate|hardcoded|app.py", bare)


def test_every_form_shows_the_samples_estimates(workspace, rbtui, markdown, tmp_path):
    prs = add_prs(workspace)
    for agent in ("one", "other"):
        add_agent(workspace, prs, agent, [0, 1], unlabelled=4, rounds=1)

    def forms():
        rbtui("report", "--out", tmp_path / "r.html")
        rows = csv.DictReader(io.StringIO(rbtui("export", "csv").stdout))
        return (tmp_path / "r.html").read_text(), markdown(), {r["agent"]: r for r in rows}

    page, text, rows = forms()
    assert "blind answer" not in page + text and rows["one"]["augmented_precision_estimate"] == ""
    answer_questions(workspace, 30)
    page, text, rows = forms()
    found = by_agent(rbtui("score", "--json"))["one"]["estimates"]["augmented_precision"]
    endings = {"value": "", "low": "_low", "high": "_high"}
    assert found == {
        part: float(rows["one"][f"augmented_precision_estimate{ending}"])
        for part, ending in endings.items()
    }
    for form in (page, text):
        assert (
            re.search(rf"~{found['value'] * 100:.0f}\s\(", form) and "from 30 blind answers" in form
        )
    assert "of its decisions blind" in answer_to("is it wrong", text)


def test_answers_from_a_file_are_as_many_in_the_provenance(workspace, rbtui, markdown, tmp_path):
    add_agent(workspace, add_prs(workspace, 2), "bot", [0, 1], unlabelled=4, rounds=1)
    questions = as_json(rbtui("questions", "--json", "--limit", "9"))
    answers = [{"id": q["id"], "answer": q["kind"] == "validity" or []} for q in questions]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, answers)))
    rbtui("answer", tmp_path / "a.jsonl", "--by", "ann")
    assert "9 blind answers" in (text := markdown()) and "| ann | 9 |" in text


def test_nothing_further_down_reads_as_a_second_answer(workspace, markdown):
    prs = add_prs(workspace, known_false=False)
    add_agent(workspace, prs, "loud", [0, 1, 2], unlabelled=9, rounds=1)
    add_agent(workspace, prs, "calm", [0, 1], rounds=1)
    text = markdown()
    assert "Take calm" in text and "First place stays with loud" in text
    assert "The choice of calm goes by minutes saved" in text
    assert "The minutes at the top lie within it" in text
    by_recall = markdown("--rank-by", "grounded_recall")
    assert "The choice of" not in by_recall and "at the top" not in by_recall


def test_every_rival_that_could_still_win_is_accounted_for(workspace, markdown):
    prs = add_prs(workspace, 3, known_false=False)
    for number in range(8):
        add_agent(workspace, prs, f"bot{number}", [0, 1], unlabelled=2 + number, rounds=1)
    add_agent(workspace, prs, "idle", [], rounds=1)
    could = answer_to("change the choice", markdown())
    assert "whether bot0 beats each other reviewer but idle." in could


def test_what_only_one_caught_is_no_doubtful_miss_of_its_own(workspace, markdown):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("Leaks"))
    for agent, round_, links in (("some", 1, {(0, 0)}), ("some", 2, set()), ("none", 1, set())):
        said = add_review(workspace, pr, agent, finding(f"{agent} {round_}"), round=round_)
        add_links(workspace, said, goldens, links)
    assert re.findall(r"doubtful miss by [\w ]+", markdown()) == ["doubtful miss by none"]
