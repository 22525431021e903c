//! The description of a change inside the pull request's own text, which stays its author's.

use std::sync::LazyLock;

use regex::Regex;

use super::{BotError, Result, notes::Pen};
use crate::publish::{Voice, text::defused};

const START: &str = "<!-- revdeck:summary-block -->";
const END: &str = "<!-- /revdeck:summary-block -->";

/// Ours, or the one that CodeReviewAgent left. A start whose end was deleted claims nothing.
static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let marker = "(?:revdeck|code-review-agent):summary-block -->";
    Regex::new(&format!("(?s)^(.*)<!-- {marker}.*?<!-- /{marker}(.*)$"))
        .expect("the pattern is constant")
});

/// Words that, in a pull request's text, have its merge close an issue.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"\b(?:clos|fix|resolv|implement)\w*:?\s+(?:issues?\s+)?";
    let issue = r"[\w./-]*#\d+|https?://[^\s`]+|[a-z]\w*-\d+";
    Regex::new(&format!("(?i)({verb})({issue})")).expect("the pattern is constant")
});

impl Pen<'_> {
    /// No forge can make the write conditional, so the text is read just before it.
    pub async fn describe_in_body(&self, markdown: &str) -> Result<()> {
        let (forge, number) = (&self.open.forge, self.open.pull.number);
        let ours = self.style.text(markdown, Voice::Machine);
        let block = format!("{START}\n\n{}\n\n{END}", CLOSING.replace_all(&ours, "$1`$2`"));
        let text = forge.pull(number).await?.description;
        let (above, below) = match BLOCK.captures(&text).map(|found| found.extract()) {
            Some((_, [above, below])) => (above.to_owned(), below),
            None if text.trim().is_empty() => (String::new(), ""),
            None => (format!("{text}\n\n"), ""),
        };
        if [&*above, below].iter().any(|theirs| defused(self.style.kind(), theirs) != *theirs) {
            let why = "a line of it would be taken for a quick action or a marker";
            return Err(BotError::Refused(why.to_owned()));
        }
        Ok(forge.set_description(number, &format!("{above}{block}{below}")).await?)
    }
}
