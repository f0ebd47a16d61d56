"""What people say about findings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.records import Claim

Kind: TypeAlias = Literal[
    "link",  # bool; `other` is the golden finding
    "valid",  # bool
    "severity",
    "category",
    "scope",
    "actionable",  # bool
    "membership",  # of the golden set: "accepted", "proposed" or "removed"
    "duplicate",  # bool
    "resolution",  # "fixed", "wont_fix" or "open"
    "note",
    "reason",  # why a finding is false
    "tag",  # bool; `other` is the tag
    "retraction",  # the value is the uid of the verdict that it takes back
]
Value: TypeAlias = bool | str
LABEL_KINDS: tuple[Kind, ...] = ("valid", "severity", "category", "scope", "actionable")
# These hold for every finding that makes the same claim. The others belong to one finding.
CLAIM_KINDS: frozenset[Kind] = frozenset((*LABEL_KINDS, "link", "reason"))
# Everyone's note stands, and the latest reason or tag.
_NEVER_DISPUTED: tuple[Kind, ...] = ("note", "reason", "tag")
# The kinds that say what became of a finding, and what each verdict on that stores.
DECIDING_KINDS: tuple[Kind, ...] = ("valid", "resolution", "duplicate")
OUTCOMES: dict[str, tuple[Kind, Value]] = {
    "true": ("valid", True),
    "false": ("valid", False),
    "fixed": ("resolution", "fixed"),
    "wont-fix": ("resolution", "wont_fix"),
}
# Origins: given to many findings at once, by a standing rule, or copied from another revision.
BULK, BY_RULE, CARRIED = "bulk", "rule", "carried"
# Given without seeing anyone's answer. An audit's origin goes on with a colon and its seed.
AUDIT, SECOND_OPINION = "audit", "second-opinion"


def is_blind(origin: str) -> bool:
    return origin.partition(":")[0] in (AUDIT, SECOND_OPINION)


class NewVerdict(NamedTuple):
    """One thing that a person says about the finding whose id is `subject`."""

    kind: Kind
    subject: str
    value: Value
    other: str = ""
    reason: str = ""


def decides(change: NewVerdict) -> bool:
    """For a link or a kind in DECIDING_KINDS. Taking a mark off again decides nothing."""
    return change.kind in ("valid", "link") or change.value not in (False, "open")


def in_words(verdict: str) -> str:
    return "won't fix" if verdict == "wont-fix" else verdict


@dataclass(frozen=True, slots=True)
class Verdict:
    """A change as it is stored. Verdicts are only ever appended."""

    uid: str
    pr_key: str
    change: NewVerdict
    author: str
    created_at: str
    origin: str = "triage"  # how it was made: triage, audit, bulk, carried, ...
    settles: tuple[str, ...] = ()  # the disagreeing verdicts that its author saw and overruled
    # What its subject said at the time, which the store adds for CLAIM_KINDS. The subject's id is
    # not enough: the finding may go, and another rule's alarm may take over its id.
    claim: Claim | None = None
    claim_id: str = ""

    def moved(self, change: NewVerdict) -> "Verdict":
        """The same about another finding, which makes a claim of its own."""
        return replace(self, change=change, claim=None, claim_id="")


def first_uid(uid: str) -> str:
    """A copy's uid starts with that of the verdict which a person gave."""
    return uid.partition(".")[0]


class CurrentVerdict(NamedTuple):
    """Each person's latest verdict on one question, oldest first."""

    verdicts: tuple[Verdict, ...]

    @property
    def disputed(self) -> bool:
        values = {verdict.change.value for verdict in self.verdicts}
        return len(values) > 1 and self.verdicts[0].change.kind not in _NEVER_DISPUTED

    @property
    def value(self) -> Value | None:
        return None if self.disputed else self.verdicts[-1].change.value

    @property
    def authors(self) -> str:
        return ", ".join(verdict.author for verdict in self.verdicts)


def current_of(verdicts: Iterable[Verdict]) -> CurrentVerdict:
    """Of the verdicts on one question, oldest first."""
    verdicts = tuple(verdicts)
    if len(verdicts) == 1 and not verdicts[0].settles:  # as nearly all are
        return CurrentVerdict(verdicts)
    latest: dict[str, Verdict] = {}
    overruled: set[str] = set()
    for verdict in verdicts:
        latest.pop(verdict.author, None)
        latest[verdict.author] = verdict
        overruled.update(map(first_uid, verdict.settles))
    return CurrentVerdict(tuple(d for d in latest.values() if first_uid(d.uid) not in overruled))
