//! Weighing a hook's report against the screen.
//!
//! No hook follows an interrupt or a refused dialog, so a known screen can overrule a report. But
//! an agent looks idle for a moment around each turn, so that takes some time to count.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Screen, State};
use crate::journal::Activity;

/// How long an agent may still look idle after it was given something.
const REACTION: Duration = Duration::from_millis(700);
/// How long a report of work, and the silence since, must last before an idle box overrules it.
/// The hook that ends the turn may be on its way.
const OVERRULE: Duration = Duration::from_secs(1);
/// The silence that shows an agent to be idle when a draft hides its sign of work.
const HIDDEN_WORK: Duration = Duration::from_secs(3);

/// What a status rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Hook,
    Screen,
    Kernel,
}

/// What is known of a terminal that has an agent in it.
pub struct Signs<'a> {
    pub screen: &'a Screen,
    /// The latest report, and its age.
    pub report: Option<(Activity, Duration)>,
    /// The time since it printed anything.
    pub quiet: Duration,
    /// The time since we typed into it.
    pub given: Duration,
}

/// What an agent is doing, and how we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentStatus {
    pub activity: Activity,
    pub source: Source,
}

impl Signs<'_> {
    /// `None` if neither a report nor the screen says.
    pub fn status(&self) -> Option<AgentStatus> {
        let report = self
            .report
            .filter(|(activity, _)| *activity != Activity::Gone);
        let reported = report.map(|(activity, _)| activity);
        let activity = match self.screen.state {
            State::Unknown => reported?,
            State::Working => Activity::Working,
            State::Dialog => Activity::Blocked,
            State::Idle if self.is_really_idle(report) => Activity::Idle,
            State::Idle => Activity::Working,
        };
        // Some agents report only the end of a turn, and not of one that was interrupted.
        let is_outdated = self.screen.state == State::Idle
            && report.is_some_and(|(said, age)| said == Activity::Idle && age > self.given);
        let source = if reported == Some(activity) && !is_outdated {
            Source::Hook
        } else {
            Source::Screen
        };
        Some(AgentStatus { activity, source })
    }

    fn is_really_idle(&self, report: Option<(Activity, Duration)>) -> bool {
        let may_hide =
            self.screen.has_draft() && self.screen.agent.is_some_and(|a| a.draft_hides_work);
        match report {
            Some((Activity::Idle, age)) => age < self.given || self.given >= REACTION,
            _ if may_hide && self.quiet < HIDDEN_WORK => false,
            Some((_, age)) => age.min(self.quiet) >= OVERRULE,
            None => self.given >= REACTION,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Activity::{Blocked, Gone, Idle, Working};

    fn status(
        screen: &Screen,
        report: Option<(Activity, u64)>,
        quiet: u64,
        given: u64,
    ) -> Option<(Activity, Source)> {
        let ms = Duration::from_millis;
        let report = report.map(|(activity, age)| (activity, ms(age)));
        let signs = Signs {
            screen,
            report,
            quiet: ms(quiet),
            given: ms(given),
        };
        signs.status().map(|found| (found.activity, found.source))
    }

    #[test]
    fn a_report_stands_while_the_screen_is_unknown() {
        let screen = Screen::default();
        assert_eq!(
            status(&screen, Some((Blocked, 9999)), 0, 0),
            Some((Blocked, Source::Hook))
        );
        assert_eq!(status(&screen, Some((Gone, 0)), 0, 0), None);
    }

    #[test]
    fn an_interrupt_is_seen_once_the_box_has_stood_still() {
        let screen = Screen::idle(String::new());
        assert_eq!(
            status(&screen, Some((Working, 5000)), 100, 5000),
            Some((Working, Source::Hook))
        );
        assert_eq!(
            status(&screen, Some((Working, 5000)), 1500, 5000),
            Some((Idle, Source::Screen))
        );
    }

    #[test]
    fn the_end_of_the_last_turn_is_not_the_end_of_this_one() {
        let screen = Screen::idle(String::new());
        assert_eq!(
            status(&screen, Some((Idle, 5000)), 0, 100).unwrap().0,
            Working
        );
        assert_eq!(
            status(&screen, Some((Idle, 20)), 0, 100),
            Some((Idle, Source::Hook))
        );
    }

    #[test]
    fn a_draft_that_may_hide_work_needs_a_longer_silence() {
        let screen = Screen {
            agent: "claude".parse().ok(),
            ..Screen::idle("draft".into())
        };
        assert_eq!(status(&screen, None, 1500, 9000).unwrap().0, Working);
        assert_eq!(status(&screen, None, 3500, 9000).unwrap().0, Idle);
    }
}
