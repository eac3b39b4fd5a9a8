//! Applying profiles to a capture: first the dialogs, then the rules for the message box.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::capture::{self, ScreenRow};
use super::layout::{MessageBox, dialog_above_box, dialog_ending, main_area};
use super::profile::{Conditions, ProfileRegex, Region, RuleState};
use super::{Agent, BoxSign, ProfileSource, Screen, State};

const UNFAMILIAR: &str = "no known agent's message box or dialog ends the screen";
const REGIONS: [Region; 5] = [
    Region::Above,
    Region::LastBlock,
    Region::Edge,
    Region::Box,
    Region::Footer,
];

/// How a screen was read.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Explanation {
    /// Each thing that was tried, in order. The last one that matched decided.
    pub steps: Vec<ReadingStep>,
    /// The text that the rules were matched against, if a message box was found.
    #[schemars(with = "BTreeMap<String, String>")]
    pub regions: BTreeMap<Region, String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ReadingStep {
    pub agent: &'static str,
    /// Its line in the profile.
    pub line: Option<usize>,
    pub rule: String,
    pub matched: bool,
}

impl Screen {
    /// Reads the output of `capture-pane -e -p`, with whichever profile fits.
    pub fn read(capture: &[u8]) -> Self {
        Self::explain(capture, None).0
    }

    /// The same, with the steps taken. If `process` says whose screen it is, only that profile is
    /// tried.
    pub fn explain(capture: &[u8], process: Option<&'static ProfileSource>) -> (Self, Explanation) {
        let (rows, mut explanation) = (capture::rows(capture), Explanation::default());
        for source in process.map_or_else(ProfileSource::all, |known| vec![known]) {
            let mut reader = match source.load() {
                Ok(agent) => ScreenReader {
                    source,
                    agent,
                    explanation: &mut explanation,
                },
                Err(fault) if process.is_some() => return (Self::unknown(fault), explanation),
                Err(_) => continue,
            };
            if let Some(screen) = reader.read(&rows, process.is_some()) {
                let agent = Some(reader.agent);
                return (Self { agent, ..screen }, explanation);
            }
        }
        (Self::unknown(UNFAMILIAR), explanation)
    }
}

struct ScreenReader<'a> {
    source: &'static ProfileSource,
    agent: Agent,
    explanation: &'a mut Explanation,
}

impl ScreenReader<'_> {
    /// `None` for a screen that is not this agent's, or that no rule covers.
    fn read(&mut self, rows: &[ScreenRow], is_own_process: bool) -> Option<Screen> {
        let profile = self.agent.profile();
        let rows = main_area(rows, profile);
        for dialog in &profile.dialogs {
            let found = dialog_ending(&rows, dialog);
            let rule = format!("dialog, {} frame", word(dialog.frame.get_ref()));
            self.note(Some(dialog.frame.span().start), rule, found.is_some());
            if let Some(found) = found {
                return Some(Screen::asking(found));
            }
        }
        let found = MessageBox::find(&rows, &profile.message_box);
        self.note(None, "box".into(), found.is_some());
        let Some(found) = found else {
            let sign = &profile.message_box.working_without;
            return ProfileRegex::finds(sign, &capture::joined(&rows)).then(|| Screen {
                state: State::Working,
                ..Screen::unknown("a sign of work is shown in place of the message box")
            });
        };
        let regions = BTreeMap::from(REGIONS.map(|region| (region, found.region(region))));
        let matches = |conditions: &'static Conditions| {
            let texts = &regions;
            conditions
                .iter()
                .map(move |(region, pattern)| pattern.is_match(&texts[region]))
        };
        let signs = &profile.message_box.signs;
        let is_own = is_own_process || signs.is_empty() || {
            let has_sign = signs.iter().any(|sign| matches(sign).all(|holds| holds));
            self.note(None, "box signs".into(), has_sign);
            has_sign
        };
        if !is_own {
            return None;
        }
        self.explanation.regions.clone_from(&regions);
        let draft = found.draft(&profile.message_box);
        let mut dialogs = profile.dialogs.iter();
        if let Some(dialog) = dialogs.find_map(|dialog| dialog_above_box(found.above, dialog)) {
            self.note(None, "dialog above the box".into(), true);
            return Some(Screen {
                draft: Some(draft),
                reason: "a dialog stands over a live message box",
                ..Screen::asking(dialog)
            });
        }
        for rule in &profile.rules {
            let holds = matches(&rule.when).all(|holds| holds)
                && !matches(&rule.unless).any(|holds| holds)
                && rule
                    .cursor
                    .is_none_or(|wanted| wanted == found.has_cursor());
            let reason = rule.reason.get_ref().as_str();
            let described = format!("{}: {reason}", word(&rule.state));
            self.note(Some(rule.reason.span().start), described, holds);
            if holds {
                return Some(Screen {
                    is_draft_cut: found.has_lost_top(),
                    ..screen_of(rule.state, draft, reason)
                });
            }
        }
        is_own_process.then(|| Screen::unknown("no rule of the agent's profile matches"))
    }

    fn note(&mut self, offset: Option<usize>, rule: String, matched: bool) {
        self.explanation.steps.push(ReadingStep {
            agent: self.agent.name,
            line: offset.map(|offset| self.source.line_of(offset)),
            rule,
            matched,
        });
    }
}

fn screen_of(state: RuleState, draft: String, reason: &'static str) -> Screen {
    let sign = match state {
        RuleState::Idle => BoxSign::Idle,
        RuleState::ProbablyIdle => BoxSign::ProbablyIdle,
        RuleState::Unsure => BoxSign::Unsure,
        RuleState::Working | RuleState::Background => BoxSign::Working,
        RuleState::Shell | RuleState::Unknown => {
            return Screen {
                shell_draft: (state == RuleState::Shell).then_some(draft),
                ..Screen::unknown(reason)
            };
        }
    };
    Screen {
        background: state == RuleState::Background,
        ..Screen::with_box(sign, draft, reason)
    }
}

/// The word for a value in a profile.
fn word(value: &impl Serialize) -> String {
    let json = serde_json::to_value(value).unwrap_or_default();
    json.as_str().unwrap_or_default().into()
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in &self.steps {
            let verdict = if step.matched { "MATCH" } else { "no" };
            let line = step.line.map(|line| format!(":{line}")).unwrap_or_default();
            writeln!(out, "{verdict:5} {}.toml{line}  {}", step.agent, step.rule)?;
        }
        // The rows above the box are most of the screen, which the caller has.
        for (region, text) in self.regions.iter().filter(|(it, _)| **it != Region::Above) {
            writeln!(out, "{}:", word(region))?;
            text.lines().try_for_each(|row| writeln!(out, "  |{row}"))?;
        }
        Ok(())
    }
}
