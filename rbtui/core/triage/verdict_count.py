"""Counting verdicts as people gave them. One answer is stored once for each claim and field."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from rbtui.core.triage.verdicts import BULK, Verdict, first_uid

# The records of one answer are stamped a microsecond apart. Storing the next takes far longer.
_ONE_ANSWER = timedelta(microseconds=20)


def as_given(records: Iterable[Verdict]) -> list[list[Verdict]]:
    """The records of each answer, without copies, retractions and what those took back.

    A verdict in bulk is one answer for each finding, as its author was told. A reason is none.
    """
    answers: dict[tuple[str, ...], list[list[Verdict]]] = defaultdict(list)
    for record in sorted(_originals(records), key=lambda record: record.created_at):
        if (change := record.change).kind == "reason":
            continue
        own = answers[record.pr_key, record.author, change.subject * (record.origin == BULK)]
        if not own or _time(record) - _time(own[-1][-1]) > _ONE_ANSWER:
            own.append([])
        own[-1].append(record)
    return [answer for own in answers.values() for answer in own]


def count_reasons(records: Iterable[Verdict]) -> int:
    return sum(record.change.kind == "reason" for record in _originals(records))


def _originals(records: Iterable[Verdict]) -> list[Verdict]:
    records = list(records)
    undone = {record.change.value for record in records if record.change.kind == "retraction"}
    given = (record for record in records if record.change.kind != "retraction")
    return [one for one in given if one.uid not in undone and first_uid(one.uid) == one.uid]


def _time(record: Verdict) -> datetime:
    return datetime.fromisoformat(record.created_at)
