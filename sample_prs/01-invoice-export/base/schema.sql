CREATE TABLE invoices (
    id          INTEGER PRIMARY KEY,
    account_id  INTEGER NOT NULL,
    number      TEXT NOT NULL UNIQUE,
    customer    TEXT NOT NULL,  -- as typed by the customer at checkout
    total_cents INTEGER NOT NULL,
    issued_at   TEXT NOT NULL   -- 2024-03-31T16:20:00Z
);

CREATE INDEX invoices_by_account ON invoices (account_id, issued_at);
