"""The advice on a whole change that Sourcery lists at the top of its review."""

import re

from rbtui.core.details import Location
from rbtui.formats.comments.body import Body, BodyFinding
from rbtui.formats.comments.bot_markup import clean
from rbtui.formats.comments.folds import Fold, Outside

OPENING = re.compile(r"\AHey\b[^\n]{0,200}(?:high level|here['’]s some) feedback:")
_ITEM = Outside(r"^- ", spans=False)


def read_body(whole: Fold) -> Body:
    """Its folds repeat the comments on lines."""
    entries = [
        BodyFinding(Location(""), clean(item), "overall")
        for _, item in Fold(parts=whole.parts[:1]).split(_ITEM)
    ]
    return Body(entries, len(entries))
