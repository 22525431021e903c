//! What GraphQL can change.

use serde_json::{Map, Value, json};

use super::{
    super::{
        Account,
        graphql::{Fault, Field, Node},
        world::{Pull, Reaction, World},
    },
    NO_ACCESS, check_body,
    graph::{Graph, unknown_node},
    reviews, shapes,
};

/// The node that a mutation's payload is about.
type Outcome = Result<Option<String>, Fault>;

struct Mutation<'a> {
    world: &'a mut World,
    who: Account,
    input: &'a Value,
}

pub fn run(world: &mut World, who: Account, fields: &[Field], errors: &mut Vec<Value>) -> Value {
    let mut data = Map::new();
    for (index, field) in fields.iter().enumerate() {
        let outcome = match index {
            _ if who == Account::ReadOnly => Err(forbidden()),
            25.. => Err(Fault(
                "RESOURCE_LIMITS_EXCEEDED",
                "Resource limits for this query exceeded.".into(),
            )),
            _ => Mutation { world, who, input: &field.arguments["input"] }.apply(&field.name),
        };
        let graph = Graph { world, viewer: who };
        let payload = match outcome {
            Ok(id) => Node::object("Payload", move |name, _| match (name, &id) {
                ("clientMutationId", _) | (_, None) => Some(Value::Null.into()),
                (_, Some(id)) => Some(graph.node(id)),
            }),
            Err(fault) => Node::Failed(fault),
        };
        data.insert(field.alias.clone(), payload.select(&field.fields, errors));
    }
    data.into()
}

/// The prefix of a node id, the number of its pull request, and its own id.
pub fn locate<'a>(world: &World, viewer: Account, node: &'a str) -> Option<(&'a str, u64, u64)> {
    let (prefix, id) = node.split_once('_')?;
    let id = id.parse().ok()?;
    let holds = |pull: &&Pull| match prefix {
        "PR" => pull.number == id,
        "PRR" => {
            pull.reviews.iter().any(|it| it.note.id == id && it.note.is_visible_to(Some(viewer)))
        }
        "PRRT" => pull.threads.iter().any(|it| it.id == id && it.anchor.is_some()),
        "PRRC" | "IC" => pull
            .comments()
            .any(|(thread, it)| it.id == id && thread.anchor.is_none() == (prefix == "IC")),
        _ => false,
    };
    Some((prefix, world.pulls.iter().find(holds)?.number, id))
}

pub fn may_resolve(world: &World, pull: &Pull, who: Account) -> bool {
    world.may_push(who) || pull.author == who
}

