"""The workbench's own dark and light themes."""

from textual.theme import Theme

DARK = Theme(
    name="rbtui-dark",
    primary="#6ea8fe",
    secondary="#56c8d8",
    accent="#c099ff",
    success="#62d196",
    warning="#f0b95c",
    error="#f47983",
    foreground="#d7dde8",
    background="#11151c",
    surface="#171c26",
    panel="#222a38",
    dark=True,
)
LIGHT = Theme(
    name="rbtui-light",
    primary="#2563c9",
    secondary="#0e7f90",
    accent="#8247d6",
    success="#17844c",
    warning="#b06a00",
    error="#cf3345",
    foreground="#1f2633",
    background="#fcfcfa",
    surface="#f3f4f2",
    panel="#e3e7ec",
    dark=False,
)
