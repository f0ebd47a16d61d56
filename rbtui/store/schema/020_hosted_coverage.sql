-- Whether a benchmark's hosted judge found a golden finding covered by an agent. Each such judge
-- extracted its own findings, so this is all that two of them can be compared on.
CREATE TABLE hosted_coverage (
    judge TEXT NOT NULL,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    agent TEXT NOT NULL,
    golden_id TEXT NOT NULL,
    covered INTEGER NOT NULL,
    PRIMARY KEY (judge, pr_key, agent, golden_id)
) WITHOUT ROWID;
