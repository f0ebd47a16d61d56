-- Format 2. `claim_id` and `input_hash` are functions of rbtui's own connections, so no view or
-- trigger may call them.

ALTER TABLE pull_requests ADD COLUMN kind TEXT NOT NULL DEFAULT 'real'
    CHECK (kind IN ('real', 'replayed', 'scan'));
ALTER TABLE pull_requests ADD COLUMN landed TEXT NOT NULL DEFAULT ''; -- the commit that merged it
UPDATE pull_requests SET kind = 'scan'
WHERE number = 0 AND instr(key, replace(nwo, '/', '_') || '_triage-') = 1;
UPDATE pull_requests SET landed = mined.landed FROM mined_prs AS mined WHERE pr_key = key;
ALTER TABLE mined_prs DROP COLUMN landed;

-- JSON: what else its source gave, such as all its CWEs, the rule's help, code flows and fixes.
ALTER TABLE findings ADD COLUMN details TEXT NOT NULL DEFAULT '{}';

-- An answer counts only while the findings read as they did when it was given. A comparison's
-- hash is its finding's followed by its golden finding's.
ALTER TABLE findings ADD COLUMN input_hash TEXT NOT NULL DEFAULT '';
ALTER TABLE comparisons ADD COLUMN input_hash TEXT NOT NULL DEFAULT '';
ALTER TABLE assessments ADD COLUMN input_hash TEXT NOT NULL DEFAULT '';
-- Of the PR's description and code, if the judge read them.
ALTER TABLE assessments ADD COLUMN context_hash TEXT NOT NULL DEFAULT '';
UPDATE findings
SET input_hash = input_hash(message, file, start_line, end_line, rule, cwe, suggestion, NULL, NULL);
UPDATE comparisons SET input_hash = finding.input_hash || golden.input_hash
FROM findings AS finding, findings AS golden WHERE finding.id = finding_id AND golden.id = golden_id;
UPDATE assessments SET input_hash = finding.input_hash
FROM findings AS finding WHERE finding.id = finding_id;

-- For an entry that replaced a PR's imported golden findings: where they came from, and their hash.
ALTER TABLE golden_log ADD COLUMN origin TEXT NOT NULL DEFAULT ''
    CHECK (origin IN ('', 'benchmark', 'file'));
ALTER TABLE golden_log ADD COLUMN import_hash TEXT NOT NULL DEFAULT '';
CREATE INDEX golden_log_by_pr ON golden_log (pr_key);
UPDATE golden_log SET origin = iif(summary LIKE 'Imported % from a % folder', 'benchmark', 'file')
WHERE summary LIKE 'Imported %' OR summary = 'Replaced from a pack';

-- What each agent's finding claimed, whoever made it. A row outlives its finding, as verdicts do.
CREATE TABLE claims (
    finding_id TEXT PRIMARY KEY,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    claim_id TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX claims_by_pr ON claims (pr_key);
INSERT INTO claims
SELECT id, pr_key, claim_id(pr_key, file, start_line, end_line, message, rule)
FROM findings WHERE run_id IS NOT NULL;

-- A scanner's alarms that are not the change's doing. They are kept, and never judged or scored.
CREATE TABLE outside_findings (
    pr_key TEXT NOT NULL,
    run_id INTEGER NOT NULL,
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
    details TEXT NOT NULL DEFAULT '{}', -- JSON
    PRIMARY KEY (pr_key, run_id, position),
    FOREIGN KEY (pr_key, run_id) REFERENCES reviews (pr_key, run_id) ON DELETE CASCADE
);

-- What sets one configuration of an agent apart, whether it is run or imported.
CREATE TABLE configurations (
    agent TEXT PRIMARY KEY, -- NAME or NAME@CONFIG
    prompt TEXT NOT NULL,
    note TEXT NOT NULL
);

-- A verdict for every matching finding in a repository's scans. An empty filter matches all.
CREATE TABLE standing_rules (
    uid TEXT PRIMARY KEY,
    nwo TEXT NOT NULL,
    tool TEXT NOT NULL,
    rule TEXT NOT NULL,
    path TEXT NOT NULL, -- a glob
    verdict TEXT NOT NULL,
    reason TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    withdrawn_at TEXT
);

-- 0 if the agent could reach the network or the golden findings; NULL if that is not known.
ALTER TABLE score_snapshots ADD COLUMN blind INTEGER;
ALTER TABLE publications ADD COLUMN blind INTEGER;
