//! The build script: tracks the embedded folders, and orders the release binary's code.

use std::{env, fs, io, path::Path};

/// Crates and modules that reading a diff never runs, as they appear in symbol names.
const COLD: &[&str] = &[
    "tokio",
    "mio..",
    "3mio",
    "futures",
    "hyper",
    "4http",
    "http..",
    "reqwest",
    "rustls",
    "webpki",
    "4ring",
    "ring..",
    "octocrab",
    "tower",
    "3url",
    "url..",
    "idna",
    "icu_",
    "sse_stream",
    "backon",
    "clap",
    "schemars",
    "serde_json",
    "toml",
    "winnow",
    "indicatif",
    "7console",
    "globset",
    "grep_",
    "dotenvy",
    "pulldown_cmark",
    "nucleo",
    "rusqlite",
    "4time",
    "time..",
    "chrono",
    "4jiff",
    "jiff..",
    "regex_",
    "aho_corasick",
    "encoding_rs",
    "textarea",
    "tracing_",
];
const COLD_MODULES: &[&str] =
    &["agent", "llm", "workflow", "report", "command", "store", "worktree", "review", "config"];
const COLD_LIBRARIES: &[&str] = &["liblibsqlite3_sys", "libring"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/build.rs");
    for folder in ["agents", "assets", "keymaps", "themes"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let variable = |name| env::var(name).unwrap_or_default();
    // GNU ld and lld read this script; a linker that the user chose may not.
    let has_usual_linker = variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") == "release"
        && variable("CARGO_CFG_TARGET_OS") == "linux"
        && has_usual_linker
    {
        let script = Path::new(&variable("OUT_DIR")).join("cold.ld");
        fs::write(&script, cold_code_apart())?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// Linux maps a program in large blocks, so unused code between used code costs memory and
/// start-up time. This puts the code that the first screen does not need in a block of its own.
fn cold_code_apart() -> String {
    let modules = COLD_MODULES
        .iter()
        .flat_map(|name| [format!("7revdeck{}{name}", name.len()), format!("revdeck..{name}..")]);
    let symbols = COLD
        .iter()
        .map(|name| (*name).to_owned())
        .chain(modules)
        .map(|name| format!("*(.text.*{name}*)"));
    let libraries = COLD_LIBRARIES.iter().map(|name| format!("*{name}*:*(.text .text.*)"));
    let inputs: Vec<String> = symbols.chain(libraries).collect();
    format!("SECTIONS {{ .text.cold : {{\n{}\n}} }} INSERT BEFORE .text;\n", inputs.join("\n"))
}
