"""The workspace's chat model: choosing it, and opening it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.network import is_loopback
from rbtui.flows.judges.models import model_path
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.reading import decode_text, read_file
from rbtui.judge.backends.local import DEFAULT_CONTEXT, LocalBackend
from rbtui.judge.backends.server import Server, ServerBackend, server_address
from rbtui.judge.chat.model import ChatModel
from rbtui.judge.chat.prompts import default_rubric
from rbtui.judge.models.gguf_file import file_sha256

_SETTING = "chat"
_LONGEST_RUBRIC = 50_000


@dataclass(frozen=True, slots=True)
class ChatSettings:
    """With servers, `model`, `weights`, `context` and `parallel` are as they described themselves.

    A judge's fingerprint can then be worked out while they are down.
    """

    model: str = ""  # an installed model's name, or a GGUF's path
    threads: int | None = None
    gpu_layers: int = 0
    context: int = DEFAULT_CONTEXT
    servers: Sequence[str] = ()
    weights: str = ""
    parallel: int = 1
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


@dataclass(frozen=True, slots=True)
class ChatChange:
    """What is left out stays as it was."""

    model: str | None = None
    servers: Sequence[str] = ()
    allow_remote: bool = False
    threads: int | None = None  # 0 is every core
    gpu_layers: int | None = None
    context: int | None = None
    rubric: Path | None = None
    default_rubric: bool = False
    force: bool | None = None
    reset: bool = False


def chat_settings(workspace: Workspace) -> ChatSettings:
    return ChatSettings(**workspace.store.settings.get(_SETTING, {}))


def save_chat_settings(workspace: Workspace, settings: ChatSettings) -> None:
    if settings != chat_settings(workspace):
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
    if change.model:
        settings = with_model(workspace, settings, change.model)
    if change.servers:
        settings = with_servers(workspace, settings, change.servers, change.allow_remote)
    return replace(
        settings,
        threads=settings.threads if change.threads is None else change.threads or None,
        gpu_layers=settings.gpu_layers if change.gpu_layers is None else change.gpu_layers,
        context=change.context or settings.context,
        force=settings.force if change.force is None else change.force,
    )


def with_model(workspace: Workspace, settings: ChatSettings, model: str) -> ChatSettings:
    """Settings for a model in this process. Being forced does not pass to another model."""
    path = _model_file(workspace, model)
    LocalBackend(path)  # refuses what is no instruct model
    name = path.stem if model_path(workspace, model) else str(path)
    if settings.servers:
        settings = replace(settings, servers=(), parallel=1, context=DEFAULT_CONTEXT, force=False)
    return replace(settings, model=name, force=settings.force and name == settings.model)


def with_servers(
    workspace: Workspace, settings: ChatSettings, typed: Sequence[str], allow_remote: bool
) -> ChatSettings:
    """Settings for llama.cpp servers, each of which is asked what it runs."""
    addresses = list(dict.fromkeys(map(server_address, typed)))
    servers = [Server(address, workspace.network, allow_remote) for address in addresses]
    served = [server.describe() for server in servers]
    if len({one.weights for one in served}) > 1:
        running = ", ".join(
            f"{a} runs {one.name}" for a, one in zip(addresses, served, strict=True)
        )
        raise RbtuiError(
            f"The servers do not run the same model: {running}.", "Start each with the same file."
        )
    same = served[0].weights == settings.weights
    remote = {address for address in addresses if not is_loopback(address)}
    return replace(
        settings,
        model=served[0].name,
        context=min(one.context_size for one in served),
        servers=addresses,
        weights=served[0].weights,
        parallel=sum(one.slots for one in served),
        remote_servers=sorted(remote.union(settings.remote_servers)),
        force=settings.force and same and bool(settings.servers),
    )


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
    if model and model != settings.model:
        settings = with_model(workspace, settings, model)
    return require_chat(workspace, settings) if settings.model else None


def require_chat(workspace: Workspace, settings: ChatSettings) -> ChatModel:
    if settings.servers:
        servers = [
            Server(address, workspace.network, address in settings.remote_servers)
            for address in settings.servers
        ]
        pool = ServerBackend(servers, settings.weights, settings.context, settings.parallel)
        return ChatModel(pool, settings.model, settings.weights)
    if not settings.model:
        raise RbtuiError(
            "No chat model is chosen for the full judge.",
            "Choose one from `rbtui models list` with `rbtui models use NAME`, or a llama.cpp "
            "server with `rbtui models use --server URL`.",
        )
    path = _model_file(workspace, settings.model)
    backend = LocalBackend(path, settings.threads, settings.gpu_layers, settings.context)
    return ChatModel(backend, path.stem, file_sha256(path))


def _model_file(workspace: Workspace, model: str) -> Path:
    path = model_path(workspace, model) or Path(model).expanduser().absolute()
    if not path.is_file():
        raise RbtuiError(
            f"{model} is neither an installed model nor a file.",
            "See `rbtui models list`, then `rbtui models get NAME` or `rbtui models add FILE`.",
        )
    return path
