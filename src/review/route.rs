//! Decides who reviews each file and with which local rules, or why nobody does.

use std::{collections::HashMap, sync::Mutex};

use super::{
    patterns::{Bare, Patterns},
    profile::FileType,
    team::Team,
};
use crate::{
    agent::Library,
    config::ConfigError,
    model::{Bulk, FileChange, FileDiff, Locked, RepoPath, TextDiff, secrets::is_key_file},
};

pub(super) struct Router<'a> {
    library: &'a Library,
    team: &'a Team,
    ignore: Patterns,
    include: Patterns,
    /// Guidance files by path, so that each is looked for once.
    guidance: Mutex<HashMap<String, Option<String>>>,
}

pub(super) struct Route<'a> {
    pub diff: &'a TextDiff,
    /// Indexes into [`Team::reviewers`].
    pub reviewers: Vec<usize>,
    /// From the instruction files of the folders that hold the file.
    pub guidance: String,
}

impl<'a> Router<'a> {
    pub fn new(library: &'a Library, team: &'a Team) -> Result<Self, ConfigError> {
        let settings = &library.config().settings.review;
        let compile = |key: &str, patterns: &[String]| {
            Patterns::new(patterns, Bare::NameOrPath).map_err(|why| ConfigError::invalid(key, why))
        };
        Ok(Self {
            library,
            team,
            ignore: compile("review.ignorePatterns", &settings.ignore_patterns)?,
            include: compile("review.includePatterns", &settings.include_patterns)?,
            guidance: Mutex::default(),
        })
    }

    /// The error is the reason to skip the file.
    pub fn route<'d>(&self, file: &FileChange, loaded: &'d FileDiff) -> Result<Route<'d>, String> {
        if let Some(reason) = self.excluded_by_path(file) {
            return Err(reason);
        }
        let Some(diff) = loaded.text().filter(|diff| !diff.changes.is_empty()) else {
            return Err(loaded.placeholder().unwrap_or_default());
        };
        if diff.is_generated() {
            return Err(Bulk::Generated.name().to_owned());
        }
        let everyone = 0..self.team.reviewers.len();
        let Some(profile) = &self.team.profile else {
            let guidance = self.local_guidance(&file.path, None);
            return Ok(Route { diff, reviewers: everyone.collect(), guidance });
        };
        let kind = profile.file_type(&file.path).ok_or("matches no file type of the profile")?;
        let sql = profile.sql_reviewer.as_ref().filter(|_| kind.changes_sql(diff));
        let is_wanted = |index: &usize| {
            kind.reviewers.iter().chain(sql).any(|id| *id == self.team.reviewers[*index].agent.id)
        };
        let guidance = self.local_guidance(&file.path, Some(kind));
        Ok(Route { diff, reviewers: everyone.filter(is_wanted).collect(), guidance })
    }

    pub fn excluded_by_path(&self, file: &FileChange) -> Option<String> {
        let path = &file.path;
        if is_key_file(path) || file.old_path.as_ref().is_some_and(is_key_file) {
            Some("key file, never sent to a model".to_owned())
        } else if let Some(pattern) = self.ignore.find(path) {
            Some(format!("ignored by the pattern {pattern}"))
        } else if !self.include.is_empty() && self.include.find(path).is_none() {
            Some("not in review.includePatterns".to_owned())
        } else if let Some(pattern) = self.team.profile.as_ref().and_then(|p| p.exclude.find(path))
        {
            Some(format!("excluded by the profile's pattern {pattern}"))
        } else {
            file.bulk.map(|bulk| bulk.name().to_owned())
        }
    }

    /// Each `AGENTS.md` below the top, outermost first, then the nearest file for the file's type.
    fn local_guidance(&self, path: &RepoPath, kind: Option<&FileType>) -> String {
        let path = path.to_text();
        let folders: Vec<&str> = path.match_indices('/').map(|(at, _)| &path[..=at]).collect();
        let general = folders.iter().filter_map(|folder| self.read(format!("{folder}AGENTS.md")));
        let for_type = kind.and_then(|kind| {
            let shelves = folders.iter().rev().chain(&[""]).flat_map(|folder| {
                [".revdeck/instructions", ".aid"].map(|shelf| format!("{folder}{shelf}"))
            });
            shelves.into_iter().find_map(|shelf| self.read(format!("{shelf}/{}.md", kind.name)))
        });
        general.chain(for_type).map(|section| section + "\n\n").collect()
    }

    fn read(&self, path: String) -> Option<String> {
        let mut known = self.guidance.locked();
        known.entry(path).or_insert_with_key(|path| self.library.guidance(path)).clone()
    }
}
