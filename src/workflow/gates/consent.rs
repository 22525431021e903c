//! Gates run the project's code, so they wait for the user's word.

use super::{
    authors::{Foreign, foreign},
    find::{self, Gate},
};
use crate::{
    config::{Claim, Config},
    git::Repo,
    model::{Consent, visible_line},
    workflow::writers::{Context, WriteError},
};

const IN_CI: &str = "gates never run in the pipeline of a pull request";
const UNTRUSTED: &str = "it is not approved; see `revdeck trust --show`";
const FOREIGN: &str = "HEAD has someone else's commits; `revdeck trust` confirms this HEAD";
pub(super) const DECLINED: &str = "you declined";

/// What the gates need approval for, whether or not they have it.
pub fn claims(config: &Config, repo: &Repo) -> Vec<Claim> {
    let gates = find::gates(config, repo.root());
    let mut claims = Vec::from_iter(gates.iter().filter_map(|gate| task_claim(config, gate)));
    claims.extend(head_claim(config, repo, &gates).map(|(claim, _)| claim));
    claims
}

/// For each gate, why it may not run. Asks the user, if there is one, for what is missing.
pub(super) async fn refusals(
    cx: &Context,
    gates: &[Gate],
) -> Result<Vec<Option<&'static str>>, WriteError> {
    let all = |refusal| Ok(vec![refusal; gates.len()]);
    if cx.is_ci_review() {
        return all(Some(IN_CI));
    }
    let pending = |gate| task_claim(&cx.config, gate).filter(|claim| !claim.approved);
    let tasks = Vec::from_iter(gates.iter().map(pending));
    let head = head_claim(&cx.config, &cx.repo, gates).filter(|(claim, _)| !claim.approved);
    if head.is_none() && tasks.iter().all(Option::is_none) {
        return all(None);
    }
    let shown = |text: &String| visible_line(text).into_owned();
    let question = Consent::Gates {
        head: head.iter().map(|(_, foreign)| foreign.head.as_str()).collect(),
        authors: head.iter().flat_map(|(_, foreign)| &foreign.authors).map(shown).collect(),
        commands: gates.iter().map(|gate| shown(&gate.command)).collect(),
    };
    let answer = cx.cancel.run_until_cancelled(cx.host.confirm(question)).await;
    match answer.ok_or(WriteError::Cancelled)? {
        Some(true) => {
            for claim in tasks.iter().flatten().chain(head.iter().map(|(claim, _)| claim)) {
                claim.approve().unwrap_or_else(|error| cx.say(&format!("warning: {error}")));
            }
            all(None)
        }
        Some(false) => all(Some(DECLINED)),
        None if head.is_some() => all(Some(FOREIGN)),
        None => Ok(tasks.iter().map(|claim| claim.as_ref().map(|_| UNTRUSTED)).collect()),
    }
}

/// The task's definition is part of the claim, so an agent that edits it loses the approval.
fn task_claim(config: &Config, gate: &Gate) -> Option<Claim> {
    let source = gate.source.as_ref()?;
    let shown = vec![format!("the {} gate runs `{}`", gate.name, gate.command)];
    let content = format!("gate {}\n{}", gate.command, source.definition);
    Some(Claim::new(config, &source.file, shown, content.as_bytes()))
}

fn head_claim(config: &Config, repo: &Repo, gates: &[Gate]) -> Option<(Claim, Foreign)> {
    gates.first()?;
    let mut env = config.env.clone();
    env.cwd = repo.root().to_owned();
    let foreign = foreign(&env)?;
    let shown = foreign.authors.iter().map(|author| format!("the gates run commits by {author}"));
    let name = format!("HEAD at {:.12}", foreign.head);
    Some((Claim::new(config, &name, shown.collect(), foreign.head.as_bytes()), foreign))
}
