"""Writing CSV in which other people's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from rbtui.core.text import visible

# What a spreadsheet would run as a formula, also after spaces and in full-width characters. Where
# the list separator is a semicolon, a cell may start after any semicolon or line break.
_FORMULA = re.compile(r"""(^|[;\n])(?=[\s"]*[=+\-@＝＋－＠])""")
BYTE_ORDER_MARK = "\ufeff"  # Excel reads a file as UTF-8 only when it starts with one


def write_csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers, and None is an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_cell, headers))
    writer.writerows([_cell(value) for value in row] for row in rows)
    return out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub(r"\1'", visible(value)) if isinstance(value, str) else value
