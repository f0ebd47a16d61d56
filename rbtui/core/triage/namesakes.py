"""Keeping two people apart when their verdicts arrive under one name, such as `root`.

A person's latest word replaces their earlier one, so under one name a disagreement would vanish.
"""

from collections.abc import Mapping, Sequence
from itertools import count

from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.verdicts import Verdict


def local_names(
    ours: Sequence[Verdict], theirs: Sequence[Verdict], chosen: Mapping[str, str]
) -> dict[str, str]:
    """The name here of each author who has new verdicts among `theirs`, which is oldest first.

    An author who was renamed before keeps that name, so packs can go back and forth.
    """
    author_of = {verdict.uid: verdict.author for verdict in ours}
    renamed = {
        d.author: author_of[d.uid] for d in theirs if author_of.get(d.uid, d.author) != d.author
    }
    # Where they call our `root` something else, their own `root` is another person.
    others = _contradicting(ours, theirs) | set(renamed.values())
    taken = {
        *author_of.values(),
        *(renamed.get(d.author, d.author) for d in theirs),
        *chosen.values(),
    }
    names = {}
    for author in dict.fromkeys(d.author for d in theirs if d.uid not in author_of):
        name = chosen.get(author) or renamed.get(author)
        if name is None and author in others:
            name = next(new for n in count(2) if (new := f"{author} ({n})") not in taken)
            taken.add(name)
        names[author] = name or author
    return names


def _contradicting(ours: Sequence[Verdict], theirs: Sequence[Verdict]) -> set[str]:
    """The names that answered one question in two ways, neither having seen the other answer."""
    our_uids, their_uids = {d.uid for d in ours}, {d.uid for d in theirs}
    here, there = CurrentVerdicts(ours).standing, CurrentVerdicts(theirs).standing
    return {
        new.author
        for question in here.keys() & there.keys()
        for new in there[question].verdicts
        for own in here[question].verdicts
        if new.author == own.author
        and new.change.value != own.change.value
        and new.uid not in our_uids
        and own.uid not in their_uids
    }
