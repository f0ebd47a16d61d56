"""The HTTP API."""

from flask import Blueprint, Response, abort, g, request

from invoicing.auth import require_member
from invoicing.export import to_csv
from invoicing.queries import find_invoice, invoices_between

api = Blueprint("api", __name__)


@api.get("/accounts/<int:account_id>/invoices/<number>")
def show_invoice(account_id: int, number: str):
    require_member(account_id)
    invoice = find_invoice(g.db, account_id, number)
    return dict(invoice) if invoice else abort(404)


@api.get("/accounts/<int:account_id>/invoices.csv")
def export_invoices(account_id: int):
    start = request.args.get("from", "1970-01-01")
    end = request.args.get("to", "9999-12-31")
    sort = request.args.get("sort", "issued_at")
    invoices = invoices_between(g.db, account_id, start, end, sort)
    return Response(
        to_csv(invoices),
        mimetype="text/csv",
        headers={"Content-Disposition": f"attachment; filename=invoices-{account_id}.csv"},
    )
