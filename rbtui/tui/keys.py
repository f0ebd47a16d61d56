"""Every key, by the name under which config.toml can remap it.

A key has one meaning. Actions share one only if they are the same verb, and SHARED_KEYS says so.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from textual.binding import Binding, BindingType

from rbtui.core.errors import RbtuiError
from rbtui.tui.page_registry import tabs


class Key(NamedTuple):
    keys: str
    label: str  # in the footer
    help: str


IN_PALETTE = ""  # a rare action has no key, until config.toml gives it one
_UNTYPED = "palette_"  # Textual binds nothing without a key, so it gets one that no terminal sends

KEY_GROUPS = {
    "Everywhere": {
        **{tab.id: Key(tab.key, tab.title.lower(), tab.help) for tab in tabs()},
        "undo": Key("u", "undo", "Undo the last verdict"),
        "redo": Key("ctrl+r", "redo", "Redo it"),
        "theme": Key("T", "theme", "Switch between dark and light"),
        "use_fast": Key(IN_PALETTE, "use fast", "Change to the fast judge, once it is installed"),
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
        "search": Key("slash", "search", "Search this pane, or filter the triage list"),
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
        "reason_wrong": Key("semicolon", "wrong", "After false, say why: it is wrong"),
        "reason_nitpick": Key("apostrophe", "nitpick", "It is a nitpick"),
        "reason_older": Key("circumflex_accent", "older", "It is older than this change"),
        "reason_vague": Key("tilde", "vague", "It is too vague to act on"),
        "reason": Key("Y", "why", "Choose why it is false, or write a reason of your own"),
        "tag": Key("dollar_sign", "tags", "Tag the golden finding"),
        "as_before": Key("equals_sign", "as before", "Accept the suggested verdict"),
        "duplicate": Key("d", "duplicate", "Mark as a duplicate, or take that back"),
        "skip": Key("s", "skip", "Skip"),
        "link": Key("L", "link", "Link to a golden finding"),
        "unlink": Key("U", "unlink", "Unlink"),
        "severity": Key("S", "severity", "Set the severity"),
        "category": Key("C", "category", "Set the category"),
        "fixed": Key("x", "fixed", "Mark fixed, or open again"),
        "wont_fix": Key("X", "won't fix", "Mark won't fix, or open again"),
        "note": Key("c", "note", "Write a note"),
        "promote": Key("P", "promote", "Promote to the golden set"),
        "copy": Key("y", "copy", "Copy the finding"),
        "editor": Key("e", "editor", "Open the line in $EDITOR"),
        "ungroup": Key("minus", "ungroup", "Decide a group's findings one by one"),
    },
    "The triage list": {
        "group_by": Key("b", "group", "Group by rule, file, tool or severity, or not at all"),
        "select_all": Key("asterisk", "select all", "Select all that the filter leaves, or none"),
        "decided": Key("V", "decided", "List what was decided, or the queue again"),
        "reopen": Key("backspace,delete", "reopen", "Take your verdict back"),
        "always": Key("exclamation_mark", "always", "Make a standing rule for this rule"),
        "standing_rules": Key("D", "rules", "List the standing rules, and withdraw one"),
    },
    "A branch": {
        "rescan": Key("r", "rescan", "Run the reviewers and read the files again"),
        "scan_changes": Key("I", "changes", "List what is new and gone since the scan before"),
        "hand_off": Key("w", "hand off", "Write the kept findings for a person, agent or host"),
    },
    "Understanding and fixing": {
        "rule_help": Key("K", "rule", "Show the rule's help"),
        "next_step": Key("right_parenthesis", "step", "Go to the next step of the data flow"),
        "previous_step": Key("left_parenthesis", "step", "Go to the previous step"),
        "fix": Key("p", "fix", "Preview the suggested fix, and then apply it"),
        "suppress": Key("number_sign", "suppress", "Write the tool's suppression comment"),
    },
    "Comparing": {
        "next_agent": Key("a", "agent", "Show the next agent"),
        "previous_agent": Key("A", "agent", "Show the previous agent"),
        "round": Key("R", "round", "Show the next round"),
        "next_pr": Key("full_stop", "next PR", "Show the next PR"),
        "previous_pr": Key("comma", "previous PR", "Show the previous PR"),
        "matrix": Key("m", "matrix", "Show who caught which golden finding"),
        "pr_view": Key("V", "view", "Switch between differences and counts"),
        "sort": Key("o", "sort", "Sort by this column, or in the next way"),
    },
    "The leaderboard": {
        "set": Key(IN_PALETTE, "set", "Choose the set of PRs"),
        "rank_by": Key("o", "rank", "Rank by this column, then by the next"),
        "filter_severity": Key(IN_PALETTE, "severity", "Filter by the next severity"),
        "filter_category": Key(IN_PALETTE, "category", "Filter by category"),
        "filter": Key(
            "F", "filter", "Choose what to score: filters, the set, the judge, the average"
        ),
        "beta": Key("B", "β", "Weigh recall against precision"),
        "average": Key(IN_PALETTE, "macro/micro", "Switch between macro and micro"),
        "judge": Key(IN_PALETTE, "judge", "Choose the judge whose judgments are shown"),
        "judge_only": Key("O", "judge only", "Ignore people's verdicts, or heed them again"),
        "shared": Key(IN_PALETTE, "shared PRs", "Score only the PRs that every run reviewed"),
        "all_figures": Key("V", "all figures", "Switch between the short table and every figure"),
        "combine": Key("ampersand", "combine", "Find the reviewers that are best together"),
        "charts": Key("Z", "charts", "Give the charts the whole screen"),
        "insights": Key("H", "decide", "Head to head, costs, history and the report"),
        "vulnerabilities": Key(
            "m", "vulnerabilities", "Show which reviewer caught which vulnerability"
        ),
    },
    "Deciding": {
        "next_rival": Key("greater_than_sign", "agent B", "Compare with the next agent"),
        "previous_rival": Key("less_than_sign", "agent B", "Compare with the previous agent"),
        "swap": Key("percent_sign", "swap", "Swap the two agents"),
        "minutes": Key("E", "minutes", "Set the minutes that a finding saves or wastes"),
        "publish": Key("at", "publish", "Approve a result for the published board"),
        "write_report": Key("w", "write report", "Write the report, Markdown or CSV"),
    },
    "The golden set": {
        "move": Key("M", "move", "Move a traced finding to another PR"),
        "golden_view": Key("V", "view", "Show the next view of the golden set"),
        "discard": Key("D", "discard", "Discard: neither true nor false, and not proposed again"),
        "candidate": Key(
            IN_PALETTE, "candidate", "Move a traced finding to its next candidate's PR"
        ),
        "replay": Key(IN_PALETTE, "replay", "Move a traced finding to its replay"),
        "reword": Key("E", "edit", "Edit the finding's text or lines"),
        "merge": Key("d", "merge", "Merge with another finding of the PR"),
        "split_finding": Key("minus", "split", "Split the finding"),
        "write": Key(IN_PALETTE, "write", "Write a finding on the selected lines"),
        "accept_all": Key("asterisk", "accept all", "Accept every proposal, after asking"),
        "mine": Key(IN_PALETTE, "find faults", "Trace fixes, or mine a repository's history"),
        "gather": Key(IN_PALETTE, "propose", "Propose an agent's findings"),
        "suggest": Key("J", "suggest", "Have the judge suggest labels"),
    },
    "The workspace": {
        "add": Key("i", "add", "Add or import something"),
        "add_pr": Key(IN_PALETTE, "add PR", "Add a pull request"),
        "fetch": Key(IN_PALETTE, "fetch code", "Fetch the code of known PRs"),
        "import_bench": Key(IN_PALETTE, "import benchmark", "Import a benchmark's folder"),
        "import_findings": Key(
            IN_PALETTE, "import findings", "Import what a reviewer said elsewhere"
        ),
        "import_golden": Key(
            IN_PALETTE, "import golden", "Import findings known to be true or false"
        ),
        "add_agent": Key(IN_PALETTE, "add reviewer", "Register a scanner or a command"),
        "run_all": Key("r", "run all", "Run every reviewer"),
        "run_fresh": Key(IN_PALETTE, "run afresh", "Discard the agent's results, and run it again"),
        "endpoints": Key("E", "endpoints", "Set the model server of a reviewer or of the judge"),
        "new_set": Key(IN_PALETTE, "new set", "Make a set of PRs"),
        "edit_set": Key("E", "its PRs", "Put PRs in the set, or take them out"),
        "remove": Key("D", "remove", "Remove the agent or the set, after asking"),
        "receipt": Key("Z", "receipt", "Read all that the step said"),
        "run_judge": Key("J", "judge", "Have the judge decide what is pending"),
        "demo": Key("9", "demo", "Open the demo"),
        "tick": Key(
            "space", "tick", "Tick a row to decide, or a further finding that is the same issue"
        ),
        "results": Key("V", "results", "Show the estimates"),
        "second_opinion": Key(
            IN_PALETTE, "second opinion", "Answer, blind, what someone else has decided"
        ),
        "cancel": Key("ctrl+x", "cancel", "Cancel the selected job"),
    },
}
KEYS = {name: key for group in KEY_GROUPS.values() for name, key in group.items()}

# The verb of each key that several actions have, and those actions.
SHARED_KEYS = {
    "d": ("this repeats another finding", "duplicate merge"),
    "m": ("show who caught what", "matrix vulnerabilities"),
    "o": ("order the rows", "sort rank_by"),
    "r": ("run the reviewers", "rescan run_all"),
    "w": ("write out", "hand_off write_report"),
    "D": ("remove", "discard remove standing_rules"),
    "E": ("edit", "reword edit_set endpoints minutes"),
    "J": ("ask the judge", "run_judge suggest"),
    "V": ("show the next view", "all_figures golden_view pr_view results decided"),
    "Z": ("give it the whole screen", "zoom charts receipt"),
    "asterisk": ("all of them", "accept_all select_all"),
    "minus": ("split into several", "ungroup split_finding"),
}


def keys_of(name: str) -> str:
    """An action's default keys, as Textual takes them."""
    return KEYS[name].keys or _UNTYPED + name


