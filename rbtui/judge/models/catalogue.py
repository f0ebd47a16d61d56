"""The models that rbtui can download: one TOML file for each, in `models/`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from rbtui.core.bundled import bundled
from rbtui.judge.models.hub import hub_address

ENCODER = "e5-small-v2"  # the one that the fast judge's weights are fitted to


@dataclass(frozen=True, slots=True)
class PublishedFile:
    """A file in a publisher's repository. Without `sha256`, the hub's own checksum is used."""

    name: str
    sha256: str | None = None
    size: int | None = None


@dataclass(frozen=True, slots=True)
class CatalogueEntry:
    name: str
    kind: str
    summary: str
    repository: str
    revision: str
    licence: str
    files: tuple[PublishedFile, ...]

    @property
    def ready_made(self) -> bool:
        """Whether the publisher's file is a GGUF already."""
        return self.files[0].name.endswith(".gguf")

    @property
    def download_size(self) -> int | None:
        sizes = [file.size for file in self.files if file.size is not None]
        return sum(sizes) if len(sizes) == len(self.files) else None

    def url(self, file: PublishedFile) -> str:
        hub = hub_address()
        return f"{hub}/{self.repository}/resolve/{quote(self.revision)}/{quote(file.name)}"


@cache
def catalogue() -> dict[str, CatalogueEntry]:
    """Every entry by name, the encoder first."""
    entries = []
    for path in bundled("models").glob("*.toml"):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        files = tuple(PublishedFile(**file) for file in fields.pop("files"))
        entries.append(CatalogueEntry(name=path.stem, files=files, **fields))
    entries.sort(key=lambda entry: (entry.name != ENCODER, entry.name))
    return {entry.name: entry for entry in entries}
