"""The tabs at the top of every page."""

from textual.content import Content

from rbtui.tui.context import WorkbenchContext
from rbtui.tui.page_registry import PageSpec, tabs
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Part


def tab_parts(
    workbench: WorkbenchContext, here: PageSpec, room: int, *, narrow: bool
) -> list[Part]:
    """Titles are shortened until they fit, and the bar then leaves out the last tabs."""
    waiting = {"triage": len(workbench.state.queue), "golden": workbench.state.proposal_count}

    def tab(page: PageSpec, short: bool) -> Part:
        name, current = page.id, page is here
        key = workbench.key_for(name)
        title = (short and page.short_title) or page.title
        text = Content.assemble(
            (f" {key} ", styled_text.KEY if current else styled_text.MUTED),
            (title, "bold underline" if current else styled_text.MUTED),
            (f" {waiting[name]:,}" if waiting.get(name) else "", "$text-warning"),
            " ",
        )
        shown = text.stylize_before("on $background" if current else "")
        return Part(shown, f"app.page('{name}')")

    if not narrow:
        brand = Part(Content.styled("rbtui ", "bold $text-accent"))
        return [brand, *(tab(page, False) for page in tabs())]
    parts = [tab(page, page is not here) for page in tabs()]
    fits = sum(part.content.cell_length for part in parts) <= room
    return parts if fits else [tab(page, True) for page in tabs()]
