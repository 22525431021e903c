//! Finds the header, the phases and the tasks among the lines.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Design, Document, Header, Phase, Task, Written,
    lines::{self, Kind, Line},
    slug,
};
use crate::{
    model::plan::{StepStatus, Weight},
    plan::scope::FileScope,
};

static PHASE: LazyLock<Regex> =
    LazyLock::new(|| lines::pattern(r"(?i)^phase\b\s*(\d+)?\s*[:.)–—-]?\s*(.*)$"));

/// Each field under the names that it goes by, the usual one first.
const FIELDS: [(Field, &[&str]); 7] = [
    (Field::Id, &["id"]),
    (Field::Objective, &["objective", "goal"]),
    (Field::Commit, &["commit", "commit message"]),
    (Field::Steps, &["steps"]),
    (Field::Dependencies, &["dependencies", "dependency", "depends on"]),
    (Field::Scopes, &["file scopes", "file scope", "scopes", "scope", "files"]),
    (Field::Criteria, &["acceptance criteria", "acceptance"]),
];
const MISSPELT: f64 = 0.8;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Id,
    Objective,
    Commit,
    Steps,
    Dependencies,
    Scopes,
    Criteria,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Header,
    Design,
    Implementation,
    Other,
}

#[derive(Default)]
struct Parser {
    document: Document,
    section: Section,
    section_level: usize,
    /// Of the last phase's heading, while that phase goes on.
    phase_level: Option<usize>,
    /// The heading above names a phase, but it is not in the section for phases.
    is_in_stray_phase: bool,
    /// Of the last task, while that task goes on.
    task_indent: Option<usize>,
    /// The field that deeper lines add to, and its indent.
    field: Option<(Field, usize)>,
}

pub fn parse(text: &str) -> Document {
    let (lines, unclosed) = lines::classify(text);
    let mut parser = Parser::default();
    for (index, line) in lines.iter().enumerate() {
        parser.document.essence.push(line.text.clone());
        parser.take(index, line);
    }
    let mut document = parser.document;
    if let Some(index) = unclosed {
        let why = "this code block or comment never ends, so it hides the rest of the plan";
        document.report(index, Weight::Error, why);
    }
    let raw = Vec::from_iter(text.lines());
    for task in document.phases.iter_mut().flat_map(|phase| &mut phase.tasks) {
        task.text = raw[task.lines.start + 1..task.lines.end].join("\n");
    }
    document
}

impl Parser {
    fn take(&mut self, index: usize, line: &Line) {
        match (line.kind, self.section) {
            (Kind::Underline, _) if self.document.title_line == index.checked_sub(1) => {
                return self.document.title_line = Some(index);
            }
            (Kind::Blank | Kind::Underline, _) => return,
            (Kind::Heading(level), _) => self.heading(index, level, &line.text),
            (Kind::Checkbox(mark), Section::Implementation) => self.checkbox(index, line, mark),
            (Kind::Checkbox(_), _) if std::mem::take(&mut self.is_in_stray_phase) => {
                self.error(index, "this task's phase is not under `## Implementation`; move it");
            }
            (_, Section::Implementation) if self.phase_level.is_some() => self.text(index, line),
            (Kind::Bullet | Kind::Prose, Section::Header) => self.header(index, &line.text),
            (Kind::Code, _) => {}
            (_, Section::Design) => {
                let words = line.text.split_whitespace().count();
                self.document.design.iter_mut().for_each(|design| design.words += words);
            }
            _ => {}
        }
        if let Some(phase) = self.document.phases.last_mut().filter(|_| self.phase_level.is_some())
        {
            phase.lines.end = index + 1;
            if let Some(task) = phase.tasks.last_mut().filter(|_| self.task_indent.is_some()) {
                task.lines.end = index + 1;
            }
        }
    }

    fn heading(&mut self, index: usize, level: usize, text: &str) {
        let text = text.replace("**", "");
        let named = PHASE.captures(&text);
        (self.task_indent, self.field, self.is_in_stray_phase) = (None, None, false);
        let section = match slug(text.trim_start_matches(|c: char| !c.is_alphabetic())).as_str() {
            "design" => Section::Design,
            "implementation" | "implementation plan" | "phases" => Section::Implementation,
            _ => Section::Other,
        };
        if level == 1 && self.document.title_line.is_none() && self.section == Section::Header {
            (self.document.title, self.document.title_line) = (text.clone(), Some(index));
        } else if let Some(named) =
            named.as_ref().filter(|_| self.section == Section::Implementation)
        {
            let number = named.get(1).map(|number| number.as_str().to_owned());
            let title = if named[2].is_empty() && number.is_some() { &text } else { &named[2] };
            self.document.phases.push(Phase {
                id: slug(title),
                title: title.to_owned(),
                number,
                lines: index..index + 1,
                ..Phase::default()
            });
            self.phase_level = Some(level);
        } else if self.section == Section::Header || level <= self.section_level {
            (self.section, self.section_level, self.phase_level) = (section, level, None);
            self.is_in_stray_phase = named.is_some();
            match section {
                Section::Design => self.document.design = Some(Design { line: index, words: 0 }),
                Section::Implementation => self.document.implementation_line = Some(index),
                _ => {}
            }
        } else {
            self.is_in_stray_phase = named.is_some();
            self.phase_level.take_if(|phase_level| level <= *phase_level);
        }
    }

    fn header(&mut self, index: usize, text: &str) {
        let Some((key, value)) = lines::field(text) else { return };
        let is_it = |header: &Header| header.label().eq_ignore_ascii_case(&key);
        let Some(header) = Header::ALL.into_iter().find(is_it) else { return };
        self.document.header.push((header, index));
        match header {
            Header::Branch => self.document.branch = value.trim_matches('`').replace('\\', ""),
            _ => self.document.essence[index].clear(),
        }
    }

