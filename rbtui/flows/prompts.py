"""Attaching a prompt and a note to a configuration. They are a record, and no agent gets them."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from rbtui.agents.credentials import exported_credentials
from rbtui.core.analysis.prompts import Described
from rbtui.core.errors import RbtuiError
from rbtui.core.records import RunKey, split_agent
from rbtui.core.secrets.prose import credentials_in_prose, mask_prose
from rbtui.core.text import counted
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.reading import decode_text, read_file

_LONGEST = 200_000  # characters; a diff of more would take minutes


class Attachment(NamedTuple):
    """What is None stays as it is."""

    prompt: str | None = None
    note: str | None = None


NO_ATTACHMENT = Attachment()


def read_attachment(
    path: Path | None, note: str | None, secrets: Collection[str] = ()
) -> Attachment:
    """`secrets` names the variables that are granted to the agent."""
    prompt = None
    if path:
        lines = decode_text(read_file(path), path.name).split("\n")
        prompt = "\n".join(line.rstrip() for line in lines).strip("\n")
        if not prompt or len(prompt) > _LONGEST:
            raise RbtuiError(
                f"{path} is {'too long for a prompt' if prompt else 'empty'}.",
                f"Give the reviewer's instructions, in up to {_LONGEST:,} characters.",
            )
        _refuse_credentials(prompt, path.name, secrets)
    if note:
        note = " ".join(note.encode(errors="replace").decode().split())
        _refuse_credentials(note, "The note", secrets)
    return Attachment(prompt, note)


def _refuse_credentials(text: str, name: str, secrets: Collection[str]) -> None:
    found = [(one.start, "a credential") for one in credentials_in_prose(text)]
    found += [
        (text.index(value), f"the value of {variable}")
        for variable, value in exported_credentials(secrets).items()
        if value in text
    ]
    for start, what in found:
        line = text.count("\n", 0, start) + 1
        where = f" on line {line}" if "\n" in text else ""
        raise RbtuiError(
            f"{name} holds {what}{where}, which would be stored.",
            "Take it out, or write a placeholder such as $API_KEY in its place.",
        )


def described(workspace: Workspace, address: str) -> Described:
    """For a reader. What came in a pack was not checked here, so it is masked."""
    return Described(*map(mask_prose, workspace.store.prompts.of(address)))


def changes_prompt(workspace: Workspace, address: str, given: Attachment) -> bool:
    earlier = workspace.store.prompts.of(address).prompt
    return bool(earlier) and given.prompt not in (None, earlier)


def attach(
    workspace: Workspace,
    address: str,
    given: Attachment,
    remade: Collection[tuple[RunKey, str]] = (),
) -> list[str]:
    """Gives what the user should know. Call it in the transaction that stores the results.

    A prompt never changes under results that it made. `remade` are the runs and PRs whose results
    the caller replaces.
    """
    store = workspace.store
    earlier = store.prompts.of(address)
    if changes_prompt(workspace, address, given):
        staying = store.reviews.succeeded(address) - set(remade)
        if staying:
            raise RbtuiError(
                f"{address} has {counted(len(staying), 'result')} from another prompt, and one "
                "score must not mix two.",
                f"Keep both by using a new name, such as {_next_name(workspace, address)}, or "
                f"discard them with `rbtui agent remove {address} --results`.",
            )
    now = Described(*(old if new is None else new for old, new in zip(earlier, given, strict=True)))
    if now == earlier:
        return []
    store.prompts.save(address, now)
    what = [name for name, old, new in zip(now._fields, earlier, now, strict=True) if old != new]
    return [f"Recorded the {' and '.join(what)} of {address}."]


def _next_name(workspace: Workspace, address: str) -> str:
    name, taken = split_agent(address)[0], workspace.store.reviews.agents()
    return next(f"{name}@v{n}" for n in range(2, len(taken) + 3) if f"{name}@v{n}" not in taken)
