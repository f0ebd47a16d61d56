-- Standing rules give verdicts on scans.
CREATE TRIGGER stamp_standing_rules_insert AFTER INSERT ON standing_rules BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key IN (SELECT key FROM pull_requests WHERE kind = 'scan');
END;
CREATE TRIGGER stamp_standing_rules_update AFTER UPDATE ON standing_rules BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key IN (SELECT key FROM pull_requests WHERE kind = 'scan');
END;
CREATE TRIGGER stamp_standing_rules_delete AFTER DELETE ON standing_rules BEGIN
    UPDATE pr_stamps SET stamp = randomblob(16)
    WHERE pr_key IN (SELECT key FROM pull_requests WHERE kind = 'scan');
END;
