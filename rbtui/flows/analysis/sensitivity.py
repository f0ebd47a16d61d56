"""How the ranking changes with β, and with macro or micro averaging."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rbtui.core.analysis.sections import Grid, Section, listed
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import (
    HEADLINE,
    f_scores,
    mean_of_rounds,
    score_rounds,
    side_by_side,
)
from rbtui.flows.scoring.results import Leaderboard, rescored
from rbtui.flows.scoring.score_rows import ranked

BETAS = (0.25, 0.5, 1.0, 2.0, 4.0)
_AVERAGES = {
    "macro": "Macro: every PR counts the same",
    "micro": "Micro: every finding counts the same",
}


def betas_with(beta: float) -> list[float]:
    return sorted({*BETAS, beta})


def under_betas(board: Leaderboard, betas: Iterable[float]) -> Iterator[Leaderboard]:
    """As `rescored` would give them, but only Fβ is worked out again: a report needs hundreds."""
    rounds = score_rounds(board.counts, micro=board.view.micro, only=HEADLINE)
    membership = board.membership([row.agent for row in board.rows])
    runs = [own.nonzero()[0].tolist() for own in membership]
    for beta in betas:
        scores = f_scores(rounds, beta)
        figures = side_by_side(list(scores.values()))
        by_run, means = figures.estimates(), mean_of_rounds(figures, membership).estimates()
        rows = [
            replace(
                row,
                metrics=row.metrics | {column: means[i][place] for i, column in enumerate(scores)},
                by_round=row.by_round
                | {
                    column: [by_run[run][i] for run in runs[place]]
                    for i, column in enumerate(scores)
                },
            )
            for place, row in enumerate(board.rows)
        ]
        view = replace(board.view, beta=beta)
        yield replace(board, view=view, rows=ranked(rows, view.rank_by))


def sensitivity(board: Leaderboard) -> list[Leaderboard]:
    """The board under each β and average, ranked by the Fβ of its ranking column's family."""
    view = board.view
    column = "augmented_f" if view.rank_by.startswith("augmented") else "grounded_f"
    return [
        rescored(board, replace(view, beta=beta, micro=micro, rank_by=column))
        for micro in (False, True)
        for beta in betas_with(view.beta)
    ]


def sensitivity_json(boards: list[Leaderboard]) -> list[dict[str, Any]]:
    return [board.row_json(row) for board in boards for row in board.rows]


def sensitivity_sections(board: Leaderboard, boards: list[Leaderboard]) -> list[Section]:
    column = boards[0].view.rank_by
    sections = [
        Section(
            "Does the ranking depend on the settings?",
            [_sentence(boards)],
            notes=[
                f"Each cell is a rank and a {column.partition('_')[0]} Fβ. A β below 1 favours "
                "precision, and one above 1 favours recall."
            ],
        )
    ]
    for average, title in _AVERAGES.items():
        own = [each for each in boards if each.view.average == average]
        cells = [
            {r.agent: f"{each.cell(r, column)} #{r.rank or columns.UNDEFINED}" for r in each.rows}
            for each in own
        ]
        headers = ["Agent", *(f"β {each.view.beta:g}" for each in own)]
        rows = [[row.title, *(of[row.agent] for of in cells)] for row in board.rows]
        sections.append(Section(title, grid=Grid(headers, rows)))
    return sections


def _sentence(boards: list[Leaderboard]) -> str:
    leads: dict[str, list[Leaderboard]] = defaultdict(list)
    for board in boards:
        leads[listed([row.title for row in board.rows if row.rank == 1])].append(board)
    if "" in leads:
        return "No agent is ranked."
    if len(leads) > 1:
        parts = [f"{leader} with {_settings(where)}" for leader, where in leads.items()]
        return f"First place depends on them: {'; '.join(parts)}."
    orders = {tuple((row.agent, row.rank) for row in board.rows) for board in boards}
    rest = "and so does the rest of the order" if len(orders) == 1 else "though others move"
    return f"First place stays with {next(iter(leads))} under all {len(boards)} settings, {rest}."


def _settings(boards: list[Leaderboard]) -> str:
    betas = {
        average: ", ".join(f"{b.view.beta:g}" for b in boards if b.view.average == average)
        for average in _AVERAGES
    }
    if betas["macro"] == betas["micro"]:
        return f"β {betas['macro']}"
    return " and ".join(f"{average} β {values}" for average, values in betas.items() if values)
