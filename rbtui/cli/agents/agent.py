"""`rbtui agent`."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from rbtui.agents.command_line import absolute
from rbtui.agents.presets import PRESETS
from rbtui.agents.sandbox.container import ENGINES
from rbtui.agents.spec import DEFAULT_TIMEOUT_SECONDS, AgentSpec
from rbtui.cli.agents.prompt_options import prompt_options
from rbtui.cli.common import (
    json_option,
    open_workspace,
    print_json,
    print_table,
    read_workspace,
    say,
    show,
)
from rbtui.core.errors import RbtuiError
from rbtui.core.secrets.credentials import mask_credentials, mask_settings
from rbtui.core.text import counted, one_line, visible_line
from rbtui.flows.agents import registration
from rbtui.flows.prompts import described, read_attachment
from rbtui.store.agents import Attempt


def _labels(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if not all("=" in label for label in given):
        raise click.BadParameter("Give KEY=VALUE.")
    return dict(label.split("=", 1) for label in given)


def _files(_ctx: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    parts = [text.partition("=") for text in given]
    return {str(absolute(target)): source or target for target, _, source in parts}


_endpoint_option = click.option(
    "--endpoint", metavar="URL", help="Relay this model server, as RB_MODEL_BASE_URL."
)
_host_option = click.option(
    "--allow-host",
    "hosts",
    metavar="HOST[:PORT]",
    multiple=True,
    help="Allow this host through HTTPS_PROXY. Repeatable.",
)
_secret_file_option = click.option(
    "--secret-file",
    "secret_files",
    metavar="PATH[=FILE]",
    multiple=True,
    callback=_files,
    help="Show a credential file at PATH, and mask it in logs. Repeatable.",
)
_engine_option = click.option(
    "--engine", type=click.Choice(ENGINES), help="The image's engine, if both have it."
)
_replace_option = click.option(
    "--replace", is_flag=True, help="Discard results that another version left under this name."
)
_attempt_round_option = click.option(
    "--round", "round_", type=click.IntRange(1, 1000), help="Only this round."
)
_attempt_pr_option = click.option("--pr", "key", metavar="KEY", help="Only this PR.")


@click.group()
def agent() -> None:
    """Register reviewers. Each is addressed as NAME or NAME@CONFIG."""


@agent.command()
@click.argument("name")
@click.option("--command", metavar="CMD", help="Split into words as a shell would.")
@click.option("--preset", type=click.Choice(PRESETS), help="A scanner's ready command.")
@click.option("--rules", help="For a preset: rule codes, or semgrep's file or folder of rules.")
@click.option("--image", metavar="IMAGE", help="A container image that is on this machine.")
@_engine_option
@click.option("--model", metavar="MODEL", help="Review with an instruct model: a name or a GGUF.")
@click.option(
    "--config",
    "configuration",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_labels,
    help="A label, passed as RB_CONFIG_KEY. Repeatable.",
)
@click.option(
    "--timeout",
    "timeout_seconds",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_TIMEOUT_SECONDS,
    show_default=True,
    help="The limit for each attempt.",
)
@click.option("--output", metavar="FILE", help="Read only this file of the checkout, or `stdout`.")
@click.option(
    "--ok-exit",
    "ok_exit_codes",
    metavar="CODE",
    type=click.IntRange(1, 255),
    multiple=True,
    help="An exit code that is no failure. Repeatable.",
)
@click.option("--allow-empty", is_flag=True, help="Take exit 0 with no output as a clean review.")
@click.option("--keep-all", is_flag=True, help="Keep a scanner's findings outside the change.")
@_endpoint_option
@_host_option
@click.option("--network", is_flag=True, help="Grant the whole network. The run is not blind.")
@click.option(
    "--folder",
    "folders",
    metavar="PATH",
    multiple=True,
    help="Show this folder or file, read-only. Repeatable.",
)
@click.option(
    "--secret",
    "secrets",
    metavar="NAME",
    multiple=True,
    help="Pass this environment variable, and mask it in logs. Repeatable.",
)
@_secret_file_option
@prompt_options
@_replace_option
def add(
    name: str,
    prompt: Path | None,
    note: str | None,
    command: str | None,
    preset: str | None,
    rules: str | None,
    model: str | None,
    replace: bool,
    **given: Any,
) -> None:
    """Register a reviewer, or update one. A preset's name is enough for that preset.

    \b
    rbtui agent add mine --command "python agent.py" --endpoint http://127.0.0.1:8080/v1
    rbtui agent add bandit
    rbtui agent add security --preset ruff --rules S
    rbtui agent add boxed --image localhost/reviewer:3
    rbtui agent add qwen --model qwen3-4b
    """
    fields = _set_fields(given)
    ways = sum(map(bool, (command or given["image"], preset, model)))
    if not ways and (bare := name.partition("@")[0]) in PRESETS:
        preset = bare
    elif ways != 1:
        raise click.UsageError("Give one of --command, --preset, --image and --model.")
    if (rules and not preset) or (given["engine"] and not given["image"]):
        raise click.UsageError("--rules goes with --preset, and --engine with --image.")
    attachment = read_attachment(prompt, note, given["secrets"])
    workspace = open_workspace()
    if preset:
        spec = registration.preset_spec(name, preset, rules, **fields)
    elif model:
        spec = registration.model_spec(workspace, name, model, **fields)
    elif command:
        spec = registration.command_spec(name, command, **fields)
    else:
        spec = registration.with_fields(AgentSpec(name, image=given["image"]), **fields)
    notices = registration.add_agent(workspace, spec, replace, attachment=attachment)
    _describe(spec)
    say("\n".join([*notices, f"Next: `rbtui run {spec.address}`, or `rbtui run --all`."]))


@agent.command("import")
@click.argument("manifest", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", "address", metavar="NAME", help="Another name than the manifest's.")
@click.option("--image", metavar="IMAGE", help="The image's name on this machine, if it differs.")
@_engine_option
@_endpoint_option
@_host_option
@click.option("--allow-egress", is_flag=True, help="Allow every host in its egress list.")
@_secret_file_option
@_replace_option
def import_manifest(manifest: Path, replace: bool, **given: Any) -> None:
    """Register the agent in a ReviewBench manifest, and say what it needs.

    It runs once you confirm it.
    """
    workspace = open_workspace()
    spec, needs = registration.read_manifest(workspace, manifest, **_set_fields(given))
    notices = registration.add_agent(workspace, spec, replace, confirmed=False)
    notices += ["It needs:", *(f"- {visible_line(need)}" for need in needs)]
    _describe(spec)
    say("\n".join([*notices, f"To allow this, run `rbtui agent confirm {spec.address}`."]))


@agent.command("list")
@json_option
def list_agents(as_json: bool) -> None:
    """List the agents: those that can run, and those that only have results."""
    rows, objects = [], []
    for address, rounds, one in registration.known_agents(read_workspace()):
        kind = one.spec.kind if one else "results"
        objects.append({"agent": address, "kind": kind, "rounds": rounds} | _json(one))
        state = "" if not one or one.confirmed else " (unconfirmed)"
        rows.append(
            (
                address,
                kind + state,
                rounds,
                one and one_line(mask_credentials(one.spec.summary), 80),
            )
        )
    if as_json:
        print_json(objects)
    elif rows:
        print_table(["Agent", "Kind", "Rounds", "Runs"], rows, right={2})
    else:
        say("No agents yet. Register one with `rbtui agent add`.")


@agent.command("show")
@click.argument("name")
def show_agent(name: str) -> None:
    """Print what an agent runs, its grants, what confines it, and its note and prompt."""
    workspace = read_workspace()
    address, rounds, registered = registration.find_known(workspace, name)
    if registered:
        _describe(registered.spec, registration.confinement_of(workspace, registered.spec))
    else:
        show(f"Agent    {address}\nResults  {counted(rounds, 'round')}, with no way to run it")
    if registered and not registered.confirmed:
        show(f"Unconfirmed: it runs only after `rbtui agent confirm {address}`.")
    prompt, note = described(workspace, address)
    if note:
        show(f"Note     {visible_line(note)}")
    if prompt:
        show("Prompt   " + prompt.replace("\n", "\n         "))


@agent.command()
@click.argument("name")
def confirm(name: str) -> None:
    """Allow an agent that came in a pack or a manifest to run."""
    workspace = open_workspace()
    _describe(registration.find_registered(workspace, name).spec)
    if sys.stdin.isatty():
        click.confirm("Allow it to run on this machine?", abort=True, err=True)
    say(f"Confirmed {registration.confirm_agent(workspace, name).address}.")


@agent.command()
@click.argument("name")
@click.option("--results", is_flag=True, help="Also discard its findings and logs.")
def remove(name: str, results: bool) -> None:
    """Forget how to run an agent. People's verdicts always stay."""
    address = registration.remove_agent(open_workspace(), name, results)
    show(f"Removed {address} and its results." if results else f"Removed {address}. Results stay.")


