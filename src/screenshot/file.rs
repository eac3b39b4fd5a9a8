//! Saves a screenshot atomically, readable only by its owner.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::model::{Error, Result};
use crate::sys;

/// Leaves room in a file's name for a number and the extension.
const MAX_STEM: usize = 60;

/// Requires `.png`, so that a mistyped name cannot replace some other kind of file.
pub fn check_file_name(output: &Path) -> Result<()> {
    let extension = output.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("png") {
        return Ok(());
    }
    Err(Error::bad_args(format!("{output:?} does not end in .png"))
        .with_hint("a screenshot is a PNG, so name it like --output screen.png"))
}

/// Replaces `output`, or else creates a new file in the current directory, named after `target`.
pub fn save(png: &[u8], output: Option<&Path>, target: &str) -> Result<PathBuf> {
    let mut stem = target.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    stem.truncate(MAX_STEM);
    let stem = match target.chars().next() {
        Some('%') => format!("pane{stem}"),
        _ if stem.starts_with('-') => format!("window{stem}"),
        _ => stem,
    };
    let first = output.map_or_else(|| format!("{stem}.png").into(), PathBuf::from);
    let write = || -> io::Result<PathBuf> {
        let mut path = std::path::absolute(&first)?;
        let mut staged =
            sys::stage_file(path.parent().unwrap_or(&path), |file| file.write_all(png))?;
        if output.is_some() {
            return Ok(staged.persist(&path).map(|_| path)?);
        }
        for number in 2.. {
            match staged.persist_noclobber(&path) {
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    staged = taken.path
                }
                outcome => return Ok(outcome.map(|_| path)?),
            }
            path.set_file_name(format!("{stem}-{number}.png"));
        }
        Err(io::ErrorKind::AlreadyExists.into())
    };
    write().map_err(|error| {
        Error::bad_args(format!("cannot write {first:?}: {error}"))
            .with_hint("give --output a file in a directory that exists and that you can write to")
    })
}
