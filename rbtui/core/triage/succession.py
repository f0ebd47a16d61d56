"""What became of a golden finding that was edited, merged or split, and of what was said about it.

Nothing is copied in the store. One verdict on the old finding names the new ones, and the rest is
worked out on reading. So undo, packs and verdicts that arrive late need no code of their own.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from rbtui.core.judgments import Comparison
from rbtui.core.triage.verdicts import CurrentVerdict, Kind, Verdict, current_of

How: TypeAlias = Literal["edited", "merged", "split"]
Question: TypeAlias = tuple[str, Kind, str]  # subject, kind, other
_REASON = re.compile(r"(edited|merged|split) into (\w+(?: \w+)*), with its verdicts((?: \w+>\w+)*)")
_WRITING = ("edit", "split", "write", "promote")  # origins of verdicts that write a finding
_WHICH_PART = Comparison(None, reason="It matched this finding before that was split.")


def replacement_reason(how: How, new: Iterable[str], links: Mapping[str, str] | None = None) -> str:
    """For a verdict on the old finding's membership. `links`: each linked finding's part."""
    parts = "".join(f" {finding}>{part}" for finding, part in (links or {}).items())
    return f"{how} into {' '.join(new)}, with its verdicts{parts}"


class GoldenReplacement(NamedTuple):
    """`old` is among `new` when parts were split off and it stayed."""

    how: str
    old: str
    new: tuple[str, ...]
    links: Mapping[str, str]
    verdict: Verdict
    until: str | None  # when `old` went back to being a finding of its own

    @property
    def heirs(self) -> list[str]:
        return [new for new in self.new if new != self.old]

    def linked_part(self, closest: str | None) -> str:
        """A link says that one part at least is the same issue, and not that all are."""
        if self.old in self.new:
            return self.old
        return closest if closest and closest in self.new else self.new[0]


class Succession:
    """Extends `questions`, each one's verdicts in order, with those that it inherits.

    The subject of a link is a claim. `claims` gives the claim id of each agent's finding.
    """

    def __init__(self, questions: dict[Question, list[Verdict]], claims: Mapping[str, str]) -> None:
        self._questions = questions
        self._claims = claims
        self.replacements: list[GoldenReplacement] = []
        self._in_force: dict[str, GoldenReplacement] = {}
        verdicts = (
            d for (_, kind, _), own in questions.items() if kind == "membership" for d in own
        )
        found = [one for verdict in sorted(verdicts, key=_order) if (one := self._read(verdict))]
        for one in found:
            questions[one.old, "membership", ""].remove(one.verdict)
        for one in found:
            self._follow(one)
        for one in self._in_force.values():
            # Whoever accepted it before has no quarrel with its new wording.
            change = one.verdict.change._replace(subject=one.old)
            questions[one.old, "membership", ""] = [replace(one.verdict, change=change)]

    def replacement_of(self, golden_id: str) -> GoldenReplacement | None:
        return self._in_force.get(golden_id)

    def in_order(self, ids: Sequence[str]) -> list[str]:
        """New wordings take the old one's place, since order decides what a finding claims."""
        place: dict[str, tuple[int, ...]] = {id_: (index,) for index, id_ in enumerate(ids)}
        for one in self.replacements:
            if one.how != "merged" and one.old in place and one.old not in one.new:
                for index, new in enumerate(filter(place.get, one.new)):
                    place[new] = min(place[new], (*place[one.old], index))
        return sorted(ids, key=place.__getitem__)

    def answers(
        self,
        said: Mapping[str, Comparison],
        closest: Callable[[Sequence[str]], str | None] = lambda _: None,
        overruled: Container[str] = (),
    ) -> dict[str, Comparison]:
        """The answers about one finding, by golden id, of a judge that cannot be asked again.

        `overruled` are the golden findings on which a person has had the last word.
        """
        answers = dict(said)
        for one in self.replacements:
            if (answer := answers.get(one.old)) is None:
                continue
            if one.how == "merged":
                if answer.linked and one.old not in overruled:
                    answers[one.new[0]] = answer
                continue
            part = one.linked_part(closest(one.new) if len(one.new) > 1 else None)
            for new in one.heirs:
                answers.setdefault(new, _WHICH_PART if answer.linked and new != part else answer)
        return answers

    def _read(self, verdict: Verdict) -> GoldenReplacement | None:
        if not (match := _REASON.fullmatch(verdict.change.reason)):
            return None
        how, old, new = match[1], verdict.change.subject, tuple(match[2].split())
        pairs = (pair.split(">") for pair in match[3].split())
        links = {self._claims.get(finding, finding): part for finding, part in pairs}
        # Someone else who accepts the old wording had not seen the new one, and means that.
        revivals = (
            later.created_at
            for later in self._questions[old, "membership", ""]
            if later.created_at > verdict.created_at
            and later.change.value != "removed"
            and (how == "merged" or later.author == verdict.author or later.origin in _WRITING)
        )
        until = verdict.created_at if old in new else next(revivals, None)
        return GoldenReplacement(how, old, new, links, verdict, until)

    def _follow(self, one: GoldenReplacement) -> None:
        """Two people may each have changed one finding. The later change applies to the result."""
        if one.how == "merged":
            one = one._replace(new=(self._latest_wording(one.new[0]),))
        if one.how == "edited" and one.until is None:
            one = one._replace(old=self._latest_wording(one.old))
        if not one.heirs or (one.how == "merged" and one.until):
            return
        self.replacements.append(one)
        if one.until is None:
            self._in_force[one.old] = one
        inherit = self._merge if one.how == "merged" else self._reword
        for question, verdicts in list(self._questions.items()):
            subject, kind, other = question
            if one.old == (other if kind == "link" else subject):
                inherit(one, question, verdicts)

    def _latest_wording(self, golden_id: str) -> str:
        for one in self._in_force.values():
            if one.how == "edited" and one.old == golden_id:
                golden_id = one.new[0]
        return golden_id

    def _reword(self, one: GoldenReplacement, question: Question, verdicts: list[Verdict]) -> None:
        subject, kind, _ = question
        verdicts = [
            verdict for verdict in verdicts if one.until is None or verdict.created_at < one.until
        ]
        heirs = one.heirs
        if kind == "link" and any(
            verdict.change.value for verdict in current_of(verdicts).verdicts
        ):
            heirs = [new for new in heirs if new == one.linked_part(one.links.get(subject))]
        for new in heirs:
            self._add(_about(new, question), verdicts)
            own = self._questions[_about(new, question)]
            if kind == "membership" and (decided := [d for d in own if not _proposes(d)]):
                own[:] = decided  # rewording a proposal is no vote against accepting it

    def _merge(self, one: GoldenReplacement, question: Question, verdicts: list[Verdict]) -> None:
        """A finding that was the same issue as either one is the same issue as both together."""
        kind, merged_at = question[1], one.verdict.created_at
        target, theirs = _about(one.new[0], question), current_of(verdicts)
        ours = current_of(
            [said for said in self._questions.get(target, ()) if said.created_at < merged_at]
        )
        passed, settles = list(theirs.verdicts), tuple(verdict.uid for verdict in ours.verdicts)
        if kind == "link":
            passes = _strength(theirs) > _strength(ours)
        elif kind == "note":
            notes = {verdict.author: verdict.change.value for verdict in ours.verdicts}
            passed = [_after_note(notes.get(verdict.author, ""), verdict) for verdict in passed]
            passes, settles = True, ()
        else:
            passes = not ours.verdicts and kind != "membership"
            passes &= kind != "valid" or theirs.disputed  # the finding that stays says what is true
        if passes:
            self._add(
                target,
                (
                    replace(verdict, created_at=max(verdict.created_at, merged_at), settles=settles)
                    for verdict in passed
                ),
            )

    def _add(self, question: Question, verdicts: Iterable[Verdict]) -> None:
        subject, _, other = question
        copies = [
            replace(d, change=d.change._replace(subject=subject, other=other)) for d in verdicts
        ]
        every = {verdict.uid: verdict for verdict in (*self._questions.get(question, ()), *copies)}
        self._questions[question] = sorted(every.values(), key=_order)


def _order(verdict: Verdict) -> tuple[str, str]:
    return verdict.created_at, verdict.uid


def _about(golden_id: str, question: Question) -> Question:
    subject, kind, other = question
    return (subject, kind, golden_id) if kind == "link" else (golden_id, kind, other)


def _proposes(verdict: Verdict) -> bool:
    return verdict.change.value == "proposed"


def _strength(link: CurrentVerdict) -> int:
    """0 for no link, 1 for a disputed one, and 2 for one that stands."""
    return any(verdict.change.value for verdict in link.verdicts) * (1 if link.disputed else 2)


def _after_note(earlier: object, note: Verdict) -> Verdict:
    """A person has one note on a finding, so their two become one."""
    texts = dict.fromkeys(str(text) for text in (earlier, note.change.value) if text)
    return replace(note, change=note.change._replace(value="\n".join(texts)))