def is_typed(key: str) -> bool:
    return not key.startswith(_UNTYPED)


def with_keys(text: str, key_for: Callable[[str], str]) -> str:
    """A text in which `{name}` stands for that action's key."""
    return re.sub(r"\{(\w+)\}", lambda named: key_for(named[1]), text).replace("⏎", "Enter")


def bind(name: str, action: str = "", *, show: bool = False) -> Binding:
    """A key's binding. Its action has the key's name, unless another is given."""
    key = KEYS[name]
    return Binding(keys_of(name), action or name, key.label, show, tooltip=key.help, id=name)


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


def keymap_with(chosen: Mapping[str, str]) -> dict[str, str]:
    """The user's keys, and the defaults that must be stated beside them.

    Textual lets a page's key hide the app's, so a key chosen for every page is taken from the rest.
    It also unbinds a key from every action when one of them moves.
    """
    _check_keymap(chosen)

    def given_to(names: Iterable[str]) -> set[str]:
        return {one.key for one in Binding.make_bindings(Binding(chosen[n], n) for n in names)}

    taken = given_to(chosen.keys() & KEY_GROUPS["Everywhere"])
    vacated = {key for name in chosen for key in keys_of(name).split(",")} - given_to(chosen)
    keymap = dict(chosen)
    for name in KEYS:
        own = keys_of(name).split(",")
        if name not in chosen and not (taken | vacated).isdisjoint(own):
            keymap[name] = ",".join(key for key in own if key not in taken) or _UNTYPED + name
    return keymap


def _check_keymap(keymap: Mapping[str, str]) -> None:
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
