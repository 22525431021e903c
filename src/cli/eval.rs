//! `revdeck eval`.

use std::{collections::BTreeSet, process::ExitCode, sync::Arc, time::Duration};

use serde_json::{Value, json};

use super::{EXIT_INCOMPLETE, Failure, output};
use crate::{
    command::eval::{Args, Format},
    config::Env,
    engine::load_config,
    model::{Lines, RepoPath, ReviewOptions, Thread, Usage, visible_line},
    net,
    review::eval::{self, Case, Trial},
};

/// Counts are over the cases that were reviewed in full; what was spent is over all.
#[derive(Default)]
struct Totals {
    failed: usize,
    found: usize,
    missed: usize,
    extra: usize,
    models: BTreeSet<String>,
    usage: Usage,
    time: Duration,
}

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    let cases = Case::load_all(args.cases.as_deref(), &env)?;
    let config = Arc::new(load_config(&env)?);
    config.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    // Opened first, so that a wrong path is found out before the reviews are paid for.
    let mut result = output::Output::open(&env, args.output.as_deref())?;
    let options =
        ReviewOptions { model: args.model, effort: args.reasoning_effort, ..Default::default() };

    let mut trials = Vec::new();
    for (case, number) in cases.iter().zip(1..) {
        output::note(&format!("[{number}/{}] {}", cases.len(), case.name));
        trials.push(net::runtime()?.block_on(eval::run(case, config.clone(), options.clone()))?);
    }
    let totals = Totals::of(&trials);
    result.write(match args.json || args.format == Format::Json {
        true => format!("{:#}\n", as_json(&trials, &totals)),
        false => as_text(&trials, &totals),
    })?;
    Ok(if totals.failed > 0 { ExitCode::from(EXIT_INCOMPLETE) } else { ExitCode::SUCCESS })
}

impl Totals {
    fn of(trials: &[Trial]) -> Self {
        let mut totals = Self::default();
        for trial in trials {
            match &trial.score {
                Ok(score) => {
                    totals.found += score.found;
                    totals.missed += score.missed.len();
                    totals.extra += score.extra.len();
                }
                Err(_) => totals.failed += 1,
            }
            totals.models.extend(trial.models.iter().cloned());
            totals.usage += trial.usage;
            totals.time += trial.time;
        }
        totals
    }

    /// The share of `found` among `found + others`; none of nothing.
    fn share(&self, others: usize) -> Option<f64> {
        let all = self.found + others;
        (all > 0).then(|| self.found as f64 / all as f64)
    }
}

fn as_text(trials: &[Trial], totals: &Totals) -> String {
    let width = trials.iter().map(|trial| trial.name.chars().count()).max().unwrap_or(0);
    let spent =
        |usage: &Usage, time: Duration| format!("{} · {:.1} s", usage.brief(), time.as_secs_f64());
    let place = |path: &RepoPath, lines: Option<Lines>| {
        lines.map_or(path.to_string(), |lines| format!("{path}:{lines}"))
    };
    let mut rows = Vec::new();
    for Trial { name, score, usage, time, .. } in trials {
        let score = match score {
            Ok(score) => score,
            Err(reason) => {
                rows.push(format!("{name:width$}  FAILED: {reason}"));
                continue;
            }
        };
        let (found, expected, extra) =
            (score.found, score.found + score.missed.len(), score.extra.len());
        rows.push(format!(
            "{name:width$}  found {found}/{expected}  extra {extra}  {}",
            spent(usage, *time)
        ));
        rows.extend(
            score.missed.iter().map(|fault| {
                format!("  missed {} {}", place(&fault.path, fault.lines), fault.about)
            }),
        );
        rows.extend(score.extra.iter().map(|finding| {
            format!(
                "  extra  {} {}",
                place(&finding.anchor.path, lines_of(finding)),
                finding.headline()
            )
        }));
    }
    let figure = |others| match totals.share(others) {
        Some(share) => {
            format!("{:.1}% ({}/{})", share * 100.0, totals.found, totals.found + others)
        }
        None => "n/a".to_owned(),
    };
    rows.push(String::new());
    rows.push(format!("precision {}  recall {}", figure(totals.extra), figure(totals.missed)));
    let models = totals.models.iter().map(|model| format!(" · {model}"));
    rows.push(spent(&totals.usage, totals.time) + &models.collect::<String>());
    if totals.failed > 0 {
        rows.push(format!(
            "Incomplete: {} of {} cases failed and have no score.",
            totals.failed,
            trials.len()
        ));
    }
    rows.iter().map(|row| format!("{}\n", visible_line(row))).collect()
}

fn as_json(trials: &[Trial], totals: &Totals) -> Value {
    let entry = |path: &RepoPath, lines: Option<Lines>, title: &str| json!({ "file": path.to_text(), "line": lines.map(|lines| lines.end), "title": title });
    let cases = trials.iter().map(|trial| {
        let score = trial.score.as_ref().ok();
        json!({
            "name": trial.name,
            "error": trial.score.as_ref().err(),
            "found": score.map(|score| score.found),
            "missed": score.map(|score| {
                Value::from_iter(score.missed.iter().map(|fault| entry(&fault.path, fault.lines, &fault.about)))
            }),
            "extra": score.map(|score| {
                Value::from_iter(score.extra.iter().map(|one| entry(&one.anchor.path, lines_of(one), one.headline())))
            }),
            "tokens": trial.usage.tokens(),
            "cost": trial.usage.cost,
            "seconds": trial.time.as_secs_f64(),
        })
    });
    json!({
        "complete": totals.failed == 0,
        "models": totals.models,
        "precision": totals.share(totals.extra),
        "recall": totals.share(totals.missed),
        "found": totals.found,
        "missed": totals.missed,
        "extra": totals.extra,
        "failed": totals.failed,
        "tokens": totals.usage.tokens(),
        "cost": totals.usage.cost,
        "seconds": totals.time.as_secs_f64(),
        "cases": Value::from_iter(cases),
    })
}

fn lines_of(finding: &Thread) -> Option<Lines> {
    finding.anchor.span.as_ref().map(|span| span.lines)
}
