//! The verdict on a coding agent, from its process, its hooks and its screen.

use std::time::Duration;

use super::activity::{LONGEST_STALL, Signs};
use super::{AgentStatus, BoxSign, ProfileSource, Screen, Source, State};
use crate::journal::{Activity, AgentReport, Event};
use crate::status::{Prompt, PromptKind};

/// How long input from `send` may take to close a dialog.
const KEY_IN_FLIGHT: Duration = Duration::from_millis(400);
/// The silence that ends a redraw.
const REDRAW_SILENCE: Duration = Duration::from_millis(500);
/// How long after a report a redraw is waited for.
const REDRAW_TIMEOUT: Duration = Duration::from_secs(3);

/// An agent, as of one observation.
#[derive(Clone, Debug)]
pub struct AgentObservation {
    /// Hooks may name an agent whose screens we cannot read.
    pub name: Option<String>,
    /// `None` if nothing proves what it is doing.
    pub status: Option<AgentStatus>,
    /// Nothing proves it, but it has printed lately and its screen would not show work.
    pub may_be_working: bool,
    /// Its state agrees with `status`.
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
            evidence: vec![basis.into()],
            options: Vec::new(),
        })
    }
}

/// What is known of the coding agent in a pane.
#[derive(Clone, Debug, Default)]
pub struct AgentEvidence {
    /// The agent whose process is in the foreground, if we know its kind.
    pub process: Option<&'static ProfileSource>,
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
        let report = self.report.as_ref().map(|(report, _)| report);
        let status = self.status();
        let has_ended_turn = status.is_some_and(|status| {
            (status.activity, status.source) == (Activity::Idle, Source::Hook)
        });
        let is_unanswered = |at| self.sent.as_ref().is_none_or(|(sent, _)| sent.ts < at);
        let turn = report.and_then(|report| report.turn.as_ref());
        let turn = turn.filter(|turn| has_ended_turn && is_unanswered(turn.at));
        let process = self.process.map(|source| source.name.as_str());
        let known = process.or(self.screen.agent.map(|agent| agent.name));
        AgentObservation {
            name: known.map(Into::into).or_else(|| report?.agent.clone()),
            status,
            may_be_working: status.is_none()
                && self.screen.sign == Some(BoxSign::Unsure)
                && self.quiet < LONGEST_STALL,
            screen: self.screen_with(status),
            reply: turn.and_then(|turn| turn.reply.clone()),
        }
    }

    fn status(&self) -> Option<AgentStatus> {
        let (screen, sent) = (&self.screen, self.sent.as_ref());
        // Text that shows in the box has started nothing.
        let sent = sent.filter(|(sent, _)| !(sent.text == "text" && screen.has_draft()));
        let report = self.report.as_ref();
        let signs = Signs {
            screen,
            has_profile: self.process.is_some(),
            report: report.map(|(report, age)| (report.activity(), *age)),
            reports_starts: report.is_some_and(|(report, _)| report.reports_starts),
            quiet: self.quiet,
            given: sent.map_or(Duration::MAX, |(_, age)| *age),
            was_entered: sent.is_some_and(|(sent, _)| sent.text.contains("enter")),
        };
        // A key is still on its way to this dialog, so the dialog is not a new question.
        let is_in_flight = sent.is_some_and(|(sent, age)| !sent.checked && *age < KEY_IN_FLIGHT);
        // A hook runs just before the screen that it announces is drawn, and the caller needs that screen.
        let is_redrawing = self.process.is_some()
            && (screen.state, screen.sign) == (State::Unknown, None)
            && self.quiet < REDRAW_SILENCE
            && signs.report.is_some_and(|(_, age)| age < REDRAW_TIMEOUT);
        let working = |source| AgentStatus {
            activity: Activity::Working,
            source,
        };
        let is_asking =
            |status: AgentStatus| status.activity == Activity::Blocked && screen.agent.is_some();
        match signs.status() {
            _ if is_redrawing => Some(working(Source::Hook)),
            Some(status) if is_in_flight && is_asking(status) => Some(working(Source::Screen)),
            status => status,
        }
    }

    /// The screen, corrected by what the hooks add to it.
    fn screen_with(&self, status: Option<AgentStatus>) -> Screen {
        let mut screen = self.screen.clone();
        let report = self.report.as_ref().map(|(report, _)| report);
        let whole = report.and_then(|report| report.subject.as_deref());
        if let Some((dialog, whole)) = screen.dialog.as_mut().zip(whole) {
            dialog.complete_subject(whole);
        }
        let is_reported = status.is_some_and(|status| status.source == Source::Hook);
        let (state, reason) = match status.map(|status| status.activity) {
            Some(Activity::Idle) => (State::Idle, "a hook says that the turn has ended"),
            Some(_) if is_reported => (State::Working, "a hook says that the agent works"),
            Some(_) => (
                State::Working,
                "the agent has only just been given input or stopped",
            ),
            None => (
                State::Unknown,
                "a hook reported work, and nothing shows its end",
            ),
        };
        if screen.has_free_box() && screen.state != state {
            (screen.state, screen.reason) = (state, reason);
        }
        screen.background |=
            screen.state == State::Working && report.is_some_and(|report| report.background);
        screen
    }
}
