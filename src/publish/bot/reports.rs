//! Saved reviews, joined into one: the shards of a run, or any reports of the same head.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BotError, Result, Reviewed, check_head, is_job, memory::portable, scene::is_lost};
use crate::{
    config::Config,
    git::Repo,
    model::{
        AgentUsage, Anchor, Coverage, CoverageStatus, Diff, Finding, Lines, Origin, Place, Placed,
        Receipt, RepoPath, RunStamp, SavedReport, Shard, Side, Thread, ThreadId, Usage,
        Verification,
    },
    publish::Style,
    pull::Open,
    review::{
        OTHER_SHARD, Trace, checks, import,
        intake::{Admission, Intake},
    },
};

/// What a shard adds to its report, so that the last job knows all that one run would have.
#[derive(Serialize, Deserialize)]
struct Handover {
    started: Timestamp,
    trace: Trace,
    /// With no quotes, which may hold secrets. The head is the same, so the lines say it all.
    threads: Vec<(Thread, Option<(Side, Lines)>)>,
}

/// The parts of a review document that an import leaves aside. DRS's has only some.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    issues: Vec<Issue>,
    usage: Bills,
    metadata: Metadata,
    complete: Option<bool>,
    incomplete_reason: Option<String>,
    coverage: Vec<File>,
    handover: Option<Handover>,
    /// A linter's report has no document, and this stands in for it.
    #[serde(skip)]
    is_lint: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Issue {
    id: Value,
    agent: Option<String>,
    state: Option<String>,
    verification: Option<Verification>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Bills {
    agents: Vec<Bill>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Bill {
    agent_type: String,
    model: Option<String>,
    success: Option<bool>,
    turns: u32,
    usage: Counters,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counters {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    cost: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    commit: Option<String>,
    shard: Option<Shard>,
    run: Option<RunStamp>,
}

#[derive(Deserialize)]
struct File {
    file: String,
    status: CoverageStatus,
    reason: Option<String>,
}

impl Reviewed {
    /// Takes review documents, workflow envelopes and whatever else can be imported. A shard's
    /// report may be missing or empty, which leaves the review incomplete.
    pub fn from_reports(open: &Open, reports: &[SavedReport]) -> Result<Self> {
        let (mut documents, mut absent) = (Vec::new(), Vec::new());
        for SavedReport { name, bytes } in reports {
            match bytes {
                Ok(bytes) if bytes.trim_ascii().is_empty() => {
                    absent.push(format!("{name} is empty"))
                }
                Ok(bytes) => documents.extend(
                    read(open, bytes).map_err(|why| BotError::Refused(format!("{name}: {why}")))?,
                ),
                Err(why) => absent.push(why.clone()),
            }
        }
        // A review that is given twice was paid for once.
        let mut runs = HashSet::new();
        documents.retain(|(it, _)| {
            it.metadata.run.as_ref().is_none_or(|run| runs.insert(run.id.clone()))
        });
        let shards = Vec::from_iter(documents.iter().filter_map(|(it, _)| it.metadata.shard));
        if let (Some(why), None) = (absent.into_iter().next(), shards.first()) {
            return Err(BotError::Refused(why));
        }
        for commit in documents.iter().filter_map(|(it, _)| it.metadata.commit.as_ref()) {
            check_head(&open.pull, commit, "the report is of")?;
        }
        let missing = missing_shards(&shards)?;
        let mut joined = Self::new(Vec::new(), receipt(&open.diff, &documents, missing));
        let count = documents.len();
        joined.is_lint = documents.iter().all(|(document, _)| document.is_lint);
        for (document, findings) in documents {
            joined.take(open, document, findings);
        }
        joined.receipt.run = Some(joined.saved.stamp(&open.pull, reports, count, joined.started));
        joined.trace.reviewed.sort();
        joined.receipt.findings = joined.findings.iter().map(|it| it.thread.id).collect();
        Ok(joined)
    }

    /// The `handover` of a shard's report, as JSON.
    pub fn handover(&self, open: &Open, config: &Config) -> String {
        let style = Style::new(config, &*open.forge, &open.pull.head.commit);
        let sent = self
            .findings
            .iter()
            .filter(|it| !is_lost(it) || it.thread.posted.is_some() || !it.thread.state.is_open());
        let threads = sent.map(|Placed { thread, place }| {
            let anchor = Anchor::file(thread.anchor.path.clone());
            let lines =
                if let Place::Lines(side, lines) = place { Some((*side, *lines)) } else { None };
            (Thread { anchor, ..portable(thread, &style) }, lines)
        });
        let handover = Handover {
            started: self.started,
            trace: self.trace.clone(),
            threads: threads.collect(),
        };
        serde_json::to_string(&handover).unwrap_or_default()
    }

    fn take(&mut self, open: &Open, mut document: Document, findings: Vec<Finding>) {
        if let Some(stamp) = document.metadata.run.take() {
            if document.handover.is_none() {
                self.saved.dropped += stamp.dropped;
            }
            self.saved.stamps.push(stamp);
        }
        let mut exact = Vec::new();
        if let Some(Handover { started, trace, threads }) = document.handover.take() {
            self.started = self.started.min(started);
            self.trace.reviewed.extend(trace.reviewed);
            self.trace.grounds.extend(trace.grounds);
            exact.extend(threads.into_iter().map(|(thread, lines)| at(&open.diff, thread, lines)));
        }
        // The list of issues has the last word, since a script may have filtered or reworded it.
        let (listed, aside): (Vec<_>, _) = exact
            .into_iter()
            .partition(|it| it.thread.state.is_open() && it.thread.posted.is_none());
        let mut listed =
            HashMap::<_, _>::from_iter(listed.into_iter().map(|it| (it.thread.id.to_string(), it)));
        self.findings.extend(aside);
        let mut taken = HashSet::<_>::from_iter(self.findings.iter().map(|it| it.thread.id));
        taken.extend(listed.values().map(|it| it.thread.id));
        let mut intake = Intake::new(open.diff.clone(), Vec::new());
        for (index, mut finding) in findings.into_iter().enumerate() {
            let issue = document.issues.get(index);
            if let Some(mut placed) = issue.and_then(|issue| listed.remove(issue.id.as_str()?)) {
                let thread = &mut placed.thread;
                (thread.title, thread.body, thread.solution) =
                    (finding.title, finding.problem, finding.solution);
                thread.severity = Some(finding.severity);
                self.findings.push(placed);
                continue;
            }
            if issue.is_some_and(|issue| issue.state.as_deref() == Some("published")) {
                continue;
            }
            finding.origin =
                issue.and_then(|issue| document.origin(issue)).unwrap_or(finding.origin);
            // With its id kept, it is one finding here and where it was found.
            let id = issue.and_then(|issue| document.id_of(issue)).filter(|id| taken.insert(*id));
            if let Admission::New(mut thread) | Admission::Merged { duplicate: mut thread, .. } =
                intake.admit_as(id.unwrap_or_else(ThreadId::random), finding)
            {
                thread.verification =
                    issue.and_then(|it| it.verification).unwrap_or(thread.verification);
                self.findings.push(Placed::as_anchored(thread));
            }
        }
    }
}

/// Fails if the checkout here is not of the pull request, since the lines of a report that does
/// not name its commit were counted in it.
pub fn check_checkout(
    open: &Open,
    config: &Config,
    reports: &[SavedReport],
    here: Option<&Repo>,
    skips: (bool, bool),
) -> Result<()> {
    let settings = &config.settings.review;
    let skips_repo = skips.0 || settings.skip_repo_check;
    let skips_branch = skips.1 || settings.skip_branch_check;
    let documents =
        reports.iter().filter_map(|it| read(open, it.bytes.as_ref().ok()?).ok()).flatten();
    let is_unnamed = { documents }.any(|(document, _)| document.metadata.commit.is_none());
    let pull = &open.pull;
    let Some(here) = here.filter(|_| is_unnamed && !is_job(open, &config.env)) else {
        return Ok(());
    };
    let is_at_head = here.resolve("HEAD").is_ok_and(|head| head == open.diff.new);
    if open.clone.is_none() && !skips_repo {
        return Err(BotError::Refused(format!(
            "no remote here is {}, so the report may be of another project; post from its clone, or pass --skip-repo-check",
            pull.repository,
        )));
    }
    if open.clone.is_some() && !is_at_head && !skips_branch {
        return Err(BotError::Refused(format!(
            "this checkout is not at the head of {}, so the report's lines may be wrong; check out the latest {}, or pass --skip-branch-check",
            pull.reference(),
            pull.head.branch,
        )));
    }
    Ok(())
}

impl Document {
    fn origin(&self, issue: &Issue) -> Option<Origin> {
        let name = issue.agent.clone()?;
        let bills = self.usage.agents.iter().filter(|bill| bill.agent_type == name);
        let model = bills.max_by_key(|bill| bill.turns).and_then(|bill| bill.model.clone());
        Some(match self.complete {
            Some(_) if checks::is_named(&name) => Origin::Check { name },
            Some(_) if !name.contains('/') => Origin::Import { tool: name },
            _ => Origin::Agent { agent: name, model: model.unwrap_or_default() },
        })
    }

    /// Other tools number their findings as they like.
    fn id_of(&self, issue: &Issue) -> Option<ThreadId> {
        let text = self.complete.and(issue.id.as_str()).filter(|text| text.len() == 10)?;
        u64::from_str_radix(text, 16).ok().map(ThreadId)
    }

    fn shortfall(&self) -> Option<String> {
        let failed = self.usage.agents.iter().find(|bill| bill.success == Some(false));
        match self.complete {
            Some(true) => None,
            Some(false) => {
                self.incomplete_reason.clone().or(Some("a report is incomplete".to_owned()))
            }
            None => failed.map(|bill| format!("the agent {} failed", bill.agent_type)),
        }
    }
}

/// Each review in a report, with its findings in the order of its issues.
fn read(open: &Open, bytes: &[u8]) -> Result<Vec<(Document, Vec<Finding>)>, String> {
    let root = open.clone.as_ref().map(|clone| clone.root());
    let reviews =
        import::parse_reviews::<Document>(bytes, root).map_err(|error| error.to_string())?;
    let (documents, lint) =
        (reviews.into_iter(), || Document { is_lint: true, ..Document::default() });
    Ok(documents.map(|(document, findings)| (document.unwrap_or_else(lint), findings)).collect())
}

/// `shard 2/4 is missing`, if any is.
fn missing_shards(shards: &[Shard]) -> Result<Option<String>> {
    let Some(&Shard { count, .. }) = shards.first() else { return Ok(None) };
    let mut missing = BTreeSet::from_iter(1..=count);
    for shard in shards {
        let trouble = match shard.count == count {
            true if missing.remove(&shard.number) => continue,
            true => format!("shard {shard} is given twice"),
            false => format!("shard {shard} does not belong with those of a run in {count} shards"),
        };
        return Err(BotError::Refused(format!("{trouble}; give each report of one run once")));
    }
    let names = Vec::from_iter(missing.iter().map(|number| format!("{number}/{count}")));
    Ok(match &names[..] {
        [] => None,
        [name] => Some(format!("shard {name} is missing")),
        names => Some(format!("shards {} are missing", names.join(", "))),
    })
}

/// Where reports disagree about a file, a failure outweighs a review, and a review a skip.
fn receipt(
    diff: &Diff,
    documents: &[(Document, Vec<Finding>)],
    missing: Option<String>,
) -> Receipt {
    use CoverageStatus::*;
    let documents = || documents.iter().map(|(document, _)| document);
    let weight =
        |file: &File| [Skipped, Cached, Reviewed, Failed].iter().position(|it| *it == file.status);
    let mut files = HashMap::<&str, &File>::new();
    for file in documents()
        .flat_map(|it| &it.coverage)
        .filter(|it| it.reason.as_deref() != Some(OTHER_SHARD))
    {
        files
            .entry(&file.file)
            .and_modify(|known| *known = std::cmp::max_by_key(*known, file, |it| weight(it)))
            .or_insert(file);
    }
    let gap = missing.clone().unwrap_or_else(|| "in no report".to_owned());
    let status = |path: &RepoPath| match files.get(&*path.to_text()) {
        Some(file) => {
            Coverage { path: path.clone(), status: file.status, reason: file.reason.clone() }
        }
        None => Coverage { path: path.clone(), status: Failed, reason: Some(gap.clone()) },
    };
    let says_coverage = documents().any(|document| document.complete.is_some());
    let coverage =
        Vec::from_iter(diff.files.iter().filter(|_| says_coverage).map(|it| status(&it.path)));
    let unreported = coverage.iter().find(|file| file.status == Failed);
    let incomplete = (missing
        .map(|missing| format!("{missing}. Run the review again to do only what is left")))
    .or_else(|| documents().find_map(Document::shortfall))
    .or_else(|| unreported.map(|file| format!("{} is in no report", file.path)));

    let mut agents: Vec<AgentUsage> = Vec::new();
    for bill in documents().flat_map(|document| &document.usage.agents) {
        let (agent, model) = (bill.agent_type.clone(), bill.model.clone().unwrap_or_default());
        let Counters { input, output, cache_read, cache_write, cost } = bill.usage;
        let (usage, success) =
            (Usage { input, output, cache_read, cache_write, cost }, bill.success != Some(false));
        match agents.iter_mut().find(|known| known.agent == agent && known.model == model) {
            Some(known) => {
                known.usage += usage;
                (known.turns, known.success) =
                    (known.turns.saturating_add(bill.turns), known.success && success);
            }
            None => agents.push(AgentUsage { agent, model, success, turns: bill.turns, usage }),
        }
    }
    Receipt { coverage, agents, incomplete, ..Receipt::default() }
}

/// `thread` on `lines` of its file.
fn at(diff: &Diff, mut thread: Thread, lines: Option<(Side, Lines)>) -> Placed {
    let file = diff.file(&thread.anchor.path);
    let anchor = file.zip(lines).and_then(|(file, (side, lines))| {
        Anchor::lines(file.path.clone(), side, lines, diff.load(file).text()?.text(side))
    });
    let place = match (anchor, lines) {
        (Some(anchor), Some((side, lines))) => {
            thread.anchor = anchor;
            Place::Lines(side, lines)
        }
        _ => file.map_or(Place::Elsewhere, |_| Place::File),
    };
    Placed { thread, place }
}
