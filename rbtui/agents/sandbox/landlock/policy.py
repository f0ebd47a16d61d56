"""What rbtui tells the process that confines an agent."""

from typing import NamedTuple

# The agent's variables travel under this prefix, so that one such as LD_PRELOAD has no effect
# before the confinement holds.
FOR_THE_AGENT = "RBTUI_AGENT_"
AT_FDCWD = -100  # in a system call, the working directory


class LandlockPolicy(NamedTuple):
    folder: str  # where the agent starts
    readable: list[str]
    listable: list[str]  # names only
    writable: list[str]
    shared_memory: str  # stands in for /dev/shm. Only the supervisor makes files there
    network: bool
    ports: list[tuple[int, int]]  # a loopback port as the agent names it, and the relay's for it
    newest_abi: int
