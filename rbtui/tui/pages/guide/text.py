"""What the guide says of each step."""

from typing import NamedTuple

from rbtui.flows.guide import StepName


class StepText(NamedTuple):
    title: str
    verb: str  # what Enter does, in the footer
    about: str  # `{name}` stands for that action's key


STEP_TEXTS: dict[StepName, StepText] = {
    "repository": StepText(
        "Choose a repository",
        "choose",
        "Which code reviewer would have caught your bugs? Find out on your own history.\n"
        "{choose} chooses the repository. rbtui only reads it.",
    ),
    "faults": StepText(
        "Find known faults",
        "trace or mine",
        "{choose} traces your fixes, each to a PR whose diff holds the fault. Bring a file of "
        "vulnerabilities or incidents, or let rbtui find the fixes. It can also mine merged PRs.",
    ),
    "proposals": StepText(
        "Review the proposals",
        "review",
        "Each fault is proposed as a golden finding, and counts once you accept it.\n"
        "{choose} shows each beside its fix, or accepts them all.",
    ),
    "reviewers": StepText(
        "Add reviewers",
        "add",
        "{choose} adds a scanner, a command of your own, or the saved files of a reviewer that "
        "ran elsewhere.",
    ),
    "run": StepText(
        "Run the reviewers",
        "run all",
        "{choose} runs every reviewer on each PR in a sandbox, and judges what they say. A run "
        "that you stop goes on where it was.\n`{add}` adds another reviewer first.",
    ),
    "judge": StepText(
        "Judge the findings",
        "judge",
        "{choose} has the judge decide which findings are the known faults. `{triage}` asks you "
        "about the matches that it is unsure of, and `{workspace}` chooses another judge.",
    ),
    "answer": StepText(
        "Read the answer",
        "open",
        "{choose} shows which reviewer caught what.\n"
        "`{triage}` asks you about the findings that the judge is unsure of.",
    ),
}
