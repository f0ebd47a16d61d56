"""Whether each grammar is installed and works."""

from collections.abc import Iterator
from contextlib import closing

from rbtui.syntax.languages import GRAMMARS
from rbtui.syntax.supervisor import Supervisor


def try_grammars() -> Iterator[tuple[str, bool]]:
    """Each language, and whether its grammar and its query load."""
    with closing(Supervisor(patience=60)) as supervisor:
        for language in GRAMMARS:
            yield language, supervisor.parse(language, "x\n") is not None
