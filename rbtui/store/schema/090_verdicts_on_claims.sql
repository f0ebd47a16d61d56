-- A link or a label on an agent's finding keeps the claim that it was given on. Where that is not
-- known, `claim_id` is empty, and `claims` tells once the finding is back.
ALTER TABLE decisions ADD COLUMN file TEXT;
ALTER TABLE decisions ADD COLUMN start_line INTEGER;
ALTER TABLE decisions ADD COLUMN end_line INTEGER;
ALTER TABLE decisions ADD COLUMN message TEXT;
ALTER TABLE decisions ADD COLUMN rule TEXT;
ALTER TABLE decisions ADD COLUMN claim_id TEXT NOT NULL DEFAULT '';

DROP TRIGGER decisions_are_not_updated;
UPDATE decisions
SET (file, start_line, end_line, message, rule, claim_id) = (
    said.file, said.start_line, said.end_line, said.message, said.rule,
    claim_id(said.pr_key, said.file, said.start_line, said.end_line, said.message, said.rule)
)
FROM findings AS said
WHERE said.id = subject AND run_id IS NOT NULL
    AND kind IN ('link', 'valid', 'severity', 'category', 'scope', 'actionable', 'reason');
CREATE TRIGGER decisions_are_not_updated BEFORE UPDATE ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;

DROP INDEX claims_by_pr;
CREATE INDEX claims_by_pr ON claims (pr_key, claim_id);

DROP VIEW overridden_pairs;
DROP VIEW pair_decisions;

-- Every answer to "are these two findings one issue?": each judge's, and each person's last word
-- on the claim that the finding makes.
CREATE VIEW pair_decisions AS
WITH live AS (
    SELECT decisions.*,
        coalesce(nullif(decisions.claim_id, ''), claims.claim_id) AS claim,
        substr(uid, 1, instr(uid || '.', '.') - 1) AS first_uid
    FROM decisions LEFT JOIN claims ON finding_id = subject
    WHERE kind = 'link' AND uid NOT IN (
        SELECT json_extract(value, '$') FROM decisions WHERE kind = 'retraction'
    )
),
last_words AS (
    SELECT *, row_number() OVER (
        PARTITION BY claim, other, author ORDER BY created_at DESC, uid DESC
    ) AS age
    FROM live
),
answers AS (
    SELECT finding_id, golden_id, 'judge' AS source, name AS decided_by, linked, probability,
        reason, strftime('%Y-%m-%dT%H:%M:%S+00:00', judged_at, 'unixepoch') AS decided_at, input_hash
    FROM comparisons JOIN judges ON judges.id = judge_id
    WHERE current
    UNION ALL
    SELECT finding_id, other, 'person', author, json_extract(value, '$'), NULL, reason, created_at,
        NULL
    FROM last_words JOIN claims ON claims.pr_key = last_words.pr_key AND claims.claim_id = claim
    WHERE age = 1 AND (claim, other, first_uid) NOT IN (
        SELECT claim, other, substr(overruled.value, 1, instr(overruled.value || '.', '.') - 1)
        FROM live, json_each(live.settles) AS overruled WHERE claim IS NOT NULL
    )
)
SELECT candidate.pr_key, agent, round, answers.source, decided_by, linked, probability, reason,
    decided_at, finding_id, candidate.file, candidate.start_line, candidate.message AS candidate,
    golden_id, golden.message AS golden
FROM answers
JOIN findings AS candidate ON candidate.id = finding_id
JOIN runs ON runs.id = candidate.run_id
JOIN findings AS golden ON golden.id = golden_id
WHERE answers.source = 'person' OR answers.input_hash = candidate.input_hash || golden.input_hash;

-- Pairs on which a person's last word differs from a judge's.
CREATE VIEW overridden_pairs AS
SELECT person.pr_key, agent, round, person.decided_by AS person, person.linked AS person_linked,
    judges.name AS judge, comparisons.linked AS judge_linked, comparisons.probability,
    person.reason, decided_at, finding_id, candidate, golden_id, golden
FROM pair_decisions AS person
JOIN comparisons USING (finding_id, golden_id)
JOIN judges ON judges.id = judge_id
WHERE source = 'person' AND current AND comparisons.linked <> person.linked
    AND comparisons.input_hash = (SELECT input_hash FROM findings WHERE id = person.finding_id)
        || (SELECT input_hash FROM findings WHERE id = person.golden_id);
