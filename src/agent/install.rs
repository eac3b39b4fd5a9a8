//! Putting our hooks into an agent's own settings, and taking them out again.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::settings::with_hooks;
use crate::agent::Hooks;
use crate::model::{Error, Result};
use crate::sys;
use crate::sys::{private_dir, private_file};

/// Far more than any settings hold.
const MAX_SETTINGS: u64 = 8 << 20;
/// Linux's own limit on a chain of links.
const MAX_LINKS: usize = 40;

/// What became of an agent's settings, or would in a dry run.
pub struct SettingsEdit {
    pub path: PathBuf,
    pub is_changed: bool,
    pub backup: Option<PathBuf>,
}

/// Puts our hooks into the agent's settings, or takes them out.
pub fn edit_settings(hooks: &Hooks, installs: bool, dry_run: bool) -> Result<SettingsEdit> {
    let path = hooks.settings()?;
    let refuse = |why: String| {
        Error::bad_args(format!("{} was left as it is: {why}", path.display()))
            .with_hint("correct the file or move it away, and try again")
    };
    let before = read(&path).map_err(|error| refuse(error.to_string()))?;
    let text = before.as_deref().unwrap_or_default();
    let after = match hooks.plugin()? {
        Some(_) if !text.is_empty() && !hooks.are_installed() => {
            return Err(refuse("pairmux did not write it".into()));
        }
        Some(plugin) => {
            if installs {
                plugin
            } else {
                String::new()
            }
        }
        None => {
            let wanted = if installs {
                hooks.commands()
            } else {
                Vec::new()
            };
            with_hooks(text, hooks, &wanted).map_err(refuse)?
        }
    };
    let is_changed = after != text;
    let mut backup = None;
    if is_changed && !dry_run {
        let target = link_target(&path);
        if fs::metadata(&target).is_ok_and(|file| file.permissions().readonly()) {
            return Err(refuse("it is read-only".into()));
        }
        if let Some(before) = &before {
            let failed = || format!("cannot back up {}", path.display());
            backup = Some(back_up(&path, before).with_context(failed)?);
        }
        target.parent().map_or(Ok(()), private_dir)?;
        let written = match after.is_empty() {
            true => fs::remove_file(&target),
            false => replace(&target, &after),
        };
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(SettingsEdit {
        path,
        is_changed,
        backup,
    })
}

fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(file) if !file.is_file() || file.len() > MAX_SETTINGS => {
            Err(io::Error::other("it is not a file of at most 8 MiB"))
        }
        Ok(_) => fs::read_to_string(path).map(Some),
    }
}

/// The file that `path` leads to, which need not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_else(|| path.into())
}

/// Saves `content` beside `path`, and never over an earlier backup.
fn back_up(path: &Path, content: &str) -> io::Result<PathBuf> {
    let mut backup = path.with_added_extension("pairmux.bak");
    for number in 2.. {
        match private_file().create_new(true).open(&backup) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                if fs::read(&backup).is_ok_and(|earlier| earlier == content.as_bytes()) {
                    break;
                }
                backup = path.with_added_extension(format!("pairmux.{number}.bak"));
            }
            file => {
                file?.write_all(content.as_bytes())?;
                break;
            }
        }
    }
    Ok(backup)
}

/// Replaces the file in one step, since a running agent may read it at any moment.
fn replace(path: &Path, content: &str) -> io::Result<()> {
    sys::write_atomically(path, |file| {
        file.write_all(content.as_bytes())?;
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
            // Only root can give a file away, and only root would need to.
            let _ = std::os::unix::fs::fchown(&*file, Some(old.uid()), Some(old.gid()));
        }
        file.sync_all()
    })
}
