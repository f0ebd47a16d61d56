-- Where a pack's records wait while they are checked. Each table has a pack's columns, and the
-- keys that refuse a record which is repeated or refers to nothing. Defaults are for the columns
-- that an earlier format lacks.

CREATE TABLE pack.settings (name TEXT PRIMARY KEY, value TEXT);

CREATE TABLE pack.pull_requests (
    key TEXT PRIMARY KEY, repo TEXT, nwo TEXT, number INTEGER, base TEXT, head TEXT, title TEXT,
    body TEXT, url TEXT, language TEXT, lines_added INTEGER, lines_removed INTEGER,
    files_changed INTEGER, repo_size_kb INTEGER, has_golden INTEGER,
    kind TEXT DEFAULT 'real', landed TEXT DEFAULT ''
);

CREATE TABLE pack.sets (name TEXT PRIMARY KEY);

CREATE TABLE pack.set_members (name TEXT REFERENCES sets, pr_key TEXT REFERENCES pull_requests);

CREATE TABLE pack.mined_prs (
    set_name TEXT, pr_key TEXT REFERENCES pull_requests, last_commit TEXT,
    landed TEXT -- in format 1
);

CREATE TABLE pack.golden (
    id TEXT PRIMARY KEY, pr_key TEXT REFERENCES pull_requests, membership TEXT, imported INTEGER,
    position INTEGER, message TEXT, file TEXT, start_line INTEGER, end_line INTEGER, producer TEXT,
    severity TEXT, rule TEXT, cwe TEXT, suggestion TEXT, label TEXT, source TEXT,
    details TEXT DEFAULT '{}'
);
CREATE INDEX pack.golden_by_pr ON golden (pr_key);

CREATE TABLE pack.golden_log (
    pr_key TEXT REFERENCES pull_requests, author TEXT, summary TEXT, created_at TEXT,
    origin TEXT DEFAULT '', import_hash TEXT DEFAULT ''
);

CREATE TABLE pack.agents (address TEXT PRIMARY KEY, spec TEXT);

CREATE TABLE pack.configurations (agent TEXT PRIMARY KEY, prompt TEXT, note TEXT);

CREATE TABLE pack.runs (agent TEXT, round INTEGER, created_at TEXT, PRIMARY KEY (agent, round));

CREATE TABLE pack.reviews (
    pr_key TEXT REFERENCES pull_requests, agent TEXT, round INTEGER, status TEXT, duration_ms REAL,
    usage TEXT, details TEXT,
    -- Set while merging: the run here, and how this review stands to the one here.
    run_id INTEGER, standing TEXT,
    PRIMARY KEY (pr_key, agent, round),
    FOREIGN KEY (agent, round) REFERENCES runs
);

CREATE TABLE pack.findings (
    id TEXT PRIMARY KEY, pr_key TEXT, agent TEXT, round INTEGER,
    position INTEGER, message TEXT, file TEXT, start_line INTEGER, end_line INTEGER, producer TEXT,
    severity TEXT, rule TEXT, cwe TEXT, suggestion TEXT, label TEXT, source TEXT,
    details TEXT DEFAULT '{}',
    UNIQUE (pr_key, agent, round, position),
    FOREIGN KEY (pr_key, agent, round) REFERENCES reviews
);

CREATE TABLE pack.outside_findings (
    pr_key TEXT, agent TEXT, round INTEGER,
    position INTEGER, message TEXT, file TEXT, start_line INTEGER, end_line INTEGER, producer TEXT,
    severity TEXT, rule TEXT, cwe TEXT, suggestion TEXT, label TEXT, source TEXT,
    details TEXT,
    PRIMARY KEY (pr_key, agent, round, position),
    FOREIGN KEY (pr_key, agent, round) REFERENCES reviews
);

CREATE TABLE pack.claims (
    finding_id TEXT PRIMARY KEY, pr_key TEXT REFERENCES pull_requests, claim_id TEXT
) WITHOUT ROWID;

CREATE TABLE pack.attempts (
    pr_key TEXT REFERENCES pull_requests, agent TEXT, round INTEGER, number INTEGER, ended_at TEXT,
    status TEXT, exit_code INTEGER, duration_ms REAL, error TEXT, usage TEXT, log TEXT, output BLOB
);

CREATE TABLE pack.judges (
    id INTEGER PRIMARY KEY, name TEXT, fingerprint TEXT, details TEXT, current INTEGER,
    local_id INTEGER, -- set while merging
    UNIQUE (name, fingerprint)
);
CREATE UNIQUE INDEX pack.one_current_judge ON judges (name) WHERE current;

CREATE TABLE pack.comparisons (
    finding_id TEXT REFERENCES findings, judge_id INTEGER REFERENCES judges, golden_id TEXT,
    linked INTEGER, probability REAL, reason TEXT, judged_at INTEGER, input_hash TEXT DEFAULT '',
    PRIMARY KEY (finding_id, judge_id, golden_id)
) WITHOUT ROWID;

CREATE TABLE pack.assessments (
    finding_id TEXT REFERENCES findings, judge_id INTEGER REFERENCES judges, label TEXT,
    probability REAL, error TEXT, judged_at INTEGER, input_hash TEXT DEFAULT '',
    context_hash TEXT DEFAULT '',
    PRIMARY KEY (finding_id, judge_id)
) WITHOUT ROWID;

CREATE TABLE pack.hosted_coverage (
    judge TEXT, pr_key TEXT REFERENCES pull_requests, agent TEXT, golden_id TEXT, covered INTEGER,
    PRIMARY KEY (judge, pr_key, agent, golden_id)
);

CREATE TABLE pack.decisions (
    uid TEXT PRIMARY KEY, pr_key TEXT REFERENCES pull_requests, kind TEXT, subject TEXT,
    value TEXT, other TEXT, reason TEXT, author TEXT, created_at TEXT, origin TEXT, settles TEXT,
    file TEXT, start_line INTEGER, end_line INTEGER, message TEXT, rule TEXT,
    CHECK (
        (value IN ('true', 'false')) = (kind IN ('link', 'valid', 'actionable', 'duplicate', 'tag'))
    )
);

CREATE TABLE pack.standing_rules (
    uid TEXT PRIMARY KEY, nwo TEXT, tool TEXT, rule TEXT, path TEXT, verdict TEXT, reason TEXT,
    author TEXT, created_at TEXT, withdrawn_at TEXT
);

CREATE TABLE pack.score_snapshots (
    snapshot INTEGER, taken_at TEXT, occasion TEXT, set_name TEXT, judge TEXT,
    judge_fingerprint TEXT, golden_hash TEXT, agent TEXT, rank INTEGER, rounds INTEGER,
    pr_count INTEGER, pending_count INTEGER, grounded_precision REAL, grounded_recall REAL,
    grounded_f REAL, augmented_precision REAL, augmented_recall REAL, augmented_f REAL,
    findings_per_pr REAL, hit_rate REAL, false_alarms_per_pr REAL, duplicates_per_pr REAL,
    bounds TEXT, counts TEXT, blind INTEGER,
    PRIMARY KEY (snapshot, agent)
);

CREATE TABLE pack.publications (
    uid TEXT PRIMARY KEY, set_name TEXT, name TEXT, agent TEXT, judge TEXT, judge_fingerprint TEXT,
    golden_hash TEXT, rounds INTEGER, pr_count INTEGER, grounded_f REAL, grounded_recall REAL,
    configurations_tried INTEGER, approved_by TEXT, published_at TEXT, blind INTEGER
);
