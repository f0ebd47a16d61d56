"""`rbtui models use`."""

from pathlib import Path
from typing import Any

import click

from rbtui.cli.common import json_option, open_workspace, print_json, print_table, say, show
from rbtui.flows.judges.chat import ChatChange, ChatSettings, changed_settings, save_chat_settings
from rbtui.judge.backends.local import can_use_gpu


@click.command()
@click.argument("model", required=False)
@click.option(
    "--server",
    "servers",
    metavar="URL",
    multiple=True,
    help="An OpenAI-compatible server that runs MODEL. Repeatable.",
)
@click.option(
    "--allow-remote",
    is_flag=True,
    help="Let findings and code go to these servers on other machines.",
)
@click.option(
    "--threads", type=click.IntRange(0, 1024), metavar="N", help="CPU threads; 0 is every core."
)
@click.option(
    "--gpu-layers", type=click.IntRange(-1, 9999), metavar="N", help="Layers on the GPU; -1 is all."
)
@click.option(
    "--context",
    type=click.IntRange(512, 2**20),
    metavar="N",
    help="Tokens in one question, at most.",
)
@click.option(
    "--parallel",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Questions sent to the servers at once.",
)
@click.option(
    "--rubric",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Your own rules for validity and severity.",
)
@click.option("--default-rubric", is_flag=True, help="Return to the built-in rubric.")
@click.option("--print-rubric", is_flag=True, help="Print the rubric in use.")
@click.option("--force/--no-force", default=None, help="Let the model judge without qualifying.")
@click.option("--reset", is_flag=True, help="Forget the earlier choices first.")
@json_option
def use(print_rubric: bool, as_json: bool, **options: Any) -> None:
    """Choose the chat model of the full judge, for this workspace.

    MODEL is an installed model's name or a GGUF file. With --server it is the model's name there,
    which a server with one model does not need. What you leave out stays as it was, and the
    settings are printed.
    """
    change = ChatChange(**options)
    if change.allow_remote and not change.servers:
        raise click.UsageError("--allow-remote goes with the --server that it allows.")
    if change.rubric and change.default_rubric:
        raise click.UsageError("Give --rubric or --default-rubric, not both.")
    workspace = open_workspace()
    settings = changed_settings(workspace, change)
    if settings.servers and {change.threads, change.gpu_layers} != {None}:
        raise click.UsageError("Set threads and GPU layers on the server itself.")
    if change.parallel and not settings.servers:
        raise click.UsageError("--parallel is for servers.")
    save_chat_settings(workspace, settings)

    if print_rubric:
        show(settings.rubric)
    elif as_json:
        print_json(_shown(settings))
    else:
        rows = (
            [name.replace("_", " "), _in_words(value)] for name, value in _shown(settings).items()
        )
        print_table(["Setting", "Value"], rows)
    if change.gpu_layers and not can_use_gpu():
        say("This llama-cpp-python was built without GPU support, so the model runs on the CPU.")
    if (change.model or change.servers or change.rubric) and not settings.force:
        say("Next, `rbtui models check full` measures it, and `rbtui judge --judge full` uses it.")


def _shown(settings: ChatSettings) -> dict[str, object]:
    return {
        "model": settings.model or None,
        "servers": list(settings.servers),
        "parallel_requests": settings.parallel,
        "token_probabilities": settings.abilities.probabilities,
        "threads": settings.threads,
        "gpu_layers": settings.gpu_layers,
        "context": settings.context,
        "own_rubric": bool(settings.own_rubric),
        "forced": settings.force,
    }


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return "not set" if value is None else str(value)
