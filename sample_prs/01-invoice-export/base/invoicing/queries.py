"""Reading invoices."""

from sqlite3 import Connection, Row


def find_invoice(db: Connection, account_id: int, number: str) -> Row | None:
    return db.execute(
        "SELECT * FROM invoices WHERE account_id = ? AND number = ?", (account_id, number)
    ).fetchone()
