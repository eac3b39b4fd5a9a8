//! Text for a person to read in columns.

use unicode_width::UnicodeWidthStr;

/// `text` with a space for each control character, so that it cannot break a table or steer the
/// reader's terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The lines of a table with left-aligned columns, two spaces apart.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max();
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let mut line = String::new();
        for (column, cell) in row.iter().enumerate() {
            line.push_str(cell);
            if column + 1 < N {
                line.push_str(&" ".repeat(widths[column] - cell.width() + 2));
            }
        }
        line
    };
    rows.iter().map(line).collect()
}
