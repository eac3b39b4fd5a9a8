//! Deciding when a condition of `--on` holds, from the states that panes pass through.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// Doc comments on the variants would turn clap's one-line help into a list.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum On {
    NeedsInput,
    Running,
    Idle,
    Completed,
    Attention,
    Text,
}

impl fmt::Display for On {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkState {
    /// A new shell is in its start-up files, which is not work that anyone waits for.
    Starting,
    Running,
    Asking,
    /// A coding agent has ended its turn: it has finished, and it waits for input.
    BetweenTurns,
    Idle,
    Ended,
}

/// Whether a pane that finishes matches at once, or only when no other is still working.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Together,
    Separately,
}

pub struct Trigger {
    pub on: On,
    finish: Finish,
    states: BTreeMap<String, WorkState>,
    /// The panes that have been busy, and have not yet been reported as finished.
    worked: BTreeSet<String>,
    /// The panes that have already matched in their current state.
    announced: BTreeSet<String>,
}

impl Trigger {
    pub fn new(on: On, finish: Finish) -> Self {
        Self {
            on,
            finish,
            states: BTreeMap::new(),
            worked: BTreeSet::new(),
            announced: BTreeSet::new(),
        }
    }

    /// Whether the condition is about work that ends.
    pub fn awaits_end(&self) -> bool {
        matches!(self.on, On::Completed | On::Attention)
    }

    /// Takes every pane so far to have done some work before we watched it.
    pub fn assume_busy(&mut self) {
        self.worked.extend(self.states.keys().cloned());
    }

    pub fn record(&mut self, path: &str, state: WorkState) {
        if self.states.insert(path.into(), state) != Some(state) {
            self.announced.remove(path);
        }
        if self.awaits_end() && matches!(state, WorkState::Running | WorkState::Asking) {
            self.worked.insert(path.into());
        }
    }

    /// Forgets a pane that was removed, unless a match has yet to report it. Returns whether it
    /// did.
    pub fn forget(&mut self, path: &str) -> bool {
        !self.worked.contains(path) && self.states.remove(path).is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.states
            .values()
            .any(|state| matches!(state, WorkState::Running | WorkState::Asking))
    }

    /// The panes that match now and did not before.
    pub fn take_matches(&mut self) -> Vec<String> {
        use WorkState::{Asking, BetweenTurns, Ended, Idle, Running};
        let wanted: &[WorkState] = match self.on {
            On::NeedsInput | On::Attention => &[Asking, BetweenTurns],
            On::Running => &[Running],
            On::Idle => &[Idle],
            On::Completed | On::Text => &[],
        };
        let mut matches = BTreeSet::new();
        for (path, state) in &self.states {
            if wanted.contains(state) && self.announced.insert(path.clone()) {
                matches.insert(path.clone());
            }
        }
        let is_over =
            |path: &String| matches!(self.states.get(path), Some(Idle | BetweenTurns | Ended));
        if self.finish == Finish::Separately || !self.is_busy() {
            let finished = self.worked.extract_if(.., is_over);
            matches.extend(finished.filter(|path| !self.announced.contains(path)));
        }
        matches.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::WorkState::*;
    use super::*;

    /// The matches after each step, with `-` for none.
    fn verdicts(on: On, finish: Finish, steps: &[(&str, WorkState)]) -> String {
        let mut trigger = Trigger::new(on, finish);
        let step = |(path, state): &(&str, WorkState)| {
            trigger.record(path, *state);
            Some(trigger.take_matches().join("+"))
                .filter(|all| !all.is_empty())
                .unwrap_or("-".into())
        };
        Vec::from_iter(steps.iter().map(step)).join(" ")
    }

    const STEPS: [(&str, WorkState); 7] = [
        ("a", Idle),
        ("a", Running),
        ("b", Running),
        ("b", Asking),
        ("b", Running),
        ("b", Idle),
        ("a", Ended),
    ];

    #[test]
    fn each_condition_matches_at_its_own_moments() {
        for (on, finish, expected) in [
            (On::NeedsInput, Finish::Together, "- - - b - - -"),
            (On::Running, Finish::Together, "- a b - b - -"),
            (On::Idle, Finish::Together, "a - - - - b -"),
            (On::Completed, Finish::Together, "- - - - - - a+b"),
            (On::Attention, Finish::Together, "- - - b - - a+b"),
            (On::Attention, Finish::Separately, "- - - b - b a"),
        ] {
            assert_eq!(verdicts(on, finish, &STEPS), expected, "{on}");
        }
    }

    #[test]
    fn a_shell_that_starts_has_completed_nothing() {
        let steps = [("a", Starting), ("a", Idle)];
        assert_eq!(verdicts(On::Completed, Finish::Together, &steps), "- -");
    }

    #[test]
    fn an_agent_that_ends_its_turn_matches_once() {
        let steps = [
            ("a", Running),
            ("b", Running),
            ("a", BetweenTurns),
            ("a", BetweenTurns),
            ("b", Idle),
        ];
        assert_eq!(
            verdicts(On::Completed, Finish::Together, &steps),
            "- - - - a+b"
        );
        assert_eq!(
            verdicts(On::Attention, Finish::Together, &steps),
            "- - a - b"
        );
    }
}
