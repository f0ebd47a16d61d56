"""The workspace's chat model: choosing it, and opening it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.network import is_loopback
from rbtui.flows.judges.models import model_path
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.reading import decode_text, read_file
from rbtui.judge.backends.backend import DEFAULT_CONTEXT
from rbtui.judge.backends.local import LocalBackend
from rbtui.judge.backends.server.abilities import Abilities
from rbtui.judge.backends.server.backend import ServerBackend
from rbtui.judge.backends.server.connection import ServerConnection, server_address
from rbtui.judge.backends.server.pool import ServerPool
from rbtui.judge.backends.server.survey import survey
from rbtui.judge.chat.model import ChatModel
from rbtui.judge.chat.prompts import default_rubric
from rbtui.judge.models.gguf_file import file_sha256

_SETTING = "chat"
_LONGEST_RUBRIC = 50_000


@dataclass(frozen=True, slots=True)
class ChatSettings:
    """What servers told of themselves is kept, so that a fingerprint needs none of them."""

    model: str = ""  # an installed model's name, a GGUF's path, or a name on the servers
    threads: int | None = None
    gpu_layers: int = 0
    context: int = DEFAULT_CONTEXT
    servers: Sequence[str] = ()
    weights: str = ""
    parallel: int = 1
    abilities: Abilities = field(default_factory=Abilities)
    # Every other machine that was ever allowed here, since its stored answers may still be in use.
    remote_servers: Sequence[str] = ()
    own_rubric: str = ""
    force: bool = False

    @property
    def rubric(self) -> str:
        return self.own_rubric or default_rubric()

    @property
    def named_servers(self) -> list[str]:
        """A local model's answers are stored apart from any server's, so it names none."""
        return list(self.remote_servers) if self.servers else []

    @property
    def caveat(self) -> str:
        if self.abilities.probabilities:
            return ""
        return (
            f"The server gives no token probabilities for {self.model}, so rbtui has it name each "
            "answer. A calibration can weigh its Yes and its No, but not how sure it was."
        )


@dataclass(frozen=True, slots=True)
class ChatChange:
    """What is left out stays as it was."""

    model: str | None = None
    servers: Sequence[str] = ()
    allow_remote: bool = False
    threads: int | None = None  # 0 is every core
    gpu_layers: int | None = None
    context: int | None = None
    parallel: int | None = None
    rubric: Path | None = None
    default_rubric: bool = False
    force: bool | None = None
    reset: bool = False


def chat_settings(workspace: Workspace) -> ChatSettings:
    saved = workspace.store.settings.get(_SETTING, {})
    return ChatSettings(**saved | {"abilities": Abilities(**saved.get("abilities", {}))})


def save_chat_settings(workspace: Workspace, settings: ChatSettings) -> None:
    if asdict(settings) != asdict(chat_settings(workspace)):
        workspace.store.settings.set(_SETTING, asdict(settings))


def changed_settings(workspace: Workspace, change: ChatChange) -> ChatSettings:
    """The workspace's settings with a change applied. Saves nothing."""
    settings = chat_settings(workspace)
    if change.reset:
        settings = ChatSettings(remote_servers=settings.remote_servers)
    if change.rubric or change.default_rubric:
        settings = replace(
            settings, own_rubric=_read_rubric(change.rubric) if change.rubric else ""
        )
    if change.servers:
        settings = _with_servers(workspace, settings, change)
    elif change.model:
        settings = with_model(workspace, settings, change.model)
    elif change.context and settings.servers:  # they must be able to take it
        again = replace(change, model=settings.model, servers=settings.servers, allow_remote=True)
        settings = replace(_with_servers(workspace, settings, again), parallel=settings.parallel)
    return replace(
        settings,
        threads=settings.threads if change.threads is None else change.threads or None,
        gpu_layers=settings.gpu_layers if change.gpu_layers is None else change.gpu_layers,
        context=change.context or settings.context,
        parallel=change.parallel or settings.parallel,
        force=settings.force if change.force is None else change.force,
    )


def with_model(workspace: Workspace, settings: ChatSettings, model: str) -> ChatSettings:
    """Settings for a model in this process. Being forced does not pass to another model."""
    path = _model_file(workspace, model)
    LocalBackend(path)  # refuses what is no instruct model
    name = path.stem if model_path(workspace, model) else str(path)
    if settings.servers:
        settings = replace(
            settings,
            servers=(),
            parallel=1,
            abilities=Abilities(),
            context=DEFAULT_CONTEXT,
            force=False,
        )
    return replace(settings, model=name, force=settings.force and name == settings.model)


def _with_servers(workspace: Workspace, settings: ChatSettings, change: ChatChange) -> ChatSettings:
    """Settings for servers, each of which is asked what it runs and what it can do."""
    addresses = list(dict.fromkeys(map(server_address, change.servers)))
    servers = [
        ServerConnection(address, workspace.network, change.allow_remote, workspace.notify)
        for address in addresses
    ]
    earlier = settings.model if set(addresses) & set(settings.servers) else None
    found = survey(servers, change.model or earlier, change.context, or_only=not change.model)
    remote = {address for address in addresses if not is_loopback(address)}
    changed = replace(
        settings,
        model=found.name,
        context=found.context,
        servers=addresses,
        weights=found.weights,
        parallel=found.slots,
        abilities=found.abilities,
        remote_servers=sorted(remote.union(settings.remote_servers)),
        force=settings.force and found.weights == settings.weights and bool(settings.servers),
    )
    for sentence in filter(None, (*found.warnings, changed.caveat)):
        workspace.notify(sentence)
    return changed


def _read_rubric(path: Path) -> str:
    text = decode_text(read_file(path), str(path)).strip()
    if not 0 < len(text) <= _LONGEST_RUBRIC:
        raise RbtuiError(
            f"{path} is empty, or longer than {_LONGEST_RUBRIC:,} characters.",
            "Write a few paragraphs. `rbtui models use --print-rubric` gives one to start from.",
        )
    return text


def open_chat(workspace: Workspace, model: str | None = None) -> ChatModel | None:
    """The named model, else the one chosen with `models use`, else None. Close it."""
    settings = chat_settings(workspace)
    if model and model not in (settings.model, f"{settings.model}:latest"):
        settings = with_model(workspace, settings, model)
    return require_chat(workspace, settings) if settings.model else None


def require_chat(workspace: Workspace, settings: ChatSettings) -> ChatModel:
    if settings.servers:
        servers = [
            ServerConnection(
                address, workspace.network, address in settings.remote_servers, workspace.notify
            )
            for address in settings.servers
        ]
        pool = ServerPool(servers, settings.model, settings.weights, settings.context)
        served = ServerBackend(pool, settings.abilities, settings.parallel)
        return ChatModel(served, settings.model, settings.abilities.fingerprint(settings.weights))
    if not settings.model:
        raise RbtuiError(
            "No chat model is chosen for the full judge.",
            "Choose one from `rbtui models list` with `rbtui models use NAME`, or a server "
            "with `rbtui models use --server URL`.",
        )
    path = _model_file(workspace, settings.model)
    backend = LocalBackend(path, settings.threads, settings.gpu_layers, settings.context)
    return ChatModel(backend, path.stem, file_sha256(path))


def _model_file(workspace: Workspace, model: str) -> Path:
    path = model_path(workspace, model) or Path(model).expanduser().absolute()
    if not path.is_file():
        raise RbtuiError(
            f"{model} is neither an installed model nor a file.",
            "See `rbtui models list`, then `rbtui models get NAME` or `rbtui models add FILE`. "
            "Choose a server's model with `rbtui models use NAME --server URL`.",
        )
    return path
