"""The keys that change a golden set."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import groupby
from typing import ClassVar

from textual.binding import BindingType

from rbtui.core.errors import RbtuiError
from rbtui.core.golden import proposals
from rbtui.core.labels import CATEGORIES, SEVERITIES, Label
from rbtui.core.mining.routes import Route, routes_of
from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest
from rbtui.core.text import counted, one_line
from rbtui.core.triage.verdicts import BULK
from rbtui.flows.golden import edit
from rbtui.flows.golden.edit import GoldenRow
from rbtui.flows.triage.answers import offered_label
from rbtui.flows.triage.verdicts import Seen, Step, VerdictRecorder
from rbtui.tui.keys import bindings
from rbtui.tui.pages.code_page import CodePage
from rbtui.tui.pages.golden.form import FindingForm
from rbtui.tui.pages.golden.tagging import ask_for_tags
from rbtui.tui.pages.golden.text import badge_of
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.dialogs import Choice, Confirm, Field, Form, Picker, choices

_ADDING = "write mine gather"
_ON_A_FINDING = (
    *("true", "false", "discard", "skip", "reword", "merge", "split_finding"),
    *("severity", "category", "tag", "copy"),
)


def _seen(*rows: GoldenRow) -> Seen:
    return Seen(rows[0].pr.key, golden={row.finding.id: row.entry.membership for row in rows})


class GoldenKeys(CodePage):
    """The subclass says what is selected, and which findings there are."""

    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "true false discard move reword add merge split_finding",
        "skip severity category tag copy accept_all suggest candidate replay write mine gather",
    )

    def selected(self) -> GoldenRow | None:
        raise NotImplementedError

    def selected_pr(self) -> PullRequest | None:
        raise NotImplementedError

    def rows_on(self, pr_key: str) -> Sequence[GoldenRow]:
        raise NotImplementedError

    def proposals(self) -> Sequence[GoldenRow]:
        raise NotImplementedError

    def follow(self, finding_id: str) -> None:
        """Keep the cursor on a finding that a change brought in."""
        raise NotImplementedError

    def applies(self, action: str) -> bool:
        if action in ("accept_all", "suggest"):
            return bool(self.proposals())
        if action in ("move", "candidate", "replay"):
            return (row := self.selected()) is not None and bool(routes_of(row.finding))
        if action == "write":
            return self.selected_pr() is not None
        return action not in _ON_A_FINDING or self.selected() is not None

    def _row(self) -> GoldenRow:
        row = self.selected()
        assert row is not None, "`applies` lets no such key through without one"
        return row

    def subjects(self) -> set[Hashable]:
        row = None if self.blank else self.selected()
        return {(row.finding.id, row.entry.membership)} if row else set()

    def _change(self, seen: Seen, make_step: Callable[[VerdictRecorder], Step]) -> None:
        step = self.workbench.guard.decide(seen, make_step)
        for change in (verdict.change for verdict in step.verdicts):
            if change.kind == "membership" and change.value != "removed":
                self.follow(change.subject)
                break
        self._match([step.pr_key])
        self.redraw()

    def _match(self, pr_keys: Sequence[str]) -> None:
        """With nothing to match, no job starts, which spares the redraw at its end."""
        if keys := [key for key in pr_keys if self.state.cache.summary(key).reviews]:
            self.workbench.judge_in_background(keys)

    def action_true(self) -> None:
        row = self._row()
        self._change(_seen(row), partial(edit.accept, rows=[row], valid=True))

    def action_false(self) -> None:
        row = self._row()
        self._change(_seen(row), partial(edit.accept, rows=[row], valid=False))

    def action_discard(self) -> None:
        row = self._row()
        self._change(_seen(row), partial(edit.discard, rows=[row]))

    def action_copy(self) -> None:
        row = self._row()
        self.workbench.copy(row.pr.key, row.finding)

    def action_severity(self) -> None:
        self._pick_label("severity", SEVERITIES, lambda value: Label(severity=value))

    def action_category(self) -> None:
        self._pick_label("category", CATEGORIES, lambda value: Label(category=value))

    def _pick_label(self, kind: str, values: Sequence[str], label: Callable[[str], Label]) -> None:
        row = self._row()
        self.ask(
            Picker(f"The finding's {kind}", choices(*values), offered_label(row.finding, kind)),
            lambda value: self._change(
                _seen(row), partial(edit.relabel, row=row, label=label(value))
            ),
        )

    def action_tag(self) -> None:
        ask_for_tags(self, self._row())

    def action_reword(self) -> None:
        row = self._row()
        self.ask(
            FindingForm("Edit the finding", self.state.workspace, row.pr, row.finding),
            lambda written: self._change(_seen(row), partial(edit.edit, row=row, written=written)),
        )

    def action_write(self) -> None:
        pr, location = self.selected_pr(), self.diff.location()
        assert pr is not None, "`applies` lets this key through only with a PR"
        lines = self.diff.selection() or (location and (*location, location[1])) or ()
        self.ask(
            FindingForm("Write a golden finding", self.state.workspace, pr, Finding("", *lines)),
            lambda written: self._change(Seen(pr.key), partial(edit.write, pr=pr, finding=written)),
        )

    def action_merge(self) -> None:
        row = self._row()
        others = [other for other in self.rows_on(row.pr.key) if other.finding.id != row.finding.id]
        if not others:
            raise RbtuiError("This PR has no other finding.", "Only findings of one PR can merge.")

        def distance(other: GoldenRow) -> tuple[bool, int]:
            here, there = row.finding, other.finding
            return here.file != there.file, abs((here.start_line or 0) - (there.start_line or 0))

        options = [
            Choice(
                other,
                styled_text.joined(
                    styled_text.badge(badge_of(other), word=False),
                    styled_text.muted(other.finding.short_place),
                    styled_text.line(other.finding.message),
                    gap=" ",
                ),
            )
            for other in sorted(others, key=distance)
        ]

        def merge(other: GoldenRow) -> None:
            self.follow(other.finding.id)
            self._change(_seen(other, row), partial(edit.merge, rows=[other, row]))

        self.ask(Picker("Merge it into which finding? That one's wording stays", options), merge)

    def action_split_finding(self) -> None:
        row = self._row()
        if len(proposals.parts_of(row.finding)) > 1:
            self._change(_seen(row), partial(edit.split, row=row))
            return
        fields = [
            Field("The first issue", one_line(row.finding.message, 2000)),
            Field("The second issue"),
            Field("A third", required=False),
        ]
        self.ask(
            Form("Split the finding", fields, "Each part keeps the lines, labels and evidence."),
            lambda parts: self._change(
                _seen(row), partial(edit.split, row=row, messages=list(filter(None, parts)))
            ),
        )

    def action_accept_all(self) -> None:
        rows = self.proposals()

        def accept(_: bool) -> None:
            done: list[GoldenRow] = []
            try:
                for own in (list(own) for _, own in groupby(rows, lambda row: row.pr.key)):
                    step = partial(edit.accept, rows=own, valid=None, origin=BULK)
                    self.workbench.guard.decide(_seen(*own), step)
                    done += own
            finally:
                if done:
                    of = f" of {len(rows):,}" if len(done) < len(rows) else ""
                    said = f"Accepted {counted(len(done), 'proposal')}{of}"
                    self.workbench.say(styled_text.done(said))
                    self._match(list(dict.fromkeys(row.pr.key for row in done)))
                    self.redraw()

        question = (
            f"Accept {counted(len(rows), 'proposal')} unread? Agents "
            "will be scored on every one. Undo takes them back one PR at a time."
        )
        self.ask(Confirm("Accept all", question), accept)

    def action_add(self) -> None:
        self.offer_actions("Add golden findings", "write" if self.diff.selection() else _ADDING)

    def action_move(self) -> None:
        self.offer_actions("Move the finding", "candidate replay")

    def action_mine(self) -> None:
        self.workbench.act_on_page("guide", "find_faults")

    def action_candidate(self) -> None:
        from rbtui.flows.mining.faults.stored import next_route

        self._take(next_route(self._row()))

    def action_replay(self) -> None:
        from rbtui.flows.mining.faults.stored import find_route

        self._take(find_route(self._row(), "replay"))

    def _take(self, route: Route) -> None:
        from rbtui.flows.mining.faults.stored import take_route

        moved = take_route(self.state.workspace, self._row(), route)
        where = f"commit {route.commit[:8]}" if route.commit else "the replay"
        again = f"{self.workbench.key_for('move')} moves it again"
        self.workbench.say(
            styled_text.done(f"Proposed on {where}"),
            styled_text.muted(again),
        )
        # At once, since the PR that it left may be gone, and the next key is about the new one.
        self.state.adopt(finish(self.state.load()))
        self.workbench.reload()  # which ends any reading of the earlier state
        place = self.workbench.place
        place.pr_key, place.finding_id = moved.pr.key, moved.finding.id
        self.redraw()

    def action_gather(self) -> None:
        from rbtui.flows.golden.gather import gather

        workspace, set_name = self.state.workspace, self.state.view.set_name
        if not (agents := self.state.agents()):
            raise RbtuiError("No agent has results yet.", "Run one, or import its findings.")
        self.ask(
            Picker("Propose whose findings?", choices(*agents)),
            lambda agent: self.workbench.jobs.start(
                "Gathering",
                lambda: gather(workspace, [agent], set_name=set_name),
                lambda done: self._tell(done.lines()),
            ),
        )

    def action_suggest(self) -> None:
        from rbtui.flows.golden.gather import suggest

        keys = list(dict.fromkeys(row.pr.key for row in self.proposals()))
        self.workbench.jobs.start(
            "Suggesting labels",
            lambda: suggest(self.state.workspace, keys, self.state.judge),
            lambda count: self._tell([f"The judge had labels for {counted(count, 'proposal')}."]),
        )

    def _tell(self, lines: Sequence[str]) -> None:
        self.state.workspace.notify("\n".join(lines))
