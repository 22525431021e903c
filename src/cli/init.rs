//! `revdeck init`.

mod ci;
mod zed;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use super::{Failure, output};
use crate::{
    command::init::Args,
    config::{Disk, Env, FileSource, assets, json_schema, settings_files},
    git::Repo,
    model::visible_line,
};

pub fn run(env: Env, args: Args) -> Result<ExitCode, Failure> {
    if args.zed {
        return zed::add_tasks(&env, args.user).map(|()| ExitCode::SUCCESS);
    }
    if args.pipeline.ci.is_some() {
        output::write(&env, None, ci::write(&env, &args.pipeline)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    if args.schema {
        output::write(&env, None, format!("{:#}\n", json_schema()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let path = match args.user {
        true => env.config_file().ok_or(Failure::new("set HOME or REVDECK_CONFIG_DIR"))?,
        false => project_file(Repo::discover(&env)?.root())?,
    };
    let name = path.strip_prefix(&env.cwd).unwrap_or(&path).to_string_lossy();
    let name = visible_line(&name);
    let said = match create(&path, assets::get("assets/templates/config.yaml").unwrap_or_default())
    {
        Ok(true) => format!("Wrote {name}. Run `revdeck doctor` to check the set-up.\n"),
        Ok(false) => format!("{name} exists and is left as it is.\n"),
        Err(error) => return Err(Failure::new(format!("cannot write {name}: {error}"))),
    };
    output::write(&env, None, said)?;
    Ok(ExitCode::SUCCESS)
}

/// The file that the project reads now, if any, so that its settings stay in one place.
fn project_file(root: &Path) -> Result<PathBuf, Failure> {
    let files = Disk::new(root);
    let existing =
        settings_files(&files).into_iter().rfind(|name| !matches!(files.read(name), Ok(None)));
    let path = root.join(existing.as_deref().unwrap_or(".revdeck/config.yaml"));
    match path.parent().filter(|folder| *folder != root && folder.is_symlink()) {
        Some(link) => Err(Failure::new(format!("{} is a link; make it a folder", link.display()))),
        None => Ok(path),
    }
}

/// False if something is there already.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map(fs::create_dir_all).transpose()?;
    match File::create_new(path) {
        // Half a file would be left as it is by the next try.
        Ok(mut file) => (file.write_all(text.as_bytes()).map(|()| true))
            .inspect_err(|_| drop(fs::remove_file(path))),
        Err(_) if path.symlink_metadata().is_ok() => Ok(false),
        Err(error) => Err(error),
    }
}
