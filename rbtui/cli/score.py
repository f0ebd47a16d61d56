"""`rbtui score`."""

import click

from rbtui.cli.common import json_option, print_json, print_table, say, show
from rbtui.cli.view_options import view_options
from rbtui.core import columns
from rbtui.core.metrics import COLUMNS
from rbtui.flows.casebook import Casebook
from rbtui.flows.results import Leaderboard, Row, View, leaderboard
from rbtui.flows.workspace import Workspace

_LEGEND = (
    "G grounded, A augmented; P precision, R recall, in percent. ± is the deviation over rounds. "
    "A range holds every outcome of what is pending."
)


@click.command()
@view_options
@json_option
def score(book: Casebook, view: View, as_json: bool) -> None:
    """Print the leaderboard."""
    board = leaderboard(book, view)
    if as_json:
        print_json([board.row_json(row) for row in board.rows])
        say("\n".join([board.heading, *board.warnings]))
    else:
        print_board(board)


def print_leaderboard(workspace: Workspace, set_name: str | None = None) -> None:
    """A set's default view."""
    print_board(leaderboard(Casebook(workspace), View(set_name)))


def print_board(board: Leaderboard) -> None:
    view = board.view
    show(f"{board.heading} · ranked by {columns.title(view.rank_by, view.beta)}")
    if not board.rows:
        say("No agent has reviewed this set. Use `rbtui run` or `rbtui import findings`.")
        return
    titles = [columns.title(column, view.beta, short=True) for column in COLUMNS]
    headers = ["#", "Agent", "Rounds", *titles, "Pending", "Checked"]
    print_table(
        headers, (_cells(board, row) for row in board.rows), right={0, *range(2, len(headers))}
    )
    show("\n".join(["", _LEGEND, *board.warnings]))


def _cells(board: Leaderboard, row: Row) -> list[object]:
    cells = {column: board.cell(row, column) for column in COLUMNS}
    ranked_by = board.view.rank_by
    if (deviation := row.spread(ranked_by)) is not None:
        cells[ranked_by] += f" ±{columns.figure(ranked_by, deviation)}"
    checked = columns.UNDEFINED if row.checked_share is None else f"{row.checked_share:.0%}"
    return [
        row.rank or columns.UNDEFINED,
        row.agent,
        len(row.runs),
        *cells.values(),
        row.pending_count,
        checked,
    ]
