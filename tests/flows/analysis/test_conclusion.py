import pytest

from rbtui.core.labels import Label
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.analysis.conclusion import conclude
from rbtui.flows.analysis.short_table import short_table
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import label_changes, record
from tests.support.audit import answer_questions
from tests.support.contest import add_agent, add_contest, add_prs, as_json, by_agent, varied
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def concluded(workspace, **view):
    return conclude(intervals(leaderboard(CaseCache(workspace), View(**view))))


def label_unmatched(workspace, prs, agent, valid):
    for pr, _ in prs:
        [review] = [r for r in workspace.store.reviews.of_pr(pr.key) if r.run.agent == agent]
        unmatched = [f for f in review.findings if f.message.startswith("maybe")]
        record(workspace, pr.key, label_changes(unmatched, Label(valid)))


@pytest.fixture
def only_true(workspace):
    """No golden finding is false. `loud` catches the most, by saying the most."""
    prs = add_prs(workspace, known_false=False)
    add_agent(workspace, prs, "loud", [0, 1, 2, 3], unlabelled=12, rounds=1)
    add_agent(workspace, prs, "apt", [0, 1, 2], rounds=1)
    add_agent(workspace, prs, "beaten", [0, 1], false=2, rounds=1)
    return prs


def test_saying_everything_does_not_win(workspace, only_true, rbtui):
    said = concluded(workspace)
    assert said.headline == "Take apt, for now."
    assert said.why == (
        "It caught 24 of 32 known problems, and saves the most review time: 30.0 minutes a PR."
    )
    assert "F1 is only recall" in said.basis and "puts loud first" in said.basis
    assert [standing.agent for standing in said.recommendation.waiting] == ["loud"]
    assert (said.step.kind, said.step.command) == ("answer", "rbtui audit")
    table = short_table(leaderboard(CaseCache(workspace), View()), said)
    assert table.front == {"loud", "apt"}
    assert table.columns[0].cells == {"apt": "30.0", "loud": "16.0", "beaten": "10.0"}
    assert [row["agent"] for row in as_json(rbtui("score", "--json"))] == ["loud", "apt", "beaten"]


def test_the_choice_follows_the_minutes_and_the_ranking(workspace, only_true, rbtui):
    assert concluded(workspace, rank_by="grounded_recall").headline == "Take loud."
    rbtui("costs", "--minutes-read", "0.5", "--set-default")
    assert concluded(workspace).headline == "Take loud, for now."


def test_under_a_label_filter_the_quietest_does_not_win_by_catching_nothing(workspace):
    """Its rival's unlabelled findings would all be charged to the slice's few catches."""
    for number in range(1, 9):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, golden("overflow", severity="high"))
        said = [finding("overflow"), *(finding(f"maybe {n}") for n in range(6))]
        add_links(workspace, add_review(workspace, pr, "finder", *said), goldens, {(0, 0)})
        add_review(workspace, pr, "silent")
    high = concluded(workspace, slice=Slice(severities=("high",)))
    assert high.headline == "Take finder." and "caught 8 of 8" in high.why
    assert "rewards saying everything: the team's time counts only without" in high.basis


@pytest.mark.parametrize(("valid", "choice"), [(True, "loud"), (False, "apt")])
def test_labels_settle_the_choice_and_the_figure_to_read(
    workspace, only_true, rbtui, valid, choice
):
    assert "Read hit rate instead" in rbtui("score").stdout
    label_unmatched(workspace, only_true, "loud", valid)
    said = concluded(workspace)
    assert (said.headline, said.step.kind) == (f"Take {choice}.", "adopt")
    assert "Read augmented precision" in rbtui("score").stdout
    saved = by_agent(rbtui("costs", "--json"))[choice]["estimated_minutes_saved_per_pr"]
    assert f"{saved:.1f} minutes a PR" in said.why


def test_a_tie_names_a_choice_and_all_who_tie(workspace):
    prs = add_prs(workspace)
    for name in "abcdef":
        add_agent(workspace, prs, name, [0, 1], false=2 * (name == "a"), rounds=1)
    said = concluded(workspace)
    assert said.headline == "Take b, though it is a close call."
    assert said.doubt == "On 8 PRs, it is too close to call against a, c, d, e and f."
    assert said.noise.endswith("It raises clearly fewer false alarms than a, which breaks the tie.")
    assert said.leaders == tuple("bacdef")


