"""The parsing process: one JSON request on each line in, one JSON answer on each line out."""

import contextlib
import faulthandler
import json
import sys

from rbtui.syntax.parsing import analyse

_MEMORY_LIMIT = 1 << 30


def _limit_resources() -> None:
    """A crash leaves no core file of the user's code, and a runaway parse cannot fill memory."""
    if sys.platform == "win32":
        return
    import resource

    for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, _MEMORY_LIMIT)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))


def main() -> None:
    _limit_resources()
    for request in sys.stdin.buffer:
        language, text, outline, seconds = json.loads(request)
        # The supervisor ends a stall. This ends one that outlives the supervisor.
        faulthandler.dump_traceback_later(2 * seconds, exit=True)
        answer = json.dumps(analyse(language, text, outline))
        faulthandler.cancel_dump_traceback_later()
        print(answer, flush=True)


if __name__ == "__main__":
    main()
