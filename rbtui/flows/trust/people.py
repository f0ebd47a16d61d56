"""The people who have given verdicts in a workspace."""

from rbtui.core.errors import RbtuiError
from rbtui.flows.workspace import Workspace


def people_named(workspace: Workspace, name: str) -> list[str]:
    """Exactly so, or else in another letter case."""
    people = workspace.store.decisions.authors()
    return [name] if name in people else [one for one in people if one.lower() == name.lower()]


def find_person(workspace: Workspace, name: str) -> str:
    if len(found := people_named(workspace, name.strip())) == 1:
        return found[0]
    people = workspace.store.decisions.authors()
    raise RbtuiError(
        f"Nobody named {name!r} has given a verdict here.",
        f"The people are: {', '.join(people)}." if people else "Triage first, or import a pack.",
    )
