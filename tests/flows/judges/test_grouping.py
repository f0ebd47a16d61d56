import random
from itertools import product

import pytest

from rbtui.core.judgments import Comparison
from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest, Review, RunKey, identify
from rbtui.flows.agents.ensemble_votes import elect
from rbtui.flows.golden.gather import gather
from rbtui.flows.judges.grouping import group_same_issue
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.triage.queue import gathered, questions_of
from rbtui.flows.triage.same_issue import Grouper
from rbtui.judge.matchers.words import WordsJudge
from tests.support.records import add_pr, add_review

PR = PullRequest("acme_shop_1-00000000", "", "acme/shop", 1)
LEAK = "The temporary file is never closed when the upload fails."
LEAK_AGAIN = "A failed upload leaks the temporary file, which is not closed."
INJECTION = "The email is concatenated into the SQL query, which allows injection."


def groups(*findings):
    grouped = group_same_issue(WordsJudge(), PR, findings)
    return [[findings.index(finding) for finding in group] for group in grouped]


def at(message, file="app.py"):
    return Finding(message, file, 10, 10)


def test_reports_of_one_issue_are_gathered_in_order():
    assert groups(at(LEAK), at(INJECTION), at(LEAK_AGAIN)) == [[0, 2], [1]]
    assert groups() == []


def test_a_finding_that_names_two_issues_does_not_chain_them():
    both = at(f"{LEAK} {INJECTION}")
    assert groups(at(LEAK), both) == groups(at(INJECTION), both) == [[0, 1]]
    assert len(groups(at(LEAK), both, at(INJECTION))) == 2


def test_a_finding_with_no_file_does_not_join_two_files():
    unplaced = [Finding(LEAK, producer=name) for name in "ab"]
    assert groups(at(LEAK), *unplaced, at(LEAK, "other.py")) == [[0, 1, 2], [3]]


def alarm(rule, message="Package parser 1.0 has a known vulnerability.", producer=""):
    return Finding(message, "requirements.txt", 1, 1, producer, rule=rule)


@pytest.mark.parametrize(
    ("reviews", "issues"),
    [
        ({("lint", 1): [alarm("old-api"), alarm("weak-hash")]}, ["old-api", "weak-hash"]),
        (
            {("lint", 1): [alarm("old-api")], ("lint", 2): [alarm("weak-hash"), alarm("old-api")]},
            ["old-api old-api", "weak-hash"],
        ),
        ({("lint", 1): [alarm("a")], ("lint@strict", 1): [alarm("b")]}, ["a", "b"]),
        (
            {("x", 1): [alarm("a", producer="lint")], ("y", 1): [alarm("b", producer="lint")]},
            ["a", "b"],
        ),
        (
            {("x", 1): [alarm("CVE-2099-1")], ("y", 1): [alarm("CVE-2099-2")]},
            ["CVE-2099-1", "CVE-2099-2"],
        ),
        ({("x", 1): [alarm("S608")], ("y", 1): [alarm("B608")]}, ["S608 B608"]),
        ({("x", 1): [alarm("a"), alarm("b")], ("y", 1): [alarm(None)]}, ["a None", "b"]),
        (
            {("x", 1): [alarm("F401", f"`{n}` is imported but never used") for n in ("os", "re")]},
            ["F401", "F401"],
        ),
    ],
)
def test_two_rules_are_two_issues_in_triage_and_in_an_ensemble(workspace, reviews, issues):
    pr = add_pr(workspace)
    for (agent, number), findings in reviews.items():
        add_review(workspace, pr, agent, *findings, round=number)
    case = CaseCache(workspace, "words").case(pr.key)
    asked = questions_of(case)
    matched = finish(Grouper(workspace).issues("words", pr, [q.members[0] for q in asked]))

    questions = gathered(asked, matched)

    assert [" ".join(str(f.rule) for f in q.findings) for q in questions] == issues
    assert all(len({f.rule for f in q.findings}) == 1 for q in gathered(asked, {}))
    elected = elect(WordsJudge(), pr, list(case.reviews.values()), 1)
    assert [one.rule for one in elected] == [issue.split()[0] for issue in issues]


