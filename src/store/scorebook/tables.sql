-- The records that the figures are made of. SQLite and PostgreSQL both run this file.
-- `created` is in seconds since 1970, and `week` is the date of that week's Monday in UTC.
-- Each index holds all that a query of figures.sql reads, in the order of its groups.

CREATE TABLE IF NOT EXISTS revdeck_findings (
    id       TEXT PRIMARY KEY,
    project  TEXT NOT NULL,
    created  BIGINT NOT NULL,
    week     TEXT NOT NULL,
    model    TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    severity TEXT NOT NULL,
    fate     TEXT NOT NULL,
    ratings  BIGINT NOT NULL,
    score    BIGINT NOT NULL,  -- the sum of its ratings
    rating   DOUBLE PRECISION, -- their mean
    replies  BIGINT NOT NULL,
    path     TEXT,             -- these three only while it has a rating
    title    TEXT,
    body     TEXT,
    url      TEXT
);
CREATE INDEX IF NOT EXISTS revdeck_findings_by_kind ON revdeck_findings
    (project, model, reviewer, severity, fate, created, ratings, score, replies);
CREATE INDEX IF NOT EXISTS revdeck_findings_by_week ON revdeck_findings
    (week, fate, created, project, ratings, score, replies);
CREATE INDEX IF NOT EXISTS revdeck_findings_by_rating ON revdeck_findings
    (rating, ratings DESC, created DESC, id, project) WHERE rating < 4;

-- What one person has said of one finding. It counts in the finding's week.
CREATE TABLE IF NOT EXISTS revdeck_feedback (
    id      TEXT NOT NULL,  -- of the finding
    project TEXT NOT NULL,
    created BIGINT NOT NULL,
    week    TEXT NOT NULL,
    person  TEXT NOT NULL,
    score   BIGINT,
    replies BIGINT NOT NULL,
    PRIMARY KEY (id, person)
);
CREATE INDEX IF NOT EXISTS revdeck_feedback_by_score ON revdeck_feedback (score, created, project);

CREATE TABLE IF NOT EXISTS revdeck_runs (
    id          TEXT PRIMARY KEY,
    project     TEXT NOT NULL,
    created     BIGINT NOT NULL,
    week        TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    seconds     DOUBLE PRECISION NOT NULL,
    failed_over BIGINT NOT NULL,
    files       BIGINT NOT NULL,
    tokens      BIGINT NOT NULL,
    cost        DOUBLE PRECISION NOT NULL,
    misplaced   BIGINT NOT NULL,
    duplicate   BIGINT NOT NULL,
    refuted     BIGINT NOT NULL,
    minor       BIGINT NOT NULL,
    over_budget BIGINT NOT NULL,
    url         TEXT  -- of its pull request
);
CREATE INDEX IF NOT EXISTS revdeck_runs_by_week ON revdeck_runs
    (project, week, outcome, created, seconds, failed_over, files, tokens, cost,
     misplaced, duplicate, refuted, minor, over_budget);
CREATE INDEX IF NOT EXISTS revdeck_runs_by_time ON revdeck_runs (created, id)
    WHERE outcome <> 'complete';

-- What one run spent on one model.
CREATE TABLE IF NOT EXISTS revdeck_bills (
    id      TEXT NOT NULL,  -- of the run
    project TEXT NOT NULL,
    created BIGINT NOT NULL,
    week    TEXT NOT NULL,
    model   TEXT NOT NULL,
    failed  BIGINT NOT NULL,
    tokens  BIGINT NOT NULL,
    cost    DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (id, model)
);
CREATE INDEX IF NOT EXISTS revdeck_bills_by_model ON revdeck_bills
    (model, created, project, failed, tokens, cost);
