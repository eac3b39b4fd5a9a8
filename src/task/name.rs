//! The names of tasks and of their terminals.

use crate::model::{Error, Result};

/// The longest name that is made from a prompt.
const MAX_GENERATED: usize = 50;
/// The longest name of a terminal.
const MAX_TERMINAL: usize = 32;
/// Leaves room in a file name for what a recovery ref and git's lock add.
const MAX_NAME: usize = 200;

/// Accepts what is safe both as a branch and as a path under `.worktrees`.
pub fn check(name: &str) -> Result<()> {
    let is_valid_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    let is_valid = name.len() <= MAX_NAME
        && name.split('/').all(is_valid_part)
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && !["..", "@{"].iter().any(|pair| name.contains(pair))
        && !["-", "refs/"].iter().any(|start| name.starts_with(start))
        && !name.ends_with('.')
        && !["@", "HEAD"].contains(&name);
    is_valid.then_some(()).ok_or_else(|| {
        Error::bad_args(format!("{name:?} cannot be the name of a task"))
            .with_hint("use a branch name of up to 200 bytes, such as fix/login")
    })
}

/// Whether two branches cannot both exist, because one is the other or a directory above it.
pub fn clash(one: &str, other: &str) -> bool {
    let is_under = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
    one == other || is_under(one, other) || is_under(other, one)
}

/// Branch names for a prompt, best first.
pub fn for_prompt(prompt: &str) -> impl Iterator<Item = String> + use<> {
    numbered(slug(prompt), MAX_GENERATED)
}

/// Terminal names for a branch, best first.
pub fn for_terminal(branch: &str) -> impl Iterator<Item = String> + use<> {
    numbered(slug(branch), MAX_TERMINAL)
}

fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric());
    match Vec::from_iter(words.filter(|word| !word.is_empty())).join("-") {
        slug if slug.is_empty() => "agent-task".into(),
        slug => slug,
    }
}

fn numbered(slug: String, max_len: usize) -> impl Iterator<Item = String> {
    (1u32..).map(move |number| {
        let suffix = match number {
            1 => String::new(),
            _ => format!("-{number}"),
        };
        let room = max_len - suffix.len();
        // Only a first word that is too long by itself is cut.
        let end = match slug.get(..=room) {
            Some(too_long) => too_long.rfind('-').unwrap_or(room),
            None => slug.len(),
        };
        format!("{}{suffix}", &slug[..end])
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_prompt_becomes_a_slug_and_then_numbered_slugs() {
        let first = |prompt: &str| Vec::from_iter(for_prompt(prompt).take(2));
        assert_eq!(
            first("  Fix: the LOGIN bug!"),
            ["fix-the-login-bug", "fix-the-login-bug-2"]
        );
        assert_eq!(first("修复登录"), ["agent-task", "agent-task-2"]);
        assert_eq!(
            first(&"x".repeat(60)),
            ["x".repeat(50), "x".repeat(48) + "-2"]
        );
        assert_eq!(first(&("x".repeat(49) + " y"))[0], "x".repeat(49));
    }

    #[test]
    fn a_name_that_is_too_long_ends_at_a_word() {
        let prompt = "Add a CSV export to the monthly report page, including totals";
        let branch = for_prompt(prompt).next().unwrap();
        assert_eq!(branch, "add-a-csv-export-to-the-monthly-report-page");
        assert_eq!(
            Vec::from_iter(for_terminal(&branch).take(2)),
            [
                "add-a-csv-export-to-the-monthly",
                "add-a-csv-export-to-the-2"
            ]
        );
    }

    #[test]
    fn a_name_cannot_leave_its_folder_or_pass_for_a_flag() {
        for bad in [
            "", "../x", "a/../b", "/a", "a//b", ".a", "-f", "a b", "HEAD", "@{-1}",
        ] {
            assert!(check(bad).is_err(), "{bad:?}");
        }
        for good in ["a", "fix/login", "修复/登录", "v1.2", "a;b$c'"] {
            assert!(check(good).is_ok(), "{good:?}");
        }
    }

    #[test]
    fn a_branch_clashes_with_its_folders() {
        assert!(clash("a", "a/b") && clash("a/b", "a") && clash("a", "a"));
        assert!(!clash("a", "ab") && !clash("a/b", "a/c"));
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn generated_names_are_valid(prompt in ".{0,80}", skipped in 0usize..120) {
            prop_assert!(check(&for_prompt(&prompt).nth(skipped).unwrap()).is_ok());
            let terminal = for_terminal(&prompt).nth(skipped).unwrap();
            prop_assert!(terminal.parse::<crate::model::Name>().is_ok());
        }

        #[test]
        fn git_agrees_on_what_a_branch_may_be_called(name in "a([ab/.@{~ é]|\\.lock){0,5}") {
            let mut git = std::process::Command::new("git");
            let verdict = git.args(["check-ref-format", &format!("refs/heads/{name}")]).status();
            prop_assert_eq!(check(&name).is_ok(), verdict.unwrap().success());
        }
    }
}
