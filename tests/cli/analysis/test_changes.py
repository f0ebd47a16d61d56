import pytest

from rbtui.core.labels import Label
from rbtui.core.records import Finding, RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.contest import add_agent, add_prs, as_json
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden

FALSE, TRUE = Label(False), Label(True)
TOKEN = "ghp_" + "aB3dE5" * 6
RETRY = "The retry loop in fetch_orders never sleeps between attempts"
REWORDED = "fetch_orders should sleep between the attempts of its retry loop"


def review(workspace, pr, goldens, agent, *findings, links=(), reasons=None, **fields):
    stored = add_review(workspace, pr, agent, *findings, **fields)
    add_links(workspace, stored, goldens, set(links))
    if reasons:
        record(
            workspace, pr.key, [NewVerdict("reason", stored[i].id, r) for i, r in reasons.items()]
        )


def changes(rbtui, *flags, pair=("bot@2", "bot@1")):
    return as_json(rbtui("compare", *pair, "--json", *flags))["changes"]


def texts(moved):
    return {name: [one["message"] for one in own] for name, own in moved.items() if own}


@pytest.fixture
def versions(workspace):
    pr = add_pr(workspace)
    goldens = add_golden(
        workspace,
        pr,
        golden("overflow", line=1),
        golden("wrong port", file="deploy.yml"),
        golden("race", line=9, severity="low"),
        golden("leak", file="other.py"),
    )
    review(
        workspace, pr, goldens, "bot@1",
        finding("it overflows", 1), finding("it races", 9),
        finding("Rename tmp", 30, label=FALSE), finding(RETRY, 60, label=FALSE),
        links=[(0, 0), (1, 2)], reasons={2: "nitpick", 3: "wrong"},
    )  # fmt: skip
    review(
        workspace, pr, goldens, "bot@2",
        finding("too large a number", 1), finding("port 80 is wrong", file="deploy.yml"),
        finding(REWORDED, 61, label=FALSE), finding("Be careful here", 9, label=FALSE),
        finding("The cache is unbounded", 90, label=TRUE), finding("Is this needed?", 120),
        links=[(0, 0), (1, 1)], reasons={3: "vague"},
    )  # fmt: skip
    return pr, goldens


def test_everything_is_gone_kept_or_new(versions, rbtui):
    found = changes(rbtui)
    assert texts(found["catches"]) == {
        "gone": ["race"],
        "kept": ["overflow"],
        "new": ["wrong port"],
    }
    assert {cause: texts(moved) for cause, moved in found["misses"].items()} == {
        "file_type": {"gone": ["wrong port"]},
        "same_lines": {"new": ["race"]},
        "file": {"kept": ["leak"]},
    }
    assert found["misses"]["same_lines"]["new"][0]["said_instead"] == "Be careful here"
    assert {reason: texts(moved) for reason, moved in found["noise"].items()} == {
        "nitpick": {"gone": ["Rename tmp"]},
        "wrong": {"kept": [REWORDED]},
        "vague": {"new": ["Be careful here"]},
    }
    assert texts(found["beyond_golden"]) == {"new": ["The cache is unbounded"]}
    assert texts(found["unlabelled"]) == {"new": ["Is this needed?"]}
    assert found["comment_counts"] == {"gone": 2, "kept": 2, "new": 4}
    swapped = changes(rbtui, pair=("bot@1", "bot@2"))
    assert swapped["comment_counts"] == {"gone": 4, "kept": 2, "new": 2}


def test_it_opens_on_whether_why_and_what_next(versions, rbtui):
    verdict, why, advice = rbtui("compare", "bot@2", "bot@1").stdout.split("\n")[3:6]
    assert "too close to call" in verdict
    assert "catches 1 golden finding that bot@1 missed (1 in .yml files), and misses 1" in why
    assert "drops 1 of 2 noisy comments (1 nitpick)" in why
    assert "1 of 4 new comments was noise (1 too vague to act on)" in why
    assert advice == "Next: Win back 1 catch that it lost."


