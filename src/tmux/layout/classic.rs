//! The classic form: a checksum, then `WxH,X,Y` with `,ID`, `{CELLS}` or `[CELLS]` after it.

use super::{Cell, Content, Direction, LayoutError, MAX_DEPTH};

pub fn parse(text: &str) -> Result<Cell, LayoutError> {
    let sum = text.split_once(',').filter(|(sum, _)| sum.len() == 4);
    let sum = sum.and_then(|(sum, body)| Some((u16::from_str_radix(sum, 16).ok()?, body)));
    let (sum, body) =
        sum.ok_or_else(|| LayoutError::Syntax("it starts with no checksum".into()))?;
    let mut reader = ClassicParser(body);
    let mut root = reader.cell(0)?;
    if reader.take('<') {
        root = with_floating(root, reader.cells('>', 1)?);
    }
    if !reader.0.is_empty() {
        return Err(reader.expected("its end"));
    }
    match checksum(body) {
        right if right == sum => Ok(root),
        right => Err(LayoutError::Checksum(right)),
    }
}

impl Cell {
    /// The classic string, which every tmux takes. It leaves floating panes out.
    pub fn to_classic(&self) -> String {
        let body = body(self);
        format!("{:04x},{body}", checksum(&body))
    }
}

pub(super) fn checksum(body: &str) -> u16 {
    body.bytes().fold(0, |sum: u16, byte| {
        sum.rotate_right(1).wrapping_add(byte.into())
    })
}

fn body(cell: &Cell) -> String {
    let rectangle = format!("{}x{},{},{}", cell.width, cell.height, cell.left, cell.top);
    let (direction, children) = match &cell.content {
        Content::Pane(None) => return rectangle,
        Content::Pane(Some(id)) => return format!("{rectangle},{}", &id.as_str()[1..]),
        Content::Split(direction, children) => (direction, children),
    };
    let tiled = Vec::from_iter(children.iter().filter(|child| !child.floating).map(body));
    match (direction, &tiled[..]) {
        (_, []) => rectangle,
        (_, [only]) => only.clone(),
        (Direction::LeftToRight, _) => format!("{rectangle}{{{}}}", tiled.join(",")),
        (Direction::TopToBottom, _) => format!("{rectangle}[{}]", tiled.join(",")),
    }
}

/// Development builds of tmux list floating panes after the tree. JSON has them inside it.
fn with_floating(root: Cell, floating: Vec<Cell>) -> Cell {
    let (direction, mut children) = match root.content.clone() {
        Content::Split(direction, children) => (direction, children),
        Content::Pane(_) => (Direction::TopToBottom, vec![root.clone()]),
    };
    children.extend(floating.into_iter().map(|cell| Cell {
        floating: true,
        ..cell
    }));
    Cell {
        content: Content::Split(direction, children),
        ..root
    }
}

/// The text that has not been read yet.
struct ClassicParser<'a>(&'a str);

impl ClassicParser<'_> {
    fn expected(&self, what: &str) -> LayoutError {
        let found: String = self.0.chars().take(12).collect();
        LayoutError::Syntax(format!("expected {what} at {found:?}"))
    }

    fn take(&mut self, mark: char) -> bool {
        let rest = self.0.strip_prefix(mark);
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn number<N: std::str::FromStr>(&mut self, after: Option<char>) -> Result<N, LayoutError> {
        if let Some(mark) = after.filter(|mark| !self.take(*mark)) {
            return Err(self.expected(&format!("{mark:?}")));
        }
        let rest = self.0.strip_prefix('-').unwrap_or(self.0);
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = self.0[..self.0.len() - rest.len()].parse();
        number
            .map_err(|_| self.expected("a number"))
            .inspect(|_| self.0 = rest)
    }

    fn cell(&mut self, depth: usize) -> Result<Cell, LayoutError> {
        if depth > MAX_DEPTH {
            return Err(LayoutError::TooDeep);
        }
        Ok(Cell {
            width: self.number(None)?,
            height: self.number(Some('x'))?,
            left: self.number(Some(','))?,
            top: self.number(Some(','))?,
            floating: false,
            content: if self.take('{') {
                Content::Split(Direction::LeftToRight, self.cells('}', depth + 1)?)
            } else if self.take('[') {
                Content::Split(Direction::TopToBottom, self.cells(']', depth + 1)?)
            } else {
                // Digits before an `x` are not an id, but the width of the next cell.
                let mut ahead = ClassicParser(self.0);
                let id = ahead.number::<u32>(Some(',')).ok();
                let id = id.filter(|_| !ahead.0.starts_with('x'));
                let id = id.inspect(|_| self.0 = ahead.0);
                Content::Pane(id.and_then(|id| format!("%{id}").parse().ok()))
            },
        })
    }

    fn cells(&mut self, close: char, depth: usize) -> Result<Vec<Cell>, LayoutError> {
        let mut cells = vec![self.cell(depth)?];
        while self.take(',') {
            cells.push(self.cell(depth)?);
        }
        self.take(close)
            .then_some(cells)
            .ok_or_else(|| self.expected(&format!("{close:?}")))
    }
}
