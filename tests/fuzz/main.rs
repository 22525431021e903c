//! What libFuzzer calls. `tests/fuzz/run` builds it, and starts it in the target's folder.

#![no_main]

mod parsers;

use std::{env, fs, panic, path::Path, slice, sync::LazyLock, sync::Mutex};

use parsers::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = env::var("FUZZ_TARGET").unwrap();
    parsers::ALL.into_iter().find(|target| target.name == wanted).expect("no such target")
});
/// Where the last panic was, and what it said.
static FAILURE: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

#[unsafe(export_name = "LLVMFuzzerInitialize")]
extern "C" fn start() -> i32 {
    for (number, seed) in TARGET.seeds.iter().enumerate() {
        fs::write(format!("corpus/seed-{number}"), seed).unwrap();
    }
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().unwrap();
        let file = Path::new(place.file()).file_stem().unwrap().display();
        *FAILURE.lock().unwrap() = (format!("failures/{file}-{}", place.line()), panic.to_string());
    }));
    0
}

/// Keeps the shortest input for each line that fails, and carries on.
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
extern "C" fn try_one(start: *const u8, length: usize) -> i32 {
    // SAFETY: libFuzzer lends that many bytes for the length of the call.
    let input = unsafe { slice::from_raw_parts(start, length) };
    if panic::catch_unwind(|| (TARGET.check)(input)).is_err() {
        let (file, message) = &*FAILURE.lock().unwrap();
        if !fs::metadata(file).is_ok_and(|kept| kept.len() <= length as u64) {
            fs::write(file, input).unwrap();
            let input = String::from_utf8_lossy(input);
            fs::write(format!("{file}.txt"), format!("{input:?}\n{message}\n")).unwrap();
        }
    }
    0
}
