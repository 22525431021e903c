use std::collections::BTreeMap;

/// How often each word occurs, whatever its letter case.
pub fn tally(text: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for word in text.split_whitespace() {
        let word = word.to_lowercase();
        if let Some(count) = counts.get_mut(&word) {
            *count += 1;
        } else {
            counts.insert(word, 1);
        }
    }
    counts
}