impl Mutation<'_> {
    fn apply(&mut self, name: &str) -> Outcome {
        match name {
            "resolveReviewThread" => self.resolve(true),
            "unresolveReviewThread" => self.resolve(false),
            "markPullRequestReadyForReview" => self.set_draft(false),
            "convertPullRequestToDraft" => self.set_draft(true),
            "addReaction" => self.react(true),
            "removeReaction" => self.react(false),
            "addComment" => self.comment(),
            "addPullRequestReview" => self.start_review(),
            "addPullRequestReviewThread" => self.add_thread(),
            "addPullRequestReviewThreadReply" => self.reply(),
            "submitPullRequestReview" => {
                let (number, id) = self.find("pullRequestReviewId", &["PRR"])?;
                let (event, body) = (self.text("event").unwrap_or_default(), self.text("body"));
                reviews::submit(self.world, number, id, &event, body).map_err(unprocessable)?;
                Ok(self.text("pullRequestReviewId"))
            }
            "updatePullRequestReview" => {
                let ((number, id), body) =
                    (self.find_own("pullRequestReviewId", "PRR")?, self.body()?);
                reviews::rewrite(self.world, number, id, &body).map_err(unprocessable)?;
                Ok(self.text("pullRequestReviewId"))
            }
            "deletePullRequestReview" => {
                let (number, id) = self.find("pullRequestReviewId", &["PRR"])?;
                if reviews::pending(self.world, self.who, number).is_none_or(|it| it.note.id != id)
                {
                    return Err(unprocessable(
                        "Can not delete a non-pending pull request review".into(),
                    ));
                }
                reviews::discard(self.world, number, id);
                Ok(None)
            }
            "updateIssueComment" => self.rewrite("id", "IC"),
            "updatePullRequestReviewComment" => self.rewrite("pullRequestReviewCommentId", "PRRC"),
            "deleteIssueComment" => self.delete("IC"),
            "deletePullRequestReviewComment" => self.delete("PRRC"),
            _ => Err(Fault("UNDEFINED", format!("The stand-in has no mutation {name}."))),
        }
    }

    fn resolve(&mut self, is_resolved: bool) -> Outcome {
        let (number, id) = self.find("threadId", &["PRRT"])?;
        self.check_rights(number)?;
        let thread = self.world.pull(number).threads.iter_mut().find(|thread| thread.id == id);
        thread.unwrap().resolver = is_resolved.then_some(self.who);
        Ok(self.text("threadId"))
    }

    fn set_draft(&mut self, is_draft: bool) -> Outcome {
        let (number, _) = self.find("pullRequestId", &["PR"])?;
        self.check_rights(number)?;
        self.world.pull(number).is_draft = is_draft;
        Ok(self.text("pullRequestId"))
    }

    fn react(&mut self, is_given: bool) -> Outcome {
        let (number, id) = self.find("subjectId", &["PR", "PRR", "PRRC", "IC"])?;
        let known = shapes::EMOJI.iter().find(|(_, content)| self.input["content"] == *content);
        let (emoji, _) =
            known.ok_or_else(|| unprocessable("content is not a ReactionContent".into()))?;
        let reaction =
            Reaction { id: self.world.id(), author: self.who, emoji: (*emoji).to_owned() };
        let given = self.world.pull(number).reactions_of((id != number).then_some(id)).unwrap();
        given.retain(|it| (it.author, &it.emoji) != (reaction.author, &reaction.emoji));
        given.extend(is_given.then_some(reaction));
        Ok(self.text("subjectId"))
    }

    fn comment(&mut self) -> Outcome {
        let ((number, _), body) = (self.find("subjectId", &["PR"])?, self.body()?);
        let note = self.world.note(self.who, &body);
        Ok(Some(format!("IC_{}", self.world.pull(number).start_thread(None, note).id)))
    }

    fn start_review(&mut self) -> Outcome {
        let (number, _) = self.find("pullRequestId", &["PR"])?;
        let threads =
            Vec::from_iter(self.input["threads"].as_array().into_iter().flatten().map(rest_fields));
        let [commit, event, body] = ["commitOID", "event", "body"].map(|name| self.text(name));
        let id = reviews::start(self.world, self.who, number, commit, event, body, &threads);
        Ok(Some(format!("PRR_{}", id.map_err(unprocessable)?)))
    }

    /// A bad anchor gives no thread, and no error either.
    fn add_thread(&mut self) -> Outcome {
        let ((number, id), body) = (self.find("pullRequestReviewId", &["PRR"])?, self.body()?);
        let review =
            reviews::pending(self.world, self.who, number).filter(|review| review.note.id == id);
        let commit =
            review.ok_or_else(|| unprocessable("Review must be pending".into()))?.commit.clone();
        let version = reviews::version(self.world, number, Some(commit)).map_err(unprocessable)?;
        let anchor = reviews::anchor(&version, &rest_fields(self.input)).ok();
        let anchor =
            anchor.filter(|anchor| anchor.end.is_none() == (self.input["subjectType"] == "FILE"));
        Ok(anchor.map(|anchor| {
            format!("PRRT_{}", reviews::add_thread(self.world, number, id, anchor, &body))
        }))
    }

    /// A reply joins its author's pending review, if there is one.
    fn reply(&mut self) -> Outcome {
        let ((number, id), body) =
            (self.find("pullRequestReviewThreadId", &["PRRT"])?, self.body()?);
        let note = match reviews::pending(self.world, self.who, number).map(|review| review.note.id)
        {
            Some(review) => reviews::pending_comment(self.world, number, review, &body),
            None => self.world.lone_comment(self.who, number, &body),
        };
        let first =
            self.world.get(number).threads.iter().find(|thread| thread.id == id).unwrap().notes[0]
                .id;
        Ok(Some(format!("PRRC_{}", self.world.add_reply(number, first, note))))
    }

    fn rewrite(&mut self, field: &str, prefix: &str) -> Outcome {
        let ((number, id), body) = (self.find_own(field, prefix)?, self.body()?);
        self.world.pull(number).rewrite(id, &body);
        Ok(self.text(field))
    }

    fn delete(&mut self, prefix: &str) -> Outcome {
        let (number, id) = self.find_own("id", prefix)?;
        self.world.pull(number).remove_notes(|note| note.id == id);
        Ok(None)
    }

    fn text(&self, name: &str) -> Option<String> {
        self.input[name].as_str().map(str::to_owned)
    }

    fn body(&self) -> Result<String, Fault> {
        check_body(&self.text("body").unwrap_or_default()).map(str::to_owned).map_err(unprocessable)
    }

    /// The pull request and the id of the node that a field names.
    fn find(&self, field: &str, prefixes: &[&str]) -> Result<(u64, u64), Fault> {
        let node = self.text(field).unwrap_or_default();
        let found =
            locate(self.world, self.who, &node).filter(|(prefix, ..)| prefixes.contains(prefix));
        found.map(|(_, number, id)| (number, id)).ok_or_else(|| unknown_node(&node))
    }

    /// Those who can write may change anyone's words.
    fn find_own(&mut self, field: &str, prefix: &str) -> Result<(u64, u64), Fault> {
        let (number, id) = self.find(field, &[prefix])?;
        let is_own = self.world.pull(number).note(id).unwrap().author == self.who;
        if is_own || self.who != Account::Outsider { Ok((number, id)) } else { Err(forbidden()) }
    }

    fn check_rights(&self, number: u64) -> Result<(), Fault> {
        may_resolve(self.world, self.world.get(number), self.who)
            .then_some(())
            .ok_or_else(forbidden)
    }
}

fn rest_fields(thread: &Value) -> Value {
    json!({
        "path": thread["path"],
        "body": thread["body"],
        "line": thread["line"],
        "side": thread["side"],
        "start_line": thread["startLine"],
        "start_side": thread["startSide"],
    })
}

fn forbidden() -> Fault {
    Fault("FORBIDDEN", NO_ACCESS.into())
}

fn unprocessable(cause: String) -> Fault {
    Fault("UNPROCESSABLE", cause)
}
