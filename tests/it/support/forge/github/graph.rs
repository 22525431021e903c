//! What GraphQL can read.

use revdeck::model::{PullState, Verdict};
use serde_json::{Value, json};

use super::{
    super::{
        Account,
        call::Call,
        graphql::{self, Fault, Field, Node},
        remote::FORK,
        world::{Note, Pull, Reaction, Review, Thread, World},
    },
    mutations, shapes,
};
use crate::support::http::Response;

/// The forge as one account sees it.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub world: &'a World,
    pub viewer: Account,
}

pub fn answer(call: &mut Call) -> Response {
    let refuse = |error: Value| Response::of(200, json!({ "errors": [error] }));
    let Some(operation) = graphql::parse(&call.body) else {
        return refuse(json!({ "message": "Parse error, or a required variable has no value" }));
    };
    if operation.fields.iter().map(Field::node_count).sum::<u64>() > 500_000 {
        let message = "This query requests more possible nodes than the limit of 500,000.";
        return refuse(json!({ "type": "MAX_NODE_LIMIT_EXCEEDED", "message": message }));
    }
    let (viewer, mut errors) = (call.who(), Vec::new());
    let data = if operation.is_mutation {
        mutations::run(call.world, viewer, &operation.fields, &mut errors)
    } else {
        Graph { world: call.world, viewer }.root().select(&operation.fields, &mut errors)
    };
    Response::of(200, graphql::envelope(data, errors))
}

pub fn unknown_node(id: &str) -> Fault {
    Fault("NOT_FOUND", format!("Could not resolve to a node with the global id of '{id}'"))
}

