//! Fixes, gates, changelogs and descriptions.

mod bash;
mod bench;
mod changelog;
mod commands;
mod describe;
mod editing;
mod gates;
mod rounds;
