//! Validation: names, dependencies and what a plan needs before it can be carried out.

use std::{
    collections::{HashMap, HashSet},
    mem,
    sync::LazyLock,
};

use regex::Regex;

use super::{Document, Phase, Written, lines, slug};
use crate::model::plan::Weight::{Error, Gap, Warning};

const BRIEF_DESIGN: usize = 300;
const LONGEST_DESIGN: usize = 800;

static CONVENTIONAL: LazyLock<Regex> =
    LazyLock::new(|| lines::pattern(r"^[a-z]+(\([^()]+\))?!?: \S"));

/// Also fills in each task's dependencies.
pub fn check(document: &mut Document) {
    let mut phases = mem::take(&mut document.phases);
    check_outline(document, &phases);
    let heads = phases.iter().map(|phase| (phase.id.as_str(), phase.lines.start));
    let mut phase_places = distinct(document, "phase", heads);
    let mut task_places = HashMap::new();
    for (at, phase) in phases.iter().enumerate() {
        let numbered = phase.number.iter().map(|number| format!("phase-{number}"));
        let aliases = [slug(&phase.title), format!("phase-{}", phase.id)];
        for name in aliases.into_iter().chain(phase.number.clone()).chain(numbered) {
            phase_places.entry(name).or_insert(at);
        }
        for task in &phase.tasks {
            let names = [task.id.clone(), slug(&task.title), format!("{}-{}", phase.id, task.id)];
            names.into_iter().for_each(|name| _ = task_places.entry(name).or_insert(at));
        }
    }
    for (at, phase) in phases.iter_mut().enumerate() {
        for (name, line) in names(&phase.needs, |name| phase_places.contains_key(name)) {
            match phase_places.get(&name) {
                Some(place) if *place < at => {}
                Some(_) => document.report(line, Error, too_late("phase", &name)),
                None => document.report(line, Error, dangling("phase", &name)),
            }
        }
        link_tasks(document, phase, |name| task_places.get(name).map(|place| *place < at));
        check_cycles(document, phase);
        check_parts(document, phase);
    }
    document.phases = phases;
}

fn check_outline(document: &mut Document, phases: &[Phase]) {
    if document.title.is_empty() {
        document.report(0, Error, "the plan has no title; start it with `# TITLE`");
    }
    match (document.implementation_line, phases) {
        (None, _) => {
            let last = document.essence.len().saturating_sub(1);
            document.report(last, Gap, "the plan has no `## Implementation` section");
        }
        (Some(line), []) => {
            document.report(line, Gap, "the plan has no phase; add `### Phase: TITLE` here");
        }
        _ => {}
    }
    if let Some(design) = document.design.clone().filter(|design| design.words > BRIEF_DESIGN) {
        let (weight, limit) = match design.words > LONGEST_DESIGN {
            true => (Gap, format!("the most is {LONGEST_DESIGN}")),
            false => (Warning, format!("{BRIEF_DESIGN} are easier to review")),
        };
        let why = format!("the design has {} words; {limit}", design.words);
        document.report(design.line, weight, why);
    }
}

fn check_parts(document: &mut Document, phase: &Phase) {
    if phase.tasks.is_empty() {
        let why = "this phase has no task; add `- [ ] **TITLE**` below it";
        document.report(phase.lines.start, Gap, why);
    }
    for task in phase.tasks.iter().filter(|task| !task.has_criteria && !task.mark.is_done()) {
        let why = "this task has no acceptance criteria; add `- Acceptance criteria: …` below it";
        document.report(task.lines.start, Gap, why);
    }
    if let Some(commit) = phase.commit.as_ref().filter(|it| !CONVENTIONAL.is_match(&it.text)) {
        let why = "this is not a conventional commit subject, such as `feat(cache): add expiry`";
        document.report(commit.line, Error, why);
    }
}

