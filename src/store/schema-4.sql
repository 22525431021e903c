-- What the statistics take from a project. They are kept in scorebook/, for all projects together.

CREATE TABLE project (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    name TEXT NOT NULL
) STRICT;

CREATE TABLE run_records (
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL  -- JSON
) STRICT;

-- The threads that have changed since the statistics last read them.
CREATE TABLE untallied (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    thread   INTEGER NOT NULL UNIQUE
) STRICT;
INSERT INTO untallied (thread) SELECT id FROM threads;

CREATE TRIGGER thread_added AFTER INSERT ON threads BEGIN
    INSERT OR REPLACE INTO untallied (thread) VALUES (new.id);
END;
CREATE TRIGGER thread_changed AFTER UPDATE OF thread ON threads BEGIN
    INSERT OR REPLACE INTO untallied (thread) VALUES (new.id);
END;
CREATE TRIGGER thread_removed AFTER DELETE ON threads BEGIN
    INSERT OR REPLACE INTO untallied (thread) VALUES (old.id);
END;
