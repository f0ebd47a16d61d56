"""An offline workbench for evaluating AI code reviewers.

The names in `__all__` are the whole public API; see docs/python.md. Every module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rbtui.core.version import VERSION

if TYPE_CHECKING:
    from rbtui.api import RbtuiError, Workspace, open_workspace

__version__ = VERSION
__all__ = ["RbtuiError", "Workspace", "open_workspace"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts quickly.
    if name in __all__:
        return getattr(import_module("rbtui.api"), name)
    raise AttributeError(f"module 'rbtui' has no attribute {name!r}")
