"""`rbtui models list`, `get` and `add`."""

from pathlib import Path

import click

from rbtui.cli.common import follow, json_option, open_workspace, print_json, print_table, say, show
from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.judges.models import ModelStatus, add_model, get_model, known_models
from rbtui.flows.judges.registry import best_with
from rbtui.flows.workspace import Workspace
from rbtui.judge.models.catalogue import ENCODER
from rbtui.judge.models.folder import MEGABYTE
from rbtui.judge.models.installation import llama_remedy, llama_version


@click.command("list")
@json_option
def list_models(as_json: bool) -> None:
    """List the catalogue, and what is installed."""
    workspace = open_workspace()
    models = known_models(workspace)
    if as_json:
        print_json([_as_json(model) for model in models])
        return
    headers = ["Model", "Kind", "State", "MB", "Licence", "About"]
    print_table(headers, map(_as_row, models), right={3})
    say(f"The model folder is {workspace.models_dir}. MB is the file's size, or the download's.")
    for model in models:
        if model.problem:
            say(model.problem)


@click.command()
@click.argument("name", default=ENCODER)
def get(name: str) -> None:
    """Download a model from its publisher, check its SHA-256 and write its GGUF file.

    Without NAME, gets the encoder of the fast judge. Prints the file's path.
    """
    workspace = open_workspace()
    _announce(workspace, follow(get_model(workspace, name)))


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="The name to install it under.")
@click.option("--replace", is_flag=True, help="Replace an installed model of that name.")
def add(source: Path, name: str | None, replace: bool) -> None:
    """Install a GGUF file, or a folder of BERT, Llama or SmolLM3 safetensors weights.

    Uses no network, and leaves SOURCE as it is. Prints the installed file's path.
    """
    workspace = open_workspace()
    _announce(workspace, follow(add_model(workspace, source, name, replace)))


def _announce(workspace: Workspace, path: Path) -> None:
    kind = next(model.kind for model in known_models(workspace) if model.path == path)
    weaker, better = best_with(encoder=False), best_with(encoder=True)
    if not llama_version():
        say(f"{path.stem} is installed, but llama.cpp, which runs it, is not. {llama_remedy()}")
    elif kind == "chat":
        say(f"{path.stem} is installed. To judge with it: rbtui models use {path.stem}")
    elif path.stem != ENCODER:
        say(
            f"{path.stem} is installed, but the fast judge uses only {ENCODER}, and this is not it."
        )
    elif chosen_judge(workspace) == weaker:
        say(
            f"{ENCODER} is installed. This workspace keeps its judge, `{weaker}`, until you run: "
            f"rbtui judge --judge {better} --set-default"
        )
    else:
        say(f"{ENCODER} is installed, so the {better} judge is ready.")
    show(str(path))


def _as_row(model: ModelStatus) -> list[str]:
    entry = model.entry
    size = model.size or (entry.download_size if entry else None)
    return [
        model.name,
        model.kind,
        "damaged" if model.problem else "installed" if model.path else "absent",
        f"{size / MEGABYTE:,.0f}" if size else "",
        entry.licence if entry else "",
        entry.summary if entry else "Added by hand",
    ]


def _as_json(model: ModelStatus) -> dict[str, object]:
    entry = model.entry
    return {
        "name": model.name,
        "kind": model.kind,
        "installed": model.path is not None and not model.problem,
        "path": str(model.path) if model.path else None,
        "bytes": model.size,
        "sha256": model.sha256,
        "problem": model.problem or None,
        "repository": entry.repository if entry else None,
        "revision": entry.revision if entry else None,
        "licence": entry.licence if entry else None,
        "download_bytes": entry.download_size if entry else None,
    }
