"""Registering reviewers, and looking back at their attempts."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from rbtui.agents import presets
from rbtui.agents.command_line import (
    absolute,
    is_granted,
    names_a_file,
    pin_paths,
    program_positions,
    script_position,
    split_command,
    split_option,
)
from rbtui.agents.credentials import refuse_credentials
from rbtui.agents.launch import needs_relay
from rbtui.agents.manifest import manifest_needs, manifest_spec
from rbtui.agents.sandbox.choice import NO_SANDBOX, find_confinement
from rbtui.agents.spec import AgentSpec
from rbtui.agents.version import ENDPOINT, IMAGE, MODEL, Version
from rbtui.core.analysis.prompts import UNDESCRIBED
from rbtui.core.errors import RbtuiError
from rbtui.core.records import agents_named, digest
from rbtui.core.text import counted, one_of
from rbtui.flows.agents.base_scans import forget_base_scans
from rbtui.flows.agents.version import Outdated, find_outdated, keep_or_discard
from rbtui.flows.prompts import NO_ATTACHMENT, Attachment, attach, changes_prompt
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.reading import load_json, read_file
from rbtui.store.agents import AgentStore, Attempt


@dataclass(frozen=True, slots=True)
class RegisteredAgent:
    spec: AgentSpec
    confirmed: bool


class KnownAgent(NamedTuple):
    address: str
    rounds: int
    registered: RegisteredAgent | None


def command_spec(address: str, command_line: str, **fields: Any) -> AgentSpec:
    """A command as typed in the present folder. With `image`, it is that image's arguments."""
    settings, words = split_command(command_line)
    spec = with_fields(AgentSpec(address, tuple(words), environment=settings), **fields)
    refuse_credentials(spec)  # before any other error can repeat a word of it
    return spec if spec.image else replace(spec, command=pin_paths(words, spec.folders))


def preset_spec(address: str, preset: str, rules: str | None = None, **fields: Any) -> AgentSpec:
    return with_fields(presets.preset_spec(address, preset, rules), **fields)


def model_spec(workspace: Workspace, address: str, model: str, **fields: Any) -> AgentSpec:
    """The built-in reviewer. `model` is an installed model's name or a GGUF's path."""
    from rbtui.flows.agents.local_reviewer import open_model

    name = str(absolute(model)) if names_a_file(model) else model
    spec = with_fields(AgentSpec(address, model=name), **fields)
    if spec.grants:
        raise RbtuiError(
            "The built-in reviewer reads only the diff, so it takes no grants.",
            "Leave out --endpoint, --allow-host, --network, --folder and secrets.",
        )
    open_model(workspace, spec).close()
    return spec


def read_manifest(
    workspace: Workspace, path: Path, allow_egress: bool = False, **fields: Any
) -> tuple[AgentSpec, list[str]]:
    """The agent, and what it still needs from the user."""
    manifest = load_json(read_file(path), path.name).value
    spec = with_fields(manifest_spec(manifest, path.name), **fields)
    if allow_egress:
        spec = replace(spec, hosts=(*spec.hosts, *spec.withheld_hosts))
    return spec, manifest_needs(manifest, spec, workspace.network)


def with_fields(
    spec: AgentSpec,
    folders: Sequence[str] = (),
    secret_files: Mapping[str, str] | None = None,
    **fields: Any,
) -> AgentSpec:
    """A spec with more grants or other settings. Paths may be relative to the present folder."""
    files = {target: str(absolute(source)) for target, source in (secret_files or {}).items()}
    granted = [str(absolute(folder)) for folder in folders]
    for path in (*granted, *files.values()):
        if not Path(path).exists():
            raise RbtuiError(f"{path} does not exist, so it cannot be granted.", "Check the path.")
    return replace(
        spec,
        folders=tuple(dict.fromkeys([*spec.folders, *granted])),
        secret_files={**spec.secret_files, **files},
        **fields,
    )


