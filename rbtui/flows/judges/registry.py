"""The judges that rbtui can run. A new one is its own module, an opener and a line in the list.

Openers import what they need when they are called, since every command reads this list.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rbtui.core.errors import RbtuiError
from rbtui.core.workspace_files import VECTOR_CACHE
from rbtui.flows.workspace import Workspace
from rbtui.judge.base import Judge


@dataclass(frozen=True, slots=True)
class JudgeSpec:
    name: str  # also the name in the opened judge's identity
    about: str
    open: Callable[[Workspace], Judge]
    needs: tuple[Literal["encoder", "chat"], ...] = ()
    automatic: bool = False  # a workspace with no judge may take it unasked
    builds_on: str | None = None  # the matcher that a chat judge improves on, and groups with
    version: Callable[[], str] | None = None  # of its method and weights; needs no model
    method: str = ""  # how it decides, after "It", for a report's reader

    @property
    def is_matcher(self) -> bool:
        """It asks no chat model, so it is quick enough to group findings, and is recalibrated."""
        return "chat" not in self.needs

    @property
    def matcher(self) -> str:
        return self.builds_on or self.name


def _open_words(workspace: Workspace) -> Judge:
    from rbtui.judge.matchers.words import WordsJudge

    return WordsJudge()


def _open_fast(workspace: Workspace) -> Judge:
    from rbtui.flows.judges.models import WITHOUT_ENCODER, installed_encoder
    from rbtui.judge.matchers.fast import FastJudge, check_encoder
    from rbtui.judge.models.catalogue import ENCODER
    from rbtui.judge.models.installation import require_llama

    require_llama("The fast judge", WITHOUT_ENCODER)
    path = installed_encoder(workspace)
    if path is None:
        raise RbtuiError(
            f"The fast judge needs the encoder {ENCODER}, which is not in {workspace.models_dir}.",
            f"Run `rbtui models get`, or carry it in with `rbtui models add`. {WITHOUT_ENCODER}",
        )
    judge = FastJudge(path, workspace.home / VECTOR_CACHE)
    used = {j.details.get("models", {}).get(ENCODER) for j in workspace.store.judges.all()}
    if used - {None, judge.identity.details["models"][ENCODER]}:
        check_encoder(path)  # another file sets the earlier answers aside, so it must work
    return judge


def _words_version() -> str:
    from rbtui.judge.matchers.words import WordsJudge

    return WordsJudge().identity.fingerprint


def _fast_version() -> str:
    from rbtui.judge.matchers.fast import version

    return version()


def _open_full(workspace: Workspace) -> Judge:
    from rbtui.flows.judges.full import open_full_judge

    return open_full_judge(workspace, lambda: open_judge(workspace, LOCAL_JUDGES["full"].matcher))


# The weakest comes first.
_SPECS = (
    JudgeSpec(
        "words",
        "Terms, identifiers and location. Needs nothing.",
        _open_words,
        automatic=True,
        version=_words_version,
        method="compares the words and lines of two findings, and does not read the code",
    ),
    JudgeSpec(
        "fast",
        "Also a small encoder. Suggests a category.",
        _open_fast,
        needs=("encoder",),
        automatic=True,
        version=_fast_version,
        method="compares the words, meaning and lines of two findings, and does not read the code",
    ),
    JudgeSpec(
        "full",
        "Also a chat model, which labels findings. Set up with `rbtui models use`.",
        _open_full,
        needs=("encoder", "chat"),
        builds_on="fast",
        method="compares the words, meaning and lines of two findings, and also asks a chat model",
    ),
)
LOCAL_JUDGES = {spec.name: spec for spec in _SPECS}


def open_judge(workspace: Workspace, name: str) -> Judge:
    """The named judge, or an error that says what it lacks: never another one. Close it."""
    from rbtui.flows.judges.checks import as_calibrated

    spec = LOCAL_JUDGES.get(name)
    if spec is None:
        raise RbtuiError(
            f"rbtui cannot run a judge named {name!r}.", f"Choose one of {', '.join(LOCAL_JUDGES)}."
        )
    judge = spec.open(workspace)
    return as_calibrated(workspace, judge) if spec.is_matcher else judge


def matchers() -> list[str]:
    return [name for name, spec in LOCAL_JUDGES.items() if spec.is_matcher]


def chat_judge() -> str:
    """The judge that `models use` and `models check` set a chat model up for."""
    return next(name for name, spec in LOCAL_JUDGES.items() if not spec.is_matcher)


def needs_encoder(name: str | None) -> bool:
    return name in LOCAL_JUDGES and "encoder" in LOCAL_JUDGES[name].needs


def best_with(*, encoder: bool) -> str:
    """The best automatic judge on a machine that has the encoder, or lacks it."""
    automatic = (name for name, spec in reversed(LOCAL_JUDGES.items()) if spec.automatic)
    return next(name for name in automatic if encoder or not needs_encoder(name))


def missing_for_encoding(workspace: Workspace) -> str:
    """What this machine lacks to run the encoder, if anything. A damaged file is not noticed."""
    from rbtui.flows.judges.models import model_path
    from rbtui.judge.models.catalogue import ENCODER
    from rbtui.judge.models.installation import llama_version

    if not llama_version():
        return "llama.cpp"
    return "" if model_path(workspace, ENCODER) else "the encoder"


def best_available(workspace: Workspace) -> str:
    """A damaged encoder is an error, and no reason to take a weaker judge."""
    from rbtui.flows.judges.models import installed_encoder

    runs = not missing_for_encoding(workspace) and installed_encoder(workspace) is not None
    return best_with(encoder=runs)
