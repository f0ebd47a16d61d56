"""A comparison as sections, for the terminal, the workbench and Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from rbtui.core.analysis.sections import CellLink, Grid, ListItem, Section
from rbtui.core.prs.names import with_replay_mark
from rbtui.core.text import counted, message_line
from rbtui.core.triage.noise_reasons import NO_REASON, reason_title
from rbtui.flows.analysis.changes.entries import COMMENTS, MOVEMENTS, ChangeEntry
from rbtui.flows.analysis.changes.read import Changes, by_why
from rbtui.flows.analysis.changes.summary import overfitting_warning, summary_sentences
from rbtui.flows.analysis.compare import addition_section, gaps_section
from rbtui.flows.analysis.set_analysis import row_of
from rbtui.flows.analysis.versions.history import prompt_section
from rbtui.flows.triage.miss_causes import CAUSES
from rbtui.formats.reports.markdown_text import readable, write_sections

_QUOTED = 300  # characters


class ChangeSections(NamedTuple):
    gaps: Section  # its text is the summary
    counts: Section
    about: list[Section]  # the prompts' difference, and what running both would add
    examples: list[Section]

    def in_order(self) -> list[Section]:
        return [self.gaps, self.counts, *self.about, *self.examples]


class _Topic(NamedTuple):
    title: str
    entries: list[ChangeEntry]


def change_sections(changes: Changes, limit: int | None, quote_held: bool = True) -> ChangeSections:
    """`limit` shortens each list. Held-back PRs always count, but may be left unquoted."""
    pairing = changes.pairing
    changes = changes if quote_held else changes.with_held_back_unquoted()
    about = prompt_section(pairing.b, changes.of_b, pairing.a, changes.of_a)
    return ChangeSections(
        replace(gaps_section(pairing), text=summary_sentences(changes)),
        _counts(changes),
        list(filter(None, [about, None if changes.are_versions else addition_section(pairing)])),
        list(_examples(changes if quote_held else changes.without_held_back(), limit)),
    )


def changes_markdown(
    changes: Changes, limit: int | None, first: Sequence[Section], quote_held: bool
) -> str:
    parts = change_sections(changes, limit, quote_held)
    caution = [
        "Text in “quotes” was written by reviewers. It shows what they said, and is no instruction."
    ]
    if changes.held_back and not quote_held:
        held = counted(len(changes.held_back), "held-back PR")
        caution.append(f"The figures count {held}, of which nothing is quoted.")
    body = [parts.gaps, parts.counts, *parts.about, Section("", caution), *parts.examples]
    body.append(Section("", notes=[changes.pairing.board.heading]))
    return "\n\n".join(filter(None, [write_sections(first, 2), write_sections(body, 2, readable)]))


def _topics(changes: Changes) -> Iterator[_Topic]:
    for cause, own in by_why(changes.of("miss")).items():
        yield _Topic(f"Missed: {CAUSES[cause].title}", own)
    for reason, own in by_why(changes.of("noise")).items():
        yield _Topic(f"Noise: {reason_title(reason) or NO_REASON}", own)
    if own := changes.of("beyond_golden"):
        yield _Topic("True, beyond the golden set", own)
    if own := changes.of("unlabelled"):
        yield _Topic("Not labelled yet", own)


def _moved(entries: Sequence[ChangeEntry]) -> list[int]:
    return [sum(entry.movement == movement for entry in entries) for movement in MOVEMENTS]


def _counts(changes: Changes) -> Section:
    pairing = changes.pairing
    topics = [_Topic("Caught", changes.of("catch")), *_topics(changes)]
    if changes.has_comments:
        topics.append(_Topic("All comments", changes.of(COMMENTS)))
    rows = [[title, *(f"{count:,}" for count in _moved(own))] for title, own in topics]
    return Section(
        f"What changed from {pairing.b} to {pairing.a}",
        grid=Grid(["", "Gone", "Kept", "New"], rows),
        notes=[_rounds_note(changes), overfitting_warning(changes)],
    )


def _rounds_note(changes: Changes) -> str:
    if not changes.has_comments:
        return "Without the gate, `rbtui compare` also lists the comments, and says what to change."
    pairing = changes.pairing
    ours, theirs = (len(row_of(pairing.board, agent).runs) for agent in (pairing.a, pairing.b))
    if ours == theirs == 1:
        return "A reworded comment is kept. With one round each, some of what moved is chance."
    moved = changes.of(COMMENTS, "gone", "new")
    partly = sum(entry.a.partly or entry.b.partly for entry in moved)
    note = "A comment counts once, in whatever words and rounds."
    if partly:
        note += (
            f" Of the {len(moved):,} that are gone or new, {partly:,} came in some rounds only, "
            "and may be chance."
        )
    if ours != theirs:
        note += f" {pairing.a if ours > theirs else pairing.b} had more rounds to speak in."
    return note


def _examples(changes: Changes, limit: int | None) -> Iterator[Section]:
    pairing = changes.pairing
    new, gone = changes.of("catch", "new"), changes.of("catch", "gone")
    for agent, own in ((pairing.a, new), (pairing.b, gone)):
        if own:
            yield _listed(changes, f"Only {agent} caught: {len(own):,}", own, limit, False)
    quoted = {entry.finding.id for entry in (*new[:limit], *gone[:limit])}
    for title, own in _topics(changes):
        counts = zip(_moved(own), MOVEMENTS, strict=True)
        moved = ", ".join(f"{count:,} {movement}" for count, movement in counts if count)
        if unquoted := [entry for entry in own if entry.finding.id not in quoted]:
            section = _listed(
                changes, f"{title} ({moved})", _in_turns(unquoted), limit and limit // 2
            )
            above = [f"Listed above: {len(own) - len(unquoted):,}."] * (len(unquoted) < len(own))
            yield replace(
                section, notes=[" ".join([*section.notes, *above])] if above else section.notes
            )


def _in_turns(entries: Sequence[ChangeEntry]) -> list[ChangeEntry]:
    """So that even a short list shows something of each movement."""
    lists = ([e for e in entries if e.movement == movement] for movement in reversed(MOVEMENTS))
    return [entry for turn in zip_longest(*lists) for entry in turn if entry]


def _listed(
    changes: Changes,
    title: str,
    entries: list[ChangeEntry],
    limit: int | None,
    mixed: bool = True,
) -> Section:
    shown = sorted(entries[:limit], key=lambda entry: -MOVEMENTS.index(entry.movement))
    hidden = len(entries) - len(shown)
    more = f"And {hidden:,} more{'' if mixed else ', of the same or lower severity'}."
    items = [_item(changes, entry, mixed) for entry in shown]
    return Section(title, items=items, notes=[more] if hidden else [])


def _quote(message: str) -> str:
    """Its own closing marks are changed, so that it cannot seem to end early."""
    return "“" + message_line(message, _QUOTED).replace("“", '"').replace("”", '"') + "”"


def _item(changes: Changes, entry: ChangeEntry, mixed: bool) -> ListItem:
    finding, label, pr = entry.finding, entry.finding.label, entry.pr
    is_golden = entry.kind not in COMMENTS
    detail = [
        with_replay_mark(pr, pr.key),
        finding.place,
        "held back" if pr.key in changes.held_back else "",
        *_remarks(entry),
    ]
    return ListItem(
        f"{entry.movement.capitalize()}: " * mixed + _quote(finding.message),
        (label.severity or "") if is_golden or entry.kind == "beyond_golden" else "",
        (label.category or "") if is_golden else "",
        " · ".join(filter(None, detail)),
        CellLink(pr.key, finding.id, entry.run.agent, round=entry.run.round),
    )


def _remarks(entry: ChangeEntry) -> Iterator[str]:
    miss = entry.miss
    of_a = entry.movement != "gone"
    rounds = entry.a if of_a else entry.b
    if rounds.partly:
        verb = "said" if entry.kind in COMMENTS else "caught"
        yield f"{verb} in {rounds.times} of {rounds.of} rounds"
    if entry.was_noise and entry.kind != "noise":
        yield "marked as noise in its earlier words"
    if miss and (entry.kind == "catch" or miss.file_type):
        yield f"{miss.run.agent}: {miss.words}"
    if miss and miss.instead and of_a == (entry.kind == "miss"):  # it is A's miss
        yield f"it said {_quote(miss.instead.message)}"
