//! Runs a forge outside the tests, to try the cockpit on it or to time it.
//!
//! ```sh
//! FORGE=gitlab FORGE_FOLDER=/tmp/try cargo test --test it serve_by_hand -- --nocapture
//! ```
//!
//! The folder gets a clone and an `ACCOUNT.env` for each account, and the forge runs until the
//! folder is removed. Pull request 1 is small and has threads of every kind. Pull request 2 has
//! `FORGE_FILES` files and `FORGE_THREADS` threads. `FORGE_DELAY_MS` is added to every request.

use std::{env, fs, path::Path, thread, time::Duration};

use revdeck::model::{CheckState, Verdict};

use crate::support::forge::{Account, At, TestForge};

/// Nothing is served unless `FORGE` is set, but the sample is still built and checked.
#[test]
fn serve_by_hand() {
    let name = env::var("FORGE");
    let forge = match name.as_deref() {
        Ok("gitlab") => TestForge::gitlab(),
        Ok("gitea") => TestForge::gitea(),
        _ => TestForge::github(),
    };
    let small = small_pull(&forge);
    assert_eq!(forge.comments(small).len(), 9);
    if name.is_err() {
        return;
    }
    let number = |name, usual| env::var(name).map_or(usual, |text| text.parse().unwrap());
    large_pull(&forge, number("FORGE_FILES", 30), number("FORGE_THREADS", 10));
    let folder = env::var("FORGE_FOLDER").expect("FORGE_FOLDER names a new folder");
    let folder = Path::new(&folder);
    fs::create_dir(folder).unwrap();
    for who in Account::ALL {
        let name = format!("{who:?}").to_lowercase();
        let clone = forge.clone_as(who);
        fs::rename(&clone.root, folder.join(&name)).unwrap();
        let vars = forge.config_vars(who).map(|(name, value)| format!("export {name}={value}\n"));
        fs::write(folder.join(name + ".env"), vars.concat()).unwrap();
    }
    forge.delay(Duration::from_millis(number("FORGE_DELAY_MS", 0) as u64));
    println!("Serving {} until {} is removed.", forge.pull_url(small), folder.display());
    while folder.exists() {
        thread::sleep(Duration::from_millis(200));
    }
}

const CART: &str = "pub fn total(prices: &[u32]) -> u32 {
    let mut sum = 0;
    for price in prices {
        sum += price;
    }
    sum
}
";

const DISCOUNT: &str = "
pub fn discounted(total: u32, percent: u32) -> u32 {
    let off = total / 100 * percent;
    total - off
}
";

fn small_pull(forge: &TestForge) -> u64 {
    use Account::{Author, Outsider, Reviewer};
    let (path, notes) = ("src/cart.rs", "docs/discounts.md");
    forge.push("main", &[(path, CART)]);
    let cart = CART.replace("sum += price", "sum = price.saturating_add(sum)") + DISCOUNT;
    forge.push("discounts", &[(path, &cart), (notes, "# Discounts\n\nTODO\n")]);
    let number = forge.open_pull("discounts", "Add discounts");
    forge.edit_pull(
        number,
        "Add discounts",
        "Takes a **percentage** off the total.\n\n- [ ] Rounding",
    );
    forge.say(Reviewer, number, At::Line(notes, 3), "Please fill this in.");
    let head = forge.push("discounts", &[(notes, "# Discounts\n\nIn whole per cent.\n")]);
    let question =
        forge.say(Reviewer, number, At::Range(path, 10, 11), "What if `percent` is above 100?");
    let answer = forge.reply(Author, number, question, "The form stops that. Should this too?");
    forge.react(Reviewer, number, answer, "+1");
    let suggestion = "Divide last.\n\n```suggestion\n    let off = total * percent / 100;\n```";
    forge.say(Reviewer, number, At::Line(path, 10), suggestion);
    let settled = forge.say(Reviewer, number, At::Old(path, 4), "Why did this go?");
    forge.reply(Author, number, settled, "It could overflow.");
    forge.resolve(Reviewer, number, settled, true);
    forge.say(Reviewer, number, At::File(notes), "Link this from the README.");
    forge.say(Outsider, number, At::Pull, "When will this be released?");
    forge.review(Reviewer, number, Verdict::RequestChanges, "The rounding needs work.");
    forge.request_review(number, Reviewer);
    forge.label(number, "feature");
    forge.set_check(&head, "test", CheckState::Passed);
    forge.set_check(&head, "ci/lint", CheckState::Running);
    number
}

fn large_pull(forge: &TestForge, files: usize, threads: usize) {
    let paths = Vec::from_iter((0..files).map(|n| format!("src/part{}/cart{n}.rs", n / 100)));
    let write = |branch, text| {
        forge.push(branch, &Vec::from_iter(paths.iter().map(|path| (&**path, text))))
    };
    let longer = CART.to_owned() + DISCOUNT;
    write("main", CART);
    write("everywhere", &longer);
    let number = forge.open_pull("everywhere", "Add discounts everywhere");
    for n in 0..threads {
        forge.say(
            Account::Reviewer,
            number,
            At::Line(&paths[n % files], 10),
            &format!("Remark {n}"),
        );
    }
}
