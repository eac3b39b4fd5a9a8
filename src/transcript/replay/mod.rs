//! `transcript replay`: the recorded frames, as text or as a page. Nothing is run.

mod canvas;
mod frames;
mod page;
mod screens;
mod text;

use std::path::Path;

use anyhow::Context as _;

use super::check;
use super::file::Destination;
use super::format::Transcript;
use crate::model::{Hint, Result};
use crate::transcript::Fault;

/// What a replay made.
pub struct ReplayResult {
    pub frames: usize,
    /// The frames as text, unless a page was written.
    pub text: String,
    pub faults: Vec<Fault>,
    pub truncation_warning: Option<Hint>,
}

/// Replays the transcript in `file`, as text or into the page `html`.
pub fn replay_file(file: &Path, html: Option<&Path>) -> Result<ReplayResult> {
    let transcript = Transcript::load(file)?;
    let faults = check::faults(&transcript);
    let frames = frames::of(&transcript, &faults);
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
    Ok(ReplayResult {
        frames: frames.len(),
        text,
        truncation_warning: check::truncation_warning(&transcript),
        faults,
    })
}
