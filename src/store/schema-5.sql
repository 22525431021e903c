-- Indexes that keep what is read for one review apart from the years of others.

DROP INDEX threads_by_worktree;
CREATE INDEX threads_by_file ON threads (worktree, thread ->> '$.anchor.path', review)
    WHERE worktree IS NOT NULL;
CREATE INDEX threads_by_change ON threads (review, updated);
CREATE INDEX cache_by_age ON cache (updated);
CREATE INDEX marks_by_age ON marks (updated);