@agent.command()
@click.argument("name")
@_attempt_round_option
@_attempt_pr_option
@json_option
def attempts(name: str, round_: int | None, key: str | None, as_json: bool) -> None:
    """List each time that an agent was started, oldest first."""
    found = registration.attempts_of(read_workspace(), name, round_, key)
    if as_json:
        print_json(
            [{k: v for k, v in asdict(one).items() if k not in ("log", "output")} for one in found]
        )
        return
    rows = [
        (a.pr_key, a.round, a.number, a.status, _seconds(a), one_line(a.error, 70)) for a in found
    ]
    print_table(["PR", "Round", "Attempt", "Status", "Time", "Error"], rows, right={1, 2, 4})


@agent.command()
@click.argument("name")
@_attempt_round_option
@_attempt_pr_option
@click.option("--attempt", "number", type=click.IntRange(1), help="Only this attempt at a review.")
@click.option("--output", is_flag=True, help="Print its raw output instead.")
def log(name: str, round_: int | None, key: str | None, number: int | None, output: bool) -> None:
    """Print one attempt's log: of the latest review that is still failed, or else the latest."""
    workspace = read_workspace()
    found = registration.attempts_of(workspace, name, round_, key)
    latest = {(one.round, one.pr_key): one for one in found if number in (None, one.number)}
    if not latest:
        raise RbtuiError(
            f"{name} has no such attempt.", f"List them with `rbtui agent attempts {name}`."
        )
    chosen = max(latest.values(), key=lambda one: (one.status != "ok", one.ended_at))
    attempt = registration.attempt_with_log(workspace, chosen)
    say(
        f"{attempt.pr_key}, round {attempt.round}, attempt {attempt.number}: {attempt.status} "
        f"{_seconds(attempt)}\n{attempt.error}".strip()
    )
    if output and not sys.stdout.isatty():
        click.echo(attempt.output, nl=False)
    else:
        show((attempt.output.decode(errors="replace") if output else attempt.log).rstrip("\n"))


