"""Why an edit was not made."""

from rbtui.core.errors import RbtuiError

SCAN_AGAIN = "Run the tool again, and triage its new findings."
BY_HAND = "Make the change in your editor."


class EditRefused(RbtuiError):
    """`kind` follows a count where many are summed up, as in "3 on changed lines"."""

    def __init__(self, kind: str, cause: str, remedy: str = BY_HAND) -> None:
        super().__init__(cause, remedy)
        self.kind = kind


def lines_changed(place: str) -> EditRefused:
    return EditRefused(
        "on lines that changed since the scan", f"{place} has changed since the scan.", SCAN_AGAIN
    )