def add_agent(
    workspace: Workspace,
    spec: AgentSpec,
    replace: bool = False,
    confirmed: bool = True,
    attachment: Attachment = NO_ATTACHMENT,
) -> list[str]:
    """Register an agent or update one, and give what the user should know about it.

    `replace` allows discarding results that another version left under the same address.
    """
    check_grants(workspace, spec)
    refuse_credentials(spec)
    agents = AgentStore(workspace.store)
    notices = _hidden_arguments(spec)
    with agent_lock(workspace, spec.address):
        outdated = _outdated_files(workspace, spec)
        foreign = outdated.redefined + count_imported(workspace, spec.address)
        if foreign and not replace:
            raise foreign_results_error(spec.address, foreign, "--replace")
        with workspace.store.transaction():
            reworded = changes_prompt(workspace, spec.address, attachment) and bool(
                workspace.store.reviews.succeeded(spec.address)
            )
            if replace and (foreign or outdated.pr_keys or reworded):
                agents.discard_results(spec.address)
                notices.append(f"Discarded the earlier results of {spec.address}.")
            elif outdated.pr_keys:
                # No refusal, so that a script can go on to `run --fresh`.
                ways = keep_or_discard(spec.address, "--replace")
                notices.append(f"{outdated.sentence(spec.address)} {ways}")
            notices += attach(workspace, spec.address, attachment)
            agents.save(spec.address, spec.to_json(), confirmed)
    return notices


def _outdated_files(workspace: Workspace, spec: AgentSpec) -> Outdated:
    """Only a run knows its endpoint, and opens its image or model."""
    if spec.address not in workspace.store.reviews.agents():
        return Outdated()
    version = Version(spec, [workspace.home])
    return find_outdated(workspace, spec, version, ignored=(ENDPOINT, IMAGE, MODEL))


def list_agents(workspace: Workspace) -> list[RegisteredAgent]:
    return [
        RegisteredAgent(AgentSpec.from_json(spec), confirmed)
        for spec, confirmed in AgentStore(workspace.store).all().values()
    ]


def known_agents(workspace: Workspace) -> list[KnownAgent]:
    """Those that can run, then those that only have results."""
    registered = {one.spec.address: one for one in list_agents(workspace)}
    rounds = Counter(run.agent for run in workspace.store.reviews.runs())
    return [KnownAgent(a, rounds[a], registered.get(a)) for a in {**registered, **rounds}]


def find_known(workspace: Workspace, address: str) -> KnownAgent:
    """One that can run or has results, by its address or a bare name with one configuration."""
    known = {one.address: one for one in known_agents(workspace)}
    matches = agents_named(address, known)
    if len(matches) == 1:
        return known[matches[0]]
    if matches:
        raise RbtuiError(f"{address} has several configurations.", f"Name {one_of(matches)}.")
    others = f"The agents are: {', '.join(known)}." if known else "Add it with `rbtui agent add`."
    raise RbtuiError(f"There is no agent named {address!r}.", others)


def find_registered(workspace: Workspace, address: str) -> RegisteredAgent:
    """By its address, or by a bare name that has only one configuration."""
    agents = AgentStore(workspace.store).all()
    matches = agents_named(address, agents)
    if len(matches) == 1:
        spec, confirmed = agents[matches[0]]
        return RegisteredAgent(AgentSpec.from_json(spec), confirmed)
    if matches:
        raise RbtuiError(
            f"{address} is registered in several configurations.", f"Name {' or '.join(matches)}."
        )
    others = f" Registered so far: {', '.join(agents)}." if agents else ""
    raise RbtuiError(
        f"No agent is registered as {address!r}.", f"Add it with `rbtui agent add`.{others}"
    )


def confinement_of(workspace: Workspace, spec: AgentSpec) -> list[str]:
    """What would confine a command on this machine, and what held for the stored reviews."""
    lines = []
    if spec.command and not spec.image:
        name, problem = find_confinement(needs_relay(spec))
        here = "none, so it runs only with --no-sandbox" if name == NO_SANDBOX else name
        lines.append(f"on this machine: {here}{f', because {problem}' if problem else ''}")
    stored = AgentStore(workspace.store).result_details(spec.address)
    held = Counter(str(details["sandbox"]) for _, details in stored if "sandbox" in details)
    return lines + [
        f"of {counted(count, 'review')}: {name}" for name, count in sorted(held.items())
    ]


