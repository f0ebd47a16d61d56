"""The findings in Sourcery's and Gemini Code Assist's review bodies."""

import re

from rbtui.core.details import Location
from rbtui.formats.comments.body import LINES, NOT_POSTED, Body, BodyFinding, place_of
from rbtui.formats.comments.bot_markup import clean
from rbtui.formats.comments.folds import Fold, Outside

SOURCERY = re.compile(r"\AHey\b[^\n]{0,200}(?:high level|here['’]s some) feedback:")
_ITEM = Outside(r"^- ", spans=False)
GEMINI = re.compile(r"trouble creating individual review comments")
_HEADING = Outside(rf"^### (?P<path>[^\n]{{1,1000}}?) \({LINES}\) *+$", spans=False)


def read_sourcery(whole: Fold) -> Body:
    """Its advice on the whole change. Its folds repeat the comments on lines."""
    entries = [
        BodyFinding(Location(""), clean(item), "overall")
        for _, item in Fold(parts=whole.parts[:1]).split(_ITEM)
    ]
    return Body(entries, len(entries))


def read_gemini(whole: Fold) -> Body:
    entries = [
        BodyFinding(place_of(heading), clean(comment), NOT_POSTED)
        for fold in whole.folds
        if GEMINI.search(fold.summary)
        for heading, comment in fold.split(_HEADING)
    ]
    return Body(entries, max(len(entries), 1))
