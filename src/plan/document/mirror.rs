//! Shows a plan's state in its text. Only header lines and checkboxes are ever touched.

use super::{Document, Phase, Task, lines};
use crate::model::plan::StepStatus;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    Id,
    Branch,
    Status,
    Revision,
}

impl Header {
    pub(super) const ALL: [Self; 4] = [Self::Id, Self::Branch, Self::Status, Self::Revision];

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Id => "Plan ID",
            Self::Branch => "Branch",
            Self::Status => "Status",
            Self::Revision => "Revision",
        }
    }
}

impl Document {
    /// The text with these header values, and with each checkbox as `mark` says. A header line that
    /// is missing is added.
    pub fn showing(
        &self,
        values: &[(Header, &str)],
        mark: impl Fn(&Phase, &Task) -> StepStatus,
    ) -> String {
        let mut lines = Vec::from_iter(self.text.split('\n').map(str::to_owned));
        for phase in &self.phases {
            for task in &phase.tasks {
                let wanted = sign(mark(phase, task));
                let line = &mut lines[task.lines.start];
                let said = lines::uncommented(line);
                let brackets = said.find('[').and_then(|at| Some((at, at + said[at..].find(']')?)));
                if let Some((open, close)) = brackets.filter(|_| wanted != sign(task.mark)) {
                    line.replace_range(open + 1..close, wanted);
                }
            }
        }
        let mut missing = Vec::new();
        for (header, value) in values {
            match self.header.iter().find(|(found, _)| found == header) {
                Some((_, index)) => set_value(&mut lines[*index], value),
                None => missing.push(format!("- **{}:** {value}", header.label())),
            }
        }
        let last = self.header.last().map(|(_, index)| *index);
        if let Some(above) = last.or(self.title_line).filter(|_| !missing.is_empty()) {
            missing.splice(0..0, last.is_none().then(String::new));
            lines.splice(above + 1..above + 1, missing);
        }
        lines.join("\n")
    }
}

fn sign(status: StepStatus) -> &'static str {
    match status {
        StepStatus::Completed => "x",
        StepStatus::Skipped => "-",
        _ => " ",
    }
}

fn set_value(line: &mut String, value: &str) {
    let said = lines::uncommented(line);
    let key = said.find(char::is_alphabetic).unwrap_or(0);
    let start = said[..key].trim_end_matches(['*', '_']).len();
    let Some((_, old)) = lines::field(&said[start..]) else { return };
    if old.trim_matches('`') != value {
        let end = said.trim_end().len();
        *line = format!("{} {value}{}", line[..end - old.len()].trim_end(), line[end..].trim_end());
    }
}
