"""Storing a leaderboard, for plain SQL and for packs."""

from rbtui.core.scoring.metric_specs import STORED_COLUMNS
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard

_SNAPSHOT_KEYS = (
    "judge", "judge_fingerprint", "golden_hash", "agent", "rank", "rounds", "pr_count",
    "pending_count", *STORED_COLUMNS, "bounds", "counts", "blind",
)  # fmt: skip


def save_snapshot(cache: CaseCache, set_name: str, occasion: str) -> int | None:
    """Store a set's default view in `score_snapshots`, and give the snapshot's number."""
    board = leaderboard(cache, View(set_name))
    rows = list(map(board.row_json, board.rows))
    for row in rows:
        row["bounds"] = {key: ends for key, ends in row["bounds"].items() if key in STORED_COLUMNS}
    return cache.workspace.store.snapshots.save(
        occasion,
        [{"set_name": set_name, **{key: row[key] for key in _SNAPSHOT_KEYS}} for row in rows],
    )
