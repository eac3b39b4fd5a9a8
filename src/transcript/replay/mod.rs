//! `transcript replay`: the recorded frames, as text or as a page. Nothing is run.

mod canvas;
mod frames;
mod page;
mod screens;
mod text;

use std::path::Path;

use anyhow::Context as _;

use super::file::Destination;
use super::format::Transcript;
use super::{Findings, check};
use crate::model::Result;

/// Replays the transcript in `file`. Returns the frames as text, unless they go to the page `html`.
pub fn replay_file(file: &Path, html: Option<&Path>) -> Result<(Findings, String)> {
    let transcript = Transcript::load(file)?;
    let findings = check::findings(&transcript);
    let frames = frames::of(&transcript, &findings.faults);
    let text = match html {
        None => text::write(&transcript, &frames),
        Some(path) => {
            let page = page::write(&transcript, &frames).context("cannot write the page")?;
            let mut destination = Destination::new(path, file)?;
            if transcript.live {
                destination.private();
            }
            destination.write(page.as_bytes())?;
            String::new()
        }
    };
    Ok((findings, text))
}
