//! Pull requests in the cockpit: opening, turns, replies, reactions and publishing.

use revdeck::{
    model::{CheckState, ForgeKind, PullName, Scope, Verdict},
    tui::{Errand, Launch},
};

use super::{INVERTED, STORE, deck::Deck, eviction_finding};
use crate::support::{
    TestRepo,
    forge::{Account, At, TestForge, on_each_forge},
    model_server::{Answer, ModelServer},
};

const PATH: &str = "cache/store.rs";
const ADDED: At = At::Line(PATH, 4);

fn changed_store() -> String {
    STORE.replace("clock();\n", &format!("clock();\n{INVERTED}\n"))
}

/// A pull request that adds [`INVERTED`] as line 4 of [`PATH`].
pub fn expiry_pull(forge: &TestForge) -> u64 {
    forge.push("main", &[(PATH, STORE)]);
    forge.push("expiry", &[(PATH, &changed_store())]);
    forge.open_pull("expiry", "Expire entries")
}

fn open(repo: &TestRepo, name: PullName, width: u16, height: u16) -> Deck {
    let launch = Launch { target: Scope::Pull(name).into(), ..Launch::default() };
    Deck::launch(repo, launch, width, height)
}

fn open_as(forge: &TestForge, account: Account, number: u64) -> (TestRepo, Deck) {
    let repo = forge.clone_as(account);
    let deck = open(&repo, PullName::Number(number), 160, 40);
    (repo, deck)
}

fn bodies(forge: &TestForge, number: u64) -> Vec<String> {
    let text = |body: &str| {
        revdeck::pull::marker::strip(body).lines().next().unwrap_or_default().to_owned()
    };
    let texts = forge.comments(number).into_iter().map(|seen| text(&seen.body));
    texts.filter(|text| !text.is_empty()).collect()
}

on_each_forge! {
    fn the_page_has_the_description_checks_and_reviews(forge: TestForge) {
        let number = expiry_pull(&forge);
        let description = "<!-- Say why -->\nEntries **expire** now.\u{1b}[2J";
        forge.edit_pull(number, "Expire entries", description);
        forge.set_check(&forge.tip("expiry"), "lint", CheckState::Failed);
        forge.review(Account::Reviewer, number, Verdict::Approve, "");
        let (_repo, mut deck) = open_as(&forge, Account::Author, number);
        deck.shows("Expire entries").shows("self.evict(key)").awaits("✗ CI").press("#");
        deck.shows("expiry → main · by author").shows("Entries expire now.").lacks("Say why");
        deck.shows("✓ reviewer approved").lacks("\u{1b}");
    }
}

on_each_forge! {
    fn a_review_goes_as_previewed_and_holds_only_what_is_accepted(forge: TestForge) {
        let number = expiry_pull(&forge);
        let mut repo = forge.clone_as(Account::Reviewer);
        let finding = Answer::new().call("report_finding", eviction_finding()).finish();
        let server = ModelServer::scripted([finding]);
        server.connect(&mut repo);
        repo.write_user_file("config.yaml", "review: { verify: false }\n");
        let mut deck = open(&repo, PullName::Number(number), 160, 40);
        deck.press("r").awaits("1 finding to decide");
        deck.press("/clock<enter>cWhich clock?<ctrl-s>").shows("1 to publish");
        let is_labelled = |row: &str| row.contains("◆ you") && row.contains("to publish");
        assert!(deck.screen().lines().any(is_labelled));
        deck.press("P").awaits("│ Which clock?").shows("Not sent: 1 thread with no verdict");
        deck.press("eNearly there<ctrl-s>").awaits("│ Nearly there");
        let unsent = repo.revdeck_ok(&["review", "publish", &number.to_string(), "--dry-run"]);
        assert!(unsent.contains("Left out the summary that you drafted"), "{unsent}");
        deck.press("v").awaits("Enter approve");
        assert!(forge.writes().is_empty());
        deck.press("<enter>").until("the review", |deck| !deck.screen().contains("1 to publish"));
        let mut sent = bodies(&forge, number);
        sent.sort();
        assert_eq!(sent, ["Nearly there", "Which clock?"]);
        assert_eq!(forge.verdicts(number), [("reviewer".to_owned(), Verdict::Approve)]);
    }
}

