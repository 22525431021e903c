//! Gets a pull request ready to be shown, away from the worker.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Recall;
use crate::{
    config::Env,
    engine::{
        Board,
        failure::{Failure, Result},
        project,
        records::Records,
    },
    forge::ForgeError,
    git::Repo,
    model::{Diff, Event, PullEvent, PullName, Target},
    pull::{Found, Open, PullError},
};

/// A longer wait gets an explanation.
const QUIET_WAIT: Duration = Duration::from_secs(1);

pub struct Arrival {
    pub open: Open,
    /// Only what is new since the last review, if that was asked for.
    pub since_review: Option<Arc<Diff>>,
    pub is_recalled: bool,
}

/// A base commit whose settings are broken must not hide the threads.
pub fn bot_accounts(open: &Open, env: &Env) -> Vec<String> {
    let config = open.config(env).ok().or_else(|| project::own_config(env).ok());
    config.map(|config| config.settings.bot_accounts).unwrap_or_default()
}

pub fn is_outage(error: &PullError) -> bool {
    matches!(error, PullError::Forge(ForgeError::Unreachable(_) | ForgeError::RateLimited(_)))
}

pub fn as_last_read(open: &Open, outage: &PullError) -> String {
    format!("warning: using {} as it was last read: {outage}", open.pull.reference())
}

impl Arrival {
    pub async fn of(
        (name, target): (&PullName, &Target),
        recalls: Recall,
        env: &Env,
        board: &Board,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        let here = Repo::discover(env).ok();
        let config = project::forge_config(env, here.as_ref(), board)?;
        let found = Found::new(&config, here.as_ref(), name).await?;
        let recall = || {
            let mut records = Records::new(env.data_dir());
            records.belong_to(&found.project.home()?.identity().ok()?).ok()?;
            let open = found.recall(&records.existing().ok()??, &target.paths)?;
            Some(Self { open, since_review: None, is_recalled: true })
        };
        let recalls = if target.base_branch.is_some() { Recall::Never } else { recalls };
        if let Some(arrival) = (recalls == Recall::First).then(recall).flatten() {
            return Ok(arrival);
        }
        let pull = match found.read().await {
            Err(error) if recalls == Recall::Offline && is_outage(&error) => {
                let Some(arrival) = recall() else { return Err(error.into()) };
                board.warn(as_last_read(&arrival.open, &error));
                return Ok(arrival);
            }
            pull => pull?,
        };
        let line = format!("Fetching the commits of {}…", pull.reference());
        let mut opening = pin!(found.project.open(pull, &target.paths, cancel));
        let open = match timeout(QUIET_WAIT, &mut opening).await {
            Ok(open) => open?,
            Err(_) => {
                board.emit(Event::Pull(PullEvent::Fetching(line)));
                opening.await?
            }
        };
        let open = open.against(target.base_branch.as_deref(), cancel).await?;
        Ok(Self { open, since_review: None, is_recalled: false })
    }

    /// `open` at its latest head, or where the forge is out of reach and that `will_do`, as it is.
    pub async fn again(
        open: Open,
        reviewed: Option<String>,
        will_do: bool,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        let (open, is_recalled) = match open.reopen(cancel).await {
            Err(error) if will_do && is_outage(&error) => (open, true),
            latest => (latest?, false),
        };
        let since_review = match reviewed {
            Some(reviewed) if reviewed == open.pull.head.commit => {
                return Err(Failure::new("nothing has been pushed since your last review"));
            }
            Some(reviewed) => Some(open.since(&reviewed, cancel).await?.into()),
            None => None,
        };
        Ok(Self { open, since_review, is_recalled })
    }
}
