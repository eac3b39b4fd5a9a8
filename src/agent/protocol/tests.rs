//! The protocol's promises, over seeded schedules.

use std::collections::BTreeMap;
use std::time::Duration;

use super::simulation::{Doing, Menu, OPTIONS, World};
use super::*;
use crate::agent::{Message, Pick, TurnOutcome};

const SEEDS: u64 = 2000;
const TEXT: &str = "yes 1\nand more";
const DRAFT: &str = "half\n\ntyped";

/// A world in which a human and a freeze may each get in the way.
fn world(seed: u64) -> World {
    let mut world = World::new(seed);
    world.meddling = [0, 600, 3000][world.below(3) as usize];
    if world.below(5) == 0 {
        world.freezes_at = 200 + world.below(2000);
    }
    world
}

fn outcome<T>(result: &Result<T, Halt>) -> &'static str {
    match result {
        Ok(_) => "done",
        Err(Halt::Refused(refusal)) if refusal.is_committed => "unconfirmed",
        Err(Halt::Refused(_)) => "refused",
        Err(Halt::Failed(error)) => panic!("{error}"),
    }
}

fn tell(world: &mut World, may_clear: bool, timeout: u64) -> &'static str {
    world.draw();
    let message = Message::new(TEXT.as_bytes(), false).unwrap();
    let deadline = world.now() + Duration::from_millis(timeout);
    outcome(&deliver(
        world,
        &Submission {
            message: &message,
            may_clear,
            is_first: false,
            deadline,
        },
    ))
}

#[test]
fn a_message_arrives_once_and_intact_or_not_at_all_and_answers_nothing() {
    let mut counts = BTreeMap::new();
    for seed in 0..SEEDS {
        let mut world = world(seed);
        match world.below(4) {
            0 => world.start_turn(),
            1 => world.ask(),
            _ => {}
        }
        let (has_draft, may_clear) = (world.below(3) == 0, world.below(2) == 0);
        world.draft = if has_draft { DRAFT } else { "" }.into();
        let timeout = world.below(6000);
        let outcome = tell(&mut world, may_clear, timeout);
        *counts.entry(outcome).or_insert(0) += 1;
        assert_eq!(world.chosen, [], "seed {seed}");
        match outcome {
            "done" => assert_eq!(world.submitted, [TEXT], "seed {seed}"),
            "refused" => assert!(world.submitted.is_empty(), "seed {seed}"),
            _ => assert!(
                world.submitted.is_empty() || world.submitted == [TEXT],
                "seed {seed}"
            ),
        }
        if has_draft && !may_clear {
            assert_eq!(
                (world.keys, world.draft.as_str()),
                (0, DRAFT),
                "seed {seed}"
            );
        }
        assert!(
            !world.is_claimed && world.clock < timeout + 16_000,
            "seed {seed}"
        );
    }
    assert!(
        counts.len() == 3 && counts["done"] > SEEDS / 5,
        "{counts:?}"
    );
}

#[test]
fn an_undisturbed_agent_always_gets_its_message() {
    for seed in 0..SEEDS / 4 {
        let mut world = World::new(seed);
        world.doing = Doing::Working {
            until: world.below(3000),
            then_asks: false,
        };
        world.draft = DRAFT.into();
        assert_eq!(tell(&mut world, true, 60_000), "done", "seed {seed}");
        assert_eq!(world.submitted, [TEXT], "seed {seed}");
    }
}

#[test]
fn an_answer_reaches_the_option_that_was_meant_or_none() {
    let mut counts = BTreeMap::new();
    for seed in 0..SEEDS {
        let mut world = world(seed);
        world.menu = [Menu::Digits, Menu::Trust, Menu::Arrows][world.below(3) as usize];
        world.ask();
        world.draw();
        let fingerprint = world.screen().dialog.unwrap().fingerprint;
        let (pick, index) = match (world.menu, world.below(OPTIONS as u64)) {
            (Menu::Trust, _) => (Pick::Trust, 1),
            (_, index) => (Pick::Number(index as u32 + 1), index as usize),
        };
        let deciding = world.below(2) * world.below(1500);
        world.advance(deciding);
        let outcome = outcome(&choose(&mut world, &pick, Some(&fingerprint)));
        *counts.entry(outcome).or_insert(0) += 1;
        assert!(
            world.chosen.is_empty() || world.chosen == [(1, index)],
            "seed {seed}"
        );
        assert!(
            outcome != "refused" || world.chosen.is_empty(),
            "seed {seed}"
        );
        // A human's answer just before ours looks the same as ours.
        if world.meddling == 0 {
            assert!(outcome != "done" || world.chosen.len() == 1, "seed {seed}");
            assert!(
                outcome == "done" || world.freezes_at != u64::MAX,
                "seed {seed}"
            );
        }
        assert!(
            world.submitted.is_empty() && !world.is_claimed,
            "seed {seed}"
        );
    }
    assert!(
        counts.len() == 3 && counts["done"] > SEEDS / 5,
        "{counts:?}"
    );
}

#[test]
fn following_a_turn_ends_as_the_turn_does() {
    for seed in 0..SEEDS / 4 {
        let mut world = World::new(seed);
        world.start_turn();
        world.draw();
        let deadline = world.now() + Duration::from_secs(60);
        let (ending, _) = await_turn_end(&mut world, deadline).unwrap();
        let expected = if world.doing == Doing::Idle {
            TurnOutcome::Finished
        } else {
            TurnOutcome::Asking
        };
        assert!(!matches!(world.doing, Doing::Working { .. }), "seed {seed}");
        assert_eq!((ending, world.keys), (expected, 0), "seed {seed}");
    }
}
