//! `revdeck workflow`.

use std::{process::ExitCode, sync::Arc};

use super::{EXIT_ERROR, Failure, output, runs};
use crate::{
    command::workflow::WorkflowVerb,
    config::{Env, read_text},
    engine::load_config,
    model::visible,
    report::{self, counted, json::pretty},
    workflow::Shelf,
};

pub fn run(env: Env, verb: WorkflowVerb) -> Result<ExitCode, Failure> {
    let text = match verb {
        WorkflowVerb::Run(args) => return runs::start(&env, args.work(), None, &args.how),
        WorkflowVerb::Validate { names } => return validate(&env, names),
        WorkflowVerb::List { json: true } => pretty(&shelf(&env)?.list()),
        WorkflowVerb::List { json: false } => report::runs::workflows(&shelf(&env)?.list()),
        WorkflowVerb::Show { name, json } => {
            let shelf = shelf(&env)?;
            let (text, info) =
                (shelf.text(&name)?, shelf.list().into_iter().find(|it| it.name == name.trim()));
            if let Some(info) = info.as_ref().filter(|_| !json) {
                output::note(&format!("{} ({})", info.file, info.source));
                info.problem
                    .iter()
                    .for_each(|problem| output::note(&format!("cannot run: {problem}")));
            }
            if json { pretty(&info) } else { visible(&text).into_owned() }
        }
    };
    output::write(&env, None, text).map(|()| ExitCode::SUCCESS)
}

fn validate(env: &Env, mut names: Vec<String>) -> Result<ExitCode, Failure> {
    let shelf = shelf(env)?;
    if names.is_empty() {
        names.extend(shelf.names().map(str::to_owned));
    }
    let mut invalid = 0;
    for name in &names {
        let is_shelved = shelf.names().any(|it| it == name);
        let checked = match if is_shelved { None } else { read_text(&env.cwd.join(name))? } {
            Some(text) => shelf.validate_text(name, &text),
            None => shelf.validate(name),
        };
        if let Err(problems) = checked {
            output::note(&problems.to_string());
            invalid += 1;
        }
    }
    if invalid > 0 {
        output::note(&format!("{invalid} of {} not valid", counted(names.len(), "workflow")));
        return Ok(ExitCode::from(EXIT_ERROR));
    }
    output::write(env, None, format!("{} valid\n", counted(names.len(), "workflow")))?;
    Ok(ExitCode::SUCCESS)
}

fn shelf(env: &Env) -> Result<Shelf, Failure> {
    let config = load_config(env)?;
    config.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    Ok(Shelf::new(Arc::new(config)))
}
