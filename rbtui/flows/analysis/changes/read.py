"""Reading what changed from agent B to agent A, in the same pass as their scores."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from rbtui.core.analysis.prompts import Described, prompt_diff
from rbtui.core.labels import severity_order
from rbtui.core.progress import Flow
from rbtui.core.records import split_agent
from rbtui.core.secrets.masking import Mask
from rbtui.core.triage.noise_reasons import STANDARD_REASONS, WITHHELD_REASON
from rbtui.flows.analysis.changes.entries import (
    COMMENTS,
    MOVEMENTS,
    ChangeEntry,
    EntryKind,
    Movement,
    comment_entries,
    golden_entries,
)
from rbtui.flows.analysis.compare import HeadToHead, head_to_head, shared_keys
from rbtui.flows.analysis.set_analysis import analyse_set
from rbtui.flows.masking import learn_mask
from rbtui.flows.prompts import described
from rbtui.flows.prs.held_back import held_back_keys, held_side
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import View
from rbtui.flows.triage.miss_causes import MissExplainer


@dataclass(frozen=True, slots=True)
class Changes:
    """Secrets are masked in all of its texts."""

    pairing: HeadToHead
    entries: list[ChangeEntry]  # worst first
    held_back: frozenset[str]  # the keys of such PRs among those compared
    held_set: str  # the held-back side of the set, if this is the other
    of_a: Described
    of_b: Described
    has_comments: bool  # or else its entries are only golden findings

    @property
    def are_versions(self) -> bool:
        return split_agent(self.pairing.a)[0] == split_agent(self.pairing.b)[0]

    @property
    def all_held_back(self) -> bool:
        return all(summary.pr.key in self.held_back for summary in self.pairing.board.prs)

    def without_held_back(self) -> "Changes":
        return replace(self, entries=[e for e in self.entries if e.pr.key not in self.held_back])

    def with_held_back_unquoted(self) -> "Changes":
        """A reason in the team's own words may tell of its PR, so those of held-back PRs go."""

        def tells(entry: ChangeEntry) -> bool:
            own_words = entry.kind == "noise" and entry.why not in ("", *STANDARD_REASONS)
            return own_words and entry.pr.key in self.held_back

        hidden = [e._replace(why=WITHHELD_REASON) if tells(e) else e for e in self.entries]
        return replace(self, entries=hidden)

    def of(
        self, kinds: EntryKind | Collection[EntryKind], *movements: Movement
    ) -> list[ChangeEntry]:
        wanted = (kinds,) if isinstance(kinds, str) else kinds
        moved = movements or MOVEMENTS
        return [one for one in self.entries if one.kind in wanted and one.movement in moved]

    def as_json(self) -> dict[str, Any]:
        def moved(entries: list[ChangeEntry]) -> dict[str, Any]:
            return {m: [self._json(e) for e in entries if e.movement == m] for m in MOVEMENTS}

        comments = {
            "noise": {
                why or "no_reason": moved(own) for why, own in by_why(self.of("noise")).items()
            },
            "beyond_golden": moved(self.of("beyond_golden")),
            "unlabelled": moved(self.of("unlabelled")),
            "comment_counts": {
                movement: len(self.of(COMMENTS, movement)) for movement in MOVEMENTS
            },
        }
        return {
            "catches": moved(self.of("catch")),
            "misses": {why: moved(own) for why, own in by_why(self.of("miss")).items()},
            "undecided": list(map(self._json, self.of("undecided"))),
            **(comments if self.has_comments else dict.fromkeys(comments)),
            "prompt_diff": "\n".join(prompt_diff(self.of_b.prompt, self.of_a.prompt)),
            "notes": {"a": self.of_a.note, "b": self.of_b.note},
        }

    def _json(self, entry: ChangeEntry) -> dict[str, Any]:
        finding, miss = entry.finding, entry.miss
        return {
            "pr_key": entry.pr.key,
            "held_back": entry.pr.key in self.held_back,
            "id": finding.id,
            "file": finding.file,
            "start_line": finding.start_line,
            "end_line": finding.end_line,
            "message": finding.message,
            "severity": finding.label.severity,
            "rounds": {"a": entry.a.times, "b": entry.b.times},
            "cause": miss and miss.cause,
            "said_instead": miss and miss.instead and miss.instead.message,
        }


def by_why(entries: Iterable[ChangeEntry]) -> dict[str, list[ChangeEntry]]:
    """The commonest first, and those without a reason last."""
    listed = list(entries)
    counts = Counter(entry.why for entry in listed)
    ordered = sorted(counts, key=lambda why: (not why, -counts[why], why))
    return {why: [entry for entry in listed if entry.why == why] for why in ordered}


def read_changes(
    cache: CaseCache, view: View, a: str, b: str, mask: Mask | None = None, *, comments: bool = True
) -> Flow[Changes]:
    """Pairing the `comments` of the two takes longer than all the rest."""
    workspace = cache.workspace
    known = mask or (yield from learn_mask(workspace))
    explainer, entries = MissExplainer(workspace), list[ChangeEntry]()

    def visit(case: Case) -> None:
        if a != b and {a, b} <= {run.agent for run in case.reviews}:
            found = [
                *golden_entries(case, a, b, view.slice, explainer),
                *(comment_entries(case, a, b, view.slice) if comments else ()),
            ]
            entries.extend(_masked(entry, known) for entry in found)

    analysis = yield from analyse_set(cache, view, agents=[a, b], mask=known, visit=visit)
    pairing = head_to_head(analysis, a, b)
    scored, shared = {one.pr.key for one in analysis.board.prs}, shared_keys(analysis.board, a, b)
    counting = [
        entry
        for entry in entries
        if entry.pr.key in (scored if (entry.kind, entry.why) == ("miss", "failed") else shared)
    ]
    of_a, of_b = (Described(*map(known.text, described(workspace, agent))) for agent in (a, b))
    return Changes(
        pairing,
        sorted(counting, key=lambda entry: severity_order(entry.finding.label.severity)),
        frozenset(held_back_keys(workspace) & scored),
        held_side(workspace, analysis.board.set_name),
        of_a,
        of_b,
        comments,
    )


def _masked(entry: ChangeEntry, mask: Mask) -> ChangeEntry:
    key, miss = entry.pr.key, entry.miss
    if miss and miss.instead:
        miss = miss._replace(instead=mask.finding(miss.instead, key))
    return entry._replace(
        finding=mask.finding(entry.finding, key), why=mask.text(entry.why, key), miss=miss
    )
