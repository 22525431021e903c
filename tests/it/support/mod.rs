//! Real repositories and stand-in servers for the tests.

pub mod forge;
pub mod generated;
pub mod http;
pub mod model_server;
#[cfg(unix)]
pub mod pty;
mod repo;

pub use repo::TestRepo;

/// Property-test settings that try the same `cases` on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
