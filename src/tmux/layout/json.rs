//! The JSON form of tmux 3.8: `{"V":2,"L":CELL}`.

use serde::Deserialize;

use super::{Cell, Content, Direction, LayoutError};
use crate::model::PaneId;

const VERSION: u32 = 2;

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "V")]
    version: u32,
    #[serde(rename = "L")]
    root: JsonCell,
}

/// The names are tmux's.
#[derive(Deserialize)]
struct JsonCell {
    t: char,
    w: u32,
    h: u32,
    x: i32,
    y: i32,
    #[serde(default)]
    c: Vec<JsonCell>,
    #[serde(rename = "I")]
    id: Option<PaneId>,
    /// The pane's index, or in development builds its id.
    i: Option<serde_json::Value>,
    z: Option<i64>,
}

pub fn parse(text: &str) -> Result<Cell, LayoutError> {
    let document: Document =
        serde_json::from_str(text).map_err(|error| LayoutError::Syntax(error.to_string()))?;
    match document.version {
        VERSION => cell(document.root),
        other => Err(LayoutError::Syntax(format!(
            "its version is {other}, not {VERSION}"
        ))),
    }
}

fn cell(node: JsonCell) -> Result<Cell, LayoutError> {
    let children: Vec<_> = node.c.into_iter().map(cell).collect::<Result<_, _>>()?;
    let content = match (node.t, children.is_empty()) {
        ('p', true) => Content::Pane(node.id.or_else(|| node.i?.as_str()?.parse().ok())),
        ('h', false) => Content::Split(Direction::LeftToRight, children),
        ('v', false) => Content::Split(Direction::TopToBottom, children),
        _ => {
            let rule = "a cell is of type p without children, or of type h or v with some";
            return Err(LayoutError::Syntax(rule.into()));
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
