"""Which words of a review name a file, as far as that can be told without the repository."""

import re
from functools import lru_cache
from typing import NamedTuple

from rbtui.core.details import Location
from rbtui.core.prs.languages import main_language
from rbtui.formats.common.places import find_places, line_ranges
from rbtui.formats.prose.titles import undecorated, without_bold

# Besides those of programming languages.
_ENDINGS = (
    "ipynb astro html htm css scss sass less groovy gradle h cu fs vb csproj razor cshtml xaml erb "
    "jl erl ml clj nim bat sql prisma graphql proto hcl nix cmake mk json jsonc yaml yml toml ini "
    "cfg conf xml plist properties lock mod md mdx rst txt csv j2 tpl gd qml glsl hlsl wgsl"
)
_EXTENSIONS = frozenset(_ENDINGS.split())
BARE_NAME = re.compile(
    r"(?:[A-Z]\w*file|Dockerfile\.[\w.-]+|LICENSE|README|CODEOWNERS|BUILD|WORKSPACE|configure)$"
)
_DOTFILE = re.compile(r"\.(?:env(?:\.\w+)?|\w+ignore|\w+rc|gitattributes|editorconfig)$")
_NOT_FILES = re.compile(
    r"(?:node|next|nuxt|vue|react|three|express|chart|d3|nest)\.js|res\w*\.json"
)
_LINK = re.compile(
    r"\[((?:[^\[\]\n]|\[[\w.]{1,60}\]){1,500})\]\(<?((?:[^\s()]|\(\w{1,60}\)){1,2000})\)"
)
_LEADING = re.compile(
    r"(?:(?:file|in|at):? )?(?P<place>`[^`\n]{1,500}`|\[[^\n]{1,300}?\]\([^\s]{1,2000}\)|"
    r"\S{1,1000}?)(?P<lines>,? \(?(?:lines? |L)~?\d[\d ,L–-]{0,40}(?<=\d)\)?)?"
    r"(?:(?P<joint>:(?=\s|$)|\s++[-–—―:]+(?=\s))|\s|$)",
    re.I,
)


class LeadingPlace(NamedTuple):
    location: Location
    rest: str
    joined: bool  # a colon or a dash parts it from the rest, so it is not that sentence's subject


def is_file(place: Location) -> bool:
    """`cart.total` and `and/or` are not."""
    folder, _, name = place.file.replace("\\", "/").rpartition("/")
    stem, _, extension = name.rpartition(".")
    if BARE_NAME.match(name) or _DOTFILE.match(name):
        return name not in ("README", "configure", "BUILD") or bool(place.start_line)
    if stem and (extension.lower() in _EXTENSIONS or main_language([name])):
        return bool(folder or place.start_line) or not _NOT_FILES.fullmatch(name.lower())
    # `process.exit(1)` and `example.com:443` also end in a number.
    is_path = folder[:1].isalnum() or (folder and stem)
    return bool(place.start_line and is_path and extension.isalpha() and extension.islower())


def _link_as_place(link: re.Match[str]) -> str:
    """A link's target has the whole path, and either half may have the lines."""
    label, target = link.groups()
    named, targets = find_places(label), [one for one in find_places(target) if is_file(one)]
    if not targets or (named and target.startswith("/") and "/" in named[0].file):
        if not (named and targets and targets[0].start_line and not named[0].start_line):
            return label
        targets = [targets[0]._replace(file=named[0].file)]
    file, start, end, _ = targets[0]
    if named and named[0].start_line:
        start, end = named[0].start_line, named[0].end_line
    elif ranges := line_ranges(label):
        start, end = ranges[0]
    return f"`{file}:{start}-{end}`" if start else f"`{file}`"


def places_in(text: str) -> list[Location]:
    """Each word that may be a file."""
    return find_places(_LINK.sub(_link_as_place, without_bold(text)).replace("\\_", "_"))


@lru_cache(maxsize=1024)
def leading_place(text: str) -> LeadingPlace | None:
    text = undecorated(without_bold(text))
    match = _LEADING.match(text)
    places = places_in(match["place"] + (match["lines"] or "")) if match else []
    if not match or not places or not is_file(places[0]):
        return None
    return LeadingPlace(places[0], text[match.end() :].strip(), bool(match["joint"]))