def test_catches_are_counts_and_never_the_macro_average(workspace):
    for number, (known, caught) in enumerate(((1, 1), (9, 1)), 1):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, *(golden(f"fault {n}") for n in range(known)))
        for round_ in (1, 2):
            hits = range(min(known, caught + round_ - 1))
            said = add_review(workspace, pr, "bot", *(finding(f"{n}") for n in hits), round=round_)
            add_links(workspace, said, goldens, {(n, n) for n in hits})
    assert concluded(workspace).why.startswith(
        "It caught 2 to 3 of 10 known problems in each of 2 rounds"
    )


def test_nothing_judged_gives_no_choice(workspace):
    prs = add_prs(workspace, 3)
    for pr, _ in prs:
        for agent in "ab":
            add_review(workspace, pr, agent, finding(f"{agent} says"))
    said = concluded(workspace)
    assert said.headline == "It is too early to say which reviewer is best."
    assert (said.leaders, said.step.kind) == ((), "judge")


@pytest.mark.parametrize("flags", [(), ("--beta", "0.25"), ("--severity", "high")])
def test_the_command_and_the_report_say_the_same(workspace, rbtui, flags):
    add_contest(workspace)
    printed = rbtui("score", *flags).stdout.split("\n\n")[0].splitlines()[1:]
    report = rbtui("export", "markdown", *flags).stdout.replace("\\", "")
    assert len(printed) >= 5 and printed[0].startswith("Take ")
    assert [line for line in printed if line.partition(" Run `")[0] not in report] == []


def test_a_pending_finding_is_not_checked(workspace, rbtui):
    [(pr, goldens)] = add_prs(workspace, 1)
    said = add_review(workspace, pr, "bot", finding("one"), finding("two"))
    add_links(workspace, said, goldens, set())
    changes = [NewVerdict("link", f.id, f is said[0], goldens[0].id) for f in said]
    record(workspace, pr.key, changes)
    [row] = as_json(rbtui("score", "--json"))
    assert (row["pending_count"], row["checked_share"]) == (1, 0.5)


def test_a_quieter_reviewer_does_not_outweigh_a_clear_lead(workspace):
    prs = add_prs(workspace)
    add_agent(workspace, prs, "keen", varied([0, 1, 2], [0, 1, 2, 3]), false=2)
    add_agent(workspace, prs, "shy", [0])
    said = concluded(workspace)
    assert said.headline == "Take keen." and "more than luck" in said.doubt
    assert said.noise.endswith("But shy raises clearly fewer false alarms.")


def test_a_disputed_match_is_for_people_to_settle_and_not_for_the_judge(workspace, rbtui):
    pr = add_pr(workspace)
    [fault] = add_golden(workspace, pr, golden("The limit is unchecked"))
    [said] = add_review(workspace, pr, "one", finding("The limit is unchecked"))
    add_review(workspace, pr, "other")
    rbtui("judge", "--judge", "words", "--set-default")
    for author, same in (("first", True), ("second", False)):
        record(workspace, pr.key, [NewVerdict("link", said.id, same, fault.id)], author=author)
    printed = rbtui("score").output
    assert "rbtui judge" not in printed and "People disagree on some matches" in printed
    assert concluded(workspace).step.kind == "triage"
    add_review(workspace, pr, "new", finding("Nothing checks the limit"))
    assert "rbtui judge" in rbtui("score").output


@pytest.mark.parametrize("known_false", [True, False])
@pytest.mark.parametrize("noise", [{}, {"false": 1}, {"unlabelled": 1}])
def test_nobody_is_chosen_when_nobody_caught_anything(workspace, known_false, noise):
    prs = add_prs(workspace, 4, known_false=known_false)
    add_agent(workspace, prs, "quiet", [], rounds=1, **noise)
    assert concluded(workspace).headline == "quiet did not catch any of the 16 known problems."
    add_agent(workspace, prs, "loud", [], false=3, rounds=1)
    said = concluded(workspace)
    assert (said.headline, said.leaders) == ("No reviewer caught any of the 16 known problems.", ())
    assert said.step.kind == "review"


