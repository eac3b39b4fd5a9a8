//! Weighing a hook's report against the screen.
//!
//! No hook follows an interrupt or a refused dialog, so a screen can overrule a report of work. It
//! does so only by showing that the turn has ended: a missing spinner proves nothing.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::{BoxSign, Screen, State};
use crate::journal::Activity;

/// How long an agent may still look idle after it was given input.
const REACTION: Duration = Duration::from_millis(700);
/// How long the hook that starts a turn may take to run, and a screen to follow a hook.
const HOOK_LAG: Duration = Duration::from_secs(3);
/// How long a report of work, and the silence since, must last before the screen overrules it. The
/// hook that ends the turn may be on its way.
const OVERRULE: Duration = Duration::from_secs(1);
/// After this much silence with no sign either way, an agent is no longer presumed to work.
pub(super) const LONGEST_STALL: Duration = Duration::from_secs(30);

/// What a status rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Hook,
    Screen,
    Kernel,
}

/// What an agent is doing, and how we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentStatus {
    pub activity: Activity,
    pub source: Source,
}

/// What is known of a pane that has an agent in it.
pub(super) struct Signs<'a> {
    pub screen: &'a Screen,
    /// The process has a profile, so a screen that we cannot read is unusual.
    pub has_profile: bool,
    /// The latest report, and its age.
    pub report: Option<(Activity, Duration)>,
    /// Its hooks report the start of each turn, and not only the end.
    pub reports_starts: bool,
    /// The time since it printed anything.
    pub quiet: Duration,
    /// The time since we gave it input.
    pub given: Duration,
    /// That input had an Enter.
    pub was_entered: bool,
}

impl Signs<'_> {
    /// `None` if neither a report nor the screen proves anything.
    pub fn status(&self) -> Option<AgentStatus> {
        let activity = match (self.screen.state, self.screen.sign) {
            (State::Dialog, _) => Activity::Blocked,
            (State::Working, _) => Activity::Working,
            (_, Some(sign)) => self.with_free_box(sign)?,
            (_, None) => self.with_unknown_screen()?,
        };
        let is_reported = self.report.is_some_and(|(reported, age)| {
            // Some agents report only the end of a turn, and not of one that was interrupted.
            let is_outdated = reported == Activity::Idle && age > self.given;
            reported == activity && !(is_outdated && self.screen.state == State::Idle)
        });
        let source = if is_reported {
            Source::Hook
        } else {
            Source::Screen
        };
        Some(AgentStatus { activity, source })
    }

    /// Whether nothing has happened in the pane since a report of this age.
    fn is_latest(&self, age: Duration) -> bool {
        age < self.given && age.saturating_sub(self.quiet) < HOOK_LAG
    }

    fn with_unknown_screen(&self) -> Option<Activity> {
        match self.report? {
            (Activity::Idle, _) if self.screen.agent.is_some() => None,
            (Activity::Idle, age) if self.has_profile && !self.is_latest(age) => None,
            (reported, _) => Some(reported),
        }
    }

    fn with_free_box(&self, sign: BoxSign) -> Option<Activity> {
        let idle_if = |holds| {
            Some(if holds {
                Activity::Idle
            } else {
                Activity::Working
            })
        };
        let Some((reported, age)) = self.report else {
            return idle_if(self.given >= REACTION).filter(|_| sign != BoxSign::Unsure);
        };
        let still = age.min(self.quiet);
        match (reported, sign) {
            (Activity::Idle, _) if self.is_latest(age) => Some(Activity::Idle),
            (Activity::Idle, BoxSign::Unsure) if self.reports_starts => {
                // If no hook followed an Enter, the hooks may have stopped reaching us.
                let is_unreported = self.was_entered && self.given < age;
                idle_if(age < self.given || self.given >= HOOK_LAG)
                    .filter(|_| !is_unreported || self.given < HOOK_LAG)
            }
            (Activity::Idle, BoxSign::Unsure) => None,
            (Activity::Idle, _) if self.reports_starts => idle_if(self.given >= REACTION),
            (Activity::Idle, _) => {
                idle_if(self.quiet.min(self.given) >= OVERRULE || self.given >= HOOK_LAG)
            }
            (Activity::Working, BoxSign::ProbablyIdle) if still >= LONGEST_STALL => None,
            (Activity::Working, BoxSign::ProbablyIdle | BoxSign::Unsure) => Some(Activity::Working),
            // The box shows that the dialog was answered, but not what followed.
            (_, BoxSign::Unsure) if age.min(self.given) >= OVERRULE => None,
            _ => idle_if(still.min(self.given) >= OVERRULE),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Activity::{Blocked, Idle, Working};

    const LONG: u64 = 99_000;

    #[test]
    fn idle_needs_positive_evidence() {
        let (ended, bare) = (Some(BoxSign::Idle), Some(BoxSign::ProbablyIdle));
        let unsure = Some(BoxSign::Unsure);
        // The sign, the report and its age, whether starts are reported, quiet, given, the verdict.
        #[rustfmt::skip]
        let cases = [
            ("an interrupt, just now", ended, Some((Working, 5000)), true, 100, 5000, Some(Working)),
            ("an interrupt", ended, Some((Working, 5000)), true, 1500, 5000, Some(Idle)),
            ("a missing spinner", bare, Some((Working, 20_000)), true, 19_000, LONG, Some(Working)),
            ("one that stays missing", bare, Some((Working, LONG)), true, LONG, LONG, None),
            ("a stall in vim mode", unsure, Some((Working, LONG)), true, LONG, LONG, Some(Working)),
            ("the same without hooks", unsure, None, false, LONG, LONG, None),
            ("its end", unsure, Some((Idle, 20)), true, 0, 5000, Some(Idle)),
            ("a message on its way", ended, Some((Idle, 5000)), true, 0, 100, Some(Working)),
            ("one that may be hidden", unsure, Some((Idle, 5000)), true, 2000, 2000, Some(Working)),
            ("one that no hook reported", unsure, Some((Idle, 9000)), true, 5000, 5000, None),
            ("the end of an earlier turn", unsure, Some((Idle, LONG)), false, 9000, 9000, None),
            ("a refused dialog", bare, Some((Blocked, 5000)), true, 1500, 1500, Some(Idle)),
            ("a dialog that we cannot read", None, Some((Blocked, LONG)), true, 0, 0, Some(Blocked)),
            ("an unknown screen after a turn", None, Some((Idle, 9000)), false, 8500, LONG, Some(Idle)),
            ("the same after a message", None, Some((Idle, 9000)), false, 8500, 8600, None),
            ("the same after a human's", None, Some((Idle, 9000)), false, 2000, LONG, None),
        ];
        let ms = Duration::from_millis;
        for (case, sign, report, reports_starts, quiet, given, expected) in cases {
            let screen = sign.map(|sign| Screen::with_box(sign, String::new(), ""));
            let signs = Signs {
                screen: &screen.unwrap_or_default(),
                has_profile: true,
                report: report.map(|(activity, age)| (activity, ms(age))),
                reports_starts,
                quiet: ms(quiet),
                given: ms(given),
                was_entered: true,
            };
            assert_eq!(signs.status().map(|it| it.activity), expected, "{case}");
        }
    }
}