def confirm_agent(workspace: Workspace, address: str) -> AgentSpec:
    """Let an agent from a pack or a manifest run, with the grants that it asks for."""
    spec = find_registered(workspace, address).spec
    check_grants(workspace, spec)
    AgentStore(workspace.store).save(spec.address, spec.to_json(), confirmed=True)
    return spec


def remove_agent(workspace: Workspace, address: str, results: bool = False) -> str:
    """Forget how to run an agent and, with `results`, what it found. Gives its full address."""
    agents = AgentStore(workspace.store)
    if address not in agents.all() and not (
        results and address in workspace.store.reviews.agents()
    ):
        address = find_registered(workspace, address).spec.address
    with agent_lock(workspace, address), workspace.store.transaction():
        agents.remove(address)
        forget_base_scans(workspace, address)
        if results:
            agents.discard_results(address)
        if address not in workspace.store.reviews.agents():
            workspace.store.prompts.save(address, UNDESCRIBED)
    return address


def attempts_of(
    workspace: Workspace,
    address: str,
    round_: int | None = None,
    pr_key: str | None = None,
    logs: bool = False,
) -> list[Attempt]:
    """Oldest first."""
    agents = AgentStore(workspace.store)
    address = address if address in agents.all() else workspace.find_agent(address)
    key = workspace.find_pr(pr_key).key if pr_key else None
    return agents.attempts(address, round_, key, logs=logs)


def attempt_with_log(workspace: Workspace, attempt: Attempt) -> Attempt:
    same_task = attempts_of(workspace, attempt.agent, attempt.round, attempt.pr_key, logs=True)
    return next(whole for whole in same_task if whole.ended_at == attempt.ended_at)


@contextlib.contextmanager
def agent_lock(workspace: Workspace, address: str) -> Iterator[None]:
    """Held while an agent's results are being made. The system frees it if rbtui is killed."""
    path = workspace.folder("locks") / f"agent-{digest(address)[:16]}"
    lock = FileLock(path, mode=0o600, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise RbtuiError(
            f"{address} is running elsewhere in this workspace.", "Wait for it, or stop that run."
        ) from error
    try:
        yield
    finally:
        lock.release()


def count_imported(
    workspace: Workspace, address: str, pr_keys: Collection[str] | None = None
) -> int:
    """The reviews under an address that rbtui did not make."""
    return sum(
        "definition" not in details and (pr_keys is None or key in pr_keys)
        for key, details in AgentStore(workspace.store).result_details(address)
    )


def foreign_results_error(address: str, count: int, flag: str) -> RbtuiError:
    return RbtuiError(
        f"{address} has {counted(count, 'result')} from an import or another definition, and one "
        "score must not mix them.",
        keep_or_discard(address, flag),
    )


def check_grants(workspace: Workspace, spec: AgentSpec) -> None:
    for path in (*spec.folders, *spec.secret_files.values()):
        if is_granted(Path(path), [str(workspace.home)]):
            raise RbtuiError(
                f"{path} is part of the workspace, which holds the golden findings.",
                "Move what the agent needs to another folder, and grant that.",
            )


def _hidden_arguments(spec: AgentSpec) -> list[str]:
    """An argument that names a file here is the likeliest reason for a first run to fail."""
    if spec.kind != "command":
        return []
    own = {*program_positions(spec.command), script_position(spec.command)}
    values = [split_option(word)[1] for index, word in enumerate(spec.command) if index not in own]
    return [
        f"In the sandbox, the agent will not see {absolute(value)}. If it should, add "
        f"--folder {value}"
        for value in values
        if names_a_file(value)
        and not is_granted(absolute(value), [*spec.folders, *spec.secret_files.values()])
    ]
