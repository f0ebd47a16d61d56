"""How each PR of a set came to hold its known faults."""

from collections.abc import Sequence

from rbtui.core.mining.routes import REPLAYED, TRACED
from rbtui.flows.scoring.case_cache import CaseSummary

REAL = "real"
ROUTES = (TRACED, REPLAYED, REAL)


def routes_of(in_set: Sequence[CaseSummary]) -> dict[str, str]:
    """By PR key. A real PR is traced when a later fix points back at it.

    So is a clean one in a set that was made from fixes, since it measures that route's noise.
    """
    from_fixes = any(each.traced or each.pr.kind == "replayed" for each in in_set)

    def route(each: CaseSummary) -> str:
        if each.pr.kind == "replayed":
            return REPLAYED
        return TRACED if each.traced or (from_fixes and not each.golden_count) else REAL

    return {each.pr.key: route(each) for each in in_set}