def test_true_findings_beyond_the_golden_set_are_of_use(workspace):
    prs = add_prs(workspace, 4, known_false=False)
    add_agent(workspace, prs, "other", [], unlabelled=1, rounds=1)
    add_agent(workspace, prs, "silent", [], rounds=1)
    label_unmatched(workspace, prs, "other", True)
    assert concluded(workspace).headline == "Take other."


def test_silence_does_not_win_by_minutes(workspace, rbtui):
    prs = add_prs(workspace, 4, known_false=False)
    add_agent(workspace, prs, "silent", [], rounds=1)
    add_agent(workspace, prs, "finder", [0], unlabelled=6, rounds=1)
    said = concluded(workspace)
    assert (said.headline, said.leaders) == ("No reviewer is known to save the team time.", ())
    assert said.step.command == "rbtui audit"
    label_unmatched(workspace, prs, "finder", False)
    said = concluded(workspace)
    assert said.why == (
        "finder caught 4 of 16 known problems, the most, and costs 20.0 minutes a PR more than it "
        "saves."
    )
    rbtui(*said.step.command.replace("N", "60").split()[1:])
    assert concluded(workspace).headline == "Take finder."


def test_silence_does_not_break_a_tie(workspace):
    prs = add_prs(workspace)
    add_agent(workspace, prs, "silent", [], rounds=1)
    add_agent(workspace, prs, "finder", lambda n, _: [0] * (n == 1), false=1, rounds=1)
    said = concluded(workspace)
    assert said.headline == "Take finder, though it is a close call."
    assert "or try finder" in said.step.text


def test_a_rival_that_one_failed_review_leaves_out_is_named(workspace):
    prs = add_prs(workspace, 4, known_false=False)
    add_agent(workspace, prs, "fair", [0], rounds=1)
    add_agent(workspace, prs, "silent", [], rounds=1)
    add_agent(workspace, prs[1:], "best", [0, 1, 2], rounds=1)
    said = concluded(workspace)
    assert said.headline == "Take fair, for now."
    assert "best is left out, since its results are incomplete." in said.reasons
    assert concluded(workspace, shared_only=True).headline == "Take best."


def test_of_two_equals_neither_saves_the_most(workspace):
    prs = add_prs(workspace, 4, known_false=False)
    for agent in ("one", "two"):
        add_agent(workspace, prs, agent, [0], rounds=1)
    assert concluded(workspace).why.endswith("and saves 10.0 minutes a PR.")


def test_clean_prs_alone_lead_to_the_golden_set(workspace):
    pr = add_pr(workspace, 1)
    add_golden(workspace, pr)
    add_review(workspace, pr, "bot", finding("maybe"))
    said = concluded(workspace)
    assert said.headline == "There is nothing to rank on: no PR has a known problem."
    assert said.step.kind == "golden"
    workspace.store.golden.add(pr.key, [golden("overflow")], "proposed", "", "")
    assert concluded(workspace).step.command == "rbtui golden review"


@pytest.mark.parametrize("faulty", [1, 2, 4])
def test_a_sample_does_not_make_a_lead_on_few_prs_sure(workspace, faulty):
    """Clean PRs do not bear on recall. With all answered, the interval is that of the judge."""
    for number in range(1, 13):
        pr = add_pr(workspace, number)
        goldens = add_golden(workspace, pr, *[golden("overflow")] * (number <= faulty))
        said = [finding("overflow")] * (number <= min(faulty, 3))
        found = add_review(workspace, pr, "finder", *said)
        add_links(workspace, found, goldens, {(0, 0)} if said else set())
        add_links(workspace, add_review(workspace, pr, "other", finding("maybe")), goldens, set())
    before = concluded(workspace, rank_by="grounded_recall").recommendation
    answer_questions(workspace, valid=lambda _: False, same=str.__eq__)
    after = concluded(workspace, rank_by="grounded_recall").recommendation
    assert after.answered and after.choice.caught == min(faulty, 3)
    assert (before.certainty, after.certainty) == ("tie", "tie")
    assert (after.gap.interval is None) == (faulty < 3)


def test_a_filter_without_known_problems_leads_back(workspace, only_true):
    said = concluded(workspace, slice=Slice(categories=("performance",)))
    assert "no known problem passes" in said.headline and said.step.kind == "widen"
