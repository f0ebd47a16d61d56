-- Fills in, for a pack of format 1, what schema/080_format_2.sql does for a workspace.

UPDATE pack.pull_requests SET kind = 'scan'
WHERE number = 0 AND instr(key, replace(nwo, '/', '_') || '_triage-') = 1;
UPDATE pack.pull_requests SET landed = mined.landed FROM pack.mined_prs AS mined WHERE pr_key = key;

UPDATE pack.golden_log
SET origin = iif(summary LIKE 'Imported % from a % folder', 'benchmark', 'file')
WHERE summary LIKE 'Imported %' OR summary = 'Replaced from a pack';

CREATE TABLE pack.input_hashes (id TEXT PRIMARY KEY, hash TEXT) WITHOUT ROWID;
INSERT OR IGNORE INTO pack.input_hashes
SELECT id, input_hash(message, file, start_line, end_line, rule, cwe, suggestion, NULL, NULL)
FROM pack.findings
UNION ALL
SELECT id, input_hash(message, file, start_line, end_line, rule, cwe, suggestion, NULL, NULL)
FROM pack.golden;
UPDATE pack.comparisons SET input_hash = finding.hash || golden.hash
FROM pack.input_hashes AS finding, pack.input_hashes AS golden
WHERE finding.id = finding_id AND golden.id = golden_id;
UPDATE pack.assessments SET input_hash = hash FROM pack.input_hashes WHERE id = finding_id;

-- And what schema/090_verdicts_on_claims.sql does.
UPDATE pack.decisions
SET (file, start_line, end_line, message, rule)
    = (said.file, said.start_line, said.end_line, said.message, said.rule)
FROM pack.findings AS said
WHERE said.id = subject
    AND kind IN ('link', 'valid', 'severity', 'category', 'scope', 'actionable', 'reason');
