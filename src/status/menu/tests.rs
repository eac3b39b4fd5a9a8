//! The files in `screens` are real programs' screens, as `Tmux::screen` reads them.

use proptest::prelude::*;

use super::{Controls, Likeness, Menu, MenuOption};
use crate::status::{Prompt, PromptKind};
use crate::text::picture::PaneScreen;
use crate::tmux::parse_screen;

fn captured(name: &str) -> PaneScreen {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/status/menu/screens");
    let printed = std::fs::read_to_string(format!("{folder}/{name}.ansi")).unwrap();
    parse_screen(&printed).unwrap().1
}

/// A screen of 40x12. `¦` is the cursor if that shows, and `«` and `»»` enclose inverse video.
fn drawn(text: &str) -> PaneScreen {
    let before = text.split('¦').next().unwrap().replace(['«', '»'], "");
    let (row, line) = before.split('\n').enumerate().last().unwrap();
    let (column, shows) = (line.chars().count(), u8::from(text.contains('¦')));
    let text = text
        .replace('¦', "")
        .replace('«', "\x1b[7m")
        .replace("»»", "\x1b[0m");
    let printed = format!("1 40 12 {column} {row} {shows} 0 0 0 0 0|3.5\n{text}");
    parse_screen(&printed).unwrap().1
}

/// The question and the options on one line. `*` is the selection, and `+` and `-` a checkbox.
fn described(screen: &PaneScreen) -> Option<String> {
    let menu = Menu::read(screen)?;
    let option = |option: &MenuOption| {
        let tick = option.checked.map_or("", |it| if it { "+" } else { "-" });
        let mark = if option.selected { "*" } else { "" };
        format!("{mark}{tick}{}", option.label)
    };
    let options = Vec::from_iter(menu.choices().iter().map(option)).join(", ");
    Some(format!("{} [{options}]", menu.question))
}

#[test]
fn real_menus_are_read() {
    let plain = "Pick a fruit [Apple, *Banana split, Cherry, Cherry pie]";
    let boxes = "Pick a fruit [-Apple, *-Banana split, -Cherry, -Cherry pie]";
    let tagged = "Pick a fruit [-t1 Apple, *-t2 Banana split, -t3 Cherry, -t4 Cherry pie]";
    let upwards = "> [Cherry pie, Cherry, *Banana split, Apple]";
    let ticks_upwards = "Pick a fruit [-Cherry pie, -Cherry, *-Banana split, -Apple]";
    for (name, expected) in [
        ("clack-select", plain),
        ("clack-confirm", "Pick a fruit [Yes, *No]"),
        (
            "clack-groups",
            "Pick a fruit [-A, *-Apple, -Banana split, -B, -Cherry, -Cherry pie]",
        ),
        (
            "inquirer-select",
            "Pick a fruit [Apple, *Banana split, Cherry (disabled), Cherry pie, Last]",
        ),
        ("inquirer-checkbox", boxes),
        ("questionary-checkbox", boxes),
        ("prompts-multiselect", boxes),
        ("fzf-preview", upwards),
        ("fzf-no-colour", upwards),
        ("fzf-multi", ticks_upwards),
        ("fzf-0.73", ticks_upwards),
        ("whiptail-radio", tagged),
        ("whiptail-large-buttons", "Eat it? [Yes, *No]"),
        ("whiptail-input", "Name? []"),
        ("dialog-checklist", tagged),
        ("dialog-yesno", "Eat it? [Yes, *No]"),
    ] {
        assert_eq!(
            described(&captured(name)).as_deref(),
            Some(expected),
            "{name}"
        );
    }
}

#[test]
fn a_list_is_whole_only_if_something_shows_it() {
    let menu = |name| Menu::read(&captured(name)).unwrap();
    for name in ["clack-long", "fzf-border", "whiptail-long", "dialog-long"] {
        let menu = menu(name);
        assert!(!menu.is_whole, "{name}");
        assert!(
            menu.options[menu.selected().unwrap()]
                .label
                .ends_with("item 2"),
            "{name}"
        );
    }
    assert!(!menu("inquirer-select").is_whole);
    for name in [
        "clack-select",
        "fzf-multi",
        "whiptail-radio",
        "dialog-checklist",
    ] {
        assert!(menu(name).is_whole, "{name}");
    }
    assert_eq!(menu("whiptail-radio").controls, Controls::RadioList);
}

