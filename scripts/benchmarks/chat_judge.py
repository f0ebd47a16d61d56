"""Measure a chat model as a judge, by the rule that `rbtui models check` applies.

    python scripts/benchmarks/chat_judge.py DATA CLONES SET... [--part fitting] [--wording NAME...]

DATA holds `realvuln`, `aacr` and `martian`. CLONES holds a bare clone, OWNER+NAME.git, of each
repository whose findings are to be labelled. Prints the tables of docs/measured/chat.md.
"""

import argparse
import tempfile
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import chat_examples

from rbtui.core.progress import finish
from rbtui.flows.judges.chat import ChatSettings
from rbtui.flows.judges.code_context import code_context
from rbtui.flows.judges.full import open_scorer
from rbtui.flows.judges.registry import open_judge
from rbtui.flows.workspace import Workspace
from rbtui.judge.chat import prompts
from rbtui.judge.chat.scorer import ChatScorer
from rbtui.judge.trust.trial import Trial, try_chat_labels, try_chat_matching

LABELS = {
    "claims": chat_examples.claims,
    "alerts": chat_examples.alerts,
    "comments": chat_examples.review_comments,
}
MATCHES = {"alert-pairs": chat_examples.alert_pairs, "review-pairs": chat_examples.review_pairs}


def labelling(question: str, lead: str, true: str, false: str) -> dict[str, object]:
    return {"_LABEL_IT": question, "_VERDICT_LEAD": lead, "VERDICTS": {True: true, False: false}}


# The other wordings that were tried, as changes to the prompts' module.
WORDINGS: dict[str, dict[str, object]] = {
    "shipped": {},
    "valid": labelling("Is this finding valid?", "Valid:", " yes", " no")
    | {"_flagged": lambda *_: ""},
    "really": labelling(
        "Does this code really have that problem? Answer Yes or No.", "", "Yes", "No"
    ),
    "positive": labelling(
        "Is the finding a true positive or a false positive?", "The finding is a", " true", " false"
    ),
    "kind": {"_SAME_ISSUE": "Do A and B describe the same kind of problem?"},
    "covers": {"_SAME_ISSUE": "Does B report the problem that A describes?"},
}


def measure(
    workspace: Workspace, scorer: ChatScorer, name: str, options: argparse.Namespace
) -> Trial | None:
    examples = (LABELS | MATCHES)[name](options.data)
    examples = [one for one in examples if chat_examples.in_part(one.pr, options.part)]
    if name in MATCHES:
        with closing(open_judge(workspace, "fast")) as fast:
            return finish(try_chat_matching(fast, scorer, examples, options.limit, 0))
    has_code = cache(partial(chat_examples.has_code, workspace, clones=options.clones))
    reader = cache(partial(code_context, workspace))
    examples = [one for one in examples if has_code(one.pr)]
    return finish(
        try_chat_labels(scorer, examples, lambda pr, one: reader(pr)(one), options.limit, 0)
    )


def cells(trial: Trial) -> list[str]:
    def figure(value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"

    ours, theirs = trial.judge, trial.rival
    return [
        *map(str, (ours.count, ours.both + ours.only_second, trial.asked, trial.failed)),
        *map(figure, (trial.auc, trial.rival_auc)),
        *(f"{one.share:.1%}" for one in (ours, theirs)),
        *map(figure, (ours.kappa, theirs.kappa)),
        " to ".join(map(figure, ours.interval or ())),
        f"{ours.both} / {ours.only_first}",
        f"{trial.chance:.3f}",
        "yes" if trial.wins else "no",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("sets", nargs="+", choices=[*LABELS, *MATCHES])
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--part", choices=["fitting", "test"], default="test")
    parser.add_argument("--wording", nargs="+", choices=WORDINGS, default=["shipped"])
    parser.add_argument("--limit", type=int, default=200, help="examples asked in each set")
    parser.add_argument("--context", type=int, default=ChatSettings().context)
    parser.add_argument("--home", help="a workspace that keeps the answers, so that a run resumes")
    options = parser.parse_args()
    print(
        "| Set | Wording | Examples | True | Asked | Failed | AUC | Rival's | Agreement | Rival's "
        "| κ | Rival's | κ's 95% interval | Says yes: rightly / wrongly | p | Qualifies |\n"
        + "|---" * 16
        + "|"
    )
    settings = ChatSettings(options.model, context=options.context)
    with tempfile.TemporaryDirectory() as folder, Workspace(options.home or folder) as workspace:
        for name in options.sets:
            for wording in options.wording:
                with patch.dict(vars(prompts), WORDINGS[wording]):
                    scorer = open_scorer(workspace, settings)
                    with closing(scorer.model):
                        trial = measure(workspace, scorer, name, options)
                row = cells(trial) if trial else ["too few examples with code"]
                print("|", " | ".join([name, wording, *row]), "|", flush=True)


if __name__ == "__main__":
    main()
