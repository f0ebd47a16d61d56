-- A PR's stamp is drawn anew whenever anything changes that its case is read from, whoever changes
-- it. So what was worked out under a stamp holds while the PR has that stamp. A counter would not
-- do: two copies of a database can count to the same number by different changes.
CREATE TABLE pr_stamps (
    pr_key TEXT PRIMARY KEY,
    stamp BLOB NOT NULL
) WITHOUT ROWID;
INSERT INTO pr_stamps SELECT key, randomblob(16) FROM pull_requests;

CREATE TRIGGER stamp_pull_requests_insert AFTER INSERT ON pull_requests BEGIN
    DELETE FROM pr_stamps WHERE pr_key = new.key;
    INSERT INTO pr_stamps VALUES (new.key, randomblob(16));
END;
CREATE TRIGGER stamp_pull_requests_update AFTER UPDATE ON pull_requests BEGIN
    DELETE FROM pr_stamps WHERE pr_key IN (old.key, new.key);
    INSERT INTO pr_stamps VALUES (new.key, randomblob(16));
END;
CREATE TRIGGER stamp_pull_requests_delete AFTER DELETE ON pull_requests BEGIN
    DELETE FROM pr_stamps WHERE pr_key = old.key;
END;

CREATE TRIGGER stamp_reviews_insert AFTER INSERT ON reviews BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = new.pr_key;
END;
CREATE TRIGGER stamp_reviews_update AFTER UPDATE ON reviews BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN (old.pr_key, new.pr_key);
END;
CREATE TRIGGER stamp_reviews_delete AFTER DELETE ON reviews BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = old.pr_key;
END;

CREATE TRIGGER stamp_findings_insert AFTER INSERT ON findings BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = new.pr_key;
END;
CREATE TRIGGER stamp_findings_update AFTER UPDATE ON findings BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN (old.pr_key, new.pr_key);
END;
CREATE TRIGGER stamp_findings_delete AFTER DELETE ON findings BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = old.pr_key;
END;

CREATE TRIGGER stamp_claims_insert AFTER INSERT ON claims BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = new.pr_key;
END;
CREATE TRIGGER stamp_claims_update AFTER UPDATE ON claims BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN (old.pr_key, new.pr_key);
END;
CREATE TRIGGER stamp_claims_delete AFTER DELETE ON claims BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = old.pr_key;
END;

CREATE TRIGGER stamp_decisions_insert AFTER INSERT ON decisions BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = new.pr_key;
END;
CREATE TRIGGER stamp_decisions_update AFTER UPDATE ON decisions BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN (old.pr_key, new.pr_key);
END;
CREATE TRIGGER stamp_decisions_delete AFTER DELETE ON decisions BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key = old.pr_key;
END;

CREATE TRIGGER stamp_comparisons_insert AFTER INSERT ON comparisons BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key = (SELECT pr_key FROM findings WHERE id = new.finding_id);
END;
CREATE TRIGGER stamp_comparisons_update AFTER UPDATE ON comparisons BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key IN (SELECT pr_key FROM findings WHERE id IN (old.finding_id, new.finding_id));
END;
CREATE TRIGGER stamp_comparisons_delete AFTER DELETE ON comparisons BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key = (SELECT pr_key FROM findings WHERE id = old.finding_id);
END;

CREATE TRIGGER stamp_assessments_insert AFTER INSERT ON assessments BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key = (SELECT pr_key FROM findings WHERE id = new.finding_id);
END;
CREATE TRIGGER stamp_assessments_update AFTER UPDATE ON assessments BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key IN (SELECT pr_key FROM findings WHERE id IN (old.finding_id, new.finding_id));
END;
CREATE TRIGGER stamp_assessments_delete AFTER DELETE ON assessments BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key = (SELECT pr_key FROM findings WHERE id = old.finding_id);
END;

-- Other programs have foreign keys off by default, and so can leave reviews without their run.
CREATE TRIGGER stamp_runs_insert AFTER INSERT ON runs BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN
    (SELECT pr_key FROM reviews WHERE run_id = new.id OR run_id NOT IN (SELECT id FROM runs));
END;
CREATE TRIGGER stamp_runs_update AFTER UPDATE ON runs BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN
    (SELECT pr_key FROM reviews WHERE run_id = new.id OR run_id NOT IN (SELECT id FROM runs));
END;
CREATE TRIGGER stamp_runs_delete AFTER DELETE ON runs BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key IN
    (SELECT pr_key FROM reviews WHERE run_id NOT IN (SELECT id FROM runs));
END;

-- REPLACE fires no trigger for the row that it deletes, which may be another PR's.
CREATE TRIGGER stamp_findings_replace BEFORE INSERT ON findings BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key =
    (SELECT pr_key FROM findings WHERE id = new.id AND pr_key <> new.pr_key);
END;
CREATE TRIGGER stamp_claims_replace BEFORE INSERT ON claims BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key =
    (SELECT pr_key FROM claims WHERE finding_id = new.finding_id AND pr_key <> new.pr_key);
END;
CREATE TRIGGER stamp_decisions_replace BEFORE INSERT ON decisions BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16) WHERE pr_key =
    (SELECT pr_key FROM decisions WHERE uid = new.uid AND pr_key <> new.pr_key);
END;
