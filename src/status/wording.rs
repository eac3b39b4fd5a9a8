//! What a line's words say about it. These are plain string tests, because compiling a pattern
//! for them would cost more than a whole call does.

const SECRET_WORDS: [&str; 18] = [
    "password",
    "passphrase",
    "passcode",
    "pass word",
    "pass phrase",
    "pass code",
    "passwort",
    "contraseña",
    "senha",
    "mot de passe",
    "pin",
    "otp",
    "mfa",
    "2fa",
    "secret",
    "token",
    "credential",
    "credentials",
];
const CODE_KINDS: [&str; 5] = [
    "verification",
    "security",
    "auth",
    "authentication",
    "access",
];
const KEY_KINDS: [&str; 5] = ["api", "encryption", "private", "ssh", "gpg"];
/// These count anywhere: their scripts do not part words, or inflect them.
const SECRET_FRAGMENTS: [&str; 7] = [
    "密碼",
    "密码",
    "パスワード",
    "暗証番号",
    "비밀번호",
    "암호",
    "пароль",
];

/// How a line starts that says what a job is doing, or what its user is to do.
const PROGRESS_WORDS: [&str; 22] = [
    "building",
    "checking",
    "cloning",
    "compiling",
    "connecting",
    "copying",
    "downloading",
    "extracting",
    "fetching",
    "generating",
    "installing",
    "linking",
    "loading",
    "processing",
    "progress",
    "resolving",
    "running",
    "starting",
    "testing",
    "uploading",
    "waiting",
    "working",
];
const REQUEST_WORDS: [&str; 5] = ["choose", "enter", "please", "select", "type"];

/// Whether the line asks for a password or the like.
pub fn asks_for_secret(line: &str) -> bool {
    line.ends_with([':', '：']) && names_secret(line)
}

/// Whether the text speaks of a password or the like.
pub fn names_secret(line: &str) -> bool {
    let line = line.to_lowercase();
    let has = |kinds: &[&str], noun| kinds.iter().any(|k| has_word(&line, &format!("{k}{noun}")));
    has(&SECRET_WORDS, "")
        || has(&CODE_KINDS, " code")
        || has(&KEY_KINDS, " key")
        || SECRET_FRAGMENTS.iter().any(|word| line.contains(word))
}

/// Whether the line is a confirmation, a pause or a well-known prompt.
pub fn asks_openly(line: &str) -> bool {
    let lower = line.to_lowercase();
    let after_press = lower.split_once("press").map_or("", |(_, rest)| rest);
    offers_yes_or_no(&lower)
        || line.contains("--More--")
        || line.ends_with("(END)")
        || matches!(line, ":" | ">>>")
        || ["any key", "enter", "return"]
            .iter()
            .any(|key| has_word(after_press, key))
}

/// Whether the line ends as prompts do.
pub fn ends_like_a_prompt(line: &str) -> bool {
    ends_like_a_shell_prompt(line) || line.ends_with([':', '：', '?', '？', '>', '›', ']', ')'])
}

/// Whether the line is an interpreter's prompt, such as `sqlite>`, `(gdb)`, `In [2]:` or `db=#`.
pub fn is_repl_prompt(line: &str) -> bool {
    let in_brackets = line
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let is_debugger = in_brackets.is_some_and(|name| name.chars().all(char::is_alphabetic));
    let is_one_word = !line.contains(' ') && (line.ends_with('>') || line.ends_with("=#"));
    is_debugger
        || is_one_word
        || matches!(line, "..." | "...:")
        || (line.starts_with("In [") && line.ends_with("]:"))
}

/// Whether a menu library leaves its cursor on such a line: its question, its help or its buttons.
pub fn ends_a_menu(line: &str) -> bool {
    line.starts_with("? ")
        || line.starts_with("↑↓ ")
        || (line.starts_with('│') && line.contains(" <"))
}

