//! Shards share the files out evenly, whatever each of them has cached.

use revdeck::{
    model::{CoverageStatus::Skipped, Shard},
    review::OTHER_SHARD,
};

use super::fixture::*;
use crate::support::TestRepo;

#[test]
fn every_file_is_in_one_shard_and_the_shards_are_even() {
    let mut desk = Desk::new(TestRepo::with(&[]), finder([]));
    for size in 1..=22 {
        desk.repo.write(&format!("f{size}.py"), lines("f", size));
    }
    let shares = |desk: &mut Desk| {
        Vec::from_iter((1..=4).map(|number| {
            desk.options.shard = Some(Shard { number, count: 4 });
            let receipt = desk.review();
            let (others, own): (Vec<_>, _) =
                receipt.coverage.iter().partition(|it| it.status == Skipped);
            assert!(others.iter().all(|file| file.reason.as_deref() == Some(OTHER_SHARD)));
            let size = |name: &str| name[1..name.len() - 3].parse::<usize>().unwrap();
            Vec::from_iter(own.iter().map(|file| size(&file.path.to_text())))
        }))
    };
    let first = shares(&mut desk);
    let mut all = first.concat();
    all.sort();
    assert_eq!(all, Vec::from_iter(1..=22));
    for share in &first {
        assert!((5..=6).contains(&share.len()), "{first:?}");
        assert!((60..=66).contains(&share.iter().sum::<usize>()), "{first:?}");
    }
    assert_eq!(shares(&mut desk), first);
}

#[test]
fn a_shard_is_counted_from_one() {
    assert_eq!(" 2 / 4".parse(), Ok(Shard { number: 2, count: 4 }));
    for typed in ["0/4", "5/4", "1/0", "1", "a/b", "-1/4", "1/99999999"] {
        assert_has(typed.parse::<Shard>().unwrap_err(), "I from 1 to N");
    }
}