    fn checkbox(&mut self, index: usize, line: &Line, mark: Option<char>) {
        if self.task_indent.is_some_and(|indent| line.indent > indent + 1) {
            let is_in_field = self.field.is_some_and(|(_, indent)| line.indent > indent);
            if !is_in_field && line.text.starts_with("**") {
                self.error(index, "this task is indented under another; line it up with that one");
            }
            return self.text(index, line);
        }
        let mark = match mark {
            None => StepStatus::Pending,
            Some('x' | 'X' | '✓' | '✔') => StepStatus::Completed,
            Some('-' | '~') => StepStatus::Skipped,
            Some(other) => {
                self.error(
                    index,
                    format!("[{other}] is not known; write [ ], [x], or [-] to skip"),
                );
                StepStatus::Pending
            }
        };
        let Some(phase) = self.document.phases.last_mut().filter(|_| self.phase_level.is_some())
        else {
            return self.error(index, "this task is in no phase; put `### Phase: TITLE` above it");
        };
        let title = lines::plain(&line.text).to_owned();
        let lines = index..index + 1;
        phase.tasks.push(Task { id: slug(&title), title, mark, lines, ..Task::default() });
        (self.task_indent, self.field) = (Some(line.indent), None);
    }

    /// A line of a phase or of its last task.
    fn text(&mut self, index: usize, line: &Line) {
        let is_deeper = self.field.is_some_and(|(_, indent)| line.indent > indent + 1);
        let keyed = lines::field(&line.text).filter(|_| line.kind != Kind::Code);
        // A phase's fields have no bullets, so their lists need no indent.
        let is_phase_list = self.task_indent.is_none() && line.kind == Kind::Bullet;
        match (keyed.as_ref().and_then(|(key, _)| named(key)), self.field) {
            (_, Some((field, _))) if is_deeper => self.add(index, field, &line.text),
            (Some(field), _) => {
                self.field = Some((field, line.indent));
                self.add(index, field, keyed.map_or("", |(_, value)| value));
            }
            _ if line.kind == Kind::Bullet
                && self.task_indent.is_none_or(|indent| line.indent <= indent)
                && line.text.starts_with("**")
                && line.text.ends_with("**")
                && !line.text.contains(':') =>
            {
                self.error(index, "this task has no checkbox; start it with `- [ ]`");
            }
            _ if let Some(usual) = keyed.as_ref().and_then(|(key, _)| resembled(key)) => {
                self.error(index, format!("this is not a field; did you mean `{usual}`?"));
            }
            (_, Some((field @ Field::Objective, _))) if keyed.is_none() => {
                self.add(index, field, &line.text);
            }
            (_, Some((field, _))) if is_phase_list && keyed.is_none() => {
                self.add(index, field, &line.text);
            }
            _ => self.field = None,
        }
    }

    fn add(&mut self, line: usize, field: Field, value: &str) {
        let Some(phase) = self.document.phases.last_mut() else { return };
        let task = phase.tasks.last_mut().filter(|_| self.task_indent.is_some());
        let written = Written { text: value.to_owned(), line };
        let mut problems = Vec::new();
        match (field, task) {
            _ if lines::is_nothing(value) => {}
            (Field::Id, task) => {
                let id = value.trim_matches('`').to_lowercase();
                if slug(&id) != id {
                    let why = "an id is up to 80 letters and digits, with single hyphens between";
                    problems.push((Weight::Error, why.to_owned()));
                }
                *task.map_or(&mut phase.id, |task| &mut task.id) = id;
            }
            (Field::Objective, None) => {
                let gap = if phase.objective.is_empty() { "" } else { " " };
                phase.objective.extend([gap, value.trim()]);
            }
            (Field::Commit, _) => {
                let quoted = value.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
                let text = quoted.unwrap_or(value).to_owned();
                phase.commit.get_or_insert(Written { text, line });
            }
            (Field::Dependencies, None) => phase.needs.push(written),
            (Field::Dependencies, Some(task)) => task.needs.push(written),
            (Field::Criteria, Some(task)) => task.has_criteria = true,
            (Field::Scopes, Some(task)) => {
                for item in lines::items(value) {
                    if item.contains(' ') && !value.contains('`') {
                        let why = format!("`{item}` is read as one path; put commas between paths");
                        problems.push((Weight::Warning, why));
                    }
                    match FileScope::new(&item) {
                        Ok(scope) => task.scopes.push(scope),
                        Err(why) => problems.push((Weight::Error, why)),
                    }
                }
            }
            (Field::Steps | Field::Objective | Field::Criteria | Field::Scopes, _) => {}
        }
        problems.into_iter().for_each(|(weight, why)| self.document.report(line, weight, why));
    }

    fn error(&mut self, index: usize, message: impl Into<String>) {
        self.document.report(index, Weight::Error, message);
    }
}

fn named(key: &str) -> Option<Field> {
    FIELDS.iter().find(|(_, names)| names.contains(&key)).map(|(field, _)| *field)
}

/// A field that is misspelt would be lost, and a lost scope or dependency changes what runs.
fn resembled(key: &str) -> Option<&'static str> {
    let is_near = |name: &&str| {
        name.len() > 8 && strsim::normalized_damerau_levenshtein(key, name) >= MISSPELT
    };
    FIELDS.iter().find(|(_, names)| names.iter().any(is_near)).map(|(_, names)| names[0])
}
