//! The build script: tracks the embedded folders, and orders the release binary's code.

use std::{env, fs, io, path::Path, process::Command};

/// The starts of the symbols that reading a diff runs. `tests/bench/hot_functions.py` makes it.
const HOT_FUNCTIONS: &str = include_str!("../tests/bench/hot_functions.txt");

fn main() -> io::Result<()> {
    for folder in ["agents", "assets", "keymaps", "themes"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let variable = |name| env::var(name).unwrap_or_default();
    // GNU ld and lld read the script; a linker that the user chose may not.
    let has_usual_linker = variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") == "release"
        && variable("CARGO_CFG_TARGET_OS") == "linux"
        && has_usual_linker
    {
        let script = Path::new(&variable("OUT_DIR")).join("hot.ld");
        fs::write(&script, hot_code_together())?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
        if variable("HOST") == variable("TARGET")
            && glibc_version().is_some_and(|version| version >= (2, 36))
        {
            // The loader reads every relocation at start-up, and packed ones are a fiftieth of the size.
            println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
        }
    }
    if variable("CARGO_CFG_TARGET_ENV") == "msvc" {
        // The main thread gets the stack that it has on Unix, and not one megabyte.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    Ok(())
}

/// Linux maps a program in large blocks, so unused code between used code costs memory. A name
/// that is missing or no longer exists costs only a little of that saving.
fn hot_code_together() -> String {
    let sections: String =
        HOT_FUNCTIONS.lines().map(|name| format!(".text.{name} .text.unlikely.{name}\n")).collect();
    format!("SECTIONS {{ .text.hot : {{ *(\n{sections}) }} }} INSERT BEFORE .text;\n")
}

fn glibc_version() -> Option<(u32, u32)> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let mut numbers = str::from_utf8(&printed).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
