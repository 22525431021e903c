-- Pull requests, as they were last read from their forge.

CREATE TABLE pulls (
    review  TEXT PRIMARY KEY,
    pull    TEXT NOT NULL,     -- JSON: the head that was last open, and the page
    synced  INTEGER NOT NULL,  -- what the forge said before this time is in the threads
    seen    TEXT,              -- the head that a person last looked at
    updated INTEGER NOT NULL
) STRICT;

-- While a branch has an open pull request, they share the pull request's review.
CREATE TABLE pull_branches (
    branch TEXT PRIMARY KEY,   -- the name of the branch's own review
    review TEXT NOT NULL
) STRICT;

-- How each comment stood on the forge, which tells a change made there from one made here.
CREATE TABLE notes (
    review   TEXT NOT NULL,
    note     TEXT NOT NULL,
    digest   INTEGER NOT NULL,  -- of its text
    resolved INTEGER NOT NULL,
    PRIMARY KEY (review, note)
) STRICT, WITHOUT ROWID;

CREATE TABLE pull_lists (
    repository TEXT PRIMARY KEY,
    list       TEXT NOT NULL    -- JSON
) STRICT;
