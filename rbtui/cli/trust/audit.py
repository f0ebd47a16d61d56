"""`rbtui audit`, `rbtui questions` and `rbtui answer`."""

import shlex
import sys
from functools import partial
from pathlib import Path

import click

from rbtui.cli.common import (
    encoding_option,
    follow,
    json_option,
    judge_option,
    micro_option,
    open_workspace,
    print_json,
    say,
    say_if_outdated,
    set_option,
    show,
)
from rbtui.cli.sections import print_sections
from rbtui.core.prs.names import shown_title
from rbtui.core.text import counted
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.trust.audit import worded
from rbtui.flows.trust.audit_results import progress_sentence, results_json, results_section
from rbtui.flows.trust.question_files import (
    ASKS,
    next_questions,
    question_json,
    question_texts,
    save_answers,
    write_questions,
)
from rbtui.flows.trust.sample import draw, own_seed
from rbtui.flows.trust.second_opinion import second_opinion
from rbtui.formats.common.reading import read_file, read_stream
from rbtui.formats.trust.answer_files import read_answers
from rbtui.tui.launch import open_workbench

_COMPARE = "`rbtui agreement {} {}` compares the two opinions, and --triage settles the disputes."
_second_opinion_option = click.option(
    "--second-opinion",
    "of",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="Ask about what NAME, or anybody else, has decided.",
)


@click.command()
@set_option
@judge_option
@_second_opinion_option
@click.option("--results", is_flag=True, help="Print the estimates; ask nothing.")
@micro_option
@json_option
def audit(
    set_name: str | None,
    judge: str | None,
    of: str | None,
    results: bool,
    micro: bool,
    as_json: bool,
) -> None:
    """Answer a blind sample, and get estimates from it.

    Asks whether findings are true and whether they match, without the judge's answer or the
    agent's name. It says when you may stop, and you can go on later.
    """
    if of is not None and (results or as_json):
        raise click.UsageError("The results of a second opinion are in `rbtui agreement A B`.")
    workspace = open_workspace()
    view = View(workspace.find_set(set_name), micro=micro)
    if of is not None:
        of = second_opinion(workspace, of).of
        open_workbench(workspace, "audit", set_name=view.set_name, judge=judge, second_opinion=of)
        say(_COMPARE.format(shlex.quote(of) if of else "NAME", shlex.quote(workspace.author)))
        return
    if not (results or as_json):
        open_workbench(workspace, screen="audit", set_name=view.set_name, judge=judge)
    say_if_outdated(workspace, judge)
    with workspace.store.snapshot():
        estimates = Estimates(leaderboard(CaseCache(workspace, judge), view))
        if as_json:
            judged = leaderboard(CaseCache(workspace, judge, judge_only=True), view)
            print_json(results_json(estimates, judged))
            return
    show(estimates.board.heading)
    print_sections([results_section(estimates)])
    if not estimates:
        say("Nothing is audited yet. Run `rbtui audit` in a terminal, or `rbtui questions`.")


@click.command()
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many questions."
)
@set_option
@judge_option
@click.option("--agent", "agents", multiple=True, metavar="NAME", help="Only about it. Repeatable.")
@_second_opinion_option
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a CSV file to fill in, or JSON if it ends in .json or .jsonl.",
)
@json_option
def questions(
    limit: int,
    set_name: str | None,
    judge: str | None,
    agents: tuple[str, ...],
    of: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """List the next questions of the blind sample.

    They stay the same until some are answered. `rbtui answer` takes the answers in.
    """
    if of is not None and agents:
        raise click.UsageError("--agent cannot be used with --second-opinion.")
    workspace = open_workspace()
    view, seed = View(workspace.find_set(set_name)), own_seed(workspace)
    with workspace.store.snapshot():
        agents = tuple(map(workspace.find_agent, agents))
        cache = CaseCache(workspace, judge)
        if of is None:
            estimates = Estimates(leaderboard(cache, view))
            word = partial(worded, seed=seed)
            asked = follow(next_questions(cache, draw(estimates, seed, agents), word, limit))
            progress = (
                progress_sentence(estimates, names=False) if asked else "No question is left."
            )
        else:
            second = second_opinion(workspace, of, to_hand_over=True)
            drawn = follow(second.draw(cache, cache.find_set(set_name), seed))
            asked = follow(next_questions(cache, drawn, second.worded, limit))
            progress = second.progress(len(drawn))
    if out:
        write_questions(workspace, asked, out, as_json)
        then = f"rbtui answer {out}" + " --by NAME" * (of is not None)
        say(f"Wrote {counted(len(asked), 'question')}. Fill in `answer`, then: {then}")
    elif as_json:
        print_json(list(map(question_json, asked)))
    for question in () if out or as_json else asked:
        golden, findings = question_texts(question)
        show(f"{question.id} · {shown_title(question.pr)}\n{ASKS[question.kind]}")
        show(f"Golden: {golden}\n{findings}\n" if golden else f"{findings}\n")
    say(progress)


@click.command()
@click.argument("file", type=click.Path(allow_dash=True, dir_okay=False))
@click.option("--by", "author", metavar="NAME", help="Who answered, if it was not you.")
@encoding_option
def answer(file: str, author: str | None, encoding: str | None) -> None:
    """Save answers to the blind sample's questions.

    FILE is JSON Lines or a spreadsheet with `id` and `answer`, or - for stdin. An answer is true or
    false, or the numbers of the candidates that are the golden issue. A blank one is left open.
    """
    if author is not None and not (author := author.strip()):
        raise click.UsageError("--by needs a name.")
    name = "stdin" if file == "-" else file
    data = read_stream(sys.stdin.buffer, name) if file == "-" else read_file(Path(file))
    workspace = open_workspace()
    receipt = follow(save_answers(workspace, read_answers(data, name, encoding), author))
    others = {"given before": receipt.repeated, "left blank": receipt.blank}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    show(f"Saved {counted(receipt.saved, 'answer')}{rest}.")
    if receipt.second_opinions:
        say(_COMPARE.format("NAME", shlex.quote(author or workspace.author)))
    if receipt.saved:
        with workspace.store.snapshot():
            cache = CaseCache(workspace)
            sets = [
                n for n, keys in cache.sets.items() if not set(keys).isdisjoint(receipt.pr_keys)
            ]
            boards = {name: leaderboard(cache, View(name)) for name in sets}
        for name, board in boards.items():
            save_snapshot(cache, name, "triaged")
            if not receipt.second_opinions:
                say(f"{name}: " * (len(sets) > 1) + progress_sentence(Estimates(board)))