/// `is_earlier` tells whether a task is in an earlier phase, if there is such a task at all.
fn link_tasks(
    document: &mut Document,
    phase: &mut Phase,
    is_earlier: impl Fn(&str) -> Option<bool>,
) {
    let heads = phase.tasks.iter().map(|task| (task.id.as_str(), task.lines.start));
    let mut places = distinct(document, "task", heads);
    for (at, task) in phase.tasks.iter().enumerate() {
        for name in [slug(&task.title), format!("{}-{}", phase.id, task.id)] {
            places.entry(name).or_insert(at);
        }
    }
    let ids = Vec::from_iter(phase.tasks.iter().map(|task| task.id.clone()));
    for task in &mut phase.tasks {
        for (name, line) in names(&task.needs, |name| is_earlier(name).is_some()) {
            match (places.get(&name), is_earlier(&name)) {
                (Some(place), _) => task.dependencies.push(ids[*place].clone()),
                (None, Some(true)) => {}
                (None, Some(false)) => document.report(line, Error, too_late("task", &name)),
                (None, None) => document.report(line, Error, dangling("task", &name)),
            }
        }
    }
}

/// Reports one cycle of the phase, if it has any.
fn check_cycles(document: &mut Document, phase: &Phase) {
    let tasks: HashMap<_, _> = phase.tasks.iter().map(|task| (task.id.as_str(), task)).collect();
    let mut clear = HashSet::new();
    for first in &phase.tasks {
        let mut path = vec![(first, first.dependencies.iter())];
        let mut on_path = HashSet::from([first.id.as_str()]);
        while let Some((task, needs)) = path.last_mut() {
            let task = *task;
            match needs.find(|need| !clear.contains(need.as_str())).map(String::as_str) {
                Some(need) if !on_path.insert(need) => {
                    let ids = path.iter().map(|(task, _)| task.id.as_str());
                    let ring = Vec::from_iter(ids.skip_while(|id| *id != need).chain([need]));
                    let why = format!("these tasks wait for each other: {}", ring.join(" → "));
                    let line = task.needs.first().map_or(task.lines.start, |need| need.line);
                    return document.report(line, Error, why);
                }
                Some(need) => path.extend(tasks.get(need).map(|it| (*it, it.dependencies.iter()))),
                None => {
                    clear.insert(task.id.as_str());
                    path.pop();
                }
            }
        }
    }
}

/// The position of each id. Reports those that are missing or used twice.
fn distinct<'a>(
    document: &mut Document,
    kind: &str,
    heads: impl Iterator<Item = (&'a str, usize)>,
) -> HashMap<String, usize> {
    let (mut places, mut lines) = (HashMap::new(), Vec::<usize>::new());
    for (at, (id, line)) in heads.enumerate() {
        lines.push(line);
        let first = *places.entry(id.to_owned()).or_insert(at);
        if id.is_empty() {
            document.report(line, Error, format!("this {kind} has no title"));
        } else if first != at {
            let why = format!(
                "the {kind} on line {} is also called `{id}`; rename one, or give it an `ID:`",
                lines[first] + 1
            );
            document.report(line, Error, why);
        }
    }
    places
}

/// The ids that lines of dependencies name. A title may have commas of its own.
fn names(needs: &[Written], is_known: impl Fn(&str) -> bool) -> Vec<(String, usize)> {
    let of_line = |Written { text, line }: &Written| {
        let (whole, line) = (slug(text), *line);
        let parts = match is_known(&whole) {
            true => vec![whole],
            false => lines::items(&text.replace('`', "")).iter().map(|item| slug(item)).collect(),
        };
        parts.into_iter().map(move |name| (name, line))
    };
    needs.iter().flat_map(of_line).collect()
}

fn dangling(kind: &str, name: &str) -> String {
    format!("no {kind} is called `{name}`; give its title, or `none`")
}

fn too_late(kind: &str, name: &str) -> String {
    format!("the {kind} `{name}` does not come earlier, and phases run in order")
}
