//! An input is the body of a comment, then between NUL bytes its title, solution, suggestion, code
//! and path. All of these come from outside.

use jiff::Timestamp;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use revdeck::{
    forge::{Abilities, Note},
    model::{
        Anchor, ForgeKind, Hosted, Lines, NoteId, Origin, Place, Placed, Severity, Side,
        Suggestion, Text, Thread, secrets::Masker,
    },
    publish::{MAX_BODY, Style, Voice, comment_body, edited_body, safe_line, split},
    pull::marker::{self, Marker, Words},
};

pub const SEEDS: &[&str] = &[
    "<!-- revdeck:{\"named\":\"summary\"} -->\r\n<!--drs-comment-id: drs-error -->\n/close",
    "Ask @sam &#64;sam \\@sam `a` <b> ![i](x) [a]\n\n[a]: <b>\n> - ```suggestion:-1+0\nx\n~~~",
    "🟠 **High: a \\* `b`**\n\n**Fix:** c\n\nSuggested change:\n\n```diff\n-a\n+b\n```\n\n<sub>d</sub>\n\n\
     <!-- revdeck:{\"thread\":{\"id\":1,\"origin\":\"user\"}} -->",
    "📍 a\n> ```\n\nBody\0Title @sam\0Fix\0<!-- issue-fp: a -->\n```\0/close\n\tb\0a`@sam.rs",
    "long words /close <!-- revdeck:{\"named\":\"a\"} -->\n```suggestion\n",
];

pub fn check(input: &[u8]) {
    let [body, title, solution, suggestion, code, path] = super::fields(input);
    let kind = [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea][input.len() % 3];
    let style = style(kind);
    // A long text is slow, so few inputs get to be one.
    if let Some(unit) = body.strip_prefix("long ").filter(|_| blake3::hash(input).as_bytes()[0] < 2)
    {
        return cutting_forges_nothing(kind, &style.text(unit, Voice::Person));
    }
    if !input.contains(&0) {
        anything_can_be_read(&body);
        return text_stays_text(&body, &style);
    }
    let lines = Lines::new(1, code.lines().count().max(1) as u32);
    let anchor = Anchor::lines(path.as_str().into(), Side::New, lines, &Text::from(code.as_str()));
    let Some(anchor) = anchor.filter(|anchor| !anchor.is_whole()) else { return };
    let thread = Thread {
        origin: Origin::Agent { agent: title.clone(), model: path },
        severity: Some(Severity::High),
        title,
        solution,
        suggestion: Some(suggestion).filter(|it| !it.is_empty()),
        ..Thread::comment(anchor, &body, Timestamp::UNIX_EPOCH)
    };
    let placed = Placed { thread, place: Place::Lines(Side::New, lines) };
    for comment in [comment_body(&placed, None, &style), edited_body(&placed, &style)] {
        let is_ours =
            matches!(&markers(&comment)[..], [Marker::Thread(it)] if it.id == placed.thread.id);
        assert!(is_ours && marker::sections(&comment).len() == 1, "{comment:?}");
        assert!(!runs_a_command(kind, &comment), "{comment:?}");
        assert!(!mentions(&comment), "{comment:?}");
        let offered = Suggestion::find(&comment);
        assert!(offered.is_none() || placed.thread.suggestion.is_some(), "{comment:?}");
    }
}

fn anything_can_be_read(text: &str) {
    let _ = (markers(text), marker::sections(text), Words::of(text), marker::strip(text));
    assert!(Suggestion::find(text).is_none_or(|it| text.get(it.range).is_some()));
    let line = marker::write(&Marker::Named(text.to_owned()));
    assert_eq!((line.lines().count(), line.matches("-->").count()), (1, 1));
    assert_eq!(markers(&line), [Marker::Named(text.to_owned())]);
    let defused = marker::defuse(text);
    assert_eq!(marker::defuse(&defused), defused);
}

fn text_stays_text(text: &str, style: &Style) {
    let (machine, line) = (style.text(text, Voice::Machine), safe_line(text, &style.masker));
    for safe in [&style.text(text, Voice::Person), &machine, &line] {
        assert!(!safe.lines().any(marker::is_marker), "{safe:?}");
        assert!(!runs_a_command(style.kind(), safe), "{safe:?}");
    }
    for safe in [machine, format!("x {line}")] {
        let is_active = |event| {
            matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }))
        };
        assert!(!Parser::new(&safe).any(is_active), "{safe:?}");
        assert!(!mentions(&safe), "{safe:?}");
        assert!(Suggestion::find(&safe).is_none(), "{safe:?}");
        assert!(prose(&format!("{safe}\n\nThe end")).trim_end().ends_with("The end"), "{safe:?}");
    }
}

fn cutting_forges_nothing(kind: ForgeKind, unit: &str) {
    let text = style(kind).text(&unit.repeat(MAX_BODY / unit.len().max(1) + 1), Voice::Person);
    for (part, number) in split(kind, &text, "a").iter().zip(1..) {
        let own = Vec::from_iter((number > 1).then(|| Marker::Part { of: "a".into(), number }));
        assert!(part.len() <= MAX_BODY && !runs_a_command(kind, part));
        assert_eq!(markers(part), own);
    }
}

fn markers(body: &str) -> Vec<Marker> {
    let note = Note {
        id: NoteId("1".into()),
        author: "you".into(),
        is_yours: true,
        body: body.to_owned(),
        url: None,
        created: Timestamp::UNIX_EPOCH,
        reactions: None,
    };
    marker::read(&note, ForgeKind::GitHub, &[])
}

fn runs_a_command(kind: ForgeKind, text: &str) -> bool {
    kind == ForgeKind::GitLab && text.trim().lines().any(|line| line.starts_with("/close"))
}

fn mentions(markdown: &str) -> bool {
    let shown = prose(markdown);
    shown.match_indices("@sam").any(|(at, _)| !shown[..at].ends_with(char::is_alphanumeric))
}

/// What a reader sees outside code.
fn prose(markdown: &str) -> String {
    let (mut shown, mut is_code) = (String::new(), false);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => shown += &text,
            _ => shown.push(' '),
        }
    }
    shown
}

fn style(kind: ForgeKind) -> Style {
    let can = kind != ForgeKind::Gitea;
    Style {
        repository: Hosted { kind, server: "https://forge.test".into(), path: "acme/shop".into() },
        head: "0123456789".into(),
        abilities: Abilities { ranges: can, file_comments: can, suggestions: can, resolving: can },
        cursor: None,
        masker: Masker::new([]),
    }
}
