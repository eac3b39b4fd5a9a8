//! Where a screenshot is saved. It appears whole or not at all, and only its owner can read it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::model::{Error, Result};
use crate::sys;

/// Leaves room in a file's name for a number and the extension.
const MAX_STEM: usize = 60;

/// Refuses a name under which a slip would replace something other than a picture.
pub fn check_file_name(output: &Path) -> Result<()> {
    if output
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("png"))
    {
        return Ok(());
    }
    Err(Error::bad_args(format!("{output:?} does not end in .png"))
        .with_hint("a screenshot is a PNG, so name it like --output screen.png"))
}

/// Replaces `output`, or else takes a free name like the target's in the current directory.
pub fn save(png: &[u8], output: Option<&Path>, target: &str) -> Result<PathBuf> {
    let safe = |letter: char| {
        if letter.is_ascii_alphanumeric() {
            letter
        } else {
            '-'
        }
    };
    let stem = String::from_iter(target.chars().map(safe).take(MAX_STEM));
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
