//! Whether a line of ours may follow a command inside its `eval`.
//!
//! That line keeps `$_` and the pipeline's statuses, which `eval` would lose. It must never become
//! part of a command that is unfinished, so any doubt leaves it out.

/// Whether a further line would be a command of its own, and would not be echoed.
pub fn is_allowed(command: &[u8]) -> bool {
    let command = String::from_utf8_lossy(command);
    let mut code = command
        .lines()
        .filter(|line| !matches!(line.trim_start().as_bytes(), [] | [b'#', ..]));
    let last = code.next_back().unwrap_or_default();
    // Any `#` may be the start of a comment.
    let mut ends = last
        .match_indices('#')
        .map(|(at, _)| at)
        .chain([last.len()]);
    !ends.any(|end| goes_on(last[..end].trim_end()))
        && closes_heredocs(&command)
        && !echoes_input(&command)
}

fn goes_on(line: &str) -> bool {
    let is_function_head = line
        .strip_suffix(')')
        .is_some_and(|line| line.trim_end().ends_with('('));
    let statement = line.rsplit([';', '&', '|', '{']).next().unwrap_or_default();
    let opens = [
        "function", "for", "foreach", "select", "repeat", "if", "while", "until", "case",
    ];
    line.ends_with(['\\', '|'])
        || line.ends_with("&&")
        || is_function_head
        || statement
            .split_whitespace()
            .next()
            .is_some_and(|word| opens.contains(&word))
}

fn closes_heredocs(command: &str) -> bool {
    // More of them than this would take long to check, and are probably text.
    const MOST: usize = 20;
    let heredocs = command
        .match_indices("<<")
        .map(|(at, _)| &command[at + 2..]);
    let mut heredocs = heredocs.filter(|rest| !rest.starts_with('<'));
    let is_closed = |rest: &str| {
        let (rest, indent) = rest
            .strip_prefix('-')
            .map_or((rest, ""), |rest| (rest, "\t"));
        let mut words = rest
            .trim_start()
            .split([' ', '\t', '\n', ';', '|', '&', '<', '>', ')']);
        let end = words
            .next()
            .unwrap_or_default()
            .replace(['\'', '"', '\\'], "");
        let is_end = |line: &str| line.trim_start_matches(|c| indent.contains(c)) == end;
        !end.is_empty() && rest.split('\n').skip(1).any(is_end)
    };
    heredocs.by_ref().take(MOST).all(is_closed) && heredocs.next().is_none()
}

/// Whether the command may turn on `set -v`, under which the shell prints each line that it reads.
fn echoes_input(command: &str) -> bool {
    command.match_indices("set").any(|(at, _)| {
        let mut words = command[at..].split([' ', '\n', ';']).skip(1).take(3);
        words.any(|word| word == "verbose" || (word.starts_with('-') && word.contains('v')))
    })
}

#[cfg(test)]
mod tests {
    use super::is_allowed;

    #[test]
    fn only_a_finished_command_gets_the_line() {
        let finished = [
            "ls",
            "sleep 1 &",
            "a | b # c",
            "cat <<'END'\nx\nEND\n",
            "cat <<-E\n\tx\n\tE",
            "for i in 1; do :; done",
            "f() { :; }",
        ];
        let doubtful = [
            "echo \\",
            "a |",
            "a &&\n\n# later",
            "a || # later",
            "f()",
            "function f",
            "for i in 1 2",
            "cat <<END\nx",
            "cat <<END\nx\n END",
            "set -xv",
            "set -o verbose",
        ];
        for command in finished {
            assert!(is_allowed(command.as_bytes()), "{command}");
        }
        for command in doubtful {
            assert!(!is_allowed(command.as_bytes()), "{command}");
        }
    }
}
