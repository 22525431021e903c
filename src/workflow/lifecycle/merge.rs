//! `review merge`: only what was reviewed, and only once its checks have passed.

use std::collections::BTreeSet;

use futures_util::future::{join_all, try_join3};

use super::{Result, awaited, facts, seen_head, template::is_conventional, threads};
use crate::{
    model::{Check, CheckState, MergeMethod, Pull, PullState, Verdict},
    publish::Held,
    pull::Open,
    report::counted,
    workflow::{Product, Seat, writers::WriteError},
};

/// So many conventional subjects in a row show that the project insists on them.
const CONVENTION: usize = 5;
/// So many commits before the head are asked for their checks.
const EARLIER_COMMITS: usize = 10;

pub async fn run(
    seat: &Seat,
    method: MergeMethod,
    named: Option<&str>,
    unchecked: bool,
) -> Result<Product> {
    let open = seat.pull().await?;
    let (forge, pull, config) = (&*open.forge, &open.pull, seat.context().config);
    let (name, head) = (pull.reference(), &pull.head.commit);
    let refusal = |why: String| Err(WriteError::Failed(format!("{name} was not merged: {why}")));
    match pull.state {
        PullState::Merged => {
            return Ok(Product::data(facts(pull), format!("{name} is merged already")));
        }
        PullState::Closed => return refusal("it is closed".to_owned()),
        PullState::Open if pull.is_draft => {
            return refusal("it is a draft; `revdeck review publish --ready` ends that".to_owned());
        }
        PullState::Open => {}
    }
    let held = Held::read(forge, pull.number, &config.settings.bot_accounts);
    let (you, checks, held) =
        awaited(seat, try_join3(forge.account(), forge.checks(head), held)).await?;
    let unreviewed = match named {
        Some(named) => {
            (!head.starts_with(named)).then(|| format!("its head is {head:.7}, not {named}"))
        }
        None => unreviewed(pull, &held, you.as_deref(), seen_head(seat, &open)?),
    };
    if let Some(why) = unreviewed.or_else(|| objection(&held)).or_else(|| unsettled(&checks)) {
        return refusal(why);
    }
    // Just after a push, CI that has not started looks like no CI at all.
    if checks.is_empty()
        && !unchecked
        && let Some(other) = checked_elsewhere(seat, &open, &held).await?
    {
        return refusal(format!(
            "no check has reported yet, and {other} has some; wait, or give --no-checks"
        ));
    }
    if method == MergeMethod::Squash
        && let Some(why) = unconventional(seat, &open).await
    {
        return refusal(why);
    }
    awaited(seat, forge.merge(pull, head, method)).await?;
    let verb = match method {
        MergeMethod::Merge => "Merged",
        MergeMethod::Squash => "Squashed",
        MergeMethod::Rebase => "Rebased",
    };
    let (base, checks) = (&pull.base.branch, checks_line(&checks));
    let mut told = format!("{verb} {name} at {head:.7} into {base}; {checks}");
    let threads = threads(seat).unwrap_or_default();
    let unsent = threads.iter().map(|placed| placed.thread.unpublished()).sum::<usize>();
    if unsent > 0 {
        let (count, number) = (counted(unsent, "comment"), pull.number);
        told += &format!("\nYou have {count} left to publish: `revdeck review publish {number}`");
    }
    Ok(Product::data(facts(pull), told))
}

