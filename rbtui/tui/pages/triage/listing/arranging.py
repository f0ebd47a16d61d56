"""Filtering, grouping, sorting and selecting on the triage page."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from textual import events, on
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input

from rbtui.core.errors import RbtuiError
from rbtui.core.triage.query import Query
from rbtui.core.triage.query_help import Completion, completions, why_nothing
from rbtui.flows.triage.listing.arranged import GROUPINGS, SORTS, Item, Listing, RowGroup
from rbtui.flows.triage.queue import QueueQuestion
from rbtui.tui.keys import bindings
from rbtui.tui.pages.triage.base import TriageBase
from rbtui.tui.pages.triage.listing import cells
from rbtui.tui.pages.triage.listing.query_input import QueryInput
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.bars import Bar, Part, hint
from rbtui.tui.widgets.table import Table

# When this many lines in a row are gone from a benchmark's queue, it is another queue.
_FOLLOWED = 50


class ListActions(TriageBase):
    """Subclasses place `table`, `query_input` and `query_hints` in their body."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("group_by tick", "select_all") + bindings(
        "decided", "sort left right"
    )

    def __init__(self) -> None:
        super().__init__()
        self.table: Table[Item] = Table(id="queue", steady=True)
        self.query_input, self.query_hints = QueryInput(self._completions), Bar(id="query-hints")
        self._look: object = None
        self._from_the_top = False
        self._has_matched = False  # the present filter, at some time

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.state)

    @property
    def filtering(self) -> bool:
        return self.has_class("-filtering")

    def question(self) -> QueueQuestion | None:
        item = self.table.current
        return None if isinstance(item, RowGroup) else item

    def group(self) -> RowGroup | None:
        """The one whose heading is selected."""
        item = self.table.current
        return item if isinstance(item, RowGroup) else None

    def bulk_rows(self) -> list[QueueQuestion]:
        """The ticked rows, or else the selected group's. Empty when one row is selected."""
        if self.listing.ticked:
            return list(filter(self.listing.is_ticked, self.listing.rows))
        return group.rows if (group := self.group()) else []

    def selection(self) -> list[QueueQuestion]:
        question = self.question()
        return self.listing.narrowed(self.bulk_rows()) or ([question] if question else [])

    def draw_list(self) -> None:
        listing, place, line = self.listing, self.workbench.place, None
        if self.scan:
            listing.group_if_large()
        items = listing.items
        if place.pr_key and place.finding_id:  # after an undo, the question that came back
            line = listing.line_about(place.pr_key, [place.finding_id], place.golden_id)
            if line is None:
                line = listing.line_about(place.pr_key, [place.finding_id], None)
        place.finding_id = None
        if line is None:
            line = 0 if self._from_the_top else self.line_now(self.table.row)
        self._has_matched = bool(items) or (self._has_matched and not self._from_the_top)
        self._from_the_top = False
        # The table keeps what it has drawn for as long as it gets the same columns.
        look = listing.groups, {*listing.opened}, {*listing.ticked}, listing.source.set_severities
        same, self._look = look == self._look, look
        columns = self.table.columns if same else cells.columns(listing, bool(self.scan))
        self.table.show(columns, items, "" if items else self._why_empty())
        self.table.move_to(line)
        self._entitle()

    def line_now(self, start: int) -> int:
        """Where what was drawn on a line is now, or else the first that is left after it."""
        drawn, listing = self.table.items, self.listing
        if drawn is not listing.items:
            end = start + _FOLLOWED if listing.items is self.state.queue and not self.scan else None
            for item in drawn[start:end]:
                if (line := listing.line_of(item)) is not None:
                    return line
        return start

    def advance(self, question: QueueQuestion) -> None:
        """To the line that stood next, wherever the verdict has put it."""
        line, items = self.line_now(self.table.row + 1), self.listing.items
        # Not drawn yet: the page is drawn again straight after.
        self.table.items, self.table.row = items, max(0, min(line, len(items) - 1))

    def _entitle(self) -> None:
        listing = self.listing
        query, size = listing.query, listing.size(listing.rows)
        sorted_by = listing.sort_by and f"sorted by {self._sort_name()}"
        self.table.entitle(
            str(query) or "Queue",
            f"{size:,} {'shown' if query else 'left'}",
            f"{listing.size(self.bulk_rows()):,} selected" if listing.ticked else "",
            f"by {listing.group_by}" if listing.group_by else "",
            sorted_by,
            "" if self.scan else self.state.questions.change,
        )

    def _sort_name(self) -> str:
        by_place = self.listing.sort_by == "name" and not self.listing.group_by
        return "place" if by_place else self.listing.sort_by

    def _why_empty(self) -> str:
        listing = self.listing
        if not listing.query:
            return "Nothing is open."
        if self._has_matched:
            left = listing.size(self.state.queue, whole=True)
            return f"✓ Nothing is left under this filter. Escape shows the {left:,} that are open."
        why = why_nothing(listing.query, listing.findings(listing.unfiltered()))
        return f"{why} Escape clears the filter."

    def marks(self) -> Sequence[Content]:
        top = self.table.scroll_offset.y
        shown = self.table.items[top : top + max(1, self.table.room.height)]
        return cells.legend(self.listing, shown, bool(self.scan))

    def needs_a_row(self, action: str) -> bool:
        return action not in ("search", "decided") and super().needs_a_row(action)

    def applies(self, action: str) -> bool:
        if action in ("left", "right"):
            return bool(self.listing.group_by) and self.focused is self.table
        if action == "match":
            return self.focused is not self.table
        return super().applies(action)

    def key_label(self, name: str) -> str | None:
        if name == "choose" and self.focused is self.table and (group := self.group()):
            return "fold" if group.name in self.listing.opened else "open"
        if self.listing.query.wants_decided:
            if name == "decided":
                return "queue"
            if self.narrow and name in ("group_by", "tick", "select_all"):
                return ""  # the way back comes first
        if name == "select_all" and self.listing.query:
            return "all"
        return {"search": "filter", "tick": "select"}.get(name) or super().key_label(name)

    def draw_keys(self) -> None:
        if self.filtering:
            keys = ("enter", "done"), ("tab", "complete"), ("esc", "clear")
            self._keys.show([hint(*key) for key in keys])
        else:
            super().draw_keys()

    def _arrange(
        self, query: Query | None = None, group_by: str | None = None, sort_by: str | None = None
    ) -> None:
        self.listing.arrange(query, group_by, sort_by)
        self._from_the_top = True
        self.workbench.status = ()
        self.redraw()

    def action_group_by(self) -> None:
        now = GROUPINGS.index(self.listing.group_by)
        self._arrange(group_by=GROUPINGS[(now + 1) % len(GROUPINGS)])

    def action_sort(self) -> None:
        sorts = [sort for sort in SORTS if sort != "count" or self.listing.group_by]
        self._arrange(sort_by=sorts[(sorts.index(self.listing.sort_by) + 1) % len(sorts)])

    def action_decided(self) -> None:
        query = self.listing.query
        self._arrange(query.with_decided(not query.wants_decided))

    def action_tick(self) -> None:
        if (item := self.table.current) is not None:
            self.listing.tick(item.rows if isinstance(item, RowGroup) else [item])
            group = self.group()
            below = group.rows if group and group.name in self.listing.opened else ()
            self.table.move_to(self.table.row + 1 + len(below))
            self.redraw()

    def action_select_all(self) -> None:
        self.listing.tick(self.listing.rows)
        self.redraw()

    def fold(self, group: RowGroup, opened: bool) -> None:
        """Opening goes to its first row, and folding to its heading."""
        self.listing.fold(group.name, opened)
        self.table.items = self.listing.items
        self.table.row = (self.listing.line_of(group) or 0) + opened
        self.redraw()

    def action_left(self) -> None:
        above = reversed(self.table.items[: self.table.row + 1])
        if group := next((item for item in above if isinstance(item, RowGroup)), None):
            self.fold(group, False)

    def action_right(self) -> None:
        if group := self.group():
            self.fold(group, True)

    def action_search(self) -> None:
        """In the list it filters, and in the other panes it searches."""
        if self.focused not in (None, self.table):
            super().action_search()
            return
        self.add_class("-filtering")
        self.query_input.edit(f"{self.listing.query} ".lstrip())
        self.redraw()
        self.set_focus(self.query_input)
        self._draw_query_hints()

    def action_escape(self) -> None:
        """It takes back one thing at a time: the ticks, and then the filter."""
        elsewhere = self.has_class("-zoomed") or self.has_class("-searching")
        if self.awaited or elsewhere or self._position() is not None:
            super().action_escape()
        elif self.listing.ticked and not self.filtering:
            self.listing.ticked = set()
            self.redraw()
        elif self.listing.query or self.filtering:
            self._end_filtering()
            self._arrange(Query())
        else:
            super().action_escape()

    def _completions(self, typed: str) -> list[Completion]:
        listing = self.listing
        return completions(typed, listing.findings(listing.unfiltered()))

    def _typed_query(self) -> Query | RbtuiError:
        try:
            return Query.parse(self.query_input.value)
        except RbtuiError as error:
            return error

    def _draw_query_hints(self, finished: bool = False) -> None:
        """What is still being typed is no mistake while it can be completed."""
        typed, said = self._typed_query(), self.query_input.offers()
        if isinstance(typed, RbtuiError) and (finished or not said):
            said = styled_text.line(f"✗ {typed}", styled_text.TONES["error"])
        self.query_hints.show([Part(said)])

    @on(Input.Changed, "#query")
    def _query_typed(self) -> None:
        if self.filtering:
            with self.workbench.reporting():  # a message, which `on_event` does not see
                typed = self._typed_query()
                if isinstance(typed, Query) and typed.terms != self.listing.query.terms:
                    self._arrange(typed)
                self._draw_query_hints()

    @on(Input.Submitted, "#query")
    def _query_finished(self) -> None:
        if isinstance(self._typed_query(), RbtuiError):
            self._draw_query_hints(finished=True)
        else:
            self._end_filtering()
            self.workbench.redraw()

    def _end_filtering(self) -> None:
        if self.filtering:
            self.set_focus(self.table)
            self.remove_class("-filtering")

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if event.widget is self.query_input and self.focused is not self.query_input:
            self.remove_class("-filtering")
