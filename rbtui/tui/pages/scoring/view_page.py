"""The keys and menus that change what the leaderboard is over, and the line that shows it."""

from dataclasses import replace
from functools import partial
from typing import Any

from textual.content import Content

from rbtui.core.golden.tags import UNTAGGED
from rbtui.core.labels import CATEGORIES, CONTEXTS, SCOPES, SEVERITIES, UNCLASSIFIED
from rbtui.core.prs.sizes import SIZES
from rbtui.core.text import counted
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.slices import tags_in
from rbtui.flows.workspace import choose_set
from rbtui.tui.pages.page import Page
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part
from rbtui.tui.widgets.dialogs import Choice, Picker, choices, way

_BETAS = (1.0, 2.0, 4.0, 0.25, 0.5)
_ALL = "all"


def after(values: tuple[Any, ...], current: object) -> Any:
    return values[(values.index(current) + 1) % len(values)] if current in values else values[0]


class ViewPage(Page):
    def __init__(self) -> None:
        super().__init__()
        self.choices = Bar(id="heading")

    @property
    def board(self) -> Leaderboard:
        assert self.state.board is not None
        return self.state.board

    def draw_choices(self, board: Leaderboard) -> None:
        view = board.view

        def choice(action: str, label: str, value: str, changed: bool, key: bool = False) -> Part:
            shown = styled_text.line(value, "bold $text-accent" if changed else "bold")
            typed = styled_text.line(self.workbench.key_for(action) * key, styled_text.KEY)
            return Part(styled_text.joined(typed, styled_text.muted(label), shown, gap=" "), action)

        only = ", ".join([*view.filters, *(["shared PRs"] if view.shared_only else [])])
        parts = [
            choice("set", "set", board.set_name, False),
            choice("filter", "only" if only else "", only or "all findings", bool(only), key=True),
            choice("beta", "β", f"{view.beta:g}", view.beta != 1, key=True),
            choice("average", "", view.average, view.micro),
        ]
        size = (
            f"{counted(len(board.prs), 'PR')} · "
            f"{counted(board.golden_tp_count, 'true golden finding')}"
        )
        self.choices.show(parts, [Part(styled_text.muted(size))] if not self.narrow else [])

    def change(self, **changes: Any) -> None:
        """The choice shows at once, however large the workspace, and the ranking a frame later."""
        board = self.state.board  # None if the last set went while a dialog was open
        self.state.view = view = replace(self.state.view, **changes)
        if board:
            self.draw_choices(replace(board, view=view))
        self.workbench.after_the_frame(self.redraw)

    def _filter(self, **changes: Any) -> None:
        self.change(slice=replace(self.state.view.slice, **changes))

    def action_filter(self) -> None:
        view, board = self.state.view, self.board
        within = view.slice
        others = ", ".join([*view.languages, *view.sizes, *within.scopes, *within.contexts])
        tags = tags_in(board.prs)
        pick_tag = partial(self._pick_label, "Tag", "tags", (*tags, UNTAGGED))
        ways = [
            way(self.action_filter_category, "category", ", ".join(within.categories) or _ALL),
            way(self._pick_severity, "severity", ", ".join(within.severities) or _ALL),
            way(self._pick_other, "language, size, scope…", others or _ALL),
            *(
                [way(pick_tag, "tag", ", ".join(within.tags) or _ALL)]
                if tags or within.tags
                else []
            ),
            way(self.action_set, "set", board.set_name),
            way(self.action_judge, "judge", board.judge.name),
            way(self.action_average, "macro or micro", view.average),
            way(self.action_shared, "shared PRs only", "yes" if view.shared_only else "no"),
        ]
        self.offer("What to score", ways)

    def action_set(self) -> None:
        def chosen(name: str) -> None:
            choose_set(list(self.state.sets), name, None)  # it may have gone meanwhile
            self.workbench.place.pr_key = None
            self.change(set_name=name)

        self.ask(Picker("Set of PRs", choices(*self.state.sets), self.board.set_name), chosen)

    def action_filter_severity(self) -> None:
        steps = ((), *((severity,) for severity in SEVERITIES))
        self._filter(severities=after(steps, self.state.view.slice.severities))

    def _pick_severity(self) -> None:
        self._pick_label("Severity", "severities", SEVERITIES)

    def action_filter_category(self) -> None:
        self._pick_label("Category", "categories", (*CATEGORIES, UNCLASSIFIED))

    def _pick_label(self, title: str, field: str, values: tuple[str, ...]) -> None:
        current = next(iter(getattr(self.state.view.slice, field)), _ALL)
        picker = Picker(title, choices(_ALL, *values), current)
        self.ask(picker, lambda name: self._filter(**{field: () if name == _ALL else (name,)}))

    def _pick_other(self) -> None:
        state, view = self.state, self.state.view
        plain = replace(
            view, languages=(), sizes=(), slice=replace(view.slice, scopes=(), contexts=())
        )
        languages = sorted({state.cache.summary(key).pr.language for key in state.pr_keys} - {""})
        views = [("", "everything", plain)]
        views += [("language", name, replace(plain, languages=(name,))) for name in languages]
        views += [("size", name, replace(plain, sizes=(name,))) for name in SIZES]
        views += [
            ("scope", name, replace(plain, slice=replace(plain.slice, scopes=(name,))))
            for name in SCOPES
        ]
        views += [
            ("context", name, replace(plain, slice=replace(plain.slice, contexts=(name,))))
            for name in CONTEXTS
        ]
        options = [
            Choice(to, Content.styled(f"{kind:<9}", styled_text.MUTED) + styled_text.line(name))
            for kind, name, to in views
        ]
        self.ask(
            Picker("Score only", options, view),
            lambda to: self.change(languages=to.languages, sizes=to.sizes, slice=to.slice),
        )

    def action_beta(self) -> None:
        self.change(beta=after(_BETAS, self.state.view.beta))

    def action_average(self) -> None:
        self.change(micro=not self.state.view.micro)

    def action_shared(self) -> None:
        self.change(shared_only=not self.state.view.shared_only)

    def action_judge(self) -> None:
        def chosen(name: str) -> None:
            self.state.judge = name
            self.workbench.reload()

        options = []
        for name, has_judged in self.state.judges().items():
            remark = None if has_judged else styled_text.muted("has judged nothing here")
            options.append(Choice(name, styled_text.joined(styled_text.line(name), remark)))
        self.ask(Picker("Show the judgments of", options, self.board.judge.name), chosen)

    def action_judge_only(self) -> None:
        self.state.judge_only = not self.state.judge_only
        self.workbench.reload()
