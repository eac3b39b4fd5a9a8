//! When a condition of `--on` holds. A pure function of the states that terminals pass through.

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
    Resting,
    Idle,
    Ended,
}

/// Whether the end of one's work counts by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Together,
    Separately,
}

pub struct Judge {
    on: On,
    finish: Finish,
    states: BTreeMap<String, WorkState>,
    /// Those that were busy, and whose finishing has not been a match yet.
    worked: BTreeSet<String>,
    /// Those that have been a match in their present state.
    announced: BTreeSet<String>,
}

impl Judge {
    pub fn new(on: On, finish: Finish) -> Self {
        Self {
            on,
            finish,
            states: BTreeMap::new(),
            worked: BTreeSet::new(),
            announced: BTreeSet::new(),
        }
    }

    /// `has_worked` is for work that was not seen.
    pub fn see(&mut self, path: &str, state: WorkState, has_worked: bool) {
        if self.states.insert(path.into(), state) != Some(state) {
            self.announced.remove(path);
        }
        let awaits_end = matches!(self.on, On::Completed | On::Attention);
        if awaits_end && (has_worked || matches!(state, WorkState::Running | WorkState::Asking)) {
            self.worked.insert(path.into());
        }
    }

    /// Drops one that has ended, unless a match is yet to name it. Returns whether it did.
    pub fn forget(&mut self, path: &str) -> bool {
        !self.worked.contains(path) && self.states.remove(path).is_some()
    }

    /// Those that match now and did not before.
    pub fn verdict(&mut self) -> Vec<String> {
        use WorkState::{Asking, Ended, Idle, Resting, Running};
        let wanted: &[WorkState] = match self.on {
            On::NeedsInput | On::Attention => &[Asking, Resting],
            On::Running => &[Running],
            On::Idle => &[Idle],
            On::Completed | On::Text => &[],
        };
        let is_news = |(path, state): &(&String, &WorkState)| {
            wanted.contains(state) && !self.announced.contains(*path)
        };
        let mut matches = BTreeSet::from_iter(
            self.states
                .iter()
                .filter(is_news)
                .map(|(path, _)| path.clone()),
        );
        self.announced.extend(matches.iter().cloned());
        let is_over = |state: &WorkState| matches!(state, Idle | Resting | Ended);
        let has_work = self
            .states
            .values()
            .any(|state| matches!(state, Running | Asking));
        if self.finish == Finish::Separately || !has_work {
            for path in self
                .worked
                .extract_if(.., |path| self.states.get(path).is_some_and(is_over))
            {
                if !self.announced.contains(&path) {
                    matches.insert(path);
                }
            }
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
        let mut judge = Judge::new(on, finish);
        let step = |(path, state): &(&str, WorkState)| {
            judge.see(path, *state, false);
            Some(judge.verdict().join("+"))
                .filter(|all| !all.is_empty())
                .unwrap_or("-".into())
        };
        Vec::from_iter(steps.iter().map(step)).join(" ")
    }

    const SHIFT: [(&str, WorkState); 7] = [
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
            assert_eq!(verdicts(on, finish, &SHIFT), expected, "{on}");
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
            ("a", Resting),
            ("a", Resting),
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