on_each_forge! {
    fn a_reply_waits_for_its_key_and_ends_your_turn(forge: TestForge) {
        let number = expiry_pull(&forge);
        forge.say(Account::Reviewer, number, ADDED, "Is this the right way round?");
        let (_repo, mut deck) = open_as(&forge, Account::Author, number);
        let closes = if forge.kind == ForgeKind::Gitea { "x dismiss" } else { "d r resolve" };
        deck.awaits("1 awaits you").press("U").shows("● reviewer").shows(closes);
        deck.press("RIt is not<ctrl-s>").shows("to publish").lacks("awaits you");
        assert!(forge.writes().is_empty());
        deck.press("dp").awaits("│ It is not").lacks("request changes").press("<enter>");
        deck.until("the reply", |deck| !deck.screen().contains("to publish"));
        assert_eq!(bodies(&forge, number), ["Is this the right way round?", "It is not"]);
        deck.press("e, sorry<ctrl-s>").until("the edit", |deck| deck.screen().contains("not, sorry"));
        assert_eq!(bodies(&forge, number)[1], "It is not, sorry");
        deck.press("dd").shows("Delete this from the forge?").press("y");
        deck.until("the deletion", |deck| !deck.screen().contains("not, sorry"));
        assert_eq!(bodies(&forge, number).len(), 1);
        deck.press("e").shows("Nothing in this thread is yours to edit");
        deck.press("de<enter>").awaits("👍 1");
        assert_eq!(forge.comments(number)[0].reactions, [("+1".to_owned(), "author".to_owned())]);
    }
}

#[test]
fn resolving_is_announced_once_the_forge_has_it_and_can_be_undone() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    forge.say(Account::Reviewer, number, ADDED, "Inverted");
    let (_repo, mut deck) = open_as(&forge, Account::Author, number);
    deck.awaits("1 awaits you").press("U");
    forge.hold(|request| request.is_write());
    deck.press("dr").lacks("Resolved").press("?").shows("Review the change").press("<esc>");
    forge.release();
    deck.awaits("Resolved store.rs:4");
    assert!(forge.comments(number)[0].is_resolved);
    deck.press("u").awaits("1 awaits you");
    assert!(!forge.comments(number)[0].is_resolved);
}

#[test]
fn a_reviewers_suggestion_applies_only_where_the_branch_is_checked_out() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    let mended = INVERTED.replace("> now", "<= now");
    forge.say(Account::Reviewer, number, ADDED, &format!("```suggestion\n{mended}\n```"));
    let (repo, mut deck) = open_as(&forge, Account::Author, number);
    deck.awaits("1 awaits you").press("Us").shows("Check out the pull request's branch first");
    drop(deck);
    repo.git(&["switch", "-q", "expiry"]);
    let mut deck = open(&repo, PullName::Current, 160, 40);
    deck.awaits("1 awaits you").press("Us").awaits("Apply the").press("y").awaits("undoes it");
    assert!(repo.read(PATH).contains(&mended));
}

#[test]
fn the_picker_puts_what_awaits_you_first_and_is_what_a_bare_pr_flag_opens() {
    let forge = TestForge::github();
    let asked = expiry_pull(&forge);
    forge.request_review(asked, Account::Reviewer);
    forge.push("docs", &[("guide.md", "How to start\n")]);
    forge.open_pull("docs", "Add a guide");
    let repo = forge.clone_as(Account::Reviewer);
    let mut deck = open(&repo, PullName::Current, 80, 24);
    deck.awaits("Add a guide").is_on("Expire entries").is_on("awaits you");
    deck.press("guide<enter>").awaits("How to start");
    deck.press(&format!("O{asked}")).shows("▶ Open 1").press("<enter>").awaits("self.evict(key)");
    deck.press("dy");
    assert_eq!(deck.errands, [Errand::Copy(forge.pull_url(asked))]);
    deck.press("T<enter>").awaits("No changes").press("P").shows("No pull request is open");
}

#[test]
fn a_push_is_announced_and_stops_an_approval_but_never_moves_the_diff() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    forge.review(Account::Reviewer, number, Verdict::Comment, "Read it");
    let (_repo, mut deck) = open_as(&forge, Account::Reviewer, number);
    deck.awaits("Read it");
    forge.push("expiry", &[("limits.rs", "const MOST: u32 = 9;\n")]);
    deck.press("dn").awaits("[new commits]").lacks("MOST");
    deck.press("Pv").awaits("Cannot publish").press("<enter>").shows("Cannot publish");
    assert!(forge.writes().is_empty());
    deck.press("<esc><ctrl-l>").awaits("MOST").lacks("[new commits]");
    deck.press("zr").awaits("[since review]").shows("MOST").lacks("self.evict(key)");
}