/// Whether the line asks for something even if a line break follows it.
pub fn is_request(line: &str) -> bool {
    line.ends_with(['?', '？']) || (line.ends_with(':') && starts_with_any(line, &REQUEST_WORDS))
}

/// Whether the line says that work is going on, as `Compiling...` and progress bars do.
pub fn reports_progress(line: &str) -> bool {
    let has_bar = ["==", "##", "█"].iter().any(|bar| line.contains(bar));
    !is_request(line)
        && (line.ends_with(['.', '…'])
            || has_bar
            || ends_with_percentage(line)
            || starts_with_any(line, &PROGRESS_WORDS))
}

fn starts_with_any(line: &str, words: &[&str]) -> bool {
    let first = line
        .split(|c: char| !c.is_alphabetic())
        .find(|word| !word.is_empty());
    first.is_some_and(|first| words.iter().any(|word| first.eq_ignore_ascii_case(word)))
}

fn ends_with_percentage(line: &str) -> bool {
    line.strip_suffix('%').is_some_and(|before| {
        let word = before.rsplit([' ', '(', '[']).next().unwrap_or_default();
        word.parse::<f64>().is_ok()
    })
}

/// Whether the line ends as a shell's prompt does, and a percentage does not.
pub fn ends_like_a_shell_prompt(line: &str) -> bool {
    line.ends_with(['$', '#', '%', '❯', '➜', '»', 'λ'])
        && !ends_with_percentage(line)
        && !line.ends_with("##")
}

/// Whether the line is a shell's prompt as people set them, and could hardly be a question. `$` and
/// `me@host:~/src>` are such lines; `Ticket #` and `Project>` are not.
pub fn is_usual_shell_prompt(line: &str) -> bool {
    let ends_right = ends_like_a_shell_prompt(line) || line.ends_with('>');
    let is_one_word = !line.contains(' ') && (line.len() == 1 || ends_like_a_shell_prompt(line));
    let is_themed = line.contains(['❯', '➜', '»', 'λ', '╰', '\u{e0b0}']);
    (ends_right && (is_one_word || line.contains(['@', '~', '/'])))
        || (is_themed && !line.ends_with([':', '?']))
}

fn offers_yes_or_no(line: &str) -> bool {
    let closed = line
        .trim_end_matches(['?', ':', ' '])
        .strip_suffix([']', ')']);
    let options = closed.and_then(|line| line.rsplit_once(['[', '(']));
    let mut options = options.map_or("", |(_, options)| options).split(['/', ',']);
    matches!(
        options.next().zip(options.next()),
        Some(("y", "n") | ("yes", "no"))
    )
}

fn has_word(line: &str, word: &str) -> bool {
    let joins = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut places = line.match_indices(word);
    places
        .any(|(at, _)| !line[..at].ends_with(joins) && !line[at + word.len()..].starts_with(joins))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets() {
        for line in [
            "[sudo] password for sam:",
            "Enter PIN:",
            "API key:",
            "Пароль:",
            "密码：",
        ] {
            assert!(asks_for_secret(line), "{line}");
        }
        for line in ["Password: accepted", "API_KEY:", "spinning:", "Username:"] {
            assert!(!asks_for_secret(line), "{line}");
        }
    }

    #[test]
    fn open_questions() {
        for line in [
            "Go? [y/N]",
            "Replace (yes/no)?",
            "Stage [y,n,q,?]?",
            ">>>",
            "Press Enter",
        ] {
            assert!(asks_openly(line), "{line}");
        }
        for line in [
            "[y/n] was chosen",
            "compress the center",
            "done (1/2)",
            "a:",
        ] {
            assert!(!asks_openly(line), "{line}");
        }
    }

    #[test]
    fn progress_is_no_shell_prompt() {
        assert!(
            ["root@h:~#", "host1%", "$"]
                .into_iter()
                .all(ends_like_a_shell_prompt)
        );
        assert!(
            !["copied 45%", "#####", ">>>"]
                .into_iter()
                .any(ends_like_a_shell_prompt)
        );
    }
}
