"""Keeps Python's cycle collector from pausing the interface."""

import gc


def calm_collector() -> None:
    """Call when the app has started, and again when it has read the workspace.

    Each drawn row is dozens of containers and each line of a diff is one more. By default that
    starts a pass over every object every few frames, and one pass outlasts several frames. So
    such passes are made rare, and those over new objects are kept short.
    """
    gc.freeze()
    gc.set_threshold(700, 1, 500)
