//! `transcript record`: makes a scenario's calls in a sandbox, and records tmux's state after each.

mod client;
mod interrupt;
mod placeholder;
mod sandbox;
mod settle;

pub use interrupt::interruptibly;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;
use serde_json::{Value, json};

use self::client::McpClient;
use self::interrupt::pause;
use self::placeholder::Placeholders;
use self::sandbox::Sandbox;
use self::settle::Settled;
use super::check;
use super::file::Destination;
use super::format::{RecordedStep, Transcript};
use super::leak::Guard;
use super::scenario::Scenario;
use crate::core::Context;
use crate::model::{Error, ErrorKind, Result, Span};
use crate::text::abridged;
use crate::transcript::Findings;

/// How often a scenario is tried, each time in a new sandbox, if tmux does not settle.
const ATTEMPTS: usize = 3;
/// Twice the default timeout of `run`, so that a call which times out by itself still gets to
/// reply.
const CALL_TIMEOUT: Span = Span::seconds(120);

// How calls are made. A doc comment would replace the help of the commands that include this.
#[derive(Debug, clap::Args)]
pub struct ScenarioRunner {
    /// The shell command of an MCP server on standard input and output [default: ours, with every tool]
    #[arg(long, value_name = "CMD")]
    pub server: Option<String>,
    /// How long the server may take over one call [default: 2m]
    #[arg(long, value_name = "DURATION")]
    pub timeout: Option<Span>,
}

impl ScenarioRunner {
    /// Records the scenario in the file `path`, and writes nothing if the findings have faults.
    /// `allowed` are names and paths that may appear.
    pub fn record_file(
        &self,
        context: &Context,
        path: &Path,
        output: &Path,
        allowed: &[String],
    ) -> Result<Findings> {
        let owned = path.to_owned();
        let scenario = interruptibly(context, move || Scenario::load(&owned))?;
        let destination = Destination::new(output, path)?;
        let (transcript, sandbox) = self.record(&scenario, context)?;
        let (guard, document) = (Guard::for_caller(&sandbox, allowed), json!(transcript));
        interruptibly(context, move || guard.inspect(&document))?;
        let findings = check::findings(&transcript);
        if findings.faults.is_empty() {
            let text = serde_json::to_string_pretty(&transcript).context("cannot write JSON")?;
            destination.write((text + "\n").as_bytes())?;
        }
        Ok(findings)
    }
    /// Returns the transcript, and the path that its sandbox had.
    pub fn record(&self, scenario: &Scenario, context: &Context) -> Result<(Transcript, PathBuf)> {
        let mut unsettled = String::new();
        for _ in 0..ATTEMPTS {
            let mut sandbox = Sandbox::create()?;
            let attempt = self.attempt(scenario, &mut sandbox, context);
            // A signal to our process group also ends any tmux client. Report the signal, not that.
            pause(context, Duration::ZERO)?;
            match attempt? {
                Ok(transcript) => return Ok((transcript, sandbox.root().into())),
                Err(what) => unsettled = what,
            }
        }
        let message = format!("in {ATTEMPTS} attempts, tmux did not settle {unsettled}");
        Err(Error::new(ErrorKind::Tmux, message)
            .with_hint("have the step wait for its program, or leave it at rest"))
    }

    fn attempt(
        &self,
        scenario: &Scenario,
        sandbox: &mut Sandbox,
        context: &Context,
    ) -> Result<Settled<Transcript>> {
        let tmux_version = sandbox.tmux_version()?;
        let timeout = self.timeout.unwrap_or(CALL_TIMEOUT);
        let mut client = McpClient::start(sandbox, self.server.as_deref(), timeout, context)?;
        let (server, tools) = (client.initialize()?, client.tools()?);
        let mut calls = scenario.steps.iter().enumerate();
        if let Some((number, call)) = calls.find(|(_, call)| !tools.contains_key(&call.tool)) {
            let fault = format!("the server has no tool {:?}", abridged(&call.tool, 80));
            let names = Vec::from_iter(tools.into_keys()).join(", ");
            return Err(scenario
                .fault(&format!("/steps/{number}/tool"), fault)
                .with_hint(format!("its tools are: {names}")));
        }
        let mut placeholders = Placeholders::new(sandbox.aliases());
        let before = match settle::settled(sandbox, context)? {
            Ok(state) => placeholders.state(&state)?,
            Err(what) => return Ok(Err(format!("at the start: {what}"))),
        };
        let mut transcript = Transcript::new(server, tmux_version, before);
        transcript.prompt.clone_from(&scenario.prompt);
        let mut so_far = json!(transcript);
        for (number, call) in scenario.steps.iter().enumerate() {
            let arguments = scenario.arguments(number, &so_far)?;
            let result = client.call(&call.tool, placeholders.live(&arguments), number)?;
            let state = match settle::settled(sandbox, context)? {
                Ok(state) => state,
                Err(what) => return Ok(Err(format!("after /steps/{number}: {what}"))),
            };
            let step = RecordedStep {
                tool: call.tool.clone(),
                caption: call.caption.clone(),
                read_only: tools.get(&call.tool) == Some(&true),
                template: (arguments != call.arguments).then(|| call.arguments.clone()),
                arguments,
                expect: call.expect.clone(),
                tmux: placeholders.state(&state)?,
                ..RecordedStep::default()
            }
            .with_result(placeholders.result(&result));
            let has_failed =
                step.is_error && call.expect.as_ref().is_none_or(|e| e.error.is_none());
            if let Value::Array(steps) = &mut so_far["steps"] {
                steps.push(json!(step));
            }
            transcript.steps.push(step);
            // Later steps would fail too and hide the cause, which the checks report.
            if has_failed {
                break;
            }
        }
        Ok(Ok(transcript))
    }
}
