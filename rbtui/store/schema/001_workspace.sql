CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
);

CREATE TABLE pull_requests (
    key TEXT PRIMARY KEY,
    repo TEXT NOT NULL,
    nwo TEXT NOT NULL,
    number INTEGER NOT NULL,
    base TEXT NOT NULL,
    head TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    url TEXT NOT NULL,
    language TEXT NOT NULL,
    lines_added INTEGER,
    lines_removed INTEGER,
    files_changed INTEGER,
    repo_size_kb INTEGER,
    -- An empty golden set means a clean PR; having none means that nobody has looked.
    has_golden INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE sets (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE set_members (
    set_id INTEGER NOT NULL REFERENCES sets (id) ON DELETE CASCADE,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    UNIQUE (set_id, pr_key)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    agent TEXT NOT NULL, -- NAME or NAME@CONFIG
    round INTEGER NOT NULL CHECK (round >= 1),
    created_at TEXT NOT NULL,
    UNIQUE (agent, round)
);

CREATE TABLE reviews (
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    status TEXT NOT NULL CHECK (status IN ('ok', 'crashed', 'timed_out', 'unparsable')),
    duration_ms REAL,
    usage TEXT NOT NULL, -- JSON
    details TEXT NOT NULL, -- JSON
    PRIMARY KEY (pr_key, run_id)
);

-- Agents' findings have a run. Golden findings have a membership, and are never deleted.
CREATE TABLE findings (
    id TEXT PRIMARY KEY,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    run_id INTEGER,
    membership TEXT CHECK (membership IN ('accepted', 'proposed', 'removed')),
    imported INTEGER NOT NULL DEFAULT 0, -- golden: a later import may replace it
    position INTEGER NOT NULL,
    message TEXT NOT NULL,
    file TEXT,
    start_line INTEGER,
    end_line INTEGER,
    producer TEXT NOT NULL,
    severity TEXT,
    rule TEXT,
    cwe TEXT,
    suggestion TEXT,
    label TEXT NOT NULL, -- JSON
    source TEXT NOT NULL, -- JSON
    CHECK ((run_id IS NULL) <> (membership IS NULL)),
    FOREIGN KEY (pr_key, run_id) REFERENCES reviews (pr_key, run_id) ON DELETE CASCADE
);
CREATE INDEX findings_by_review ON findings (pr_key, run_id, position);

CREATE TABLE golden_log (
    id INTEGER PRIMARY KEY,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    author TEXT NOT NULL,
    summary TEXT NOT NULL,
    created_at TEXT NOT NULL
);

CREATE TABLE judges (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    details TEXT NOT NULL, -- JSON
    current INTEGER NOT NULL, -- the fingerprint that the name stands for
    UNIQUE (name, fingerprint)
);

CREATE TABLE comparisons (
    finding_id TEXT NOT NULL REFERENCES findings (id) ON DELETE CASCADE,
    judge_id INTEGER NOT NULL REFERENCES judges (id),
    -- No foreign key: deleting any finding would then scan this table.
    golden_id TEXT NOT NULL,
    linked INTEGER, -- NULL: the call failed, and `reason` says why
    probability REAL,
    reason TEXT NOT NULL,
    judged_at INTEGER NOT NULL, -- Unix time
    PRIMARY KEY (finding_id, judge_id, golden_id)
) WITHOUT ROWID;

CREATE TABLE assessments (
    finding_id TEXT NOT NULL REFERENCES findings (id) ON DELETE CASCADE,
    judge_id INTEGER NOT NULL REFERENCES judges (id),
    label TEXT NOT NULL, -- JSON
    probability REAL,
    error TEXT NOT NULL,
    judged_at INTEGER NOT NULL, -- Unix time
    PRIMARY KEY (finding_id, judge_id)
) WITHOUT ROWID;

-- People's decisions. No foreign key to findings: a verdict outlives a re-import.
CREATE TABLE decisions (
    uid TEXT PRIMARY KEY,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    value TEXT NOT NULL, -- JSON
    other TEXT NOT NULL,
    reason TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    origin TEXT NOT NULL,
    settles TEXT NOT NULL -- JSON
);
CREATE INDEX decisions_by_pr ON decisions (pr_key, created_at);
CREATE TRIGGER decisions_are_not_updated BEFORE UPDATE ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER decisions_are_not_deleted BEFORE DELETE ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;

-- One row for each agent in each snapshot of the default view: macro, β = 1, no filter.
-- A metric is NULL when it is undefined or pending; `bounds` then holds its range.
CREATE TABLE score_snapshots (
    snapshot INTEGER NOT NULL,
    taken_at TEXT NOT NULL,
    occasion TEXT NOT NULL,
    set_name TEXT NOT NULL,
    judge TEXT NOT NULL,
    judge_fingerprint TEXT NOT NULL,
    golden_hash TEXT NOT NULL,
    agent TEXT NOT NULL,
    rank INTEGER,
    rounds INTEGER NOT NULL,
    pr_count INTEGER NOT NULL,
    pending_count INTEGER NOT NULL,
    grounded_precision REAL,
    grounded_recall REAL,
    grounded_f REAL,
    augmented_precision REAL,
    augmented_recall REAL,
    augmented_f REAL,
    findings_per_pr REAL,
    hit_rate REAL,
    false_alarms_per_pr REAL,
    duplicates_per_pr REAL,
    bounds TEXT NOT NULL, -- JSON
    counts TEXT NOT NULL, -- JSON
    PRIMARY KEY (snapshot, agent)
);