impl<'a> Graph<'a> {
    pub fn node(self, id: &str) -> Node<'a> {
        let found = || {
            let (prefix, number, id) = mutations::locate(self.world, self.viewer, id)?;
            let pull = self.world.get(number);
            Some(match prefix {
                "PR" => self.pull(pull),
                "PRR" => {
                    self.review(pull, pull.reviews.iter().find(|review| review.note.id == id)?)
                }
                "PRRT" => self.thread(pull, pull.threads.iter().find(|thread| thread.id == id)?),
                _ => pull
                    .comments()
                    .find(|(_, note)| note.id == id)
                    .map(|found| self.comment(pull, found))?,
            })
        };
        found().unwrap_or_else(|| Node::Failed(unknown_node(id)))
    }

    fn root(self) -> Node<'a> {
        Node::object("Query", move |name, arguments| {
            let text = |name: &str| arguments[name].as_str().unwrap_or_default();
            Some(match name {
                "viewer" => Node::plain("User", json!({ "login": shapes::login(self.viewer) })),
                "node" => self.node(text("id")),
                "nodes" => Node::List(
                    arguments["ids"]
                        .as_array()?
                        .iter()
                        .map(|id| self.node(id.as_str().unwrap()))
                        .collect(),
                ),
                "repository" => match format!("{}/{}", text("owner"), text("name")) {
                    path if path.eq_ignore_ascii_case(&self.world.path) => self.repository(false),
                    path => Node::fault(
                        "NOT_FOUND",
                        format!("Could not resolve to a Repository with the name '{path}'."),
                    ),
                },
                _ => return None,
            })
        })
    }

    fn repository(self, is_fork: bool) -> Node<'a> {
        Node::object("Repository", move |name, arguments| {
            Some(match name {
                "nameWithOwner" => {
                    shapes::repository(self.world, is_fork)["full_name"].take().into()
                }
                "defaultBranchRef" => Node::plain("Ref", json!({ "name": "main" })),
                "pullRequest" => match self.world.number(&arguments["number"].to_string()) {
                    Some(number) => self.pull(self.world.get(number)),
                    None => Node::fault(
                        "NOT_FOUND",
                        format!(
                            "Could not resolve to a PullRequest with the number of {}.",
                            arguments["number"]
                        ),
                    ),
                },
                _ => return None,
            })
        })
    }

    fn pull(self, pull: &'a Pull) -> Node<'a> {
        let threads = move |is_on_code| {
            let visible =
                pull.threads.iter().filter(move |it| it.notes[0].is_visible_to(Some(self.viewer)));
            visible.filter(move |thread| thread.anchor.is_some() == is_on_code)
        };
        Node::object("PullRequest", move |name, arguments| {
            let reviews =
                pull.reviews.iter().filter(|review| review.note.is_visible_to(Some(self.viewer)));
            Some(match name {
                "id" => format!("PR_{}", pull.number).into(),
                "number" => pull.number.into(),
                "url" => shapes::page(self.world, pull).into(),
                "title" => pull.title.clone().into(),
                "body" => pull.description.clone().into(),
                "author" => actor(pull.author),
                "isDraft" => pull.is_draft.into(),
                "state" => match pull.state {
                    PullState::Open => "OPEN".into(),
                    PullState::Closed => "CLOSED".into(),
                    PullState::Merged => "MERGED".into(),
                },
                "updatedAt" => shapes::time(pull.updated).into(),
                "headRefName" => pull.branch.trim_start_matches(FORK).into(),
                "headRefOid" => pull.version().head.clone().into(),
                "headRepository" => self.repository(pull.branch.starts_with(FORK)),
                "baseRefName" => pull.base_branch.clone().into(),
                "baseRefOid" => pull.version().start.clone().into(),
                "reviewThreads" => {
                    Node::connection(arguments, threads(true), move |it| self.thread(pull, it))
                }
                "comments" => Node::connection(arguments, threads(false), move |it| {
                    self.comment(pull, (it, &it.notes[0]))
                }),
                "reviews" => {
                    let states = &arguments["states"];
                    let is_wanted = |it: &&Review| {
                        states.is_null() || states.to_string().contains(shapes::review_state(it))
                    };
                    Node::connection(arguments, reviews.filter(is_wanted), move |it| {
                        self.review(pull, it)
                    })
                }
                "latestReviews" | "latestOpinionatedReviews" => {
                    let counts = |it: &&Review| {
                        !it.note.is_pending
                            && (name == "latestReviews" || it.verdict != Verdict::Comment)
                    };
                    let latest = Account::ALL.map(|who| {
                        reviews.clone().filter(counts).rfind(|it| it.note.author == who)
                    });
                    Node::connection(arguments, latest.into_iter().flatten(), move |it| {
                        self.review(pull, it)
                    })
                }
                _ => return None,
            })
        })
    }

    fn thread(self, pull: &'a Pull, thread: &'a Thread) -> Node<'a> {
        Node::object("PullRequestReviewThread", move |name, arguments| {
            let (anchor, original) = thread.anchor.as_ref().zip(thread.original.as_ref())?;
            let may_resolve = mutations::may_resolve(self.world, pull, self.viewer);
            Some(match name {
                "id" => format!("PRRT_{}", thread.id).into(),
                "isResolved" => thread.resolver.is_some().into(),
                "resolvedBy" => thread.resolver.map_or(Value::Null.into(), actor),
                "isOutdated" => thread.is_outdated.into(),
                "viewerCanResolve" => (may_resolve && thread.resolver.is_none()).into(),
                "viewerCanUnresolve" => (may_resolve && thread.resolver.is_some()).into(),
                "diffSide" => shapes::side(anchor.end).unwrap_or("RIGHT").into(),
                "startDiffSide" => shapes::side(anchor.start).into(),
                // One line is told as a range that has no side to start on.
                "startLine" if anchor.start.is_none() => place(thread, "line")?,
                "originalStartLine" => original.start.map(|line| line.number).into(),
                "comments" => {
                    let notes =
                        thread.notes.iter().filter(|note| note.is_visible_to(Some(self.viewer)));
                    Node::connection(arguments, notes, move |note| {
                        self.comment(pull, (thread, note))
                    })
                }
                _ => place(thread, name)?,
            })
        })
    }

    fn comment(self, pull: &'a Pull, (thread, note): (&'a Thread, &'a Note)) -> Node<'a> {
        let Some((anchor, original)) = thread.anchor.as_ref().zip(thread.original.as_ref()) else {
            return Node::object("IssueComment", move |name, arguments| {
                self.note(pull, note, "IC", name, arguments)
            });
        };
        Node::object("PullRequestReviewComment", move |name, arguments| {
            Some(match name {
                "state" => (if note.is_pending { "PENDING" } else { "SUBMITTED" }).into(),
                "commit" => commit(&anchor.version.head),
                "originalCommit" => commit(&original.version.head),
                "diffHunk" => shapes::hunk(original).into(),
                "outdated" => thread.is_outdated.into(),
                "pullRequestReview" => self.node(&format!("PRR_{}", note.review?)),
                _ => place(thread, name)
                    .or_else(|| self.note(pull, note, "PRRC", name, arguments))?,
            })
        })
    }

    fn review(self, pull: &'a Pull, review: &'a Review) -> Node<'a> {
        Node::object("PullRequestReview", move |name, arguments| {
            Some(match name {
                "state" => shapes::review_state(review).into(),
                "commit" => commit(&review.commit),
                "submittedAt" => self.note(pull, &review.note, "PRR", "publishedAt", arguments)?,
                "comments" => {
                    let comments =
                        pull.comments().filter(|(_, note)| note.review == Some(review.note.id));
                    Node::connection(arguments, comments, move |comment| {
                        self.comment(pull, comment)
                    })
                }
                _ => self.note(pull, &review.note, "PRR", name, arguments)?,
            })
        })
    }

    /// A field that comments and reviews share.
    fn note(
        self,
        pull: &Pull,
        note: &'a Note,
        prefix: &str,
        name: &str,
        arguments: &Value,
    ) -> Option<Node<'a>> {
        Some(match name {
            "id" => format!("{prefix}_{}", note.id).into(),
            "fullDatabaseId" => note.id.to_string().into(),
            "url" => shapes::note_url(self.world, pull, note, prefix).into(),
            "body" => note.body.clone().into(),
            "author" => actor(note.author),
            "authorAssociation" => shapes::association(note.author).into(),
            "viewerDidAuthor" => (shapes::login(note.author) == shapes::login(self.viewer)).into(),
            "createdAt" => shapes::time(note.created).into(),
            "updatedAt" => shapes::time(note.updated).into(),
            "publishedAt" => (!note.is_pending).then(|| shapes::time(note.created)).into(),
            "reactions" => Node::connection(arguments, &note.reactions, reaction),
            "reactionGroups" => {
                Node::List(shapes::EMOJI.map(|emoji| self.reaction_group(note, emoji)).into())
            }
            _ => return None,
        })
    }

    fn reaction_group(self, note: &'a Note, (emoji, content): (&'a str, &'a str)) -> Node<'a> {
        Node::object("ReactionGroup", move |name, arguments| {
            let mut givers =
                note.reactions.iter().filter(|it| it.emoji == emoji).map(|it| it.author);
            Some(match name {
                "content" => content.into(),
                "viewerHasReacted" => givers.any(|who| who == self.viewer).into(),
                "reactors" => Node::connection(arguments, givers, actor),
                _ => return None,
            })
        })
    }
}

