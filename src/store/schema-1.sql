-- Released schemas never change: a later one is a new file, listed in open.rs.
-- Times are milliseconds since 1970. `worktree` is set while a record is on work that is in no
-- branch yet, so that it can follow that work.

CREATE TABLE threads (
    id        INTEGER NOT NULL UNIQUE,
    review    TEXT NOT NULL,
    thread    TEXT NOT NULL,     -- JSON
    signature INTEGER NOT NULL,  -- equal for the same words on the same code
    decided   INTEGER NOT NULL,  -- a person gave a verdict or edited it
    worktree  BLOB,
    base      TEXT,              -- the commit that the work was compared with
    created   INTEGER NOT NULL,
    updated   INTEGER NOT NULL
) STRICT;
CREATE INDEX threads_by_review ON threads (review, signature);
CREATE INDEX threads_by_worktree ON threads (worktree) WHERE worktree IS NOT NULL;

CREATE TABLE drafts (
    subject  TEXT PRIMARY KEY,   -- JSON
    text     TEXT NOT NULL,
    thread   INTEGER,            -- none for a new comment
    review   TEXT NOT NULL,
    worktree BLOB,
    updated  INTEGER NOT NULL
) STRICT;

CREATE TABLE marks (
    review   TEXT NOT NULL,
    key      INTEGER NOT NULL,
    worktree BLOB,
    updated  INTEGER NOT NULL,
    PRIMARY KEY (review, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX marks_by_worktree ON marks (worktree, key) WHERE worktree IS NOT NULL;

CREATE TABLE patches (
    id       INTEGER PRIMARY KEY,  -- microseconds since 1970, rising within a worktree
    worktree BLOB NOT NULL,
    title    TEXT NOT NULL,
    fixes    TEXT NOT NULL,        -- JSON: [[thread id, its state before]]
    applied  INTEGER NOT NULL,     -- 0 until the files are known to be written
    is_proof INTEGER NOT NULL      -- 1 if writing it is enough to call its threads fixed
) STRICT;

CREATE TABLE edits (
    patch    INTEGER NOT NULL REFERENCES patches ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path     BLOB NOT NULL,
    before   BLOB,
    after    BLOB,
    mode     INTEGER,  -- permissions of a file that was created or deleted
    PRIMARY KEY (patch, position)
) STRICT;

CREATE TABLE receipts (
    review  TEXT PRIMARY KEY,
    change  TEXT NOT NULL,  -- JSON: what the run saw
    receipt TEXT NOT NULL,  -- JSON
    updated INTEGER NOT NULL
) STRICT;

CREATE TABLE cache (
    key     BLOB PRIMARY KEY,
    value   TEXT NOT NULL,
    updated INTEGER NOT NULL
) STRICT;

CREATE TABLE runs (
    id        INTEGER PRIMARY KEY,
    worktree  BLOB NOT NULL,
    asked     TEXT NOT NULL,     -- JSON: what to do again for a rerun
    run       TEXT NOT NULL,     -- JSON, without its nodes
    running   INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,  -- another process has asked it to stop
    version   INTEGER NOT NULL   -- rises with every change to any run
) STRICT;

CREATE TABLE run_nodes (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    node     TEXT NOT NULL,  -- JSON
    result   TEXT,           -- JSON
    PRIMARY KEY (run, position)
) STRICT;
