//! `transcript record`, `check` and `replay`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::commands::{Call, Printed, Request};
use crate::core::Context;
use crate::model::{Error, ErrorKind, Hint, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::text::counted;
use crate::transcript::{Fault, Findings, ScenarioRunner, check_file, replay_file};

/// A reply lists at most this many faults, since one bad state is usually repeated in later steps.
const MAX_FAULTS: usize = 20;

/// Make a scenario's calls in a private tmux, and save each with the state that it left
///
/// The commands run as you, with a home and a directory of their own. Nothing is written unless
/// the transcript is consistent and free of your paths and names.
#[derive(Debug, clap::Args)]
pub struct RecordTranscript {
    /// A JSON file with a prompt and steps, each a tool with its arguments and a caption
    pub scenario: PathBuf,
    /// Where to write the transcript
    #[arg(long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub runner: ScenarioRunner,
    /// A user name, host name or path of yours that may appear; repeats
    #[arg(long, value_name = "TEXT")]
    pub allow: Vec<String>,
}

/// Check that a transcript is consistent
#[derive(Debug, clap::Args)]
pub struct CheckTranscript {
    /// The transcript
    pub file: PathBuf,
    /// Also make its calls again, which runs its commands as you, and compare
    #[arg(long)]
    pub rerun: bool,
    #[command(flatten)]
    pub runner: ScenarioRunner,
}

/// Show a transcript frame by frame: the state before the first call, and after each
#[derive(Debug, clap::Args)]
pub struct ReplayTranscript {
    /// The transcript
    pub file: PathBuf,
    /// Write a self-contained page that plays the frames, in place of printing them
    #[arg(long, value_name = "PAGE")]
    pub html: Option<PathBuf>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct TranscriptReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    transcript: Option<TranscriptInfo>,
    /// What is wrong with the transcript: the first 20.
    faults: Vec<Fault>,
    #[serde(skip)]
    summary: String,
}

/// The transcript that was recorded or checked.
#[derive(Serialize, JsonSchema)]
struct TranscriptInfo {
    path: String,
    steps: usize,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct ReplayReply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    output: String,
    /// How many frames the transcript has.
    frames: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    faults: Vec<Fault>,
}

impl Body for TranscriptReply {
    fn plain(&self) -> Plain<'_> {
        Plain::summary(&self.summary)
    }
}

impl Body for ReplayReply {
    fn plain(&self) -> Plain<'_> {
        let frames = counted(self.frames, "frame");
        let page = self.path.as_ref().map(|path| format!("{path}: {frames}"));
        Plain {
            output: &self.output,
            ..Plain::summary(page.unwrap_or_default())
        }
    }
}

impl Request for RecordTranscript {
    type Body = TranscriptReply;

    fn execute(self, context: &Context) -> Result<Reply<TranscriptReply>> {
        let runner = self.runner;
        let recorded = runner.record_file(context, &self.scenario, &self.output, &self.allow)?;
        let mut body = TranscriptReply {
            faults: recorded.faults,
            ..TranscriptReply::default()
        };
        if let Some(error) = invalid("nothing was written", &mut body.faults) {
            let hint = r#"correct the scenario; a step that should fail says so with "expect": {"error": "…"} or {"exitCode": 1}"#;
            return Ok(Reply::failed(error.with_hint(hint), body));
        }
        let (path, steps) = (self.output.to_string_lossy().into_owned(), recorded.steps);
        let replay = context.hints.command(["transcript", "replay", &path]);
        let warning = "the leak guard cannot read images: look at them before you publish it";
        body.summary = format!("{path}: {}", counted(steps, "call"));
        body.transcript = Some(TranscriptInfo { path, steps });
        Ok(Reply::new(Status::Created, body)
            .with_next(recorded.has_images.then(|| warning.into()))
            .with_next([replay.example("--html page.html")]))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        Ok(self.execute(&call.interruptible()?)?.into())
    }
}

impl Request for CheckTranscript {
    type Body = TranscriptReply;

    fn execute(self, context: &Context) -> Result<Reply<TranscriptReply>> {
        let runner = self.runner;
        if !self.rerun && (runner.server.is_some() || runner.timeout.is_some()) {
            return Err(Error::usage("--server and --timeout go with --rerun"));
        }
        let (checked, differences) =
            check_file(context, &self.file, self.rerun.then_some(&runner))?;
        let warning = truncation_warning(&checked);
        let (path, steps) = (self.file.to_string_lossy().into_owned(), checked.steps);
        let (mut faults, verdict) = match checked.faults.is_empty() {
            true => (differences, "differs from a fresh recording"),
            false => (checked.faults, "is inconsistent"),
        };
        let error = invalid(&format!("{path} {verdict}"), &mut faults);
        let mut summary = format!("{path}: {}, consistent", counted(steps, "call"));
        summary.extend(checked.is_live.then_some(" as far as its states go"));
        summary.extend(self.rerun.then_some(", and the same when run again"));
        let mut body = TranscriptReply {
            transcript: Some(TranscriptInfo { path, steps }),
            faults,
            summary: String::new(),
        };
        if let Some(error) = error {
            return Ok(Reply::failed(error, body));
        }
        body.summary = summary;
        Ok(Reply::new(Status::Ok, body).with_next(warning))
    }

    fn run_from_shell(self, call: &Call<'_>) -> Result<Printed> {
        Ok(self.execute(&call.interruptible()?)?.into())
    }
}

impl Request for ReplayTranscript {
    type Body = ReplayReply;

    fn execute(self, _: &Context) -> Result<Reply<ReplayReply>> {
        let (replayed, output) = replay_file(&self.file, self.html.as_deref())?;
        let warning = truncation_warning(&replayed);
        let path = self.html.map(|path| path.to_string_lossy().into());
        let mut body = ReplayReply {
            output,
            frames: replayed.steps + 1,
            path,
            faults: replayed.faults,
        };
        let verdict = format!("{} is inconsistent", self.file.display());
        Ok(match invalid(&verdict, &mut body.faults) {
            Some(error) => Reply::failed(error, body),
            None => Reply::new(Status::Ok, body).with_next(warning),
        })
    }
}

fn truncation_warning(findings: &Findings) -> Option<Hint> {
    let warning = "the file ends in the middle of a call, which is left out";
    findings.is_cut_short.then(|| warning.into())
}

/// The error for a transcript with faults, which starts with `verdict`. Keeps only the first faults.
fn invalid(verdict: &str, faults: &mut Vec<Fault>) -> Option<Error> {
    let count = faults.len();
    faults.truncate(MAX_FAULTS);
    let mut message = format!("{verdict}: {}", counted(count, "fault"));
    message.extend(faults.iter().map(|fault| format!("\n  {fault}")));
    if count > MAX_FAULTS {
        message.push_str(&format!("\n  and {} more", count - MAX_FAULTS));
    }
    let hint = "record it again: pairmux transcript record SCENARIO --output FILE";
    (count > 0).then(|| Error::new(ErrorKind::Invalid, message).with_hint(hint))
}