/// A field of where a thread is, which its comments have too.
fn place<'a>(thread: &Thread, name: &str) -> Option<Node<'a>> {
    let (anchor, original) = thread.anchor.as_ref().zip(thread.original.as_ref())?;
    Some(match name {
        "path" => anchor.path.clone().into(),
        "subjectType" => (if anchor.end.is_some() { "LINE" } else { "FILE" }).into(),
        "line" => (!thread.is_outdated).then(|| shapes::last_line(anchor)).into(),
        "startLine" => anchor.start.filter(|_| !thread.is_outdated).map(|line| line.number).into(),
        "originalLine" => shapes::last_line(original).into(),
        _ => return None,
    })
}

/// A bot's name has no `[bot]` here.
fn actor<'a>(who: Account) -> Node<'a> {
    match shapes::login(who).strip_suffix("[bot]") {
        Some(login) => Node::plain("Bot", json!({ "login": login })),
        None => Node::plain("User", json!({ "login": shapes::login(who) })),
    }
}

fn commit<'a>(id: &str) -> Node<'a> {
    Node::plain("Commit", json!({ "oid": id }))
}

fn reaction(reaction: &Reaction) -> Node<'_> {
    Node::object("Reaction", move |name, _| match name {
        "content" => shapes::EMOJI
            .iter()
            .find(|(emoji, _)| *emoji == reaction.emoji)
            .map(|(_, it)| (*it).into()),
        "user" => Some(Node::plain("User", json!({ "login": shapes::login(reaction.author) }))),
        _ => None,
    })
}
