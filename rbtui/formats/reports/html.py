"""The report as one HTML file, whose policy lets it load and run nothing but itself."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, PER_PR
from rbtui.formats.reports import charts
from rbtui.formats.reports.markup import escaped, prose
from rbtui.formats.reports.model import DOUBTFUL_NOTE, Board, Report
from rbtui.formats.reports.pr_detail import render_counts

_TEMPLATES = Path(__file__).parent / "templates"


def render_boards(boards: Sequence[Board], agents: Sequence[str]) -> list[Markup]:
    macros: Any = _environment().get_template("board.html").module
    # Most charts are the same under every β.
    charts = cache(macros.interval_chart), cache(macros.trade_off_chart)
    return [macros.board_view(board, agents, *charts) for board in boards]


def render_report(report: Report, board_views: Sequence[Markup]) -> Iterator[str]:
    style, script = ((_TEMPLATES / f"report.{kind}").read_text("utf-8") for kind in ("css", "js"))
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    boards = report.boards
    page = _environment().get_template("report.html")
    return page.generate(
        report=report,
        board_views=board_views,
        pr_counts=Markup(render_counts(report.pr_counts)),
        policy=Markup(policy),
        style=Markup(style),
        script=Markup(script),
        severities=list(dict.fromkeys(board.severity for board in boards if board.severity)),
        categories=list(dict.fromkeys(board.category for board in boards if board.category)),
        betas={beta: _weighing(beta) for beta in sorted({b.beta for b in boards}, key=float)},
    )


def _weighing(beta: str) -> str:
    """A β as a reader chooses it."""
    side = "both" if beta == "1" else "precision" if float(beta) < 1 else "recall"
    return f"β {beta}: {side}"


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=lambda text: Markup(prose(text)), naming=_naming)
    environment.globals.update(
        averages=columns.AVERAGES,
        charts=charts,
        doubtful_note=DOUBTFUL_NOTE,
        column_groups=_column_groups,
        meanings=columns.MEANINGS,
        title=columns.title,
    )
    return environment


@cache
def _column_groups(beta: str) -> list[tuple[str, dict[str, str]]]:
    """The leaderboard's two rows of headings. A group says "%" once, if all its columns are so."""
    groups = []
    for group, members in groupby(COLUMNS, lambda column: columns.SPECS[column].group):
        keys = list(members)
        if PER_PR.keys().isdisjoint(keys):
            groups.append((f"{group}, %", {key: columns.heading(key, float(beta)) for key in keys}))
        else:
            titles = {k: columns.title(k, float(beta)) + ", %" * (k not in PER_PR) for k in keys}
            groups.append((group, titles))
    return groups


def _shown(value: object) -> object:
    """Every value, on its way into the page, is escaped, with controls and bidi made visible.

    So the templates' long loops can turn autoescaping off, which would copy each value again.
    """
    return value if isinstance(value, (int, Markup)) else _escaped(str(value))


@lru_cache(maxsize=8192)
def _escaped(text: str) -> Markup:
    return Markup(escaped(text))


def _naming(text: str, agents: Sequence[str]) -> Markup:
    """Sets off agents' names, which may be ordinary words."""
    names = "|".join(map(re.escape, sorted(agents, key=len, reverse=True))) or "(?!)"
    parts = enumerate(re.split(rf"(?<![\w@-])({names})(?![\w@-])", text))
    return Markup("").join(
        Markup("<em>{}</em>").format(_escaped(part)) if index % 2 else _escaped(part)
        for index, part in parts
    )
