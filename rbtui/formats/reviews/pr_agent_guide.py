"""PR-Agent's reviewer guide, saved as a file, as it is in a run on a local repository."""

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Finding
from rbtui.formats.comments import notices, qodo
from rbtui.formats.comments.body import LINKED_COMMIT, PATH_HASH
from rbtui.formats.common.format import TextFormat
from rbtui.formats.common.items import ParsedFinding, Reading, line_range, provenance
from rbtui.formats.common.node import Node
from rbtui.formats.prose.file_names import is_file, places_in
from rbtui.formats.prose.markup import COLOUR
from rbtui.formats.prose.review import MAX_CHARACTERS


def read(text: str, reading: Reading) -> bool:
    if len(text) > MAX_CHARACTERS:
        return False
    text = COLOUR.sub("", text).replace("\xa0", " ")
    if not (guide := qodo.GUIDE.search(text)):
        return False
    text = text[guide.start() :]
    entries = qodo.read_guide(text).entries
    if not entries and notices.inline_count(text) != 0:
        raise RbtuiError(
            f"{reading.name} is PR-Agent's guide, but neither lists issues nor says it found none.",
            "Save all of it again, or read it as any other review with --format markdown.",
        )
    for number, entry in enumerate(entries, 1):
        place, message = entry.place, entry.text.message
        lines = line_range(place.start_line, place.end_line)
        links = provenance(**{LINKED_COMMIT: entry.commit, PATH_HASH: entry.path_hash})
        # A local run has no links, so only its words can name a file.
        named = [] if place.file or entry.path_hash else filter(is_file, places_in(message[:2000]))
        finding = Finding(message, place.file or None, *lines, source=links)
        where = Node(None, reading.name, f"finding {number}")
        reading.add(where, ParsedFinding(finding, mentions=tuple(named)))
    return True


FORMAT = TextFormat("PR-Agent guide", "PR-Agent's reviewer guide", read)
