"""Invoices as CSV."""

import csv
import io
import json
from decimal import Decimal


def to_csv(invoices, columns=["number", "customer", "issued_at"]):
    columns.append("total")
    out = io.StringIO()
    writer = csv.DictWriter(out, columns, extrasaction="ignore")
    writer.writeheader()
    for invoice in invoices:
        total = Decimal(invoice["total_cents"]) / 100
        writer.writerow({**invoice, "total": f"{total:.2f}"})
    return out.getvalue()
