"""Users' text on its way into the report: escaped, with controls and bidi made visible."""

import re
from html import escape

from rbtui.core.text import visible

_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{1,200})`(?!`)")


def escaped(text: str) -> str:
    return escape(text if text.isprintable() else visible(text))


def prose(text: str) -> str:
    """Text in backticks is set as code. No other markup is honoured."""
    return _CODE_SPAN.sub(r"<code>\1</code>", escaped(text)) if "`" in text else escaped(text)
