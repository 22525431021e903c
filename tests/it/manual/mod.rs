//! The README and the pages of `docs/` hold only links that lead somewhere and examples that work.

mod commands;
mod examples;

use std::{collections::BTreeSet, fs, path::Path};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::generated::project_file;

#[derive(Default)]
struct Page {
    path: String,
    anchors: Vec<String>,
    links: Vec<String>,
    /// Code within a sentence.
    spans: Vec<String>,
    /// The language and the text of each code block.
    blocks: Vec<(String, String)>,
}

fn pages() -> Vec<Page> {
    let names = fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let paths = names.map(|name| format!("docs/{}", name.display()));
    let paths = paths.filter(|path| path.ends_with(".md"));
    ["README.md".to_owned()].into_iter().chain(paths).map(read).collect()
}

fn read(path: String) -> Page {
    let text = fs::read_to_string(project_file(&path)).unwrap();
    let mut page = Page { path, ..Page::default() };
    // The words since the last heading or code block began.
    let (mut words, mut language) = (String::new(), String::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&words)),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                (words, language) = (String::new(), name.into_string());
            }
            Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), words.clone())),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                page.links.push(dest_url.into_string());
            }
            Event::Text(text) => words += &text,
            Event::Code(code) => {
                words += &code;
                page.spans.push(code.into_string());
            }
            _ => {}
        }
    }
    page
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    let resolve = |path: &Path| project_file(path).canonicalize().ok();
    let (mut faults, mut listed) = (Vec::new(), BTreeSet::new());
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let own = Path::new(&page.path);
            let path = if file.is_empty() { own.into() } else { own.parent().unwrap().join(file) };
            let path = resolve(&path);
            let target = pages.iter().find(|other| resolve(other.path.as_ref()) == path);
            let has_anchor = target.is_some_and(|page| page.anchors.iter().any(|it| it == anchor));
            if path.is_none() || !(anchor.is_empty() || has_anchor) {
                faults.push(format!("{}: {link} leads nowhere", page.path));
            }
            listed.extend(target.filter(|_| page.path == "README.md").map(|page| &page.path));
        }
    }
    let unlisted = pages[1..].iter().filter(|page| !listed.contains(&page.path));
    faults.extend(unlisted.map(|page| format!("README.md has no link to {}", page.path)));
    assert_none(faults);
}
