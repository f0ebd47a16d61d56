CREATE TABLE agents (
    address TEXT PRIMARY KEY, -- NAME or NAME@CONFIG
    spec TEXT NOT NULL, -- JSON; it names secrets and never holds them
    confirmed INTEGER NOT NULL -- 0: it came from elsewhere, and must not run yet
);

-- Every start of an agent, including those that were retried.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    round INTEGER NOT NULL,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    number INTEGER NOT NULL, -- RB_ATTEMPT: from 1 in each `rbtui run`
    ended_at TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('ok', 'crashed', 'timed_out', 'unparsable')),
    exit_code INTEGER,
    duration_ms REAL,
    error TEXT NOT NULL,
    usage TEXT NOT NULL, -- JSON
    log TEXT NOT NULL,
    output BLOB NOT NULL,
    UNIQUE (agent, round, pr_key, ended_at, number)
);
