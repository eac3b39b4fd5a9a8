//! Finding the conflict markers that a change adds.

use super::git::{fields, lossy};
use super::repo::Repo;
use crate::model::Result;

/// The first and the last line of a conflict. The `=======` between them also underlines headings.
const MARKERS: [&[u8]; 2] = [b"<<<<<<<", b">>>>>>>"];

/// How many lines of `content` are each kind of marker.
fn count(content: &[u8]) -> [usize; 2] {
    MARKERS.map(|marker| {
        let lines = content.split(|byte| *byte == b'\n');
        let after = lines.filter_map(|line| line.strip_prefix(marker));
        after
            .filter(|rest| matches!(rest, [] | [b'\r'] | [b' ', ..]))
            .count()
    })
}

impl Repo {
    /// The files that have more markers in the tree `to` than in `from`. So a file that has always
    /// had some, such as a manual of git, can still be edited and moved.
    pub fn files_with_new_markers(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let diff = "diff-tree -r -z --text --find-renames --diff-filter=AMRT -G^(<{7}|>{7})";
        let listing = self.git(diff, &[from, to]).bytes()?;
        let markers_in = |blob: &str| match blob.bytes().all(|digit| digit == b'0') {
            true => Ok([0; 2]),
            false => self
                .git("cat-file -p", &[blob])
                .bytes()
                .map(|content| count(&content)),
        };
        let (mut fields, mut marked) = (fields(&listing).map(lossy), Vec::new());
        while let Some(header) = fields.next() {
            let [_, _, old, new, change] = Vec::from_iter(header.split(' '))[..] else {
                continue;
            };
            // A rename has the old path first.
            let path = fields.nth(usize::from(change.starts_with('R')));
            let (before, after) = (markers_in(old)?, markers_in(new)?);
            marked.extend(path.filter(|_| after[0] > before[0] || after[1] > before[1]));
        }
        Ok(marked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_seven_signs_at_the_start_of_a_line() {
        assert_eq!(
            count(b"<<<<<<< HEAD\r\na\n=======\n>>>>>>>\r\n>>>>>>>"),
            [1, 2]
        );
        assert_eq!(
            count(b"Title\n=======\n <<<<<<< a\n>>>>>>>>>>\n<<<<<<<a"),
            [0, 0]
        );
    }
}
