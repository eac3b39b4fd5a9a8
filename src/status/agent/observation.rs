//! The verdict on a coding agent, from its process, its hooks and its screen.

use std::time::Duration;

use super::{Agent, AgentStatus, Screen, Signs, Source, State};
use crate::journal::{Activity, AgentReport, Event};
use crate::status::{Prompt, PromptKind};

/// How long input from `send` may take to close a dialog.
const KEY_IN_FLIGHT: Duration = Duration::from_millis(400);
/// The silence that ends a redraw, and the longest after a report that one is waited for.
const REDRAW: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(3));

/// An agent, as of one observation.
#[derive(Clone, Debug)]
pub struct AgentObservation {
    /// Hooks may name an agent whose screens we cannot read.
    pub name: Option<String>,
    pub status: Option<AgentStatus>,
    pub screen: Screen,
    /// What it said at the end of its turn, if nothing has been typed since.
    pub reply: Option<String>,
}

impl AgentObservation {
    pub fn is(&self, activity: Activity) -> bool {
        self.status
            .is_some_and(|status| status.activity == activity)
    }

    /// What it is waiting for, if it is.
    pub fn prompt(&self) -> Option<Prompt> {
        let status = self.status?;
        let name = self.name.as_deref().unwrap_or("the agent");
        let text = match (&self.screen.dialog, status.activity) {
            (Some(dialog), Activity::Blocked) => dialog.question.clone(),
            (None, Activity::Idle) => format!("{name} is waiting for a message"),
            (None, Activity::Blocked) => format!("{name} is waiting for an answer"),
            _ => return None,
        };
        let basis = if status.source == Source::Hook {
            "hook"
        } else {
            "screen"
        };
        Some(Prompt {
            kind: PromptKind::Open,
            text,
            evidence: vec![basis],
        })
    }
}

/// What is known of the coding agent in a pane.
#[derive(Clone, Debug, Default)]
pub struct AgentEvidence {
    /// The agent whose process is in the foreground, if we know its kind.
    pub process: Option<Agent>,
    /// What its hooks said last, and how long ago.
    pub report: Option<(AgentReport, Duration)>,
    pub screen: Screen,
    /// The time since it printed anything.
    pub quiet: Duration,
    /// The last input that we typed, and how long ago.
    pub sent: Option<(Event, Duration)>,
}

impl AgentEvidence {
    pub fn observe(&self) -> AgentObservation {
        let (screen, sent) = (&self.screen, self.sent.as_ref());
        let report = self.report.as_ref().map(|(report, _)| report);
        let signs = Signs {
            screen,
            report: self
                .report
                .as_ref()
                .map(|(report, age)| (report.state, *age)),
            quiet: self.quiet,
            given: sent.map_or(Duration::MAX, |(_, age)| *age),
        };
        // A key is still on its way to this dialog, so the dialog is not a new question.
        let is_in_flight = sent.is_some_and(|(sent, age)| !sent.checked && *age < KEY_IN_FLIGHT);
        // A hook runs just before the screen that it announces is drawn, and the caller needs that screen.
        let is_redrawing = self.process.is_some()
            && screen.state == State::Unknown
            && self.quiet < REDRAW.0
            && signs.report.is_some_and(|(_, age)| age < REDRAW.1);
        let working = |source| AgentStatus {
            activity: Activity::Working,
            source,
        };
        let status = signs.status().map(|status| match status.activity {
            _ if is_redrawing => working(status.source),
            Activity::Blocked if is_in_flight && screen.dialog.is_some() => working(Source::Screen),
            _ => status,
        });
        let has_ended_turn = status
            == Some(AgentStatus {
                activity: Activity::Idle,
                source: Source::Hook,
            });
        let turn = report.and_then(|report| report.turn.as_ref());
        let turn =
            turn.filter(|turn| has_ended_turn && sent.is_none_or(|(sent, _)| sent.ts < turn.at));
        let known = self.process.or(screen.agent).map(|agent| agent.to_string());
        AgentObservation {
            name: known.or_else(|| report?.agent.clone()),
            status,
            screen: screen.clone(),
            reply: turn.and_then(|turn| turn.reply.clone()),
        }
    }
}
