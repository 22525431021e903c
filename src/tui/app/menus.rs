//! What each picker offers.

use std::rc::Rc;

use super::{App, availability::obstacle, writing};
use crate::{
    command,
    model::{
        Request, ReviewOptions, WorkflowInfo,
        action::{Action, Context},
    },
    tui::{
        findings::Criterion,
        overlay::{Choice, Dialog, Item, Overlay, Picker, Purpose},
    },
};

const TARGETS: [(&str, &str); 5] = [
    ("Uncommitted work, else the branch", ""),
    ("Staged changes", "--staged"),
    ("Unstaged changes", "--unstaged"),
    ("Everything not yet pushed", "@{upstream}"),
    ("The last commit", "HEAD~1..HEAD"),
];

pub fn open_palette(app: &mut App) {
    let actions =
        Action::all().filter(|action| action.contexts().contains(&Context::Main)).map(|action| {
            Item {
                obstacle: obstacle(app, action).map(str::to_owned),
                ..Item::new(
                    action.about(),
                    app.keymap.hint(Context::Main, action).unwrap_or_default(),
                    Choice::Act(action),
                )
            }
        });
    let verbs = command::verbs().into_iter();
    let verbs = verbs.map(|(name, about)| {
        Item::new(format!("{name} …  {about}"), "verb", Choice::Type(format!("{name} ")))
    });
    let drafts = app.drafts.all().rev().map(|draft| {
        Item::new(writing::describe(app, &draft.subject), "draft", Choice::Draft(Rc::clone(draft)))
    });
    let items = drafts.chain(actions).chain(verbs).chain(file_items(app)).collect();
    open(app, Picker::new("Palette", Purpose::Palette, items, 0));
    app.send(Request::ListWorkflows);
    app.send(Request::ListAgents);
}

pub fn pick_workflow(app: &mut App) {
    open(app, Picker::new("Workflows", Purpose::Workflows, Vec::new(), 0));
    app.send(Request::ListWorkflows);
}

/// Adds workflows to the picker that asked for them, if it is still open.
pub fn offer_workflows(app: &mut App, items: Vec<Item>) {
    if let Some(Overlay::Picker(picker)) = app.overlays.last_mut()
        && matches!(picker.purpose(), Purpose::Palette | Purpose::Workflows)
    {
        picker.extend(items);
    }
}

pub fn workflow_item(workflow: WorkflowInfo) -> Item {
    let label = match &workflow.problem {
        Some(_) => workflow.name.clone(),
        None => format!(
            "{}  {}",
            workflow.name,
            workflow.description.lines().next().unwrap_or_default()
        ),
    };
    Item {
        obstacle: workflow.problem.clone(),
        ..Item::new(label, "workflow", Choice::Workflow(Rc::new(workflow)))
    }
}

pub fn agent_item((id, description): (String, String)) -> Item {
    let label = format!("Review with {id}: {description}");
    let request =
        Request::Review(ReviewOptions { agents: vec![id], ..ReviewOptions::default() }.attended());
    Item::new(label, "agent", Choice::Send(vec![request]))
}

pub fn open_search(app: &mut App) {
    open(app, Picker::new("Search", Purpose::Search, Vec::new(), 0));
}

pub fn find_file(app: &mut App) {
    let items = file_items(app).collect();
    open(app, Picker::new("Files", Purpose::List, items, 0));
}

pub fn pick_target(app: &mut App) {
    let items =
        TARGETS.map(|(label, words)| Item::new(label, words, Choice::Target(words.to_owned())));
    open(
        app,
        Picker::new("Show a change, or type a branch or range", Purpose::Target, items.into(), 0),
    );
}

pub fn pick_commit(app: &mut App) {
    let commits = app.commits.list().iter().enumerate().map(|(index, commit)| {
        let label =
            format!("{:.8} {}", commit.id, commit.message.lines().next().unwrap_or_default());
        Item::new(
            label,
            format!("{} {}", commit.author, commit.time.strftime("%F")),
            Choice::Commit(Some(index)),
        )
    });
    let items = [Item::new("The whole change", "", Choice::Commit(None))]
        .into_iter()
        .chain(commits)
        .collect();
    let selected = app.commits.shown().map_or(0, |index| index + 1);
    open(app, Picker::new("Commits, oldest first", Purpose::List, items, selected));
}

pub fn pick_theme(app: &mut App, names: Vec<String>) {
    let selected = names.iter().position(|name| *name == app.look.theme.name).unwrap_or(0);
    let items =
        names.into_iter().map(|name| Item::new(name.clone(), "", Choice::Theme(name))).collect();
    app.theme_before_picking = Some(Rc::clone(&app.look.theme));
    open(app, Picker::new("Theme", Purpose::List, items, selected));
}

pub fn pick_filter(app: &mut App, title: &'static str, criteria: Vec<Criterion>) {
    let filter = app.findings.filter();
    let selected =
        criteria.iter().position(|criterion| filter.with(*criterion) == filter).unwrap_or(0);
    let items = criteria
        .into_iter()
        .map(|criterion| Item::new(criterion.label(), "", Choice::Filter(criterion)))
        .collect();
    open(app, Picker::new(title, Purpose::List, items, selected));
}

/// Puts a dialog behind whatever is open, so that keys meant for that cannot answer it.
pub fn show(app: &mut App, dialog: Dialog) {
    app.overlays.insert(0, Overlay::Dialog(Box::new(dialog)));
}

fn open(app: &mut App, picker: Picker) {
    app.overlays.push(Overlay::Picker(Box::new(picker)));
}

fn file_items(app: &App) -> impl Iterator<Item = Item> {
    let files = app.diff.document().diff.files.iter();
    files.map(|file| {
        Item::new(file.path.to_text(), file.status.name(), Choice::File(file.path.clone()))
    })
}
