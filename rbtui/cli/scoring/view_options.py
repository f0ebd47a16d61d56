"""The options that choose what a score is over, shared by every command that scores."""

import functools
from collections.abc import Callable
from typing import Any

import click

from rbtui.cli.common import (
    exclude_producer_option,
    judge_only_option,
    judge_option,
    micro_option,
    read_workspace,
    set_option,
)
from rbtui.core.golden.tags import parse_tags
from rbtui.core.labels import CATEGORIES, CONTEXTS, SCOPES, SEVERITIES, UNCLASSIFIED, parse_severity
from rbtui.core.prs.sizes import SIZES
from rbtui.core.scoring.metrics import COLUMNS
from rbtui.core.scoring.outcomes import UNKNOWN, Slice
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View
from rbtui.flows.scoring.slices import check_tags


def typed_column(name: str) -> str:
    """Takes `grounded-recall` and `grounded_f1` too."""
    return name.lower().replace("-", "_").removesuffix("1")


class _ColumnChoice(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(typed_column(str(value)), param, ctx)


def _filter(flag: str, choices: tuple[str, ...], what: str) -> Callable[[Any], Any]:
    return click.option(
        flag,
        multiple=True,
        type=click.Choice(choices, case_sensitive=False),
        metavar=flag[2:].upper(),
        help=f"Only {what}: {', '.join(choices)}. Repeatable.",
    )


_OPTIONS = (
    set_option,
    judge_option,
    _filter("--severity", ("critical", *SEVERITIES, UNKNOWN), "findings of this severity"),
    _filter("--category", (*CATEGORIES, UNCLASSIFIED), "findings in this category"),
    _filter("--scope", SCOPES, "findings of this scope"),
    _filter("--context", CONTEXTS, "findings that need this context"),
    click.option(
        "--tag",
        multiple=True,
        metavar="TAG",
        help="Only golden findings with this tag. Repeatable.",
    ),
    _filter("--size", SIZES, "PRs of this size"),
    click.option(
        "--language", multiple=True, metavar="NAME", help="Only PRs in this language. Repeatable."
    ),
    click.option(
        "--beta",
        type=click.FloatRange(0, 1000, min_open=True),
        default=1.0,
        metavar="B",
        help="The β of Fβ: above 1 favours recall.  [default: 1]",
    ),
    micro_option,
    click.option(
        "--rank-by",
        type=_ColumnChoice(COLUMNS),
        default="grounded_f",
        metavar="COLUMN",
        help=f"One of {', '.join(COLUMNS)}.  [default: grounded_f]",
    ),
    click.option("--shared", is_flag=True, help="Only the PRs that every run reviewed."),
    judge_only_option,
    exclude_producer_option,
)


def view_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes the command `cache` and `view` in their place."""

    @functools.wraps(command)
    def with_view(**given: Any) -> None:
        take = given.pop
        severities = tuple(parse_severity(word) or UNKNOWN for word in take("severity"))
        typed = take("tag")
        if not (tags := parse_tags(*typed)) and typed:
            raise click.UsageError("--tag is empty.")
        view = View(
            set_name=take("set_name"),
            slice=Slice(severities, take("category"), take("scope"), take("context"), tags=tags),
            languages=take("language"),
            sizes=take("size"),
            beta=take("beta"),
            micro=take("micro"),
            rank_by=take("rank_by"),
            shared_only=take("shared"),
        )
        workspace = read_workspace()
        workspace.find_set(view.set_name)
        cache = CaseCache(
            workspace,
            take("judge"),
            judge_only=take("judge_only"),
            exclude_producers=take("exclude_producer"),
        )
        check_tags(cache, view)
        command(cache=cache, view=view, **given)

    decorated: Callable[..., None] = with_view
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
