-- Results that a person approved. The newest row of a set, judge and name is on the board.
CREATE TABLE publications (
    uid TEXT PRIMARY KEY,
    set_name TEXT NOT NULL,
    name TEXT NOT NULL,
    agent TEXT NOT NULL, -- NAME or NAME@CONFIG
    judge TEXT NOT NULL,
    judge_fingerprint TEXT NOT NULL,
    golden_hash TEXT NOT NULL,
    rounds INTEGER NOT NULL,
    pr_count INTEGER NOT NULL,
    grounded_f REAL NOT NULL, -- macro, β = 1
    grounded_recall REAL NOT NULL,
    configurations_tried INTEGER NOT NULL,
    approved_by TEXT NOT NULL,
    published_at TEXT NOT NULL
);

-- The views below are documented in docs/sql.md. Their columns may grow, and never shrink.

-- Every answer to "are these two findings one issue?": each judge's, and each person's last word.
CREATE VIEW pair_decisions AS
WITH live AS (
    SELECT * FROM decisions
    WHERE kind = 'link' AND uid NOT IN (
        SELECT json_extract(value, '$') FROM decisions WHERE kind = 'retraction'
    )
),
last_words AS (
    SELECT *, row_number() OVER (
        PARTITION BY subject, other, author ORDER BY created_at DESC, uid DESC
    ) AS age
    FROM live
),
answers AS (
    SELECT finding_id, golden_id, 'judge' AS source, name AS decided_by, linked, probability,
        reason, strftime('%Y-%m-%dT%H:%M:%S+00:00', judged_at, 'unixepoch') AS decided_at
    FROM comparisons JOIN judges ON judges.id = judge_id
    WHERE current
    UNION ALL
    SELECT subject, other, 'person', author, json_extract(value, '$'), NULL, reason, created_at
    FROM last_words
    WHERE age = 1 AND uid NOT IN (
        SELECT overruled.value FROM live, json_each(live.settles) AS overruled
    )
)
SELECT candidate.pr_key, agent, round, answers.source, decided_by, linked, probability, reason,
    decided_at, finding_id, candidate.file, candidate.start_line, candidate.message AS candidate,
    golden_id, golden.message AS golden
FROM answers
JOIN findings AS candidate ON candidate.id = finding_id
JOIN runs ON runs.id = candidate.run_id
JOIN findings AS golden ON golden.id = golden_id;

-- Pairs on which a person's last word differs from a judge's.
CREATE VIEW overridden_pairs AS
SELECT person.pr_key, agent, round, person.decided_by AS person, person.linked AS person_linked,
    judges.name AS judge, comparisons.linked AS judge_linked, comparisons.probability,
    person.reason, decided_at, finding_id, candidate, golden_id, golden
FROM pair_decisions AS person
JOIN comparisons USING (finding_id, golden_id)
JOIN judges ON judges.id = judge_id
WHERE source = 'person' AND current AND comparisons.linked <> person.linked;

-- The newest stored leaderboard of each set under each judge.
CREATE VIEW latest_scores AS
SELECT * FROM score_snapshots
WHERE snapshot IN (SELECT max(snapshot) FROM score_snapshots GROUP BY set_name, judge)
ORDER BY set_name, judge, rank IS NULL, rank, agent;

-- Every stored score, with the agent's name apart from its configuration.
CREATE VIEW score_history AS
SELECT substr(agent, 1, instr(agent || '@', '@') - 1) AS name,
    substr(agent, instr(agent || '@', '@') + 1) AS configuration, *
FROM score_snapshots
ORDER BY snapshot, agent;

-- Each agent's newest publication on each set under each judge.
CREATE VIEW published_scores AS
SELECT * FROM publications
WHERE uid IN (
    SELECT first_value(uid) OVER (
        PARTITION BY set_name, judge, name ORDER BY published_at DESC, uid DESC
    )
    FROM publications
)
ORDER BY set_name, judge, grounded_f DESC, name;
