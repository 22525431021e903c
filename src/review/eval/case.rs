//! A case on disk: the files before a change, the change, and the faults in it.

use std::{collections::BTreeSet, io, path::Path};

use serde::{Deserialize, Deserializer, de::Error};
use serde_yaml::Value;

use super::{EvalError, sandbox::Sandbox};
use crate::{
    config::{Disk, Env, FileSource, assets, parse_yaml},
    model::{Lines, RepoPath, Side},
};

const BUILT_IN: &str = "assets/eval";
const PATCH: &str = "change.patch";
const EXPECTED: &str = "expected.yaml";

pub struct Case {
    pub name: String,
    pub(super) expected: Vec<Expected>,
    pub(super) sandbox: Sandbox,
}

/// A fault that a good review reports.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    #[serde(deserialize_with = "path")]
    pub path: RepoPath,
    /// None for anywhere in the file.
    #[serde(default, alias = "line", deserialize_with = "lines")]
    pub lines: Option<Lines>,
    /// For people; never matched.
    #[serde(default)]
    pub about: String,
    /// A finding must hold one of these, if there are any.
    #[serde(default)]
    pub mentions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectations {
    findings: Vec<Expected>,
}

struct BuiltIn;

impl Case {
    /// The cases in `folder`, or the built-in ones. All are checked here, before any costs money.
    pub fn load_all(folder: Option<&Path>, env: &Env) -> Result<Vec<Self>, EvalError> {
        let disk = folder.map(|folder| Disk::new(env.cwd.join(folder)));
        let source: &dyn FileSource = disk.as_ref().map_or(&BuiltIn, |disk| disk);
        let whole = folder.map_or(BUILT_IN.into(), Path::to_string_lossy);
        let files = source.list("");
        // A folder with only one of its parts is a broken case, and must not be passed over.
        let prefixes = files.iter().filter_map(|file| {
            let parent = file.rfind('/').map_or(0, |slash| slash + 1);
            let marked = [PATCH, EXPECTED].contains(&&file[parent..]).then_some(parent);
            Some(&file[..format!("/{file}").find("/base/").or(marked)?])
        });
        let cases = BTreeSet::from_iter(prefixes).into_iter().map(|prefix| {
            let name = prefix.strip_suffix('/').unwrap_or(&whole);
            Self::load(name, prefix, source, env)
        });
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        if cases.is_empty() { Err(EvalError::NoCases(whole.into_owned())) } else { Ok(cases) }
    }

    fn load(
        name: &str,
        prefix: &str,
        source: &dyn FileSource,
        env: &Env,
    ) -> Result<Self, EvalError> {
        let broken = |problem: String| EvalError::Case { case: name.to_owned(), problem };
        let text = |file| {
            source
                .text(&format!("{prefix}{file}"))?
                .ok_or_else(|| broken(format!("it has no {file}")))
        };
        let expectations: Option<Expectations> =
            parse_yaml(&format!("{prefix}{EXPECTED}"), &text(EXPECTED)?)?;
        let empty = || broken(format!("{EXPECTED} is empty; a clean case says `findings: []`"));
        let expected = expectations.ok_or_else(empty)?.findings;
        let sandbox =
            Sandbox::new(source, &format!("{prefix}base/"), &text(PATCH)?, env).map_err(broken)?;
        for Expected { path, lines, .. } in &expected {
            let file = sandbox.diff.file(path).filter(|file| file.path == *path);
            let file = file.ok_or_else(|| broken(format!("{PATCH} does not change {path}")))?;
            if let Some((lines, diff)) = lines.zip(sandbox.diff.load(file).text())
                && !diff.shows(Side::New, lines)
            {
                return Err(broken(format!(
                    "{path}:{lines} is outside the diff; count lines after the change"
                )));
            }
        }
        Ok(Self { name: name.to_owned(), expected, sandbox })
    }
}

impl FileSource for BuiltIn {
    fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(assets::get(&format!("{BUILT_IN}/{path}")).map(Into::into))
    }

    fn list(&self, dir: &str) -> Vec<String> {
        let paths = assets::list(&format!("{BUILT_IN}/{dir}"));
        paths.into_iter().map(|path| path[BUILT_IN.len() + 1..].to_owned()).collect()
    }
}

fn path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RepoPath, D::Error> {
    Ok(RepoPath::new(String::deserialize(deserializer)?.trim().trim_start_matches("./")))
}

fn lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Lines>, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::Number(number) => number.to_string(),
        Value::String(text) => text,
        _ => String::new(),
    };
    let (start, end) = text.split_once(['-', '–']).unwrap_or((&text, &text));
    match (start.trim().parse(), end.trim().parse()) {
        (Ok(start @ 1..), Ok(end @ 1..)) => Ok(Some(Lines::new(start, end))),
        _ => Err(D::Error::custom("lines must be a number or a range, such as 12 or 12-14")),
    }
}
