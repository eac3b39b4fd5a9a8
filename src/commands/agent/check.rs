//! `agent check`: scoring the profiles against labelled captures.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::commands::Request;
use crate::commands::screen::read_capture;
use crate::config;
use crate::core::Context;
use crate::model::{Error, ErrorKind, Result};
use crate::reply::{Body, Plain, Reply, Status};
use crate::status::agent::{Grade, LabelFile, ProfileSource, Screen};

/// Check that the agents' profiles read saved screens as they are labelled
///
/// It fails with E_INVALID if any screen is misread, or a profile has a fault.
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckProfiles {
    /// Holds labels.json, and the output of tmux capture-pane -e -p for each label
    #[arg(value_name = "DIR")]
    pub dir: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct ProfileCheckReply {
    /// How many screens were read as labelled.
    passed: usize,
    failed: usize,
    misreadings: Vec<Misreading>,
}

#[derive(Serialize, JsonSchema)]
struct Misreading {
    file: String,
    grade: Grade,
    difference: String,
}

impl Body for ProfileCheckReply {
    fn plain(&self) -> Plain<'_> {
        let line = |it: &Misreading| {
            let grade = format!("{:?}", it.grade).to_lowercase();
            format!("{grade:6} {}: {}\n", it.file, it.difference)
        };
        let lines = String::from_iter(self.misreadings.iter().map(line));
        Plain {
            summary: format!("{lines}{} passed, {} failed\n", self.passed, self.failed),
            ..Plain::default()
        }
    }
}

impl Request for CheckProfiles {
    type Body = ProfileCheckReply;

    fn execute(self, context: &Context) -> Result<Reply<ProfileCheckReply>> {
        let labels = read_labels(&self.dir.join("labels.json"))?.screens;
        let mut misreadings = Vec::new();
        for (file, label) in &labels {
            let screen = Screen::read(&read_capture(&self.dir.join(file))?);
            misreadings.extend(
                label
                    .difference(&screen)
                    .map(|(grade, difference)| Misreading {
                        file: file.clone(),
                        grade,
                        difference,
                    }),
            );
        }
        let (failed, all) = (misreadings.len(), labels.len());
        let explain = misreadings.first().map(|first| {
            let path = self.dir.join(&first.file);
            let error = Error::new(
                ErrorKind::Invalid,
                format!("{failed} of {all} screens were misread"),
            );
            error.with_hint(context.hints.command([
                "screen",
                "--explain",
                "--file",
                &path.to_string_lossy(),
            ]))
        });
        let fault = ProfileSource::all()
            .into_iter()
            .find_map(|it| it.require().err());
        let fault = fault.map(|error| Error {
            kind: ErrorKind::Invalid,
            ..error
        });
        let body = ProfileCheckReply {
            passed: all - failed,
            failed,
            misreadings,
        };
        Ok(match fault.or(explain) {
            Some(error) => Reply::failed(error, body),
            None => Reply::new(Status::Ok, body),
        })
    }
}

fn read_labels(path: &Path) -> Result<LabelFile> {
    let text = config::read(path).map_err(|error| error.to_string());
    let labels =
        text.and_then(|text| serde_json::from_str::<LabelFile>(&text).map_err(|it| it.to_string()));
    let labels = labels.and_then(|labels| match labels.screens.is_empty() {
        true => Err("it labels no screen".into()),
        false => Ok(labels),
    });
    labels.map_err(|why| {
        Error::bad_args(format!("{}: {why}", path.display())).with_hint(
            r#"write it as {"screens": {"idle.ansi": {"agent": "NAME", "state": "idle"}}}"#,
        )
    })
}