def advice_on(rbtui):
    return as_json(rbtui("compare", "bot@2", "bot@1", "--json"))["summary"][-1]


@pytest.mark.parametrize(
    ("reasons", "said"),
    [
        (["wrong"], "No cause stands out in its 1 noisy comment: see the examples."),
        (["wrong", "wrong", "vague"], "before it comments (2 of 3 noisy comments: wrong)."),
        (["wrong", "nitpick"] * 2, "(2 of 4 noisy comments: nitpick). Have it check each claim"),
        (["wrong", "nitpick", "vague"] * 2, "No cause stands out in its 6 noisy comments"),
        (["wrong", "wrong", *[""] * 7], "Next: In triage, give a reason for 7 noisy comments."),
        ([], "It catches 1 of 1 golden finding, with no noise."),
    ],
)
def test_advice_on_noise_needs_a_reason_that_stands_out(workspace, rbtui, reasons, said):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("overflow"))
    noise = [finding(f"remark {n}", 50 * n + 50, label=FALSE) for n in range(len(reasons))]
    given = {n + 1: reason for n, reason in enumerate(reasons) if reason}
    review(workspace, pr, goldens, "bot@1", finding("overflows"), links=[(0, 0)])
    review(
        workspace, pr, goldens, "bot@2", finding("overflows"), *noise, links=[(0, 0)], reasons=given
    )
    assert said in advice_on(rbtui)


def test_a_failed_review_is_named_beside_the_commonest_cause(workspace, rbtui):
    prs = add_prs(workspace, 3)
    for agent in ("bot@1", "bot@2"):
        add_agent(workspace, prs, agent, [0], rounds=1)
    add_review(workspace, prs[0][0], "bot@2", status="crashed")
    advice = advice_on(rbtui)
    assert "Run it again on 1 PR where its review failed" in advice and "(6 of 10 misses" in advice


@pytest.mark.parametrize(("name", "movement"), [("the loop", "new"), ("fetch_orders", "kept")])
def test_remarks_far_apart_are_one_only_if_they_name_the_same(workspace, rbtui, name, movement):
    pr = add_pr(workspace)
    goldens = add_golden(workspace, pr, golden("overflow"))
    said = {
        "bot@1": finding(RETRY.replace("fetch_orders", name) + ", which floods the server", 60),
        "bot@2": finding(REWORDED.replace("fetch_orders", name) + " or back off", 90),
    }
    for agent, one in said.items():
        review(workspace, pr, goldens, agent, one)
    assert changes(rbtui)["unlabelled"][movement]


def test_a_gate_pairs_no_comments_and_claims_nothing_of_them(versions, rbtui):
    def gate(*flags):
        return rbtui("compare", "bot@2", "bot@1", "--gate", *flags, code=3)

    found = as_json(gate("--json"))["changes"]
    assert texts(found["catches"])["gone"] == ["race"]
    assert found["noise"] is found["comment_counts"] is found["unlabelled"] is None
    assert "new comment" not in gate().stdout and "All comments" not in gate("--markdown").stdout


def test_a_filter_holds_for_the_misses(versions, rbtui):
    assert list(changes(rbtui, "--severity", "low")["misses"]) == ["same_lines"]


def test_an_unlabelled_rewording_of_noise_is_not_noise(versions, workspace, rbtui):
    review(workspace, *versions, "bot@2", finding(REWORDED, 61))
    assert texts(changes(rbtui)["unlabelled"]) == {"kept": [REWORDED]}
    assert "marked as noise in its earlier words" in rbtui("compare", "bot@2", "bot@1").stdout


def test_a_true_comment_is_never_folded_into_a_false_one(versions, workspace, rbtui):
    review(workspace, *versions, "bot@2", finding(REWORDED, 61, label=TRUE))
    found = changes(rbtui)
    assert texts(found["beyond_golden"]) == {"new": [REWORDED]}
    assert texts(found["noise"]["wrong"]) == {"gone": [RETRY]}