#[test]
fn home_made_menus_are_read() {
    for (screen, expected) in [
        ("Which?\n  one\n> two\n¦", "Which? [one, *two]"),
        ("Pick:\n«one»»\ntwo", "Pick: [*one, two]"),
        (
            "«Title»»\n\n  [x] one\n  «[ ] 二つ»»",
            "Title [+one, *-二つ]",
        ),
        (
            "? Go\n == A ==\n❯ Why?\n -- B --\n  --force",
            "Go [*Why?, --force]",
        ),
        ("? Go\n  Why?\n❯ b\n\n1\n2\n3\n4", "Go [Why?, *b]"),
        ("? Go (Use arrow keys)\n❯ only", "Go [*only]"),
    ] {
        assert_eq!(described(&drawn(screen)).as_deref(), Some(expected));
    }
}

#[test]
fn what_only_resembles_a_menu_is_none() {
    for screen in [
        "> app@1.0.0 dev\n> vite\n  ready\n¦",
        "  ➜  Local:   http://localhost\n  ➜  press h\n¦",
        " ❯ a.test.js\n   adds\n\nFiles 1\nTests 2\nStart\nFAIL\n¦",
        "? Pick\n❯ one\n  two\nName: ¦",
        "? Pick\n❯ one\n  two\n? Name",
        "◇  Pick\n│  ● one\n│  ○ two\n└  Done",
        "◆  Pick\n│  ● one\n│  ○ two\n└\n$ ¦",
        "* one\n  ¦two",
        "one\n«¦two»»\nthree\n~",
        "load\n\n«PID USER»»\n  1 root\n301 root",
        "one\ntwo\n«(END)»»¦",
        "┌─────────┐\n│ Go?     │\n│ «<Yes>»»   │\n└─────────┘\n$ ¦",
        "3/4 passed\n> one\n> two\nname: ¦",
    ] {
        assert_eq!(described(&drawn(screen)), None, "{screen}");
    }
}

#[test]
fn a_box_that_asks_for_a_password_is_secret() {
    let mut prompt = Prompt {
        kind: PromptKind::Raw,
        text: String::new(),
        evidence: Vec::new(),
        options: Vec::new(),
    };
    let screen = "┌───────────┐\n│ Password: │\n│ ¦«_________»» │\n│   <Ok>    │\n└───────────┘";
    prompt.take_from(&Menu::read(&drawn(screen)).unwrap());
    assert_eq!(
        (prompt.kind, &*prompt.text),
        (PromptKind::Secret, "Password:")
    );
}

#[test]
fn checkboxes_without_colours_show_no_selection() {
    let menu = Menu::read(&drawn("◆  Pick\n│  ◻ one\n│  ◻ two\n└\n")).unwrap();
    assert!(menu.options.iter().all(|option| !option.selected));
}

#[test]
fn a_label_a_tag_and_an_item_are_exact() {
    let option = Menu::read(&captured("dialog-checklist"))
        .unwrap()
        .options
        .remove(1);
    for (words, likeness) in [
        ("t2  Banana split", Some(Likeness::Exact)),
        ("t2", Some(Likeness::Exact)),
        ("Banana split", Some(Likeness::Exact)),
        ("BANANA SPLIT", Some(Likeness::InAnotherCase)),
        ("SPLIT", Some(Likeness::Part)),
        ("Apple", None),
    ] {
        assert_eq!(option.likeness(words), likeness, "{words}");
    }
}

#[test]
fn a_box_and_its_shadow_are_no_highlights() {
    for (name, expected) in [
        ("whiptail-long", &["2  item 2"][..]),
        ("dialog-long", &["2", "item 2", "<  OK  >"]),
        ("clack-select", &[]),
    ] {
        let screen = captured(name);
        let spans = screen.picture.highlights().into_iter().map(|it| it.text());
        assert_eq!(Vec::from_iter(spans), expected, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_screen_can_be_read(
        pieces in prop::collection::vec(prop::sample::select(&[
            "\n", "\n", "\n", " ", "  ", "a", "二", "«", "»»", "¦", "> ", "? ", "❯", "│", "┌", "┐", "└",
            "◆ ", "● ", "◻ ", "/ ", "[ ]", "<a>", "1/2", "...", "↑", "┌────┐\n│", "│\n└────┘",
        ][..]), 0..60)
    ) {
        let screen = drawn(&pieces.concat());
        for option in Menu::read(&screen).iter().flat_map(Menu::choices) {
            prop_assert!(option.start.row < screen.picture.height());
        }
    }
}
