"""The form for the team's minutes."""

from rbtui.core.analysis.minutes import Minutes
from rbtui.core.errors import RbtuiError
from rbtui.tui.widgets.dialogs import Field, Form


def minutes_form(now: Minutes) -> Form:
    fields = [
        Field("Minutes that a true finding saves", f"{now.per_true:g}"),
        Field("Minutes that a false finding wastes", f"{now.per_false:g}"),
        Field("Minutes to read a finding that is pending", f"{now.per_read:g}"),
    ]
    return Form("Reviewer time", fields, "Kept for this workspace and its reports.")


def typed_minutes(texts: list[str]) -> Minutes:
    return Minutes(*map(_number, texts))


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise RbtuiError(f"{text!r} is not a number.", "Give minutes, such as 7.5.") from None