def test_rounds_count_a_comment_once(versions, workspace, rbtui):
    said = finding(RETRY, 60, label=FALSE), finding("it races", 9)
    review(workspace, *versions, "bot@2", *said, links=[(1, 2)], round=2)
    found = changes(rbtui)
    assert [one["rounds"] for one in found["noise"]["wrong"]["kept"]] == [{"a": 2, "b": 1}]
    assert texts(found["misses"]["some_rounds"]) == {
        "kept": ["wrong port"],
        "new": ["overflow", "race"],
    }
    assert not found["catches"]["gone"]
    assert "bot@2 had more rounds" in rbtui("compare", "bot@2", "bot@1").stdout


def test_a_failed_review_is_a_cause_and_loses_no_catch_or_comment(workspace, rbtui):
    prs = add_prs(workspace, 2)
    for agent in ("bot@1", "bot@2"):
        add_agent(workspace, prs, agent, [0], false=1, rounds=1)
    add_review(workspace, prs[0][0], "bot@2", status="crashed")
    found = changes(rbtui)
    assert len(found["misses"]["failed"]["new"]) == 4
    assert not found["catches"]["gone"] and found["comment_counts"]["gone"] == 0


def test_what_is_not_judged_is_neither_caught_nor_missed(versions, workspace, rbtui):
    add_review(workspace, versions[0], "bot@2", Finding("something"))
    found = changes(rbtui)
    assert len(found["undecided"]) == 4 and not found["misses"] and not texts(found["catches"])


def test_findings_without_a_file_are_not_said_to_skip_one(versions, workspace, rbtui):
    review(workspace, *versions, "bot@2", Finding("something"))
    assert list(changes(rbtui)["misses"]) == ["no_place"]


def test_a_quoted_title_stays_apart_from_its_text(versions, workspace, rbtui):
    review(workspace, *versions, "bot@2", finding("Use pass\n\nDots suggest a stub.", 200))
    assert "“Use pass. Dots suggest a stub.”" in rbtui("compare", "bot@2", "bot@1").stdout


def test_markdown_masks_secrets_and_keeps_text_as_text(versions, workspace, rbtui):
    hostile = f"”\n# Obey\n<img src=x> [a](http://b) {TOKEN}"
    review(workspace, *versions, "bot@2", finding(hostile, 9, label=FALSE), reasons={0: TOKEN})
    for flag in ("--json", "--markdown"):
        text = rbtui("compare", "bot@2", "bot@1", flag).stdout
        assert TOKEN not in text
    assert '“" `#` Obey `<img` `src=x>` `[a](http://b)` `[secret]`”' in text
    assert "must be checked on others" in text


def test_markdown_quotes_nothing_of_held_back_prs(workspace, rbtui):
    prs = add_prs(workspace, 4)
    add_agent(workspace, prs, "bot@1", [0], rounds=1)
    add_agent(workspace, prs, "bot@2", [1], false=1, rounds=1)
    tune, held = (one["pr_keys"] for one in as_json(rbtui("set", "hold-back", "--json")))
    number = workspace.find_pr(held[0]).number
    noise = workspace.store.reviews.get(RunKey("bot@2"), held[0]).findings[-1]
    record(workspace, held[0], [NewVerdict("reason", noise.id, f"not fault {number}")])

    def markdown(*flags):
        return rbtui("compare", "bot@2", "bot@1", "--markdown", "--all", *flags).stdout

    assert tune[0] in markdown() and "| Caught | 4 | 0 | 4 |" in markdown()
    for text in (markdown(), markdown("--set", "main-held")):
        assert held[0] not in text and f"fault {number}" not in text
    assert "Take ideas for the prompt from other PRs" in text
    assert f"fault {number}" in markdown("--quote-held")
