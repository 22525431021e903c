//! The agents of one review, each with its models and its share of the context window.

use std::{collections::BTreeSet, sync::Arc};

use super::{ReviewError, cache::Key, profile::Profile, route::Router};
use crate::{
    agent::{Agent, AgentId, Brief, Library},
    config::{Config, ContextCompression, Reviewer as Entry},
    llm::{LlmError, Model, Models},
    model::ReviewOptions,
};

const VERIFIER: &str = "review/verifier";
const MATERIAL: &str = include_str!("prompts/material.md");

/// Files share a unit only up to this size: a model reads a short change more closely than a long
/// one, and small units run side by side.
const SHARED_TOKENS: f64 = 24_000.0;
/// With less than this, a part would be mostly headers.
const LEAST_TOKENS: f64 = 100.0;

#[derive(Default)]
pub(super) struct Team {
    pub reviewers: Vec<Member>,
    /// It has models only if some were chosen for it, and otherwise uses each reviewer's.
    pub verifier: Option<Member>,
    pub profile: Option<Profile>,
}

pub(super) struct Member {
    pub agent: Agent,
    pub models: Vec<Model>,
    /// Why it has no model, when it should have one.
    trouble: Option<LlmError>,
    /// The tool contract, after the profile's house rules.
    contract: String,
    /// Stands for everything but the code that decides this agent's answer.
    pub key: Key,
}

/// How many bytes of a change go into one request.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub alone: usize,
    pub shared: usize,
}

/// The id and description of every agent that is meant for reviewing.
pub fn reviewers(config: Arc<Config>) -> Vec<(String, String)> {
    let listed = Library::new(config).list().into_iter();
    let offered = listed.filter(|agent| agent.id.namespace() == "review" && !agent.hidden);
    offered.map(|agent| (agent.id.to_string(), agent.description)).collect()
}

/// Sets up a review as far as its first file. Gives the reviewers' ids, and what was odd.
pub fn rehearse(config: Arc<Config>) -> Result<(Vec<String>, BTreeSet<String>), ReviewError> {
    let library = Library::new(config);
    let team = Team::assemble(&library, &ReviewOptions::default())?;
    Router::new(&library, &team)?;
    let ids = team.reviewers.iter().map(|member| member.agent.id.to_string());
    Ok((ids.collect(), library.take_warnings()))
}

/// The ids in `review.agents`, else the usual reviewer's.
pub fn configured_reviewers(config: &Config) -> Vec<String> {
    match &config.settings.review.agents[..] {
        [] => vec![Library::USUAL_REVIEWER.to_owned()],
        entries => entries.iter().map(|entry| entry.name().to_owned()).collect(),
    }
}

impl Team {
    pub fn assemble(library: &Library, options: &ReviewOptions) -> Result<Self, ReviewError> {
        let settings = &library.config().settings.review;
        let profile = settings.profile.as_deref().filter(|_| options.agents.is_empty());
        let profile = profile.map(|name| Profile::load(library, name)).transpose()?;
        for name in library.config().settings.agents.overrides.keys() {
            if !name.parse().is_ok_and(|id| library.has(&id)) {
                library
                    .warn(format!("agents.overrides.{name} has no effect: there is no such agent"));
            }
        }
        let models = Models::new(library.config());
        let hire = |id: &AgentId, duty: &str| -> Result<Member, ReviewError> {
            let (model, skills) = extras(&settings.agents, id);
            let mut agent = library.load(id, skills)?;
            agent.effort = options.effort.or(agent.effort);
            model.into_iter().for_each(|model| agent.preference.assign(model));
            let passed_over = |error| library.warn(format!("{id} passes over a model: {error}"));
            let chosen = match id.as_str() == VERIFIER && !agent.preference.is_specific() {
                true => Ok(Vec::new()),
                false => agent.preference.resolve(&models, options.model.as_deref(), passed_over),
            };
            if let (Err(LlmError::Setup(why)), Some(_)) = (&chosen, &options.model) {
                return Err(ReviewError::Refused(why.clone()));
            }
            let rules = profile.iter().flat_map(|profile| profile.instructions(id));
            let rules = rules.map(|rule| format!("# House rules\n\n{rule}\n"));
            let contract = rules.chain([MATERIAL, duty].map(str::to_owned)).collect::<Vec<_>>();
            Ok(Member::new(agent, chosen, contract.join("\n")))
        };
        let mut reviewers = Vec::new();
        for id in reviewer_ids(&settings.agents, profile.as_ref(), options)? {
            if id.as_str() == VERIFIER {
                let why = format!("{id} checks findings and cannot be a reviewer");
                return Err(ReviewError::Refused(why));
            }
            reviewers.push(hire(&id, include_str!("prompts/reviewer.md"))?);
        }
        let verifier = match settings.verify {
            true => Some(hire(&VERIFIER.parse()?, include_str!("prompts/verifier.md"))?),
            false => None,
        };
        Ok(Self { reviewers, verifier, profile })
    }

