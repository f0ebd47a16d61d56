"""The HTTP API."""

from flask import Blueprint, abort, g

from invoicing.auth import require_member
from invoicing.queries import find_invoice

api = Blueprint("api", __name__)


@api.get("/accounts/<int:account_id>/invoices/<number>")
def show_invoice(account_id: int, number: str):
    require_member(account_id)
    invoice = find_invoice(g.db, account_id, number)
    return dict(invoice) if invoice else abort(404)
