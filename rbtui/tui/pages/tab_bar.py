"""The tabs at the top of every page."""

from collections.abc import Iterator

from textual.content import Content

from rbtui.tui.context import WorkbenchContext
from rbtui.tui.page_registry import PageSpec, tabs
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part

_LEAST_OF_A_JUDGE = len("judge recorded")


def tab_bar(
    workbench: WorkbenchContext, here: PageSpec, judge: str, room: int
) -> tuple[list[Part], list[Part]]:
    """The tabs, and the judge's name. Both are shortened until they fit, and the name gives way."""
    state = workbench.state
    # Where one scan is triaged, the page counts findings, and not questions.
    left = state.questions.count
    alone = state.only_pr if left else None
    if alone and state.cache.summary(alone).pr.kind == "scan":
        left = sum(len(question.members) for question in state.queue)
    waiting = {"triage": left, "golden": state.proposal_count}

    def tab(page: PageSpec, short: bool, after: str = " ") -> Part:
        name, current = page.id, page is here
        key = workbench.key_for(name)
        title = (short and page.short_title) or page.title
        # Without a gap after it, a count is tied to its title, or it would read as the next key.
        before = " " if after or page is not tabs()[0] else ""
        text = Content.assemble(
            (f"{before}{key} ", styled_text.KEY if current else f"bold {styled_text.MUTED}"),
            (title, "bold underline" if current else styled_text.MUTED),
            (f"{after or '·'}{waiting[name]:,}" if waiting.get(name) else "", "$text-warning"),
            after,
        )
        shown = text.stylize_before("on $background" if current else "")
        return Part(shown, f"app.page('{name}')")

    def layouts() -> Iterator[list[Part]]:
        brand = Part(Content.styled("rbtui ", "bold $text-accent"))
        yield [brand, *(tab(page, False) for page in tabs())]
        yield [tab(page, page is not here) for page in tabs()]
        yield [tab(page, True) for page in tabs()]
        yield [tab(page, True, "") for page in tabs()]

    name = styled_text.line(judge, "bold")
    named = styled_text.joined(styled_text.muted("judge"), name, gap=" ") if judge else name
    least = min(named.cell_length, _LEAST_OF_A_JUDGE)
    for parts in layouts():
        if (spare := room - sum(part.content.cell_length for part in parts) - 1) >= least:
            return parts, [Part(named.truncate(spare, ellipsis=True))]
    return parts, [Part(name.truncate(spare, ellipsis=True))] if spare > 0 else []
