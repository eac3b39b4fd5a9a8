use proptest::prelude::*;

use super::*;
use crate::tmux::layout::{Content, Direction, LayoutError};

const THREE: &str = "e1be,200x50,0,0{100x50,0,0,0,99x50,101,0[99x25,101,0,2,99x24,101,26,3]}";

fn summed(body: &str) -> String {
    format!("{:04x},{body}", classic::checksum(body))
}

fn panes(text: &str) -> Vec<String> {
    let describe = |cell: &Cell| {
        let id = match &cell.content {
            Content::Pane(Some(id)) => id.as_str(),
            _ => "?",
        };
        let floating = if cell.floating { " floating" } else { "" };
        format!(
            "{id} {}x{}@{},{}{floating}",
            cell.width, cell.height, cell.left, cell.top
        )
    };
    let root: Cell = text.parse().unwrap();
    root.leaves().into_iter().map(describe).collect()
}

#[test]
fn a_classic_layout_gives_its_panes_and_is_written_back_unchanged() {
    assert_eq!(
        panes(THREE),
        ["%0 100x50@0,0", "%2 99x25@101,0", "%3 99x24@101,26"]
    );
    assert_eq!(THREE.parse::<Cell>().unwrap().to_classic(), THREE);
}

#[test]
fn ids_are_optional() {
    let text = summed("80x24,0,0{40x24,0,0,39x24,41,0,7}");
    assert_eq!(panes(&text), ["? 40x24@0,0", "%7 39x24@41,0"]);
}

#[test]
fn json_is_read_in_any_key_order_and_with_either_place_for_the_id() {
    let text = r#"{"L":{"c":[{"t":"p","w":40,"h":24,"x":0,"y":0,"a":true,"i":0,"I":"%0"},
        {"i":"%1","t":"p","w":39,"h":24,"x":41,"y":0}],"t":"h","w":80,"h":24,"x":0,"y":0},"V":2}"#;
    let classic = summed("80x24,0,0{40x24,0,0,0,39x24,41,0,1}");
    assert_eq!(text.parse::<Cell>().unwrap().to_classic(), classic);
}

#[test]
fn floating_panes_take_no_room_in_either_form() {
    let json = r#"{"V":2,"L":{"t":"v","w":80,"h":24,"x":0,"y":0,"c":[
        {"t":"p","w":80,"h":24,"x":0,"y":0,"I":"%0"},
        {"t":"p","w":20,"h":5,"x":-3,"y":2,"z":0,"I":"%4"}]}}"#;
    for text in [json, &summed("80x24,0,0,0<20x5,-3,2,4>")] {
        assert_eq!(panes(text), ["%0 80x24@0,0", "%4 20x5@-3,2 floating"]);
        assert_eq!(
            text.parse::<Cell>().unwrap().to_classic(),
            summed("80x24,0,0,0")
        );
    }
}

#[test]
fn unsound_layouts_are_refused() {
    let refusal = |text: &str| text.parse::<Cell>().unwrap_err();
    assert_eq!(
        refusal(&THREE.replace("e1be", "0000")),
        LayoutError::Checksum(0xe1be)
    );
    assert_eq!(
        refusal(&summed(&"9x9,0,0{".repeat(100_000))),
        LayoutError::TooDeep
    );
    for body in [
        "80x24,0,0{40x24,0,0,40x24,41,0}",
        "80x24,0,0[80x9,0,0,79x14,0,10]",
    ] {
        assert_eq!(refusal(&summed(body)), LayoutError::Geometry(80, 24));
    }
    for text in [
        "",
        &summed("80x24,0,0{}"),
        &summed("80x24,0,0,1,"),
        r#"{"V":3,"L":{"t":"p","w":1,"h":1,"x":0,"y":0}}"#,
        r#"{"V":2,"L":{"t":"h","w":1,"h":1,"x":0,"y":0,"c":[]}}"#,
    ] {
        assert!(matches!(refusal(text), LayoutError::Syntax(_)), "{text}");
    }
}

/// Halves a rectangle for as long as `choices` say so.
fn tile(choices: &mut impl Iterator<Item = u8>, at: (i32, i32), size: (u32, u32)) -> Cell {
    let ((left, top), (width, height)) = (at, size);
    let content = match choices.next().unwrap_or(0) {
        1 if width > 2 => {
            let first = tile(choices, at, (width / 2, height));
            let rest = (left + first.width as i32 + 1, top);
            let second = tile(choices, rest, (width - first.width - 1, height));
            Content::Split(Direction::LeftToRight, vec![first, second])
        }
        2 if height > 2 => {
            let first = tile(choices, at, (width, height / 2));
            let rest = (left, top + first.height as i32 + 1);
            let second = tile(choices, rest, (width, height - first.height - 1));
            Content::Split(Direction::TopToBottom, vec![first, second])
        }
        3 => Content::Pane(format!("%{left}").parse().ok()),
        _ => Content::Pane(None),
    };
    Cell {
        width,
        height,
        left,
        top,
        floating: false,
        content,
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_tiling_survives_being_written(choices in prop::collection::vec(0..4u8, 0..40)) {
        let root = tile(&mut choices.into_iter(), (0, 0), (200, 50));
        prop_assert_eq!(root.to_classic().parse(), Ok(root));
    }

    #[test]
    fn a_damaged_layout_is_refused_or_is_sound(at in 0..66usize, with in "[-0-9x,{}<>é\\[\\]]{0,3}") {
        let mut body = THREE[5..].to_owned();
        body.replace_range(at..=at, &with);
        if let Ok(root) = summed(&body).parse::<Cell>() {
            prop_assert!(root.to_classic().parse::<Cell>().is_ok());
        }
    }
}
