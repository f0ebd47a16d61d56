"""An ensemble counts only while its members hold the findings that were merged.

That is worked out on reading, so it holds however the members changed, and if they change back.
"""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any

from rbtui.core.records import USAGE_FIELDS, Finding, Review, RunKey, comparable, digest
from rbtui.flows.workspace import Workspace
from rbtui.judge.matchers.terms import read_finding

# Keys in the details of an ensemble's review. The last one is never stored.
MERGED, ARGUMENTS, OUTDATED = "merged", "arguments", "outdated"


def current_reviews(workspace: Workspace, pr_key: str, agent: str | None = None) -> list[Review]:
    """A PR's reviews. That of an ensemble whose members changed is a failed one."""
    store = workspace.store
    with store.snapshot():
        wanted = store.reviews.of_pr(pr_key, agent)
        if not any(_members(review.details) for review in wanted):
            return wanted
        stored = {r.run.owner: r for r in (store.reviews.of_pr(pr_key) if agent else wanted)}
    settled: dict[str, Review | None] = {}

    def current(owner: str) -> Review | None:
        if owner not in settled:
            settled[owner] = None  # what an ensemble that is its own member finds
            review = stored.get(owner)
            if review and (members := _members(review.details)):
                review = _following(review, {member: current(member) for member in members})
                if _misses_a_round(review, stored.keys()):
                    review = _outdated(review)
            settled[owner] = review
        return settled[owner]

    return [current(review.run.owner) or review for review in wanted]


def member_agents(details: Mapping[str, Any]) -> list[str]:
    return [member.rpartition("#")[0] for member in _members(details)]


def content_hash(review: Review | None) -> str:
    """What a voter brings to an ensemble. Empty unless its review is ok."""
    if review is None or review.status != "ok":
        return ""
    return digest(sorted(repr(_said(finding)) for finding in review.findings))[:16]


def with_totals(review: Review, voters: Sequence[Review]) -> Review:
    """An ensemble costs what all of its voters cost, and shares their caveats."""
    usage = {
        name: sum(amounts)
        for name in USAGE_FIELDS
        if (amounts := [voter.usage[name] for voter in voters if name in voter.usage])
    }
    times = [voter.duration_ms for voter in voters if voter.duration_ms is not None]
    details = {k: v for k, v in review.details.items() if k not in ("blind", "awaits_code")}
    blindness = [voter.details.get("blind") for voter in voters]
    if False in blindness or (voters and all(blindness)):
        details["blind"] = False not in blindness
    if any(voter.details.get("awaits_code") for voter in voters):
        details["awaits_code"] = True
    return replace(review, duration_ms=sum(times) if times else None, usage=usage, details=details)


def outdated_note(reviews: Iterable[Review], agent: str, set_name: str) -> str:
    """Why an agent is unranked, if it is an ensemble whose members changed; else empty."""
    own = [review for review in reviews if review.run.agent == agent]
    outdated = [review for review in own if review.details.get(OUTDATED)]
    if not outdated:
        return ""
    details = outdated[0].details
    arguments = _texts(details.get(ARGUMENTS)) or _first_arguments(details, own)
    command = ["rbtui", "ensemble", agent, *arguments]
    command += ["--judge", str(details.get("grouped_by")), "--set", set_name]
    return (
        f"{agent} is unranked: its members' results have changed since it was merged. Merge it "
        f"again with `{shlex.join(command)}`, or drop it with "
        f"`rbtui agent remove {shlex.quote(agent)} --results`."
    )


def _texts(value: Any) -> list[str]:
    """Details can come from a pack, so their shape is not trusted."""
    return list(map(str, value)) if isinstance(value, list | dict) else []


def _members(details: Mapping[str, Any]) -> list[str]:
    return _texts(details.get(MERGED, details.get("members"))) if "votes" in details else []


def _said(finding: Finding) -> tuple[object, ...]:
    claims = finding.rule, finding.severity, finding.cwe, finding.suggestion
    return finding.place, finding.message, *claims


def _following(review: Review, members: Mapping[str, Review | None]) -> Review:
    voters = [voter for voter in members.values() if voter]
    summed = with_totals(review, voters)
    if MERGED in review.details:
        same = review.details[MERGED] == {m: content_hash(voter) for m, voter in members.items()}
    else:
        same = review.status != "ok" or (
            all(voter and voter.status == "ok" for voter in members.values())
            and (summed.duration_ms, summed.usage) == (review.duration_ms, review.usage)
            and _could_elect(voters, review)
        )
    return summed if same else _outdated(review)


def _misses_a_round(review: Review, stored: Collection[str]) -> bool:
    """Whether its members have gained a round that would vote if they were merged now."""
    arguments = _texts(review.details.get(ARGUMENTS))
    merged, agents = _members(review.details), sorted(member_agents(review.details))
    named = [  # a bare name may have stood for its only configuration
        next((agent for agent in agents if word in (agent, agent.partition("@")[0])), word)
        for word in takewhile(lambda word: not word.startswith("--"), arguments)
    ]
    rounds: dict[str, list[int]] = defaultdict(list)
    for agent, _, number in (owner.rpartition("#") for owner in {*stored, *merged}):
        if agent in named and number.isdecimal():
            rounds[agent].append(int(number))
    if len(named) == 1 or "--all-rounds" in arguments:
        return any(f"{agent}#{n}" not in merged for agent, own in rounds.items() for n in own)
    # Round by round: a member named with its round leaves the ensemble only one.
    shared = min((len(rounds.get(agent, [1])) for agent in named), default=0)
    return shared > review.run.round and RunKey(review.run.agent, shared).owner not in stored


def _outdated(review: Review) -> Review:
    error = "Its members' results have changed since it was merged."
    details = {**review.details, OUTDATED: True, "error": error}
    return replace(review, status="crashed", findings=(), details=details)


def _could_elect(voters: Sequence[Review], review: Review) -> bool:
    """For an ensemble stored without hashes: do its voters still account for just its findings?"""
    held = {voter.run.owner: voter.findings for voter in voters}
    reporters: dict[tuple[object, ...], set[str]] = defaultdict(set)
    for owner, findings in held.items():
        for finding in findings:
            reporters[_said(finding)].add(owner)
    for kept in review.findings:
        silent = set(_texts(kept.source.get("voters"))) - reporters[_said(kept)]
        if not reporters[_said(kept)] or not all(_echoed(kept, held.get(o, ())) for o in silent):
            return False
    votes = review.details["votes"]
    agreed = {said for said, owners in reporters.items() if votes in range(len(owners) + 1)}
    agreed -= set(map(_said, review.findings))
    return all(
        _echoed(finding, review.findings)
        for findings in held.values()
        for finding in findings
        if _said(finding) in agreed
    )


def _echoed(finding: Finding, others: Iterable[Finding]) -> bool:
    """Whether any could be the same issue. Within one language, that takes a common term."""
    language, terms = _read(finding.message)
    readings = (_read(one.message) for one in others if comparable(finding, one))
    return any(its != language or not terms.isdisjoint(theirs) for its, theirs in readings)


@lru_cache(maxsize=4096)
def _read(message: str) -> tuple[str, frozenset[str]]:
    reading = read_finding(message)
    return reading.language, frozenset(reading.passages[0].weights)


def _first_arguments(details: Mapping[str, Any], reviews: Sequence[Review]) -> list[str]:
    """For an ensemble stored without its arguments. Only whole agents make several rounds."""
    whole = any(review.run.round > 1 for review in reviews)
    return [*(member_agents if whole else _members)(details), "--votes", str(details["votes"])]
