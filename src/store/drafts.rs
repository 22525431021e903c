//! Text that is still being typed.

use rusqlite::{Connection, params};

use super::{Result, ReviewKey, Store, now, threads::column};
use crate::model::{Anchor, Draft, Subject};

impl Store {
    /// A review's drafts, oldest first. A comment begun on uncommitted work in this worktree is
    /// among them if it `has_come` along from the review that is named.
    pub fn drafts(
        &self,
        review: &ReviewKey,
        mut has_come: impl FnMut(&str, &Anchor) -> bool,
    ) -> Result<Vec<Draft>> {
        let db = self.db();
        let mut query = db.prepare_cached(
            "SELECT subject, text, coalesce(threads.review, drafts.review) = ?1 AS is_here,
                drafts.review
             FROM drafts LEFT JOIN threads ON threads.id = drafts.thread
             WHERE is_here OR drafts.worktree = ?2 ORDER BY drafts.updated",
        )?;
        let mut rows = query.query(params![review.name, review.worktree()])?;
        let mut drafts = Vec::new();
        while let Some(row) = rows.next()? {
            let subject = serde_json::from_str(&row.get::<_, String>(0)?)?;
            let home: String = row.get(3)?;
            if row.get(2)? || matches!(&subject, Subject::Comment(at) if has_come(&home, at)) {
                drafts.push(Draft { subject, text: row.get(1)? });
            }
        }
        Ok(drafts)
    }

    pub fn save_draft(&self, review: &ReviewKey, draft: &Draft) -> Result<()> {
        let thread = match draft.subject {
            Subject::Comment(_) | Subject::Summary(_) => None,
            Subject::Question(ref topic) => topic.thread().map(column),
            Subject::Edit(id)
            | Subject::Reply(id)
            | Subject::EditReply(id, _)
            | Subject::Dismissal(id) => Some(column(id)),
        };
        let subject = serde_json::to_string(&draft.subject)?;
        let worktree = review.worktree_if_loose();
        self.db()
            .prepare_cached("INSERT OR REPLACE INTO drafts VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?
            .execute(params![subject, draft.text, thread, review.name, worktree, now()])?;
        Ok(())
    }

    pub fn discard_draft(&self, subject: &Subject) -> Result<()> {
        forget(&self.db(), subject)
    }
}

pub(super) fn forget(db: &Connection, subject: &Subject) -> Result<()> {
    db.execute("DELETE FROM drafts WHERE subject = ?1", [serde_json::to_string(subject)?])?;
    Ok(())
}
