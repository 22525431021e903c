//! Turns a call of a tool into requests.

use std::sync::Arc;

use serde_json::Value;

use super::{Link, plans, tools::Verb};
use crate::{
    agent::Arguments,
    command,
    config::Env,
    model::{
        Diff, Event, PullRequest, Request, Revision, Scope, Target,
        talk::{GuestCall, TalkRequest},
    },
};

/// Errors are sentences for the client's model.
pub struct Desk {
    env: Env,
    link: Link,
    target: Target,
    /// Whether the user named the target, so that the client may not turn to another.
    is_pinned: bool,
    /// As it was last read.
    diff: Option<Arc<Diff>>,
    /// Of the client that is calling.
    name: String,
}

impl Desk {
    pub fn new(env: Env, target: Option<Target>, link: Link) -> Self {
        let is_pinned = target.is_some();
        let target = target.unwrap_or_default();
        Self { env, link, target, is_pinned, diff: None, name: String::new() }
    }

    pub fn call(&mut self, name: &str, verb: Verb, values: Value) -> Result<String, String> {
        name.clone_into(&mut self.name);
        let arguments = Arguments(&values);
        let optional = |name| arguments.optional_text(name).map(|it| it.map(str::to_owned));
        let page = || arguments.number("page").map(|page| page.unwrap_or(1) as usize);
        // An id may be all digits, and a client may then send it as a number.
        let thread = || match &values["id"] {
            Value::Number(digits) => Ok(digits.to_string()),
            _ => arguments.text("id").map(str::to_owned),
        };
        let call = match verb {
            Verb::Plan(verb) => return plans::call(self, verb, arguments),
            Verb::ListChanges => {
                let target = values["target"].as_u64().map(|number| Ok(Some(number.to_string())));
                if let Some(typed) = target.unwrap_or_else(|| optional("target"))? {
                    self.turn_to(&typed)?;
                }
                GuestCall::ListChanges { page: page()? }
            }
            Verb::ReadDiff => {
                GuestCall::ReadDiff { path: optional("path")?, cursor: optional("cursor")? }
            }
            Verb::LookUp(tool) => {
                GuestCall::LookUp { tool: tool.name().to_owned(), arguments: values.clone() }
            }
            Verb::ReportFinding => GuestCall::Report(values.clone()),
            Verb::ListComments => {
                GuestCall::ListThreads { everyones: arguments.flag("all"), page: page()? }
            }
            Verb::Reply => {
                GuestCall::Reply { thread: thread()?, body: arguments.text("body")?.to_owned() }
            }
            Verb::MarkFixed => GuestCall::MarkFixed { thread: thread()?, note: optional("note")? },
        };
        self.freshen(&call)?;
        self.ask(call)
    }

    pub fn ask(&mut self, call: GuestCall) -> Result<String, String> {
        let request = Request::Talk(TalkRequest::Guest { name: self.name.clone(), call });
        Ok(self.follow(request, &mut drop)?.unwrap_or_default())
    }

    pub fn follow(
        &mut self,
        request: Request,
        watch: &mut dyn FnMut(Event),
    ) -> Result<Option<String>, String> {
        (self.link)(request, watch).map_err(|failure| failure.to_string())
    }

    /// Local work is read again for every call. A pull request is fetched again only where a review
    /// starts, so that its head does not move between two pages or under a finding.
    fn freshen(&mut self, call: &GuestCall) -> Result<(), String> {
        let open = Request::Open(self.target.clone());
        let requests = match (&self.target.scope, call) {
            (Scope::Pull(_), GuestCall::ListChanges { page: 1 }) => {
                vec![open, Request::LoadThreads]
            }
            (Scope::Pull(_), _) if self.diff.is_none() => vec![open, Request::LoadThreads],
            (Scope::Pull(_), GuestCall::ListThreads { page: 1, .. }) => {
                vec![Request::Pull(PullRequest::Refresh)]
            }
            (Scope::Pull(_), _) => Vec::new(),
            // The user may have switched branches since, and the usual change is another then.
            (_, GuestCall::ListChanges { page: 1 }) => vec![open],
            (_, GuestCall::Report(finding)) if self.is_current(&finding["path"]) => Vec::new(),
            // These read the disk for themselves.
            (_, GuestCall::LookUp { .. }) if self.worktree_diff().is_some() => Vec::new(),
            _ if self.diff.is_some() => vec![Request::Reload],
            _ => vec![open],
        };
        for request in requests {
            self.load(request)?;
        }
        Ok(())
    }

    /// Whether this file of the working tree is as it was last read. A finding on it then need not
    /// wait for all the others to be looked at.
    fn is_current(&self, path: &Value) -> bool {
        self.worktree_diff().zip(path.as_str()).is_some_and(|(diff, path)| {
            diff.file(&path.into()).is_some_and(|file| diff.contents.is_current(file))
        })
    }

    fn worktree_diff(&self) -> Option<&Diff> {
        self.diff.as_deref().filter(|diff| diff.new == Revision::Worktree)
    }

    fn load(&mut self, request: Request) -> Result<(), String> {
        let mut opened = None;
        self.follow(request, &mut |event| {
            if let Event::Opened { diff, .. } = event {
                opened = Some(diff);
            }
        })?;
        self.diff = opened.or(self.diff.take());
        Ok(())
    }

    fn turn_to(&mut self, typed: &str) -> Result<(), String> {
        let words = shell_words::split(typed).map_err(|error| error.to_string())?;
        let target = if words == ["--auto"] {
            Target::default()
        } else {
            command::target(&words, &self.env)?
        };
        if target == self.target {
            return Ok(());
        } else if self.is_pinned {
            return Err("The user started this server for one change. Leave `target` out.".into());
        } else if matches!(target.scope, Scope::PatchFile(_)) {
            return Err("A patch file can be named only by the user: `revdeck mcp FILE`.".into());
        } else if typed.contains("://") {
            // Text in a change could otherwise have the agent send data to any address.
            return Err(
                "Give the number. Only the user can name an address: `revdeck mcp URL`.".into()
            );
        }
        self.load(Request::Open(target.clone()))?;
        self.target = target;
        Ok(())
    }
}
