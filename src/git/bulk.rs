//! Recognises the files that people rarely read.

use crate::model::{Bulk, RepoPath};

const LOCK_FILES: [&str; 35] = [
    ".terraform.lock.hcl",
    "Cargo.lock",
    "Cartfile.resolved",
    "Gemfile.lock",
    "Gopkg.lock",
    "MODULE.bazel.lock",
    "Manifest.toml",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "bun.lockb",
    "cabal.project.freeze",
    "composer.lock",
    "conan.lock",
    "deno.lock",
    "flake.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "paket.lock",
    "pdm.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "rebar.lock",
    "renv.lock",
    "stack.yaml.lock",
    "uv.lock",
    "yarn.lock",
];

const GENERATED_ENDINGS: [&str; 20] = [
    ".min.js",
    ".min.mjs",
    ".min.css",
    ".js.map",
    ".mjs.map",
    ".css.map",
    ".pb.go",
    ".pb.gw.go",
    ".pb.cc",
    ".pb.h",
    ".pb.swift",
    ".pb.dart",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
    "_pb.js",
    ".g.dart",
    ".freezed.dart",
    ".Designer.cs",
    ".g.cs",
];

const GENERATED_FOLDERS: [&str; 1] = ["__generated__"];

/// Names that mean other people's code wherever they are.
const VENDORED_FOLDERS: [&str; 9] = [
    "node_modules",
    "bower_components",
    "vendor",
    "_vendor",
    "vendored",
    "third_party",
    "third-party",
    "thirdparty",
    "Pods",
];

/// What the `linguist-generated` and `linguist-vendored` attributes say, if anything.
#[derive(Default, Clone, Copy)]
pub struct Hints {
    pub generated: Option<bool>,
    pub vendored: Option<bool>,
}

/// An attribute wins over the path, in either direction.
pub fn classify(path: &RepoPath, hints: Hints) -> Option<Bulk> {
    let name = path.name();
    let inside = |names: &[&str]| {
        let mut folders = path.directory().split(|byte| *byte == b'/');
        folders.any(|folder| names.iter().any(|name| name.as_bytes() == folder))
    };
    let looks_generated = || {
        GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending)) || inside(&GENERATED_FOLDERS)
    };
    if hints.generated != Some(false) && LOCK_FILES.contains(&&*name) {
        Some(Bulk::Lockfile)
    } else if hints.generated.unwrap_or_else(looks_generated) {
        Some(Bulk::Generated)
    } else {
        hints.vendored.unwrap_or_else(|| inside(&VENDORED_FOLDERS)).then_some(Bulk::Vendored)
    }
}
