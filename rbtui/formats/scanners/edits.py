"""What some scanners leave unsaid about their fixes."""

from rbtui.core.details import tool_key

# How each counts columns in SARIF, without giving the `columnKind` that would say so.
COLUMN_UNITS = {"ruff": "characters", "semgrep": "bytes"}
RUFF_CAUTIONS = {
    "unsafe": "ruff calls this fix unsafe: it may change what the code does, or drop comments.",
    "displayonly": "ruff never applies this fix itself, since it is likely to be wrong.",
}


def unstated_safety(tool: str, explanation: str = "") -> str:
    """A caution for ruff's fixes outside its JSON, where safe and unsafe ones look alike."""
    if tool_key(tool) != "ruff":
        return ""
    if "unsafe" in explanation:
        return "ruff's help says that this rule's fix can be unsafe."
    # The help of some rules with unsafe fixes, such as EM101, is silent on it.
    return "ruff may call this fix unsafe: only its JSON report tells."