    /// Why no reviewer at all has a model.
    pub fn obstacle(&self) -> Option<&LlmError> {
        let is_idle = self.reviewers.iter().all(|member| member.trouble.is_some());
        self.reviewers.first()?.trouble.as_ref().filter(|_| is_idle)
    }
}

impl Member {
    fn new(agent: Agent, chosen: Result<Vec<Model>, LlmError>, contract: String) -> Self {
        let trouble = chosen.as_ref().err().cloned();
        let models = chosen.unwrap_or_default();
        let tools: Vec<_> = agent.tools.iter().map(|tool| tool.name()).collect();
        let ids: Vec<_> = models.iter().map(Model::id).collect();
        let key = Key::of(&[
            agent.id.as_str().as_bytes(),
            agent.instructions.as_bytes(),
            &agent.skills_digest(),
            tools.join(" ").as_bytes(),
            agent.effort.map_or("", |effort| effort.name()).as_bytes(),
            ids.join(" ").as_bytes(),
            contract.as_bytes(),
        ]);
        Self { agent, models, trouble, contract, key }
    }

    /// What to ask it, on its own models or else on those of `host`.
    pub fn brief<'a>(&'a self, host: &'a Self, request: &'a str) -> Result<Brief<'a>, LlmError> {
        let owner = if self.models.is_empty() && self.trouble.is_none() { host } else { self };
        match &owner.trouble {
            Some(trouble) => Err(trouble.clone()),
            None => Ok(Brief {
                agent: &self.agent,
                models: &owner.models,
                contract: &self.contract,
                request,
            }),
        }
    }

    pub fn prompt_bytes(&self) -> usize {
        self.agent.instructions.len() + self.contract.len()
    }

    /// Sized for the smallest of its models, so that a unit can fail over as it is.
    pub fn room(&self, settings: &ContextCompression) -> Room {
        let bytes_a_token = settings.token_estimate_divisor.max(1.0);
        let prompt = self.prompt_bytes() as f64 / bytes_a_token;
        let budget = |model: &Model| {
            let Some(window) = model.context_window() else { return settings.max_tokens as f64 };
            let wanted = match (settings.enabled, settings.threshold_percent) {
                (false, _) => f64::MAX,
                (true, share) if share > 0.0 => window as f64 * share,
                (true, _) => settings.max_tokens as f64,
            };
            // The other half is for tool results and the answer.
            wanted.min((window as f64 - prompt) / 2.0)
        };
        let budget = self.models.iter().map(budget).reduce(f64::min);
        let budget = budget.unwrap_or(settings.max_tokens as f64).max(LEAST_TOKENS);
        let less = |buffer: u64| budget - (buffer as f64).min(budget / 4.0);
        Room {
            alone: (less(settings.hard_buffer_tokens) * bytes_a_token) as usize,
            shared: (less(settings.soft_buffer_tokens).min(SHARED_TOKENS) * bytes_a_token) as usize,
        }
    }
}

/// Those of the command line, else of the profile, else of the settings.
fn reviewer_ids(
    entries: &[Entry],
    profile: Option<&Profile>,
    options: &ReviewOptions,
) -> Result<BTreeSet<AgentId>, ReviewError> {
    if let Some(profile) = profile {
        let routed = profile.file_types.iter().flat_map(|kind| &kind.reviewers);
        return Ok(routed.chain(&profile.sql_reviewer).cloned().collect());
    }
    let names: Vec<&str> = match (&options.agents[..], entries) {
        ([], []) => vec![Library::USUAL_REVIEWER],
        ([], entries) => entries.iter().map(Entry::name).collect(),
        (names, _) => names.iter().map(String::as_str).collect(),
    };
    Ok(names.into_iter().map(str::parse).collect::<Result<_, _>>()?)
}

/// The model and the skills that `review.agents` gives to `id`.
fn extras<'a>(entries: &'a [Entry], id: &AgentId) -> (Option<&'a str>, &'a [String]) {
    match entries.iter().find(|entry| entry.name() == id.as_str()) {
        Some(Entry::Detailed { model, skills, .. }) => (model.as_deref(), skills),
        _ => (None, &[]),
    }
}
