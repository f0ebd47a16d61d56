"""Which PRs, sets and agents go into a pack: those that were asked for, and no others."""

from collections.abc import Sequence
from dataclasses import dataclass

from rbtui.agents.credentials import find_credential
from rbtui.agents.spec import AgentSpec
from rbtui.core.prs.names import UNCOMMITTED
from rbtui.core.text import counted
from rbtui.flows.agents.registration import find_registered, list_agents
from rbtui.flows.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Contents:
    """With neither sets nor PRs, the whole workspace. A scan goes only if named or with `scans`."""

    sets: Sequence[str] = ()
    prs: Sequence[str] = ()
    models: Sequence[str] = ()
    code: bool = True
    logs: bool = False
    scans: bool = False
    agents: Sequence[str] = ()  # besides those with results on the PRs


@dataclass(frozen=True, slots=True)
class Scope:
    prs: list[str]
    scans: list[str]  # among `prs`
    sets: list[str]
    whole_sets: list[str]
    reviewers: list[str]  # the agents with results on the PRs
    definitions: list[str]  # the agents whose commands go too
    with_credentials: list[AgentSpec]  # in the whole workspace
    left_out: list[str]  # sentences


def choose_scope(workspace: Workspace, contents: Contents) -> Scope:
    """A set goes along if it is asked for, lies within what is, or holds a PR named by key."""
    store = workspace.store
    members = {name: set(store.sets.members(name)) for name in store.sets.names()}
    everything = not contents.sets and not contents.prs
    named = {workspace.find_pr(key).key for key in contents.prs}
    sets = list(members) if everything else [workspace.find_set(name) for name in contents.sets]
    wanted = named.union(*(members[name] for name in sets))
    prs = [pr for pr in store.prs.all() if everything or pr.key in wanted]
    scans = [pr.key for pr in prs if pr.kind == "scan" or pr.title.endswith(UNCOMMITTED)]
    # A PR that was made from a scan also goes with a set that is asked for.
    asked_for = named | {pr.key for pr in prs if pr.kind != "scan" and not everything}
    withheld = set() if contents.scans else set(scans) - asked_for
    keys = [pr.key for pr in prs if pr.key not in withheld]
    left_out = []
    if withheld:
        left_out.append(
            f"Left out: {counted(len(withheld), 'branch scan')}. Scans hold uncommitted and "
            "untracked files; --scans adds them."
        )

    packed = set(keys)
    whole = [n for n, inside in members.items() if inside <= packed and (inside or n in sets)]
    cut = [name for name, inside in members.items() if inside & named or name in sets]
    reviewers = store.reviews.agents_of(keys)
    asked = {*reviewers, *(find_registered(workspace, a).spec.address for a in contents.agents)}
    definitions, with_credentials = [], []
    for spec in (agent.spec for agent in list_agents(workspace)):
        if credential := find_credential(spec):
            with_credentials.append(spec)
        if not everything and spec.address not in asked:
            continue
        if credential:
            left_out.append(
                f"Left out: the definition of {spec.address}, which holds {credential}. Add it "
                "again with --secret, and it will be packed."
            )
        else:
            definitions.append(spec.address)
    return Scope(
        prs=keys,
        scans=[key for key in scans if key in packed],
        sets=list(dict.fromkeys([*whole, *cut])),
        whole_sets=whole,
        reviewers=reviewers,
        definitions=definitions,
        with_credentials=with_credentials,
        left_out=left_out,
    )
