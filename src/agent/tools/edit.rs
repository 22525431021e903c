//! The `edit` and `write` tools. The model changes the text that `read` showed it, and the change
//! is carried over to the real bytes.

use std::collections::BTreeSet;

use super::Arguments;
use crate::{
    agent::{Workspace, draft::Draft, sight::Seen},
    git::is_binary,
    model::{FileEdit, MAX_TEXT_BYTES, RepoPath, secrets::PLACEHOLDER, visible},
    worktree,
};

/// Ends what `read` shows of a line that is too long.
const CLIPPED: &str = " more bytes]";
const PLACEHOLDER_DIGITS: usize = 8;

pub fn edit(arguments: Arguments, workspace: &Workspace) -> Result<String, String> {
    let (draft, mut edit) = open(arguments, workspace)?;
    let path = edit.path.clone();
    let old = arguments.exact_text("old_string")?.replace("\r\n", "\n");
    let new = arguments.exact_text("new_string")?.replace("\r\n", "\n");
    if edit.after.is_none() {
        return Err(format!("There is no file {path}. Create one with write."));
    } else if old.is_empty() || old == new {
        return Err("`old_string` must be some text, and differ from `new_string`.".to_owned());
    }
    let shown = shown(&edit, workspace)?;
    let Some(first) = shown.find(&old) else {
        return Err(format!(
            "`old_string` is not in {path}. Read the file, and copy the text with its exact \
             indentation and without line numbers."
        ));
    };
    if !arguments.flag("replace_all") && shown.rfind(&old) != Some(first) {
        return Err(format!(
            "`old_string` occurs more than once in {path}. Add the lines around it, or set \
             `replace_all`."
        ));
    }
    let count = shown.matches(&old).count();
    if count.saturating_mul(new.len()).saturating_add(shown.len()) as u64 > MAX_TEXT_BYTES {
        return Err(format!("{path} would become too large."));
    }
    let is_known = draft.seen(&edit) == Seen::Wholly;
    carry_over(&mut edit, &shown, &shown.replace(&old, &new), workspace)?;
    draft.put(edit, is_known);
    let line = shown[..first].matches('\n').count() + 1;
    Ok(match count {
        1 => format!("Edited {path} at line {line}."),
        _ => format!("Edited {path} in {count} places."),
    })
}

pub fn write(arguments: Arguments, workspace: &Workspace) -> Result<String, String> {
    let (draft, mut edit) = open(arguments, workspace)?;
    let (path, shown) = (edit.path.clone(), shown(&edit, workspace)?);
    let deletes = arguments.flag("delete");
    match draft.seen(&edit) {
        Seen::Wholly => {}
        Seen::Partly if deletes => {}
        _ if deletes => return Err(format!("Read {path} before you delete it.")),
        _ => {
            return Err(format!(
                "{path} has lines that you have not seen, which would be lost. Use edit, or read \
                 all of it and write it in a later turn."
            ));
        }
    }
    let done = if deletes {
        edit.after.take().ok_or_else(|| format!("There is no file {path}."))?;
        "Deleted"
    } else {
        let content = arguments.exact_text("content")?;
        if edit.before.is_none() && arguments.flag("executable") {
            edit.mode = Some(0o755);
        }
        carry_over(&mut edit, &shown, content.trim_start_matches('\u{feff}'), workspace)?;
        "Wrote"
    };
    draft.put(edit, true);
    Ok(format!("{done} {path}."))
}

fn open<'a>(
    arguments: Arguments,
    workspace: &'a Workspace,
) -> Result<(&'a Draft, FileEdit), String> {
    let draft = workspace.draft.as_ref().ok_or("Files cannot be changed here.")?;
    let path = RepoPath::new(workspace.relative(arguments.text("path")?)?);
    Ok((draft, draft.open(workspace, path)?))
}

/// The file as `read` gives it, without line numbers.
fn shown(edit: &FileEdit, workspace: &Workspace) -> Result<String, String> {
    let bytes = edit.after.as_deref().unwrap_or_default();
    if is_binary(bytes) {
        return Err(format!("{} is a binary file, which cannot be changed.", edit.path));
    }
    Ok(visible(&workspace.masked(bytes)).into_owned())
}

fn carry_over(
    edit: &mut FileEdit,
    shown: &str,
    wanted: &str,
    workspace: &Workspace,
) -> Result<(), String> {
    let (path, masker) = (&edit.path, &workspace.masker);
    let secrets = placeholders(shown);
    if let Some(unknown) = placeholders(wanted).difference(&secrets).next() {
        return Err(format!(
            "{unknown} stands for no secret of {path}. Copy a placeholder exactly, and only \
             within its own file."
        ));
    }
    if wanted.matches(CLIPPED).count() > shown.matches(CLIPPED).count() {
        return Err("That would cut a long line short. Use edit on a part of it.".to_owned());
    }
    let file = edit.after.as_deref().unwrap_or_default();
    let after = worktree::rewrite(file, shown, wanted, |line| masker.unmask(line).into_owned())
        .ok_or_else(|| format!("{path} is not UTF-8. Add only ASCII characters to it."))?;
    // Some secrets are known only by what stands beside them, and the next read must hide them too.
    let masked = workspace.masked(&after);
    for placeholder in secrets {
        let value = masker.unmask(placeholder);
        let count = |text: &str| text.matches(&*value).count();
        if value != placeholder && count(&masked) > count(shown).max(count(wanted)) {
            return Err(format!(
                "That would leave {placeholder} where it is no longer recognised as a secret. \
                 Keep it as it is assigned now, or remove it."
            ));
        }
    }
    edit.after = Some(after);
    Ok(())
}

fn placeholders(text: &str) -> BTreeSet<&str> {
    let whole = |(start, _)| {
        &text[start..text.floor_char_boundary(start + PLACEHOLDER.len() + PLACEHOLDER_DIGITS)]
    };
    text.match_indices(PLACEHOLDER).map(whole).collect()
}
