"""Making and changing sets of PRs."""

from collections.abc import Sequence

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.names import with_replay_mark
from rbtui.core.text import counted
from rbtui.flows.prs import sets
from rbtui.tui.pages.page import Page
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.checklist import Checklist
from rbtui.tui.widgets.dialogs import Choice, Confirm, Field, Form


class SetKeys(Page):
    def action_new_set(self) -> None:
        def named(values: list[str]) -> None:
            sets.check_set_name(name := values[0])
            if name in self.state.workspace.store.sets.names():
                raise RbtuiError(f"There is a set named {name!r} already.", "Choose another name.")
            self.edit_set(name)

        intro = "A leaderboard is over one set. Next you tick its PRs."
        self.ask(Form("Make a set", [Field("Name", example="smoke")], intro), named)

    def edit_set(self, name: str) -> None:
        workspace = self.state.workspace
        before = workspace.store.sets.members(name)

        def save(ticked: Sequence[str]) -> None:
            # Only what was changed here, since a command may have changed the set meanwhile.
            with workspace.store.transaction():
                added = sets.add_to_set(workspace, name, [k for k in ticked if k not in before])
                gone = sets.remove_from_set(workspace, name, {*before} - {*ticked})
            self.changed(f"Put {counted(added, 'PR')} in {name}, and took {gone:,} out")

        options = [
            Choice(
                pr.key,
                styled_text.joined(
                    styled_text.muted(pr.key), styled_text.line(with_replay_mark(pr, pr.title))
                ),
            )
            for pr in workspace.store.prs.all()
        ]
        self.ask(Checklist(f"The PRs of {name}", options, before), save)

    def choose_set(self, name: str) -> None:
        sets.set_default_set(self.state.workspace, name)
        self.state.next_set = name
        self.changed(f"The default set is now {name}")

    def remove_set(self, name: str) -> None:
        def forget(_: bool) -> None:
            sets.forget_set(self.state.workspace, name)
            self.changed(f"Forgot the set {name}")

        question = f"Forget the set `{name}`? Its PRs and their results stay."
        self.ask(Confirm("Remove a set", question), forget)
