"""One PR's part of the HTML report.

A large report has a million values here, on which a template spends several times as long. So
every string from the detail must pass `_name`, `escaped` or `prose` by itself.
"""

from functools import lru_cache

from rbtui.formats.reports.markup import escaped, prose
from rbtui.formats.reports.model import CodeLine, PrDetail, Remark, Token, Topic

_name = lru_cache(maxsize=1024)(escaped)  # for short texts that come back all the time


def render_detail(detail: PrDetail) -> str:
    key = f' <span class="key">{escaped(detail.key)}</span>' if detail.title else ""
    failures = "".join(f'<p class="warning">{escaped(one)}</p>' for one in detail.failures)
    topics = "".join(map(_topic, detail.topics)) or '<p class="note">No findings.</p>'
    # With scripts on, a browser keeps the inside of noscript as text, which costs nothing.
    return (
        f'<details class="pr" data-key="{escaped(detail.key)}">'
        f"<summary><b>{escaped(detail.title or detail.key)}</b>{key} "
        f'<span class="about">{escaped(detail.about)}</span></summary>\n'
        f"<noscript>{failures}{topics}</noscript></details>\n"
    )


def _topic(topic: Topic) -> str:
    facets, tags = "", "<b>Matched to no golden finding</b>"
    if topic.truth:
        truth = "Known problem" if topic.truth == "true" else topic.truth.capitalize()
        facets = f' id="g-{escaped(topic.golden_id)}"{_facets(topic.severity, topic.category)}'
        tags = f"<b>{_name(truth)}</b>{_tag(topic.severity, topic.severity)}{_tag(topic.category)}"
        tags += "".join(map(_tag, topic.bug))
    message = f"<p>{prose(topic.message)}</p>" if topic.message else ""
    code = f"<pre>{''.join(map(_code_line, topic.code))}</pre>" if topic.code else ""
    remarks = [_remark(remark, topic) for remark in topic.remarks]
    if topic.missed_by:
        agents = "".join([f"<b>{_name(agent)}</b>" for agent in topic.missed_by])
        remarks.append(f'<li class="missed">{_tag("missed")}{agents}</li>')
    if topic.truth == "known false" and not topic.remarks:
        remarks.append('<li class="note">No reviewer raised it.</li>')
    return (
        f'<div class="topic"{facets}><div><p class="tags">{tags}\n{_place(topic.place)}</p>'
        f"{message}{code}</div><ul>\n{''.join(remarks)}</ul></div>\n"
    )


def _remark(remark: Remark, topic: Topic) -> str:
    agent, rounds, status, severity, category, place, message = remark
    return (
        f'<li{"" if topic.truth else _facets(severity, category)}><p class="tags">'
        f"{_tag(status.word, status.tone)}<b>{_name(agent)}</b>{_name(rounds)}"
        f"{'' if place == topic.place else _place(place)}</p>{prose(message)}</li>\n"
    )


def _place(place: str) -> str:
    return f'<span class="place">{escaped(place)}</span>'


@lru_cache(maxsize=256)
def _facets(severity: str, category: str) -> str:
    return f' data-facets="{escaped(severity)}|{escaped(category)}"'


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
