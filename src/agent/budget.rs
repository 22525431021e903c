//! The caps on tokens and dollars, shared by every conversation of a run.
//!
//! A request first sets aside the most that it could use, so requests in flight together cannot
//! pass a cap between them.

use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;

use super::Halt;
use crate::{
    config::Limits,
    llm::Model,
    model::{Locked, Usage},
};

/// No turn of an agent needs a longer answer.
const MOST_OUTPUT: u64 = 64_000;
/// With less room than this to think and answer in, it is better to wait for other requests.
const AMPLE_OUTPUT: u64 = 16_000;
const LEAST_OUTPUT: u64 = 1024;

pub(super) struct Budget {
    limits: Limits,
    account: Mutex<Account>,
    released: Notify,
}

/// Room for one request, given back on drop.
pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    held: Usage,
}

#[derive(Default)]
struct Account {
    spent: Usage,
    held: Vec<Usage>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, account: Mutex::default(), released: Notify::new() }
    }

    /// Waits for room for a request of `input` tokens, and fails if there never will be any.
    pub async fn reserve(&self, model: &Model, input: u64) -> Result<Reservation<'_>, Halt> {
        loop {
            let released = self.released.notified();
            if let Some(held) = self.try_reserve(model, input)? {
                return Ok(Reservation { budget: self, held });
            }
            released.await;
        }
    }

    /// Records what was used and returns the total so far.
    pub fn charge(&self, usage: Usage) -> Usage {
        let mut account = self.account();
        account.spent += usage;
        account.spent
    }

    /// Whether every request in flight can still run to its limit.
    pub fn check(&self) -> Result<(), Halt> {
        self.fits(self.account().committed(), Usage::default())
    }

    fn try_reserve(&self, model: &Model, input: u64) -> Result<Option<Usage>, Halt> {
        let window = model.context_window().unwrap_or(u64::MAX);
        let in_window = window.saturating_sub(input).max(LEAST_OUTPUT);
        let most = model.max_output().min(MOST_OUTPUT).min(in_window);
        let mut account = self.account();
        let (spent, committed) = (account.spent, account.committed());
        self.fits(spent, worst_case(model, input, LEAST_OUTPUT.min(most)))?;

        let longest = |least: u64, sharers: usize| {
            let shorter = |output: &u64| (*output > least).then(|| (output * 3 / 4).max(least));
            let mut sizes = std::iter::successors(Some(most), shorter);
            let fits = |output: &u64| {
                let one = worst_case(model, input, *output);
                let all = Usage {
                    input: one.tokens().saturating_mul(sharers as u64),
                    cost: one.cost * sharers as f64,
                    ..Usage::default()
                };
                self.fits(spent, all).and(self.fits(committed, one)).is_ok()
            };
            sizes.find(fits)
        };
        // In turn: a share that leaves as much for each of the others, an ample one, what is left.
        let ample = AMPLE_OUTPUT.min(most);
        let output = longest(ample, self.limits.concurrency)
            .or_else(|| longest(ample, 1).map(|_| ample))
            .or_else(|| longest(LEAST_OUTPUT.min(most), 1).filter(|_| account.held.is_empty()));
        let held = output.map(|output| worst_case(model, input, output));
        account.held.extend(held);
        Ok(held)
    }

    fn fits(&self, mut total: Usage, more: Usage) -> Result<(), Halt> {
        total += more;
        if total.tokens() > self.limits.max_tokens {
            Err(Halt::Tokens(self.limits.max_tokens))
        } else if total.cost > self.limits.max_cost {
            Err(Halt::Cost(self.limits.max_cost))
        } else {
            Ok(())
        }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.locked()
    }
}

impl Reservation<'_> {
    /// The output limit that the request must carry.
    pub fn output(&self) -> u64 {
        self.held.output
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account();
        if let Some(index) = account.held.iter().position(|held| *held == self.held) {
            account.held.swap_remove(index);
        }
        self.budget.released.notify_waiters();
    }
}

impl Account {
    fn committed(&self) -> Usage {
        let mut total = self.spent;
        self.held.iter().for_each(|held| total += *held);
        total
    }
}

/// Writing to the provider's cache may cost more than plain input does.
fn worst_case(model: &Model, input: u64, output: u64) -> Usage {
    let plain = Usage { input, output, ..Usage::default() };
    let cached = Usage { cache_write: input, output, ..Usage::default() };
    Usage { cost: model.cost(&plain).max(model.cost(&cached)), ..plain }
}
