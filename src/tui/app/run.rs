//! The review that is running, or the last one, and the actions that start and stop it.

use ratatui::text::Span;

use super::{App, menus};
use crate::{
    model::{CoverageStatus, Estimate, Progress, Receipt, Request, ReviewOptions, action::Run},
    tui::{
        custom::{Hue, Theme},
        overlay::{Dialog, pages},
    },
};

#[derive(Default)]
pub struct RunState {
    /// Present while a review runs.
    pub progress: Option<Progress>,
    pub receipt: Option<Receipt>,
    /// The diff has been reloaded since the receipt, and the engine has not said that it still holds.
    pub is_reloaded: bool,
    /// The engine has said that it does not. The screen waits for this, so as not to flicker.
    pub is_stale: bool,
    pub estimate: Option<Estimate>,
    /// Why the last review could not run.
    pub failure: Option<String>,
    /// How many faults the checks had found, fixed ones included, when they were last run unasked.
    pub faults_raised: usize,
}

pub fn perform(app: &mut App, action: Run) {
    let options = ReviewOptions::default().attended();
    match action {
        Run::Review => app.send(Request::Review(options)),
        Run::ReviewAfresh => app.send(Request::Review(ReviewOptions { full: true, ..options })),
        Run::RunChecks => app.send(Request::Review(ReviewOptions { checks_only: true, ..options })),
        Run::StopReview => app.send(Request::Cancel),
        Run::ShowCoverage => {
            let title =
                if app.run.is_stale { "Coverage, before the latest changes" } else { "Coverage" };
            let page = app.run.receipt.clone().map(pages::coverage);
            page.into_iter().for_each(|page| menus::show(app, Dialog::new(title, page)));
        }
    }
}

impl RunState {
    /// Returns false if a review is running already.
    pub fn start(&mut self) -> bool {
        if self.progress.is_some() {
            return false;
        }
        (self.progress, self.failure) = (Some(Progress::default()), None);
        true
    }

    /// For the header. The words that matter most come first.
    pub fn status(&self, theme: &Theme) -> Vec<Span<'static>> {
        let (words, hue, usage) = match (&self.progress, &self.receipt) {
            (Some(Progress { total: 0, usage, .. }), _) => {
                ("reviewing…".to_owned(), Hue::Accent, *usage)
            }
            (Some(Progress { done, total, usage, .. }), _) => {
                (format!("reviewing {done}/{total}"), Hue::Accent, *usage)
            }
            (None, Some(receipt)) => {
                let covered =
                    receipt.count(CoverageStatus::Reviewed) + receipt.count(CoverageStatus::Cached);
                let (word, hue) = match receipt.incomplete {
                    // Nobody asked for the checks, and they run again by themselves.
                    None if self.is_stale && covered == 0 => return Vec::new(),
                    _ if self.is_stale => ("changed since review".to_owned(), Hue::Medium),
                    Some(_) => {
                        (format!("incomplete {covered}/{}", receipt.coverage.len()), Hue::High)
                    }
                    None if covered == 0 => ("built-in checks only".to_owned(), Hue::Medium),
                    None => (format!("reviewed {covered}/{}", receipt.coverage.len()), Hue::Added),
                };
                (word, hue, receipt.usage())
            }
            (None, None) => return Vec::new(),
        };
        let usage = (usage.tokens() > 0)
            .then(|| Span::styled(format!(" · {}", usage.brief()), theme.ink(Hue::Muted)));
        [Span::styled(words, theme.bold(hue))].into_iter().chain(usage).collect()
    }

    /// For the top of the findings pane: what is happening, or what went wrong.
    pub fn banner(&self) -> Option<(&str, Hue)> {
        match &self.progress {
            Some(progress) => Some((
                if progress.activity.is_empty() { "reviewing…" } else { &progress.activity },
                Hue::Muted,
            )),
            None => {
                let incomplete =
                    self.receipt.as_ref().and_then(|receipt| receipt.incomplete.as_ref());
                self.failure.as_ref().or(incomplete).map(|why| (why.as_str(), Hue::Medium))
            }
        }
    }
}
