"""Draw a terminal screen as a PNG, to look at it.

    tmux capture-pane -e -N -p -t SESSION | python scripts/screen_png.py - screen.png
    python scripts/screen_png.py screenshot.svg screen.png

The source is terminal output with colour codes, or an SVG from Textual's `save_screenshot`.
Needs rsvg-convert and the DejaVu Sans Mono font.
"""

import argparse
import html
import io
import re
import subprocess
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

_TEXT = re.compile(
    r'<text (class="[^"]*") x="([\d.]+)" (y="[\d.]+") textLength="[\d.]+"[^>]*>([^<]*)</text>'
)
_CELL_WIDTH = 12.2  # As in Rich's SVG export.


def svg_of_terminal_output(output: str) -> str:
    text = Text.from_ansi(output.rstrip("\n"), no_wrap=True)
    width = max(map(cell_len, text.plain.split("\n")))
    console = Console(file=io.StringIO(), record=True, width=width)
    console.print(text)
    return console.export_svg(title="", theme=MONOKAI)


def on_the_grid(match: re.Match[str]) -> str:
    """Place each character on its cell, since rsvg ignores `textLength`."""
    placed = []
    x = float(match[2])
    for character in html.unescape(match[4]):
        if not character.isspace():
            placed.append(
                f'<text {match[1]} x="{x:.1f}" {match[3]}>{html.escape(character)}</text>'
            )
        x += _CELL_WIDTH * cell_len(character)
    return "".join(placed)


def write_png(source: str, target: Path) -> None:
    svg = source if source.lstrip().startswith("<svg") else svg_of_terminal_output(source)
    svg = _TEXT.sub(on_the_grid, svg).replace("Fira Code", "DejaVu Sans Mono")
    command = ["rsvg-convert", "--zoom", "0.8", "--output", str(target)]
    subprocess.run(command, input=svg.encode(), check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=argparse.FileType(encoding="utf-8"), help="a file, or -")
    parser.add_argument("target", type=Path)
    arguments = parser.parse_args()
    write_png(arguments.source.read(), arguments.target)


if __name__ == "__main__":
    main()
