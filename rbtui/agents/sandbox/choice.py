"""Which confinement commands get on this machine: bubblewrap, or else Landlock."""

import sys
from typing import NamedTuple

from rbtui.agents.sandbox.bubblewrap import bubblewrap_problem
from rbtui.agents.sandbox.landlock.plan import landlock_problem

BUBBLEWRAP, LANDLOCK, NO_SANDBOX = "bubblewrap", "landlock", "none"
LANDLOCK_LACKS = "/work, /tmp, /proc or a server of its own"


class Confinement(NamedTuple):
    name: str
    problem: str = ""  # why it is none of those that come before it


def find_confinement(relayed: bool = False) -> Confinement:
    """Each is tried for real. `relayed` is for an agent that is granted an endpoint or a host."""
    if sys.platform != "linux":
        return Confinement(NO_SANDBOX, "the sandbox exists only on Linux")
    if (first := bubblewrap_problem()) is None:
        return Confinement(BUBBLEWRAP)
    if (second := landlock_problem(relayed)) is None:
        return Confinement(LANDLOCK, first)
    return Confinement(NO_SANDBOX, f"{first}, and {second}")
