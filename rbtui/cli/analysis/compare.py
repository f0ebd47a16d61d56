"""`rbtui compare`."""

import math
from typing import Any

import click

from rbtui.cli.common import FAILED_GATE, follow, json_option, print_json, say, show
from rbtui.cli.scoring.view_options import typed_column, view_options
from rbtui.cli.sections import all_option, print_sections
from rbtui.core.labels import SEVERITIES, parse_severity
from rbtui.core.scoring.metrics import COLUMNS, PER_PR
from rbtui.flows.analysis.changes.read import read_changes
from rbtui.flows.analysis.changes.sections import change_sections, changes_markdown
from rbtui.flows.analysis.changes.summary import summary_sentences
from rbtui.flows.analysis.gate.checks import Threshold, run_gate
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View


class _Threshold(click.ParamType):  # type: ignore[type-arg]  # generic only in later clicks
    name = "COLUMN=VALUE"

    def __init__(self, at_least: bool) -> None:
        self._at_least = at_least

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> Threshold:
        name, _, text = (part.strip() for part in str(value).partition("="))
        column = typed_column(name)
        if column not in COLUMNS:
            self.fail(f"{name!r} is not one of: {', '.join(COLUMNS)}.", param, ctx)
        is_count = column in PER_PR
        try:
            limit = float(text[:-1]) / 100 if text.endswith("%") and not is_count else float(text)
        except ValueError:
            limit = math.nan
        if not (math.isfinite(limit) and limit >= 0 and (is_count or limit <= 1)):
            example = f"{column}=1.5" if is_count else f"{column}=0.6 or {column}=60%"
            self.fail(f"{text!r} is no limit for {column}. Write {example}.", param, ctx)
        return Threshold(column, limit, self._at_least)


@click.command()
@click.argument("a")
@click.argument("b")
@view_options
@click.option("--gate", is_flag=True, help="Exit with 3 if A is worse than B, or may be far worse.")
@click.option(
    "--min",
    "floors",
    type=_Threshold(at_least=True),
    multiple=True,
    help="Gate, and require this of A, such as grounded_recall=60%. Repeatable.",
)
@click.option(
    "--max",
    "ceilings",
    type=_Threshold(at_least=False),
    multiple=True,
    help="Likewise, such as false_alarms_per_pr=1.5.",
)
@click.option(
    "--no-lost",
    type=click.Choice(("critical", *SEVERITIES), case_sensitive=False),
    is_flag=False,
    flag_value=SEVERITIES[-1],
    metavar="[SEVERITY]",
    help="Gate, and fail if A misses a golden finding that B caught in every round. With a "
    "severity (critical, high, medium or low), only one of that or worse.",
)
@all_option
@click.option(
    "--markdown", is_flag=True, help="Print Markdown, for the next prompt or a CI job's summary."
)
@click.option("--quote-held", is_flag=True, help="In Markdown, quote from held-back PRs too.")
@json_option
def compare(
    a: str,
    b: str,
    cache: CaseCache,
    view: View,
    gate: bool,
    floors: tuple[Threshold, ...],
    ceilings: tuple[Threshold, ...],
    no_lost: str | None,
    limit: int | None,
    markdown: bool,
    quote_held: bool,
    as_json: bool,
) -> None:
    """Say whether agent A is better than B, worse, or too close to call.

    Pairs the same PRs. A is the new version and B the old: catches, misses by cause and noise by
    reason are each listed as gone, kept or new. In CI: `rbtui compare bot@new bot@old --gate`.
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    a, b = map(cache.workspace.find_agent, (a, b))
    is_gate = bool(gate or floors or ceilings or no_lost)
    changes = follow(read_changes(cache, view, a, b, comments=not is_gate))
    pairing, result = changes.pairing, None
    if is_gate:
        result = run_gate(cache, pairing, floors + ceilings, parse_severity(no_lost))
    if as_json:
        why = {"summary": summary_sentences(changes), "changes": changes.as_json()}
        print_json({**pairing.as_json(), **why, "gate": result.as_json() if result else None})
        say("\n".join([pairing.board.heading, *pairing.warnings]))
    elif markdown:
        show(changes_markdown(changes, limit, [result.section()] if result else [], quote_held))
    else:
        show(f"{pairing.board.heading}\n")
        print_sections(change_sections(changes, limit).in_order())
    if result:
        (say if as_json or markdown else show)("\n".join(["", *result.lines()]))
        if result.failures:
            raise click.exceptions.Exit(FAILED_GATE)
