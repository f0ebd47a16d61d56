"""`rbtui import`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rbtui.cli.agents.prompt_options import prompt_options
from rbtui.cli.common import (
    encoding_option,
    follow,
    json_option,
    open_workspace,
    print_json,
    print_table,
    read_workspace,
    round_option,
    show,
)
from rbtui.cli.reading_options import baseline_option, read_options
from rbtui.core.records import RunKey
from rbtui.core.text import visible_line
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.findings import import_findings
from rbtui.flows.imports.golden import Mode, import_golden
from rbtui.flows.imports.judgments import import_judgments
from rbtui.flows.imports.preview import preview_import
from rbtui.flows.prompts import read_attachment
from rbtui.formats.common.reading import read_stream

_agent_option = click.option(
    "--agent", required=True, metavar="NAME", help="The reviewer: NAME or NAME@CONFIG."
)
_SOURCE_OPTIONS = (
    click.argument("path", type=click.Path(allow_dash=True, path_type=Path)),
    click.option("--pr", metavar="KEY", help="The PR, where the file and its name do not say."),
    click.option(
        "--author",
        "authors",
        multiple=True,
        metavar="LOGIN",
        help="Only this author's comments. Repeatable.",
    ),
    click.option(
        "--keep-all",
        is_flag=True,
        help="Also keep scanners' findings outside the change, and comments on the whole PR.",
    ),
    click.option(
        "--root",
        default="",
        metavar="FOLDER",
        help="Where the reviewer saw the repository; if relative, the subfolder that it ran in.",
    ),
    read_options,
    click.option("--dry-run", is_flag=True, help="Show the findings, and store nothing."),
    json_option,
)


def _source_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SOURCE_OPTIONS):
        command = option(command)
    return command


def _source(path: Path, **options: Any) -> Source:
    if str(path) == "-":
        return Source(Path("stdin"), data=read_stream(sys.stdin.buffer, "stdin"), **options)
    return Source(path, **options)


def _show_lines(lines: list[str]) -> None:
    show("\n".join(map(visible_line, lines)))


def _preview(source: Source, as_json: bool, **how: bool) -> None:
    preview = follow(preview_import(read_workspace(), source, **how))
    if as_json:
        print_json(preview.as_json())
        return
    if columns := preview.columns():
        print_table(list(columns), zip(*columns.values(), strict=True))
    _show_lines(preview.lines())


@click.group("import")
def import_group() -> None:
    """Bring in benchmarks, findings and judgments.

    An import stores everything or nothing, changes nothing the second time, and uses no network.
    """


@import_group.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--set", "set_name", metavar="NAME", help="The name of the set that it becomes.")
@click.option("--results", metavar="NAME", help="Martian's judge folder.  [default: the first]")
@click.option("--replace", is_flag=True, help="Overwrite the findings of another judge folder.")
@encoding_option
def bench(
    folder: Path, set_name: str | None, results: str | None, replace: bool, encoding: str | None
) -> None:
    """Import a ReviewBench, Martian or AACR folder."""
    flow = import_bench(open_workspace(), folder, set_name, results, replace, encoding)
    _show_lines(follow(flow).lines())


@import_group.command()
@_agent_option
@round_option
@_source_options
@baseline_option
@click.option("--join", is_flag=True, help="Take a PR's files in a round as parts of one review.")
@click.option("--replace", is_flag=True, help="Overwrite other findings of this PR and round.")
@click.option("--merge-authors", is_flag=True, help="Treat all authors of comments as one agent.")
@click.option(
    "--silent-is-clean",
    is_flag=True,
    help="Record that the reviewer found nothing in the PRs on which it posted nothing.",
)
@click.option("--set", "set_name", metavar="NAME", help="The set that --silent-is-clean covers.")
@prompt_options
def findings(
    agent: str,
    prompt: Path | None,
    note: str | None,
    round_: int,
    replace: bool,
    merge_authors: bool,
    silent_is_clean: bool,
    set_name: str | None,
    dry_run: bool,
    as_json: bool,
    **source: Any,
) -> None:
    """Import a reviewer's findings.

    PATH is a file, a folder, or - for stdin. The format is detected: a Markdown review, GitHub
    or GitLab comments, SARIF, a scanner's own report, a spreadsheet or JSON records. Comments by
    several authors become the agents NAME@LOGIN.

    Files and folders in PATH with names like round-2 or run2 are stored as those rounds. --round
    then moves them up, so that the lowest has that number.
    """
    if set_name and not silent_is_clean:
        raise click.UsageError("--set is only used with --silent-is-clean.")
    attachment = read_attachment(prompt, note)
    if dry_run:
        _preview(_source(**source), as_json, allow_empty=silent_is_clean)
        return
    flow = import_findings(
        open_workspace(),
        _source(**source),
        RunKey(agent, round_),
        replace=replace,
        merge_authors=merge_authors,
        silent_is_clean=silent_is_clean,
        set_name=set_name,
        attachment=attachment,
    )
    done = follow(flow)
    print_json(done.as_json()) if as_json else _show_lines(done.lines())


@import_group.command()
@_source_options
@click.option("--add", is_flag=True, help="Add to the golden findings that a PR has.")
@click.option("--replace", is_flag=True, help="Overwrite those that were imported before.")
@click.option("--propose", is_flag=True, help="Store them as proposals, which are not scored.")
@click.option("--producer", default="", metavar="NAME", help="Who wrote those that name nobody.")
def golden(
    add: bool,
    replace: bool,
    propose: bool,
    producer: str,
    dry_run: bool,
    as_json: bool,
    **source: Any,
) -> None:
    """Import golden findings.

    PATH is in any format of `import findings`. They are true, unless a field such as `verdict`,
    `status` or `false positive` says otherwise.
    """
    if replace and (add or propose):
        raise click.UsageError("--replace cannot be used with --add or --propose.")
    if dry_run:
        _preview(_source(**source), as_json, golden=True)
        return
    mode: Mode = "propose" if propose else "add" if add else "replace" if replace else "new"
    done = follow(import_golden(open_workspace(), _source(**source), mode, producer))
    print_json(done.as_json()) if as_json else _show_lines(done.lines())


@import_group.command()
@click.argument("file", type=click.Path(path_type=Path))
@_agent_option
@round_option
@click.option("--judge", required=True, metavar="NAME", help="A name for the judge that made them.")
@click.option(
    "--exclude-producer",
    multiple=True,
    metavar="PREFIX",
    help="As it was given to that judge.  [default: from results.json beside FILE]",
)
@click.option("--replace", is_flag=True, help="Overwrite other findings or judgments.")
@encoding_option
def judgments(
    file: Path,
    agent: str,
    round_: int,
    judge: str,
    exclude_producer: tuple[str, ...],
    replace: bool,
    encoding: str | None,
) -> None:
    """Import ReviewBench's results.details.json as a named judge's judgments."""
    flow = import_judgments(
        open_workspace(),
        file,
        RunKey(agent, round_),
        judge,
        exclude_producers=exclude_producer,
        replace=replace,
        encoding=encoding,
    )
    _show_lines(follow(flow).lines())