class CountingJudge(WordsJudge):
    pairs = 0

    def compare(self, pr, pairs):
        self.pairs += len(pairs)
        return super().compare(pr, pairs)


WORDS = ["".join(letters) for letters in product("bdfgmp", "aiou", "lmnrtvz", "aiou", "kpt")]


def three_reviews(issues, place):
    """Each reviewer reports every issue, partly in its own words."""
    reviews = []
    for agent in "abc":
        findings = []
        for number in range(issues):
            words = random.Random(number).sample(WORDS, 10)
            words += random.Random(f"{agent}{number}").sample(WORDS, 2)
            findings.append(Finding(" ".join(words), *place(number)))
        reviews.append(Review(RunKey(agent), PR.key, tuple(identify(agent, PR.key, findings))))
    return reviews


@pytest.mark.parametrize(
    "place",
    [lambda n: ("app.py", n + 1), lambda n: ("app.py", n % 3 + 1), lambda n: ()],
    ids=["one file", "three lines", "no file"],
)
def test_ten_times_the_findings_take_at_most_ten_times_the_pairs(place):
    small, large = CountingJudge(), CountingJudge()
    assert len(elect(small, PR, three_reviews(100, place), 3)) == 100
    assert 990 <= len(elect(large, PR, three_reviews(1000, place), 3)) <= 1000
    assert large.pairs <= 10 * small.pairs


def test_one_message_on_every_line_takes_few_pairs_and_is_not_chained():
    judge = CountingJudge()
    findings = [Finding(LEAK, "app.py", line, line) for line in range(1, 3001)]
    grouped = group_same_issue(judge, PR, findings)
    assert judge.pairs < 10 * len(findings)
    assert max(map(len, grouped)) < 25


def test_exact_repeats_take_no_pairs():
    judge = CountingJudge()
    assert len(group_same_issue(judge, PR, [at(LEAK)] * 3000)) == 1
    assert judge.pairs == 0


def review(agent, *findings):
    return Review(RunKey(agent), PR.key, tuple(identify(agent, PR.key, findings)))


def test_an_ensemble_keeps_two_faults_of_one_kind_that_a_review_puts_on_two_lines():
    name, order = (
        Finding(f"SQL injection via `{word}`", "app.py", line, line)
        for line, word in ((5, "name"), (6, "order"))
    )
    assert groups(name, order) == [[0, 1]]
    elected = elect(WordsJudge(), PR, [review("a", name, order), review("b", order, name)], 2)
    assert [one.start_line for one in elected] == [5, 6]


def test_gather_keeps_apart_two_alarms_of_one_scan(workspace, tmp_path):
    secrets = [
        Finding(f"Hardcoded {what}", "app.py", line, line, cwe="CWE-798")
        for line, what in ((2, "API password"), (3, "database password"))
    ]
    assert groups(*secrets) == [[0, 1]]
    reviewed, audited = add_pr(workspace, 1), add_pr(workspace, 2)
    add_review(workspace, reviewed, "scan", *secrets)
    audit = tmp_path / "audit.csv"
    rows = (f"app.py,{one.start_line},{one.message}" for one in secrets)
    audit.write_text("\n".join(["file,line,message", *rows]))
    assert finish(gather(workspace, ["scan"], pr=reviewed.key, judge="words")).proposed == 2
    assert finish(gather(workspace, paths=[audit], pr=audited.key, judge="words")).proposed == 2


@pytest.mark.parametrize(("probability", "issues"), [(0.7, 2), (0.9, 1)])
def test_only_a_sure_link_joins_two_remarks_of_one_review(probability, issues):
    class Linking(WordsJudge):
        def compare(self, pr, pairs):
            return (Comparison(True, probability) for _ in pairs)

    one, other = at(LEAK), at(INJECTION)
    assert len(elect(Linking(), PR, [review("a", one), review("b", other)], 1)) == 1
    assert len(elect(Linking(), PR, [review("a", one, other)], 1)) == issues
