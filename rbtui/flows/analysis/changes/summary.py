"""The sentences that a comparison opens on: is it better, why, and what to change next."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rbtui.core.text import all_of, counted, one_of
from rbtui.core.triage.noise_reasons import STANDARD_REASONS, reason_title
from rbtui.flows.analysis.changes.entries import COMMENTS, ChangeEntry
from rbtui.flows.analysis.changes.read import Changes, by_why
from rbtui.flows.analysis.compare import in_a_sentence, verdict_sentences
from rbtui.flows.triage.miss_causes import CAUSES

_NAMED = 3  # causes or reasons in one sentence
# A cause or a reason earns advice with so many cases, and such a share of all, if few others tie.
_LEAST_CASES, _LEAST_SHARE, _MOST_TIED = 2, 0.25, 2


def summary_sentences(changes: Changes) -> list[str]:
    pairing = changes.pairing
    verdict, *by_estimate = verdict_sentences(pairing)
    noise = pairing.measures["noise"]
    significance = noise.difference.significance
    if significance in ("better", "worse") and noise != pairing.measures["ranking"]:
        what = in_a_sentence(noise.column, pairing.board.view.beta)
        verdict += f" {pairing.a} is {significance} on {what}."
    if not changes.has_comments:
        return [verdict, *by_estimate, f"Why: {_catches(changes)}"]
    return [
        verdict,
        *by_estimate,
        f"Why: {_catches(changes)} {_comments(changes)}",
        f"Next: {' '.join(_next_steps(changes))}",
    ]


def overfitting_warning(changes: Changes) -> str:
    if changes.all_held_back:
        return "These PRs are held back. Once a prompt is tuned on them, they can check it no more."
    how = (
        f"the set {changes.held_set} is held back for that"
        if changes.held_set
        else "`rbtui set hold-back` keeps some apart"
    )
    return f"A prompt that is tuned on these PRs must be checked on others: {how}."


def _tally(names: Iterable[str]) -> str:
    """' (3 wrong, 1 nitpick)', for the commonest."""
    common = Counter(filter(None, names)).most_common(_NAMED)
    return f" ({', '.join(f'{count:,} {name}' for name, count in common)})" if common else ""


def _reasons(entries: Iterable[ChangeEntry]) -> str:
    return _tally(reason_title(entry.why) for entry in entries)


def _catches(changes: Changes) -> str:
    a, b = changes.pairing.a, changes.pairing.b
    new, gone = changes.of("catch", "new"), changes.of("catch", "gone")
    if not new and not gone:
        said = "Neither is known to catch a golden finding that the other misses."
    else:
        high = _tally("of high severity" for e in gone if e.finding.label.severity == "high")
        # A type of file is the one cause that names what the older agent left out.
        types = _tally(
            f"in {entry.miss.file_type} files"
            for entry in changes.without_held_back().of("catch", "new")
            if entry.miss and entry.miss.file_type
        )
        said = (
            f"{a} catches {counted(len(new), 'golden finding')} that {b} missed{types}, and misses "
            f"{len(gone) or 'none'} that {b} caught{high}."
        )
    kept = [entry for entry in changes.of("catch", "kept") if entry.a.partly != entry.b.partly]
    if kept:
        worse = sum(entry.a.partly for entry in kept)
        said += f" Of the catches that they share, {len(kept) - worse:,} became steady"
        said += f" and {worse:,} unsteady."
    undecided = len(changes.of("undecided"))
    return f"{said} Not decided yet: {undecided:,}." if undecided else said


def _comments(changes: Changes) -> str:
    new, noisy = changes.of(COMMENTS, "new"), changes.of("noise", "new")
    gone, before = changes.of("noise", "gone"), [e for e in changes.entries if e.was_noise]
    said = []
    if before:
        said.append(
            f"It drops {len(gone):,} of {counted(len(before), 'noisy comment')}{_reasons(gone)}."
        )
    if not new:
        return " ".join([*said, "It makes no new comment."])
    also = [
        f"{count:,} {'is' if count == 1 else 'are'} {what}"
        for count, what in (
            (len(changes.of("beyond_golden", "new")), "true beyond the golden set"),
            (len(changes.of("unlabelled", "new")), "not labelled yet"),
        )
        if count
    ]
    share = f"{len(noisy):,} of {counted(len(new), 'new comment')}"
    noise = f"{share} {'was' if len(noisy) == 1 else 'were'} noise{_reasons(noisy)}"
    if not noisy:
        noise = f"Of {counted(len(new), 'new comment')}, none is known to be noise"
    return " ".join([*said, f"{'; '.join([noise, *also])}."])


def _next_steps(changes: Changes) -> list[str]:
    """Held-back PRs give no advice, or they would be tuned on."""
    if changes.all_held_back:
        return ["Take ideas for the prompt from other PRs, since these are held back."]
    changes = changes.without_held_back()
    misses, noise = changes.of("miss", "kept", "new"), changes.of("noise", "kept", "new")
    steps = []
    if failed := {entry.pr.key for entry in misses if entry.why == "failed"}:
        steps.append(
            f"Run it again on {counted(len(failed), 'PR')} where its review failed: "
            "`rbtui agent log` says why."
        )
    if (lost := sum(map(_is_lost, changes.of("catch", "gone")))) and changes.are_versions:
        steps.append(f"Win back {counted(lost, 'catch', 'catches')} that it lost.")
    steps += _against_misses(misses)
    steps += _against_noise(noise)
    if to_triage := list(_to_triage(changes, misses, noise)):
        steps.append(f"In triage, {all_of(to_triage)}.")
    if steps:
        return steps
    if misses or noise:
        left = (
            counted(len(misses), "miss", "misses") if misses else "",
            counted(len(noise), "noisy comment") if noise else "",
        )
        return [f"No cause stands out in its {all_of(filter(None, left))}: see the examples."]
    if caught := len(changes.of("catch", "kept", "new")):
        all_caught = counted(caught, "golden finding")
        return [f"It catches {caught:,} of {all_caught}, with no noise. Try harder PRs."]
    return ["With no golden finding and no noise here, there is nothing to go by."]


def _is_lost(entry: ChangeEntry) -> bool:
    """Not if B was only lucky, or the judge may be wrong about A."""
    return not entry.b.partly and not (entry.miss and entry.miss.cause == "unsure")


def _to_triage(
    changes: Changes, misses: Sequence[ChangeEntry], noise: Sequence[ChangeEntry]
) -> Iterator[str]:
    """What would change the advice."""
    if count := len(changes.of("undecided")) + sum(entry.why == "unsure" for entry in misses):
        yield f"settle {counted(count, 'golden finding')} that it may have caught"
    if (count := len(changes.of("unlabelled", "kept", "new"))) > len(noise):
        yield f"label {counted(count, 'comment')} to learn what is noise"
    elif (count := sum(not entry.why for entry in noise)) * 2 > len(noise):
        yield f"give a reason for {counted(count, 'noisy comment')}"


def _standing_out(entries: Sequence[ChangeEntry]) -> dict[str, list[ChangeEntry]]:
    groups = by_why(entry for entry in entries if entry.why)
    least = max(_LEAST_CASES, _LEAST_SHARE * len(entries), *map(len, groups.values()))
    commonest = {why: own for why, own in groups.items() if len(own) >= least}
    return commonest if len(commonest) <= _MOST_TIED else {}


def _against_misses(misses: Sequence[ChangeEntry]) -> Iterator[str]:
    for cause, own in _standing_out([one for one in misses if CAUSES[one.why].advice]).items():
        types = sorted({entry.miss.file_type for entry in own if entry.miss} - {""})
        title = (
            f"nothing said in any {one_of(types)} file"
            if 0 < len(types) <= _NAMED + 2
            else CAUSES[cause].title
        )
        share = f"{len(own):,} of {counted(len(misses), 'miss', 'misses')}"
        yield f"{CAUSES[cause].advice.removesuffix('.')} ({share}: {title})."


def _against_noise(noise: Sequence[ChangeEntry]) -> Iterator[str]:
    for reason, own in _standing_out(noise).items():
        standard = STANDARD_REASONS.get(reason)
        advice = standard.advice if standard else "Tell it what to leave out."
        share = f"{len(own):,} of {counted(len(noise), 'noisy comment')}"
        yield f"{advice.removesuffix('.')} ({share}: {reason_title(reason)})."
