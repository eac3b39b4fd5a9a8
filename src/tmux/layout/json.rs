//! The JSON form of tmux 3.8: `{"V":2,"L":CELL}`.

use serde::Deserialize;

use super::{Cell, Content, Direction, Invalid};
use crate::model::PaneId;

const VERSION: u32 = 2;

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "V")]
    version: u32,
    #[serde(rename = "L")]
    root: Node,
}

/// The names are tmux's.
#[derive(Deserialize)]
struct Node {
    t: char,
    w: u32,
    h: u32,
    x: i32,
    y: i32,
    #[serde(default)]
    c: Vec<Node>,
    #[serde(rename = "I")]
    id: Option<PaneId>,
    /// The pane's index, or in development builds its id.
    i: Option<serde_json::Value>,
    z: Option<i64>,
}

pub fn parse(text: &str) -> Result<Cell, Invalid> {
    let document: Document =
        serde_json::from_str(text).map_err(|error| Invalid::Syntax(error.to_string()))?;
    match document.version {
        VERSION => cell(document.root),
        other => Err(Invalid::Syntax(format!(
            "its version is {other}, not {VERSION}"
        ))),
    }
}

fn cell(node: Node) -> Result<Cell, Invalid> {
    let children = node
        .c
        .into_iter()
        .map(cell)
        .collect::<Result<Vec<_>, _>>()?;
    let content = match (node.t, children.is_empty()) {
        ('p', true) => Content::Pane(node.id.or_else(|| node.i?.as_str()?.parse().ok())),
        ('h', false) => Content::Split(Direction::LeftToRight, children),
        ('v', false) => Content::Split(Direction::TopToBottom, children),
        _ => {
            let rule = "a cell is of type p without children, or of type h or v with some";
            return Err(Invalid::Syntax(rule.into()));
        }
    };
    Ok(Cell {
        width: node.w,
        height: node.h,
        left: node.x,
        top: node.y,
        floating: node.z.is_some(),
        content,
    })
}
