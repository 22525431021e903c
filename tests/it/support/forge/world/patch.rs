//! A forge's own diff, which decides where a comment can go.

use super::super::remote::Remote;

pub struct FilePatch {
    pub path: String,
    pub old_path: String,
    /// Git's letter: A, D, M, R or T.
    pub status: char,
    /// From the first `@@`. Empty for a binary and for a pure rename.
    pub hunks: String,
}

/// A line of a hunk, with both running counters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row {
    /// `+`, `-` or a space.
    pub sign: char,
    pub old: u32,
    pub new: u32,
    pub hunk: usize,
}

pub fn diff(remote: &Remote, old: &str, new: &str, options: &[&str]) -> Vec<FilePatch> {
    let git = |format: &[&str]| remote.git(&[&["diff", "-M"], format, &[old, new]].concat());
    let text = git(options);
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match sections.last_mut() {
            // A file that changes its type is told twice.
            Some((header, _)) if *header == line => {}
            _ if line.starts_with("diff --git ") => sections.push((line, String::new())),
            Some((_, hunks)) if !hunks.is_empty() || line.starts_with("@@") => *hunks += line,
            _ => {}
        }
    }
    let names = git(&["--name-status", "-z"]);
    let mut fields = names.split('\0').map(str::to_owned);
    let files = sections.into_iter().map(|(_, hunks)| {
        let status = fields.next()?.chars().next()?;
        let old_path = fields.next()?;
        let path = if status == 'R' { fields.next()? } else { old_path.clone() };
        Some(FilePatch { path, old_path, status, hunks })
    });
    files.collect::<Option<_>>().unwrap()
}

impl FilePatch {
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        let mut next = Row { sign: ' ', old: 0, new: 0, hunk: 0 };
        for line in self.hunks.split('\n') {
            match line.chars().next() {
                Some('@') => {
                    let mut starts = line
                        .split(' ')
                        .skip(1)
                        .map(|range| range[1..].split(',').next().unwrap().parse().unwrap());
                    (next.old, next.new) = (starts.next().unwrap(), starts.next().unwrap());
                    next.hunk += 1;
                }
                Some(sign @ ('+' | '-' | ' ')) => {
                    rows.push(Row { sign, ..next });
                    next.old += u32::from(sign != '+');
                    next.new += u32::from(sign != '-');
                }
                _ => {}
            }
        }
        rows
    }

    /// The row that shows a line, if a hunk has it.
    pub fn row(&self, is_old: bool, line: u32) -> Option<Row> {
        self.rows().into_iter().find(|row| row.line(is_old) == Some(line))
    }

    /// As [`Self::row`], and outside the hunks the unchanged row that unfolding would show.
    pub fn unfolded_row(&self, is_old: bool, line: u32) -> Row {
        let rows = self.rows();
        let counter = |row: &Row| if is_old { row.old } else { row.new };
        rows.iter().copied().find(|row| row.line(is_old) == Some(line)).unwrap_or_else(|| {
            let above = rows.iter().take_while(|row| counter(row) <= line);
            let growth: i32 =
                above.map(|row| i32::from(row.sign == '+') - i32::from(row.sign == '-')).sum();
            let other = line.saturating_add_signed(if is_old { growth } else { -growth });
            let (old, new) = if is_old { (line, other) } else { (other, line) };
            Row { sign: ' ', old, new, hunk: 0 }
        })
    }

    pub fn count(&self, sign: char) -> usize {
        self.hunks.split('\n').filter(|line| line.starts_with(sign)).count()
    }
}

impl Row {
    /// Its number on one side, if it is on that side.
    pub fn line(self, is_old: bool) -> Option<u32> {
        if is_old {
            (self.sign != '+').then_some(self.old)
        } else {
            (self.sign != '-').then_some(self.new)
        }
    }
}