#[test]
fn offline_it_stays_readable_and_the_summary_and_comments_wait() {
    let forge = TestForge::gitlab();
    let number = expiry_pull(&forge);
    let note = forge.say(Account::Author, number, ADDED, "Unsure of this");
    forge.react(Account::Author, number, note, "three");
    forge.react(Account::Outsider, number, note, "five");
    let (repo, mut deck) = open_as(&forge, Account::Reviewer, number);
    deck.awaits(":five: 1").lacks(":three:").press("PeHalf a thought<esc><esc>");
    drop(deck);
    forge.go_offline();
    let mut deck = open(&repo, PullName::Number(number), 160, 40);
    deck.shows("Unsure of this").awaits("[not refreshed]");
    deck.press("/clock<enter>cWhich clock?<ctrl-s>P");
    deck.until("the failure", |deck| !deck.screen().contains("Checking with the forge"));
    deck.shows("1 to publish");
    forge.heal();
    deck.press("P").awaits("│ Half a thought").press("<enter>");
    deck.until("the review", |deck| !deck.screen().contains("1 to publish"));
    assert_eq!(bodies(&forge, number).len(), 3);
}

#[test]
fn a_long_thread_shows_its_latest_replies_under_the_code() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    let first = forge.say(Account::Outsider, number, ADDED, "A question");
    for n in 1..=6 {
        forge.reply(Account::Author, number, first, &format!("Answer {n}"));
    }
    let repo = forge.clone_as(Account::Reviewer);
    let mut deck = open(&repo, PullName::Number(number), 50, 20);
    deck.awaits("3 more above").shows("Answer 6").lacks("Answer 3");
    deck.press("U").shows("No listed thread awaits you");
    forge.reply(Account::Author, number, first, "What do you think, @Reviewer?");
    deck.press("dn").awaits("4 more above").press("U").shows("A question");
}

#[test]
fn the_age_of_a_thread_keeps_up_in_every_pane() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    let thread = forge.say(Account::Reviewer, number, ADDED, "**Is this the right way round?**");
    forge.reply(Account::Author, number, thread, "It is");
    let (_repo, mut deck) = open_as(&forge, Account::Author, number);
    deck.awaits("↳ you").lacks("**");
    deck.skipped = std::time::Duration::from_hours(3 * 24 + 12);
    deck.press("j").shows("↳ you 3d ago").lacks("just now");
    assert_eq!(deck.screen().matches("3d ago").count(), 4, "{}", deck.screen());
}

#[test]
fn a_cockpit_on_a_branch_keeps_its_threads_when_a_command_finds_its_pull_request() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    let repo = forge.clone_as(Account::Author);
    repo.git(&["checkout", "-q", "expiry"]);
    let mut deck = Deck::open(&repo);
    deck.press("]cBefore<ctrl-s>").shows("Before");
    forge.say(Account::Reviewer, number, ADDED, "From the forge");
    repo.revdeck_ok(&["review", "publish", "--dry-run"]);
    deck.awaits("From the forge").shows("Before").press("CAfter<ctrl-s>").shows("After");
    assert!(repo.revdeck_ok(&["comments", "list"]).contains("After"));
    let runs = repo.revdeck_ok(&["runs"]);
    assert!(runs.contains("publish preview") && !runs.contains("review publish"), "{runs}");
}

#[test]
fn quitting_asks_while_a_review_is_on_its_way() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    let (_repo, mut deck) = open_as(&forge, Account::Reviewer, number);
    deck.press("]cWhich clock?<ctrl-s>P").awaits("│ Which clock?");
    forge.hold(|_| true);
    deck.press("<enter>q").shows("Quit and cut publishing short?");
    assert!(deck.errands.is_empty());
    forge.release();
    deck.awaits("Published").lacks("Quit and").press("q");
    assert!(matches!(deck.errands[..], [Errand::Quit]));
    assert!(deck.close().is_ok());
}

#[test]
fn quitting_says_if_the_forge_did_not_get_the_review() {
    let forge = TestForge::github();
    let number = expiry_pull(&forge);
    let (_repo, mut deck) = open_as(&forge, Account::Reviewer, number);
    deck.press("]cWhich clock?<ctrl-s>P").awaits("│ Which clock?");
    forge.hold(|_| true);
    deck.press("<enter>q<enter>");
    assert!(deck.close().unwrap_err().to_string().contains("cut short; publish again"));
    forge.release();
}
