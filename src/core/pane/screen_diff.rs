//! What is new on a screen since the last poll, without the echo of commands.

/// The lines last seen in a pane.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScreenDiff {
    /// Those that have ended.
    lines: Vec<String>,
    /// The one that the cursor is in.
    open: String,
    /// What is typed there is echo.
    typing: bool,
    /// The shell's prompt, when it was last seen.
    prompt: String,
}

/// The difference between two polls.
#[derive(Debug, Default, PartialEq)]
pub struct NewLines {
    pub output: Vec<String>,
    /// A command was entered at the prompt.
    pub has_command: bool,
    /// Some line has ended, if only an echo.
    pub has_line: bool,
}

impl ScreenDiff {
    /// Takes in the pane's lines. `at_prompt` says that the last is where input is echoed.
    pub fn advance(&mut self, mut lines: Vec<String>, mid_line: bool, at_prompt: bool) -> NewLines {
        let open = mid_line.then(|| lines.pop()).flatten().unwrap_or_default();
        let added = added(&self.lines, &lines);
        let mut fresh = NewLines {
            has_line: !added.is_empty(),
            ..NewLines::default()
        };
        for (number, line) in added.iter().enumerate() {
            if number == 0 && self.typing {
                fresh.has_command |= **line != self.prompt;
            } else if let Some(command) = self.after_prompt(line) {
                fresh.has_command |= !command.is_empty();
            } else if number > 0 || **line != self.open || line.is_empty() {
                fresh.output.push((*line).clone());
            }
        }
        let is_echo =
            at_prompt || (self.typing && added.is_empty()) || self.after_prompt(&open).is_some();
        if !is_echo && !open.is_empty() && (open != self.open || !added.is_empty()) {
            fresh.output.push(open.clone());
        }
        // What follows the prompt on its line is being typed.
        let is_same_line = self.typing && added.is_empty() && !self.prompt.is_empty();
        if at_prompt
            && !(is_same_line && open.starts_with(&self.prompt))
            && self.after_prompt(&open).is_none()
        {
            self.prompt.clone_from(&open);
        }
        self.typing = at_prompt || (self.typing && added.is_empty());
        (self.lines, self.open) = (lines, open);
        fresh
    }

    /// The last `count` lines.
    pub fn recent(&self, count: usize) -> String {
        let open = Some(&self.open).filter(|open| !open.is_empty());
        let all = Vec::from_iter(self.lines.iter().chain(open).map(String::as_str));
        all[all.len().saturating_sub(count)..].join("\n")
    }

    fn after_prompt<'a>(&self, line: &'a str) -> Option<&'a str> {
        let rest = line
            .strip_prefix(&self.prompt)
            .filter(|_| !self.prompt.is_empty())?;
        (rest.is_empty() || rest.starts_with(' ')).then_some(rest)
    }
}

/// The lines of `now` that follow those of `before`, some of which may have scrolled away. On a
/// screen that was redrawn, they are the lines that were not there.
fn added<'a>(before: &[String], now: &'a [String]) -> Vec<&'a String> {
    let continues = |kept: &&[String]| {
        // A capture can start in the middle of a wrapped line.
        now.len() >= kept.len() && kept[0].ends_with(&now[0]) && kept[1..] == now[1..kept.len()]
    };
    // The most that scrolling can have left is tried first.
    match (0..before.len())
        .map(|gone| &before[gone..])
        .find(continues)
    {
        Some(kept) if kept.len() == before.len() || kept.len() > 1 => {
            now[kept.len()..].iter().collect()
        }
        _ => now.iter().filter(|line| !before.contains(line)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each screen has `|` between its lines, and ends in `_` at a prompt or `~` in mid-line.
    fn last_of(screens: &[&str]) -> (String, bool) {
        let (mut tail, mut fresh) = (ScreenDiff::default(), NewLines::default());
        for screen in screens {
            let lines = screen
                .trim_end_matches(['_', '~'])
                .split('|')
                .map(Into::into);
            fresh = tail.advance(
                lines.collect(),
                screen.ends_with(['_', '~']),
                screen.ends_with('_'),
            );
        }
        (fresh.output.join("|"), fresh.has_command)
    }

    #[test]
    fn only_new_output_is_fresh() {
        for (screens, output, has_command) in [
            (&["old|$_", "old|$_"][..], "", false),
            (&["old|$_", "old|$ echo x_"], "", false),
            (&["old|$_", "old|$ echo x~"], "", false),
            (&["old|$_", "old|$|$_"], "", false),
            (&["old|$_", "old|$ echo x|x|$ true|$_"], "x", true),
            (&["$_", "$ ec_", "$ echo x|x|$_"], "x", true),
            (&["a|b|c", "b|c|a|c"], "a|c", false),
            (&["a|wait~", "a|wait|b"], "b", false),
            (&["a|wait~", "a|wait 50%~"], "wait 50%", false),
            (&["top|one|end", "top|two|end"], "two", false),
        ] {
            assert_eq!(
                last_of(screens),
                (output.into(), has_command),
                "{screens:?}"
            );
        }
    }
}
