"""Every key, by the name under which config.toml can remap it."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from textual.binding import Binding, BindingType

from rbtui.core.errors import RbtuiError
from rbtui.tui.page_registry import tabs


class Key(NamedTuple):
    keys: str
    label: str  # in the footer
    help: str


KEY_GROUPS = {
    "Everywhere": {
        **{tab.id: Key(tab.key, tab.title.lower(), tab.help) for tab in tabs()},
        "undo": Key("u", "undo", "Undo the last verdict"),
        "redo": Key("ctrl+r", "redo", "Redo it"),
        "theme": Key("T", "theme", "Switch between dark and light"),
        "palette": Key("colon,ctrl+p", "commands", "Open the command palette"),
        "help": Key("question_mark", "help", "Show the keys"),
        "quit": Key("q", "quit", "Quit"),
    },
    "Moving": {
        "down": Key("j,down", "down", "Down"),
        "up": Key("k,up", "up", "Up"),
        "left": Key("h,left", "left", "Left"),
        "right": Key("l,right", "right", "Right"),
        "top": Key("g,home", "top", "To the top"),
        "bottom": Key("G,end", "bottom", "To the bottom"),
        "half_down": Key("ctrl+d", "half down", "Half a page down"),
        "half_up": Key("ctrl+u", "half up", "Half a page up"),
        "page_down": Key("pagedown", "page down", "A page down"),
        "page_up": Key("pageup", "page up", "A page up"),
        "choose": Key("enter", "open", "Open what is selected"),
        "next_pane": Key("tab", "pane", "Go to the next pane"),
        "previous_pane": Key("shift+tab", "pane", "Go to the previous pane"),
        "search": Key("slash", "search", "Search this pane"),
        "next_match": Key("n", "next", "Go to the next match"),
        "previous_match": Key("N", "previous", "Go to the previous match"),
    },
    "The diff": {
        "next_hunk": Key("right_square_bracket", "hunk", "Go to the next hunk"),
        "previous_hunk": Key("left_square_bracket", "hunk", "Go to the previous hunk"),
        "next_file": Key("right_curly_bracket", "file", "Go to the next file"),
        "previous_file": Key("left_curly_bracket", "file", "Go to the previous file"),
        "split": Key("vertical_line", "split", "Switch between a unified and a split diff"),
        "expand": Key("plus", "context", "Show more context"),
        "whole_file": Key("z", "whole file", "Show the whole file"),
        "range": Key("v", "range", "Start or end a range of lines"),
        "wrap": Key("W", "wrap", "Wrap long lines"),
        "zoom": Key("Z", "zoom", "Give the diff the whole screen"),
    },
    "Verdicts": {
        "true": Key("t", "true", "Mark true, or the same issue"),
        "false": Key("f", "false", "Mark false, or different issues"),
        "as_before": Key("equals_sign", "as before", "Accept the suggested verdict"),
        "duplicate": Key("d", "duplicate", "Mark as a duplicate, or take that back"),
        "skip": Key("s", "skip", "Skip"),
        "link": Key("L", "link", "Link to a golden finding"),
        "unlink": Key("U", "unlink", "Unlink"),
        "severity": Key("S", "severity", "Set the severity"),
        "category": Key("C", "category", "Set the category"),
        "fixed": Key("F", "fixed", "Mark fixed, or open again"),
        "wont_fix": Key("X", "won't fix", "Mark won't fix, or open again"),
        "note": Key("c", "note", "Write a note"),
        "promote": Key("P", "promote", "Promote to the golden set"),
        "copy": Key("y", "copy", "Copy the finding"),
        "editor": Key("e", "editor", "Open the line in $EDITOR"),
        "ungroup": Key("x", "ungroup", "Decide a group's findings one by one"),
    },
    "Comparing": {
        "next_agent": Key("a", "agent", "Show the next agent"),
        "previous_agent": Key("A", "agent", "Show the previous agent"),
        "round": Key("r", "round", "Show the next round"),
        "next_pr": Key("full_stop", "next PR", "Show the next PR"),
        "previous_pr": Key("comma", "previous PR", "Show the previous PR"),
        "matrix": Key("m", "matrix", "Show who caught which golden finding"),
        "sort": Key("o", "sort", "Sort by this column, then in reverse"),
    },
    "The leaderboard": {
        "set": Key("s", "set", "Choose the set of PRs"),
        "rank_by": Key("r", "rank", "Rank by this column, then by the next"),
        "filter_severity": Key("S", "severity", "Filter by the next severity"),
        "filter_category": Key("C", "category", "Filter by category"),
        "filter": Key("F", "filter", "Filter by language, size, scope or context"),
        "beta": Key("b", "β", "Weigh recall against precision"),
        "average": Key("m", "macro/micro", "Switch between macro and micro"),
        "judge": Key("J", "judge", "Choose the judge whose judgments are shown"),
        "judge_only": Key("O", "judge only", "Ignore people's verdicts, or heed them again"),
        "shared": Key("I", "shared PRs", "Score only the PRs that every run reviewed"),
        "charts": Key("p", "charts", "Give the charts the whole screen"),
        "insights": Key("i", "decide", "Head to head, costs, history and the report"),
        "vulnerabilities": Key(
            "v", "vulnerabilities", "Show which reviewer caught which vulnerability"
        ),
    },
    "Deciding": {
        "next_rival": Key("b", "agent B", "Compare with the next agent"),
        "previous_rival": Key("B", "agent B", "Compare with the previous agent"),
        "swap": Key("x", "swap", "Swap the two agents"),
        "minutes": Key("m", "minutes", "Set the minutes that a finding saves or wastes"),
        "publish": Key("P", "publish", "Approve a result for the published board"),
        "write_report": Key("w", "write report", "Write the report, Markdown or CSV"),
    },
    "The golden set": {
        "golden_view": Key("V", "view", "Show the next view of the golden set"),
        "discard": Key("d", "discard", "Discard: neither true nor false, and not proposed again"),
        "candidate": Key("r", "candidate", "Move a traced finding to its next candidate's PR"),
        "replay": Key("R", "replay", "Move a traced finding to its replay"),
        "reword": Key("E", "edit", "Edit the finding's text or lines"),
        "merge": Key("m", "merge", "Merge with another finding of the PR"),
        "split_finding": Key("x", "split", "Split the finding"),
        "write": Key("w", "write", "Write a finding on the selected lines"),
        "accept_all": Key("A", "accept all", "Accept every proposal, after asking"),
        "mine": Key("M", "mine", "Trace fixes, or mine a repository's history"),
        "gather": Key("i", "gather", "Propose an agent's findings"),
        "suggest": Key("J", "suggest", "Have the judge suggest labels"),
    },
    "The workspace": {
        "add_pr": Key("a", "add PR", "Add a pull request"),
        "fetch": Key("f", "fetch", "Fetch the code of known PRs"),
        "import_bench": Key("b", "benchmark", "Import a benchmark folder"),
        "import_findings": Key("i", "import", "Import an agent's findings"),
        "import_golden": Key("I", "golden", "Import golden findings"),
        "add_agent": Key("A", "add agent", "Register a reviewer"),
        "run_all": Key("r", "run all", "Run every reviewer"),
        "run_fresh": Key("F", "run afresh", "Discard the agent's results, and run it again"),
        "endpoints": Key("E", "endpoints", "Set the model server of a reviewer or of the judge"),
        "new_set": Key("s", "new set", "Make a set of PRs"),
        "edit_set": Key("e", "its PRs", "Put PRs in the set, or take them out"),
        "remove": Key("d", "remove", "Remove the agent or the set, after asking"),
        "receipt": Key("R", "receipt", "Read all that the step said"),
        "run_judge": Key("J", "judge", "Decide what is undecided"),
        "audit": Key("B", "audit", "Check the judge on a blind sample"),
        "demo": Key("D", "demo", "Open the demo"),
        "tick": Key("space", "tick", "Tick a further finding that is the same issue"),
        "results": Key("R", "results", "Show the corrected recalls"),
        "cancel": Key("x", "cancel", "Cancel the selected job"),
    },
}
KEYS = {name: key for group in KEY_GROUPS.values() for name, key in group.items()}


def bind(name: str, action: str = "", *, show: bool = False) -> Binding:
    """A key's binding. Its action has the key's name, unless another is given."""
    key = KEYS[name]
    return Binding(key.keys, action or name, key.label, show, tooltip=key.help, id=name)


def bindings(shown: str = "", hidden: str = "") -> list[BindingType]:
    """Bindings for names separated by spaces. The footer lists those that are shown."""
    return [*(bind(name, show=True) for name in shown.split()), *map(bind, hidden.split())]


# Every pane moves by these, and has the actions that they name.
SCROLLING = (
    bind("down", "step(1)"),
    bind("up", "step(-1)"),
    bind("top"),
    bind("bottom"),
    bind("half_down", "page(0.5)"),
    bind("half_up", "page(-0.5)"),
    bind("page_down", "page(1)"),
    bind("page_up", "page(-1)"),
)


def check_keymap(keymap: Mapping[str, str]) -> None:
    for name, keys in keymap.items():
        if name not in KEYS:
            near = get_close_matches(name, KEYS, 1)
            hint = f"Did you mean {near[0]}? " if near else ""
            raise RbtuiError(
                f"config.toml remaps {name!r}, which is no action.",
                f"{hint}docs/keys.md lists the names.",
            )
        if not all(key.strip() for key in keys.split(",")):
            raise RbtuiError(
                f"config.toml gives {name} no key.",
                'Write a key such as "y", "ctrl+t" or "comma", or several: "y,enter".',
            )
