-- Where the records of tables.sql come from, and how far each source has been read.
-- A source is the folder of a project's store, or the address of a pull request.

CREATE TABLE book (id TEXT NOT NULL) STRICT;
INSERT INTO book VALUES (lower(hex(randomblob(8))));

CREATE TABLE sightings (
    id       TEXT NOT NULL,
    source   TEXT NOT NULL,
    updated  INTEGER NOT NULL,
    sighting TEXT NOT NULL,  -- JSON
    PRIMARY KEY (id, source)
) STRICT;
CREATE INDEX sightings_by_source ON sightings (source);

CREATE TABLE run_sources (
    id     TEXT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (id, source)
) STRICT, WITHOUT ROWID;

CREATE TABLE stores (
    folder   TEXT PRIMARY KEY,
    reading  TEXT NOT NULL,    -- all of it is read again when this changes
    last_run INTEGER NOT NULL
) STRICT;

CREATE TABLE forges (
    project  TEXT PRIMARY KEY,
    settings TEXT NOT NULL,  -- all of it is read again when these change
    listed   INTEGER         -- every pull request that changed before this time has been read
) STRICT;

CREATE TABLE pulls (
    project      TEXT NOT NULL,
    number       INTEGER NOT NULL,
    pull         TEXT NOT NULL,  -- JSON
    updated      INTEGER NOT NULL,
    read         INTEGER NOT NULL,
    has_findings INTEGER NOT NULL,
    PRIMARY KEY (project, number)
) STRICT;

-- The findings and runs in the order of their last change, for a mirror to follow.
CREATE TABLE changes (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    project  TEXT NOT NULL
) STRICT;
