//! `docs/commands.md`, and the test that keeps it current.

use std::fmt::Write;

use super::{common_arguments, sections};

const INTRODUCTION: &str = "\
# Commands

<!-- Written from the commands' definitions: UPDATE_DOCS=1 cargo test --lib reference -->

`pairmux COMMAND --help` and `pairmux man` have the same text. Flags and other arguments mix freely, and text that
starts with a dash goes after `--`. A duration is a number with a unit, such as `500ms` or `1h30m`. Every command takes:
";

/// `text` with a backslash before whatever Markdown would act on, outside its code spans.
fn escaped(text: &str) -> String {
    let mut is_code = false;
    let escape = |next: char| {
        is_code ^= next == '`';
        let is_special = next == '|' || (!is_code && "*<$\\".contains(next));
        is_special.then_some('\\').into_iter().chain([next])
    };
    text.chars().flat_map(escape).collect()
}

fn table(page: &mut String, arguments: &[(String, String)]) {
    if !arguments.is_empty() {
        page.push_str("\n| Argument | Meaning |\n|---|---|\n");
    }
    for (name, meaning) in arguments {
        writeln!(page, "| `{name}` | {} |", escaped(meaning)).unwrap();
    }
}

fn page() -> String {
    let mut page = String::from(INTRODUCTION);
    table(&mut page, &common_arguments());
    page.push_str("\n| Section | Commands |\n|---|---|\n");
    for (heading, entries) in sections() {
        let link = |name: &str| format!("[{name}](#{})", name.replace(' ', "-"));
        let links = Vec::from_iter(entries.iter().map(|entry| link(&entry.name)));
        writeln!(page, "| {heading} | {} |", links.join(", ")).unwrap();
    }
    for (heading, entries) in sections() {
        writeln!(page, "\n## {heading}").unwrap();
        for entry in entries {
            writeln!(page, "\n### {}\n\n`{}`\n", entry.name, entry.synopsis).unwrap();
            writeln!(page, "{}", escaped(&entry.paragraphs.join(" "))).unwrap();
            table(&mut page, &entry.arguments);
        }
    }
    page
}

#[test]
fn the_manuals_reference_is_current() {
    crate::assert_generated("docs/commands.md", &page());
}
