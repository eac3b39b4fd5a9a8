//! A scenario: the calls to make, what each should give, and references to earlier results.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::format::Transcript;
use super::{file, json};
use crate::model::{Error, ErrorKind, Result};
use crate::text::{abridged, one_line};

/// Waiting for tmux to settle makes this many steps take several minutes.
const MAX_STEPS: usize = 1000;
const REFERENCE: &str = "$ref";
const FORMAT_HINT: &str =
    r#"a scenario is {"prompt": "…", "steps": [{"tool": "…", "arguments": {}, "caption": "…"}]}"#;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario")]
pub struct Scenario {
    #[serde(default)]
    pub prompt: String,
    pub steps: Vec<ScenarioStep>,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a step")]
pub struct ScenarioStep {
    pub tool: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    #[serde(default)]
    pub caption: String,
    pub expect: Option<Expect>,
}

/// What a call should give. Unless it says otherwise: no error, and no exit code but 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[serde(expecting = "an object with output, exitCode or error")]
pub struct Expect {
    /// Text that the output holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(alias = "exit_code", skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// The call fails, and its error holds this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Scenario {
    pub fn load(path: &Path) -> Result<Self> {
        let text = file::read(path, ErrorKind::BadArgs)?;
        let scenario = serde_json::from_str(&text).map_err(|fault| {
            Error::bad_args(file::with_position(path, &text, &fault)).with_hint(FORMAT_HINT)
        })?;
        let path = path.into();
        Self { path, ..scenario }.validated()
    }

    /// The scenario from which the transcript at `path` was recorded.
    pub fn of_transcript(transcript: &Transcript, path: &Path) -> Result<Self> {
        let steps = transcript.steps.iter().map(|step| ScenarioStep {
            tool: step.tool.clone(),
            arguments: step.template.as_ref().unwrap_or(&step.arguments).clone(),
            caption: step.caption.clone(),
            expect: step.expect.clone(),
        });
        let scenario = Self {
            prompt: transcript.prompt.clone(),
            steps: steps.collect(),
            path: path.into(),
        };
        scenario.validated()
    }

    /// An error about the JSON pointer `at` in the scenario.
    pub fn fault(&self, at: &str, fault: impl std::fmt::Display) -> Error {
        Error::bad_args(one_line(&format!("{}: {at}: {fault}", self.path.display())))
    }

    /// Checks the number of steps and the references, before any call is made.
    fn validated(self) -> Result<Self> {
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            let fault = format!("there must be from 1 to {MAX_STEPS} steps");
            return Err(self.fault("/steps", fault).with_hint(FORMAT_HINT));
        }
        for number in 0..self.steps.len() {
            self.substituted(number, &|pointer| {
                let step = pointer.strip_prefix("/steps/");
                let step = step.and_then(|rest| rest.split('/').next()?.parse::<usize>().ok());
                match step {
                    _ if !pointer.starts_with('/') => Err("it must start with /".into()),
                    Some(step) if step >= number => Err(format!(
                        "step {step} does not come before this one, which is step {number}"
                    )),
                    _ => Ok(Value::Null),
                }
            })?;
        }
        Ok(self)
    }

    /// The arguments of a step, with each reference replaced from the transcript so far.
    pub fn arguments(&self, number: usize, so_far: &Value) -> Result<Map<String, Value>> {
        self.substituted(number, &|pointer| resolve_pointer(so_far, pointer))
    }

    fn substituted(
        &self,
        number: usize,
        lookup: &ResolvePointer<'_>,
    ) -> Result<Map<String, Value>> {
        let at = format!("/steps/{number}/arguments");
        let arguments = self.steps[number].arguments.clone().into();
        match substitute(&arguments, &at, lookup) {
            Ok(Value::Object(arguments)) => Ok(arguments),
            Ok(_) => Err((at, "the arguments must be an object".into())),
            Err(fault) => Err(fault),
        }
        .map_err(|(at, fault)| {
            self.fault(&at, fault).with_hint(
                r#"steps count from 0, and a reference is like {"$ref": "/steps/0/structuredContent/id"}"#,
            )
        })
    }
}

/// Resolves a JSON pointer, or says why it leads nowhere.
type ResolvePointer<'a> = dyn Fn(&str) -> std::result::Result<Value, String> + 'a;

/// Replaces each reference in `value`. An error is a JSON pointer and a message.
fn substitute(
    value: &Value,
    at: &str,
    lookup: &ResolvePointer<'_>,
) -> std::result::Result<Value, (String, String)> {
    let inner = |step: &str, value| substitute(value, &json::below(at, step), lookup);
    match value {
        Value::Object(members) => match members.get(REFERENCE) {
            Some(Value::String(pointer)) if members.len() == 1 => lookup(pointer).map_err(|why| {
                let pointer = abridged(pointer, 200);
                (at.into(), format!("cannot follow {pointer:?}: {why}"))
            }),
            Some(_) => Err((at.into(), "$ref takes a string, and stands alone".into())),
            None => members
                .iter()
                .map(|(name, value)| Ok((name.clone(), inner(name, value)?)))
                .collect(),
        },
        Value::Array(items) => {
            let items = items.iter().enumerate();
            items.map(|(n, item)| inner(&n.to_string(), item)).collect()
        }
        _ => Ok(value.clone()),
    }
}

/// Resolves a JSON pointer, also into strings that contain JSON, as some servers' results are.
fn resolve_pointer(document: &Value, pointer: &str) -> std::result::Result<Value, String> {
    let (mut here, mut at) = (Cow::Borrowed(document), String::new());
    for step in pointer.split('/').skip(1).map(|step| format!("/{step}")) {
        if let Some(inside) = here.as_str().and_then(json::embedded) {
            here = Cow::Owned(inside);
        }
        let next = match &here {
            Cow::Borrowed(value) => value.pointer(&step).map(Cow::Borrowed),
            Cow::Owned(value) => value.pointer(&step).cloned().map(Cow::Owned),
        };
        here = next.ok_or_else(|| {
            let has = match &*here {
                Value::Object(members) => Vec::from_iter(members.keys().cloned()).join(", "),
                Value::Array(items) => crate::text::counted(items.len(), "item"),
                _ => "no members".into(),
            };
            let parent = if at.is_empty() { "the transcript" } else { &at };
            format!("{parent} has {}", abridged(&has, 300))
        })?;
        at.push_str(&step);
    }
    Ok(here.into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pointer_leads_into_json_in_text_and_says_where_it_ends() {
        let document = json!({"a/b": [{"text": r#"{"id": "%3"}"#}]});
        assert_eq!(
            resolve_pointer(&document, "/a~1b/0/text/id"),
            Ok(json!("%3"))
        );
        assert_eq!(
            resolve_pointer(&document, "/a~1b/1"),
            Err("/a~1b has 1 item".into())
        );
        let lost = resolve_pointer(&document, "/a~1b/0/text/pane");
        assert_eq!(lost, Err("/a~1b/0/text has id".into()));
    }
}
