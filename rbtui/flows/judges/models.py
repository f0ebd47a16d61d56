"""Model files: what is installed, and how more arrive."""

import re
from dataclasses import dataclass
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.flows.workspace import Workspace
from rbtui.judge.models.catalogue import ENCODER, CatalogueEntry, catalogue
from rbtui.judge.models.folder import MEGABYTE, ModelFolder, is_sound, require_sound
from rbtui.judge.models.gguf_file import file_sha256, inspect_gguf, stream_sha256
from rbtui.judge.models.installation import llama_version, require_llama

WITHOUT_ENCODER = "To do without it, run `rbtui judge --judge words --set-default`."


@dataclass(frozen=True, slots=True)
class ModelStatus:
    """`path` is None until the model is installed, and `entry` for one that was added by hand."""

    name: str
    kind: str  # "encoder", "chat" or "other"; "unknown" when the file cannot be read
    path: Path | None
    entry: CatalogueEntry | None
    problem: str = ""  # why the installed file cannot be used

    @property
    def size(self) -> int | None:
        return self.path.stat().st_size if self.path else None

    @property
    def sha256(self) -> str | None:
        return file_sha256(self.path) if self.path and not self.problem else None


def model_path(workspace: Workspace, name: str) -> Path | None:
    """An installed model's file. Letter case and a final `.gguf` do not matter."""
    installed = ModelFolder(workspace.models_dir).installed()
    folded = {_folded(known): path for known, path in installed.items()}
    return installed.get(name) or folded.get(_folded(name))


def installed_encoder(workspace: Workspace) -> Path | None:
    """None when it is absent. One that is damaged is an error."""
    path = model_path(workspace, ENCODER)
    try:
        if path:
            require_sound(path)
    except RbtuiError as error:
        raise RbtuiError(
            f"The encoder cannot be used. {error.cause}",
            f"Replace it with `rbtui models get` or `rbtui models add`. {WITHOUT_ENCODER}",
        ) from error
    return path


def installed_models(workspace: Workspace) -> list[ModelStatus]:
    return [model for model in known_models(workspace) if model.path]


def known_models(workspace: Workspace) -> list[ModelStatus]:
    """The catalogue's models, then the other files in the model folder."""
    installed = ModelFolder(workspace.models_dir).installed()
    return [_status(name, installed.get(name)) for name in {**catalogue(), **installed}]


def get_model(workspace: Workspace, name: str = ENCODER) -> Flow[Path]:
    """Download a catalogue's model. One that is installed needs no network."""
    entry = _entry(name)
    path = model_path(workspace, entry.name)
    if path and is_sound(path):
        return path
    first_url = entry.url(entry.files[0])
    workspace.network.check(first_url, f"download {entry.name}")
    size = f"{entry.download_size / MEGABYTE:,.0f} MB, " if entry.download_size else ""
    unpinned = any(file.sha256 is None for file in entry.files)
    yield Progress(
        f"Downloading {entry.name} (MB)",
        notice=f"Downloading {entry.name} ({size}{entry.licence}) from "
        f"{first_url.partition('/resolve/')[0]}."
        + (" The catalogue has no SHA-256 for it, so the server's is used." if unpinned else ""),
    )
    return (yield from ModelFolder(workspace.models_dir).get(entry, workspace.network))


def add_model(
    workspace: Workspace, source: Path, name: str | None = None, replace: bool = False
) -> Flow[Path]:
    """Install a GGUF file or a folder of weights that was carried in. Uses no network."""
    if source.is_file() and source.suffix == ".safetensors":
        source = source.parent
    if source.is_dir():
        source = _lone_gguf(source) or source
    if not source.is_dir():
        return (yield from _add_gguf(workspace, source, name or source.stem, replace))
    yield Progress(f"Converting {source.name} to GGUF")
    name = name or _catalogue_name(source) or source.resolve().name
    with ModelFolder(workspace.models_dir).converted(source) as converted:
        return (yield from _add_gguf(workspace, converted, name, replace, shown_as=source))


def _add_gguf(
    workspace: Workspace, file: Path, name: str, replace: bool, shown_as: Path | None = None
) -> Flow[Path]:
    name = re.sub(r"[\s()]+", "-", _folded(name)).strip("-")
    try:
        name = _name_for_kind(file, name)
    except RbtuiError as error:
        cause = error.cause.replace(str(file), str(shown_as or file))
        raise RbtuiError(cause, error.remedy) from error
    present = model_path(workspace, name)
    if present and is_sound(present) and stream_sha256(file) == file_sha256(present):
        return present
    if present and not replace and is_sound(present):
        raise RbtuiError(
            f"Another model named {name} is installed.",
            "Add --replace to replace it"
            + ("." if name == ENCODER else ", or give this one another --name."),
        )
    folder = ModelFolder(workspace.models_dir)
    return (yield from folder.add(file, present.stem if present else name, move=bool(shown_as)))


def _folded(name: str) -> str:
    return name.strip().lower().removesuffix(".gguf")


def _status(name: str, path: Path | None) -> ModelStatus:
    entry = catalogue().get(name)
    expected_kind = entry.kind if entry else "unknown"
    try:
        if path and name == ENCODER:  # a chat model takes too long to hash here
            require_sound(path)
        return ModelStatus(name, inspect_gguf(path).kind if path else expected_kind, path, entry)
    except RbtuiError as error:
        return ModelStatus(name, expected_kind, path, entry, error.cause)


def _entry(name: str) -> CatalogueEntry:
    for entry in catalogue().values():
        if _folded(name) in (entry.name, entry.repository.lower()):
            return entry
    raise RbtuiError(
        f"The catalogue has no model named {name!r}.",
        f"Choose one of {', '.join(catalogue())}, or install a file with `rbtui models add`.",
    )


def _lone_gguf(folder: Path) -> Path | None:
    files = list(ModelFolder(folder).installed().values())
    return files[0] if len(files) == 1 and not any(folder.glob("*.safetensors")) else None


def _name_for_kind(path: Path, name: str) -> str:
    """The fast judge finds its encoder by name, so that model alone takes the name, always."""
    from rbtui.judge.matchers.fast import check_encoder

    kind = inspect_gguf(path).kind
    if kind == "other":
        raise RbtuiError(
            f"{path} is neither a text encoder nor a chat model.",
            "Give the model itself, not an adapter or a projector.",
        )
    if kind == "chat" and name != ENCODER:
        return name
    if kind == "encoder" and name == ENCODER and not llama_version():
        return name  # the judge tries the file whenever it opens it
    require_llama("Telling which encoder this is", f"If it is {ENCODER}, give that as --name.")
    try:
        check_encoder(path)
    except RbtuiError:
        if name == ENCODER:
            raise
        return name
    return ENCODER


def _catalogue_name(folder: Path) -> str | None:
    """A publisher's weights are known by their checksum, whatever their folder is called."""
    for entry in catalogue().values():
        weights = [file for file in entry.files if file.name.endswith(".safetensors")]
        if weights and all(
            (path := folder / file.name).is_file()
            and path.stat().st_size == file.size
            and stream_sha256(path) == file.sha256
            for file in weights
        ):
            return entry.name
    return None
