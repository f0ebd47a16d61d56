-- Every PR that mining has put in a set, so that one which a person took out stays out.
CREATE TABLE mined_prs (
    set_name TEXT NOT NULL,
    pr_key TEXT NOT NULL REFERENCES pull_requests (key),
    landed TEXT NOT NULL, -- the commit that merged it: the same for each of its revisions
    last_commit TEXT NOT NULL,
    PRIMARY KEY (set_name, pr_key)
);