def _set_fields(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value}


def _seconds(attempt: Attempt) -> str:
    return "" if attempt.duration_ms is None else f"{attempt.duration_ms / 1000:.1f} s"


def _json(registered: registration.RegisteredAgent | None) -> dict[str, Any]:
    if registered is None:
        return {}
    spec = registered.spec
    masked = mask_settings(spec.to_json())  # an older rbtui stored credentials
    return {
        "confirmed": registered.confirmed,
        "command": masked["command"],
        "image": spec.image or None,
        "model": spec.model or None,
        "configuration": masked["configuration"],
        "timeout_seconds": spec.timeout_seconds,
        "grants": spec.grants,
        "withheld_hosts": spec.withheld_hosts,
    }


def _describe(spec: AgentSpec, confinement: Sequence[str] = ()) -> None:
    """Each value stays on its own line, so that a command cannot pose as other output."""
    reading = [
        *([f"from {spec.output}"] if spec.output else []),
        *(f"exit {code} is no failure" for code in spec.ok_exit_codes),
        *(["silence is a clean review"] if spec.allow_empty else []),
        *(["outside the change too"] if spec.keep_all else []),
    ]
    facts = [
        ("Agent", spec.address),
        (spec.kind.capitalize(), mask_credentials(spec.summary)),
        *(
            ("Label", mask_credentials(f"{key}={value}"))
            for key, value in spec.configuration.items()
        ),
        *([("Output", ", ".join(reading))] if reading else []),
        ("Limit", f"{spec.timeout_seconds:g} s for each attempt"),
        *(("Granted", grant) for grant in spec.grants or ["nothing but the PR"]),
        *(("Withheld", f"host {host}") for host in spec.withheld_hosts),
        *(("Sandbox", line) for line in confinement),
    ]
    show("\n".join(f"{label:<8} {visible_line(value)}" for label, value in facts))
