from rbtui.core.scoring.statuses import Badge
from rbtui.formats.reports.model import CodeLine, Kind, Miss, PrDetail, Remark, Topic
from rbtui.formats.reports.pr_detail import render_detail

HOSTILE = "'\"></noscript><img src=x>\u202e"


def test_every_string_of_a_detail_stays_text():
    x = HOSTILE
    kind = Kind(x, x)
    remark = Remark(x, x, Badge(x, x, x, x), x + "far", f"{x} `{x}`", (kind,), 2, True, x, x)
    code = [CodeLine(1, [(x, x), (x, None), (x, "operator")], True)]
    misses = [Miss(x), Miss(x, x, x, x)]
    topics = [Topic(truth, kind, x, x, code, [remark], misses, x, [x], True) for truth in (x, "")]
    page = render_detail(PrDetail(x, x, [x], topics))
    assert "&quot;&gt;&lt;/noscript&gt;&lt;img src=x&gt;&lt;U+202E&gt;" in page
    assert page.count("</noscript>") == 1
    assert "<img" not in page
    assert "\u202e" not in page
    assert '">&lt;/noscript' not in page  # a quote that ended an attribute
    assert "'\\\"" not in page  # or one in JSON
