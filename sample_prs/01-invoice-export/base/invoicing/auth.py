"""Who is calling, and what they may see."""

from flask import abort, g


def require_member(account_id: int) -> None:
    """Signing in is checked for every route; membership is each route's own job."""
    if account_id not in g.user.account_ids:
        abort(404)
