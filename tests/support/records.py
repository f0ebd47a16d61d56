"""Small workspaces, built straight in the store."""

from rbtui.core.judgments import Comparison, JudgeIdentity
from rbtui.core.labels import Label
from rbtui.core.records import Finding, PullRequest, Review, RunKey, make_pr_key
from rbtui.flows.judges.choice import set_default_judge

RECORDED = JudgeIdentity("recorded", "fixed", {"imported": True})


def add_pr(workspace, number=1, set_name="main", **fields):
    head = f"{number:08x}" * 5
    pr = PullRequest(
        make_pr_key("acme/shop", number, head), "https://git.example/acme/shop", "acme/shop",
        number, "b" * 40, head, **fields,
    )  # fmt: skip
    workspace.store.prs.save(pr)
    if set_name:
        workspace.store.sets.add(set_name, [pr.key])
    return pr


def finding(message, line=1, file="app.py", **fields):
    return Finding(message, file, line, line, **fields)


def golden(message, valid=True, severity="high", category="correctness", **fields):
    return finding(message, label=Label(valid, severity, category), **fields)


def add_golden(workspace, pr, *findings):
    workspace.store.golden.replace(pr.key, findings, "tester", "Imported")
    return workspace.store.golden.imported(pr.key)


def add_review(workspace, pr, agent, *findings, round=1, **fields):
    review = Review(RunKey(agent, round), pr.key, findings, **fields)
    return workspace.store.reviews.save(review).findings


def add_links(workspace, findings, goldens, links, probability=None):
    """Answers every pair as the default judge. `links` holds (finding, golden) indices."""
    workspace.store.judges.register(RECORDED)
    set_default_judge(workspace, RECORDED.name)
    answers = [
        (
            f.id,
            g.id,
            Comparison((i, j) in links, (probability or {}).get((i, j), float((i, j) in links))),
        )
        for i, f in enumerate(findings)
        for j, g in enumerate(goldens)
    ]
    workspace.store.judges.save_comparisons(RECORDED, answers)
