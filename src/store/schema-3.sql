-- Conversations. They are kept apart from threads, which get published.

CREATE TABLE exchanges (
    id       INTEGER NOT NULL UNIQUE,
    review   TEXT NOT NULL,
    thread   INTEGER,        -- if it is about one; it then belongs to that thread's review
    exchange TEXT NOT NULL,  -- JSON
    created  INTEGER NOT NULL
) STRICT;

-- The edits that an answer came with.
CREATE TABLE offers (
    exchange INTEGER NOT NULL,
    path     BLOB NOT NULL,
    before   BLOB,
    after    BLOB,
    mode     INTEGER,
    created  INTEGER NOT NULL,
    PRIMARY KEY (exchange, path)
) STRICT;

CREATE TABLE modes (
    worktree BLOB PRIMARY KEY,
    mode     TEXT NOT NULL
) STRICT;
