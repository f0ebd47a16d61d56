"""One PR's part of the HTML report.

A large report has a million values here, on which a template spends several times as long. So
every string from the detail must pass `_name`, `escaped` or `prose` by itself.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape

from rbtui.core.labels import UNCLASSIFIED
from rbtui.core.scoring.outcomes import UNKNOWN
from rbtui.core.text import visible
from rbtui.formats.reports.markup import escaped, prose
from rbtui.formats.reports.model import (
    DOUBTFUL,
    CodeLine,
    Kind,
    Miss,
    PrDetail,
    Remark,
    Token,
    Topic,
)

_name = lru_cache(maxsize=1024)(escaped)  # for short texts that come back all the time
# The style hides an ending after a count of 1, and swaps `all` for `one` once a reviewer is chosen.
_COUNTED = {
    "known": "known problem<span class=s>s</span>",
    "missed": "missed<span class=all> by all</span>",
    "doubtful": "<span class=one>of them </span>doubtful"
    "<span class=all> miss<span class=s>es</span></span>",
    "pending": "pending",
}


def render_detail(detail: PrDetail) -> str:
    key = f'<p class="key">{escaped(detail.key)}</p>' if detail.title else ""
    failures = "".join(f'<p class="warning">{escaped(one)}</p>' for one in detail.failures)
    topics = "".join(map(_topic, detail.topics)) or '<p class="note">No findings.</p>'
    # With scripts on, a browser keeps the inside of noscript as text, which costs nothing.
    return (
        f'<details class="pr" data-key="{escaped(detail.key)}" data-tally=\'{_tally(detail)}\'>'
        f"<summary><b>{escaped(detail.title or detail.key)}</b> "
        f"{render_counts(detail.counts)}</summary>\n"
        f"<noscript>{key}{failures}{topics}</noscript></details>\n"
    )


def render_counts(counts: Mapping[str, int]) -> str:
    parts = (
        f'<span data-count="{name}" data-n="{counts[name]:d}"><i>{counts[name]:,}</i> '
        f"{words}</span>"
        for name, words in _COUNTED.items()
    )
    return f'<span class="counts">{" ".join(parts)}</span>'


def _tally(detail: PrDetail) -> str:
    """What the page needs to count a PR under a filter, without opening it."""
    problems = [
        [
            _kinds((topic.kind,)),
            [[visible(miss.agent), int(bool(miss.doubt))] for miss in topic.misses],
            int(topic.missed_by_all),
        ]
        for topic in detail.topics
        if topic.known
    ]
    said: Counter[tuple[tuple[Kind, ...], str, bool]] = Counter()
    for topic in detail.topics:
        for remark in topic.remarks:
            said[remark.kinds, remark.agent, remark.pending] += remark.times
    findings = [
        [_kinds(kinds), visible(agent), int(pending), times]
        for (kinds, agent, pending), times in said.items()
        if times
    ]
    return _json([problems, findings])


def _topic(topic: Topic) -> str:
    about, tags = "", "<b>Matched to no golden finding</b>"
    if topic.truth:
        truth = "Known problem" if topic.truth == "true" else topic.truth.capitalize()
        about = f' id="f-{escaped(topic.golden_id)}"{_kinds_attribute((topic.kind,))}'
        about += " data-missed-by-all" * topic.missed_by_all
        severity, category = ("" if one in (UNKNOWN, UNCLASSIFIED) else one for one in topic.kind)
        named = [_tag(severity, severity)] * bool(severity)
        named += map(_tag, filter(None, (category, *topic.bug, *topic.tags)))
        tags = f"<b>{_name(truth)}</b>{''.join(named)}"
    message = f"<p>{prose(topic.message)}</p>" if topic.message else ""
    code = f"<pre>{''.join(map(_code_line, topic.code))}</pre>" if topic.code else ""
    remarks = [_remark(remark, topic) for remark in topic.remarks]
    remarks += [_doubtful(miss) for miss in topic.misses if miss.doubt]
    sure = [miss for miss in topic.misses if not miss.doubt]
    for cause in dict.fromkeys(miss.cause for miss in sure):
        names = "".join([f"<b>{_name(miss.agent)}</b>" for miss in sure if miss.cause == cause])
        missed = f"{_tag('missed', 'error')}{names}<span>{escaped(cause)}</span>"
        remarks.append(f'<li class="miss"><p class="tags">{missed}</p></li>')
    if topic.truth == "known false" and not topic.remarks:
        remarks.append('<li class="note">No reviewer raised it.</li>')
    return (
        f'<div class="topic"{about}><div><p class="tags">{tags}\n{_place(topic.place)}</p>'
        f"{message}{_notes(topic.notes)}{code}</div><ul>\n{''.join(remarks)}</ul></div>\n"
    )


def _remark(remark: Remark, topic: Topic) -> str:
    agent, rounds, status, place, message, kinds, times, pending, anchor, also, reason, notes = (
        remark
    )
    about = f' id="f-{escaped(anchor)}"' if anchor else ""
    tags = _tag(status.word, status.tone) if status else ""
    tags += _tag(reason) if reason else ""
    if times:
        about += _kinds_attribute(kinds)
        tags += _pending_tag(kinds, times, pending)
    return (
        f'<li{about}><p class="tags">{tags}<b>{_name(agent)}</b>{_name(rounds)}'
        f"{f'<span>{_name(also)}</span>' if also else ''}"
        f"{'' if place == topic.place else _place(place)}</p>{prose(message)}{_notes(notes)}</li>\n"
    )


def _notes(notes: Sequence[str]) -> str:
    return "".join([f'<p class="note">Note by {prose(note)}</p>' for note in notes])


@lru_cache(maxsize=1024)
def _pending_tag(kinds: tuple[Kind, ...], times: int, pending: bool) -> str:
    """A finding that may or may not pass a filter is pending under it, and only then."""
    if not pending and len(kinds) == 1 and all(kinds[0]):
        return ""
    look = 'class="tag warning pending"' if pending else 'class="tag warning pending maybe" hidden'
    return f"<span {look}>pending{f' ×{times:d}' if times > 1 else ''}</span>"


def _doubtful(miss: Miss) -> str:
    return (
        f'<li class="miss"><p class="tags">{_tag(DOUBTFUL, "warning")}'
        f"<b>{_name(miss.agent)}</b>{_name(miss.doubt)}{_place(miss.place)}</p>"
        f"{prose(miss.message)}</li>\n"
    )


def _place(place: str) -> str:
    return f'<span class="place">{escaped(place)}</span>'


@lru_cache(maxsize=256)
def _kinds(kinds: tuple[Kind, ...]) -> list[list[str]]:
    return [list(map(visible, kind)) for kind in kinds]


@lru_cache(maxsize=256)
def _kinds_attribute(kinds: tuple[Kind, ...]) -> str:
    return f" data-kinds='{_json(_kinds(kinds))}'"


def _json(value: object) -> str:
    """For an attribute in single quotes, where JSON's own many quotes can stay as they are."""
    return escape(json.dumps(value, separators=(",", ":")), quote=False).replace("'", "&#39;")


@lru_cache(maxsize=256)
def _tag(word: str, look: str = "") -> str:
    return f'<span class="{escaped(f"tag {look}".strip())}">{escaped(word)}</span>'


def _code_line(line: CodeLine) -> str:
    look = "line flagged" if line.flagged else "line"
    return f'<span class="{look}"><i>{line.number:d}</i>{"".join(map(_token, line.tokens))}</span>'


@lru_cache(maxsize=16384)
def _token(token: Token) -> str:
    text, kind = token
    plain = kind is None or kind == "operator"
    return escaped(text) if plain else f'<span class="{_name(kind)}">{escaped(text)}</span>'