/// Names the base or an earlier head, if it has checks. Much CI runs only on pull requests.
async fn checked_elsewhere(seat: &Seat, open: &Open, held: &Held) -> Result<Option<String>> {
    let Open { forge, pull, .. } = open;
    if !awaited(seat, forge.checks(&pull.base.commit)).await?.is_empty() {
        return Ok(Some(pull.base.branch.clone()));
    }
    let range = format!("{}..{}", pull.base.commit, pull.head.commit);
    let count = format!("--max-count={EARLIER_COMMITS}");
    let log = ["rev-list", "--first-parent", "--skip=1", &count, "--end-of-options", &range, "--"];
    let log = history(seat, open, &log).await.unwrap_or_default();
    // After a force-push, only the reviews know the earlier heads.
    let reviewed = held.stances.iter().filter_map(|stance| stance.commit.as_deref());
    let reviewed = reviewed.chain(held.review.as_ref().map(|(head, _)| head.as_str()));
    let earlier = BTreeSet::from_iter(log.lines().chain(reviewed));
    let asked = join_all(earlier.iter().map(|commit| forge.checks(commit)));
    let answers = seat.setting().cancel.run_until_cancelled(asked).await;
    // A forge may have thrown such a commit away.
    let mut answers = earlier.iter().zip(answers.ok_or(WriteError::Cancelled)?);
    let checked = answers.find(|(_, checks)| checks.as_ref().is_ok_and(|it| !it.is_empty()));
    Ok(checked.map(|(commit, _)| format!("its earlier head {commit:.7}")))
}

/// `2 checks passed`, or which have not.
pub fn checks_line(checks: &[Check]) -> String {
    let passed = checks.iter().filter(|check| check.state == CheckState::Passed).count();
    unsettled(checks).unwrap_or_else(|| match passed {
        0 => "no check ran".to_owned(),
        _ => format!("{} passed", counted(passed, "check")),
    })
}

/// What is wrong with the title, if it will be a commit's subject in a project that has a form for those.
pub async fn unconventional(seat: &Seat, open: &Open) -> Option<String> {
    let pull = &open.pull;
    let (count, base) = (format!("--max-count={CONVENTION}"), &pull.base.commit);
    let log = ["log", "--no-merges", "--format=%s", &count, "--end-of-options", base, "--"];
    let subjects = history(seat, open, &log).await.ok()?;
    let is_custom = subjects.lines().filter(|it| is_conventional(it)).count() == CONVENTION;
    (is_custom && !is_conventional(&pull.title)).then(|| {
        format!(
            "the commits of {} are conventional (`fix: …`), and its title is not",
            pull.base.branch
        )
    })
}

/// Runs git where the commits are, which is a cache unless this is a full clone of the project.
async fn history(seat: &Seat, open: &Open, command: &[&str]) -> Result<String> {
    seat.git(&[&["-C", &*open.repo.root().to_string_lossy()], command].concat()).await
}

fn unreviewed(pull: &Pull, held: &Held, you: Option<&str>, seen: Option<String>) -> Option<String> {
    let head = &pull.head.commit;
    let published = held.review.as_ref().map(|(head, _)| head.clone());
    let published = published.or_else(|| held.stance(you)?.commit.clone());
    let yours = Vec::from_iter(published.into_iter().chain(seen));
    let mut approvals = held.stances.iter().filter(|stance| stance.verdict == Verdict::Approve);
    let is_approved = approvals.any(|stance| stance.commit.as_ref() == Some(head));
    // Anyone can approve, so that does not stand in for a reviewer's own reading of a new push.
    let is_author = you.is_some_and(|you| you.eq_ignore_ascii_case(&pull.author));
    if yours.contains(head) || (is_approved && (yours.is_empty() || is_author)) {
        return None;
    }
    let cure = format!("read it with `revdeck {}`, or name it with --head", pull.number);
    Some(match yours.first() {
        Some(old) => format!("you reviewed {old:.7}, and its head is now {head:.7}; {cure}"),
        None => format!("nobody has reviewed its head, {head:.7}; {cure}"),
    })
}

fn objection(held: &Held) -> Option<String> {
    let stance = held.stances.iter().find(|stance| stance.verdict == Verdict::RequestChanges)?;
    Some(format!("{} has requested changes, and has not approved since", stance.author))
}

fn unsettled(checks: &[Check]) -> Option<String> {
    let named = |state| {
        let names = checks.iter().filter(|check| check.state == state).map(|check| &*check.name);
        Some(Vec::from_iter(names).join(", ")).filter(|names| !names.is_empty())
    };
    let failed = named(CheckState::Failed).map(|names| format!("checks failed: {names}"));
    failed.or_else(|| named(CheckState::Running).map(|names| format!("checks still run: {names}")))
}
