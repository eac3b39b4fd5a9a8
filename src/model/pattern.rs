//! Regular expressions, in the RE2 syntax that pairmux 0.5.2 accepts.

use regex::Regex;

/// Compiles a pattern in RE2's syntax.
pub fn compile_pattern(source: &str) -> std::result::Result<Regex, regex::Error> {
    Regex::new(source).or_else(|error| Regex::new(&from_re2(source)).map_err(|_| error))
}

/// Rewrites what RE2 allows and the regex crate does not: `\Q...\E`, and a brace that starts no
/// repetition.
fn from_re2(source: &str) -> String {
    let (mut out, mut rest) = (String::new(), source);
    while let Some(next) = rest.chars().next() {
        if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (literal, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            out.push_str(&regex::escape(literal));
            rest = after;
            continue;
        }
        let braced = [r"\p{", r"\P{", r"\x{"]
            .iter()
            .any(|start| rest.starts_with(start));
        let len = match next {
            '\\' if braced => 3,
            '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            _ => next.len_utf8(),
        };
        let counts = |text: &str| {
            let (least, most) = text.split_once(',').unwrap_or((text, ""));
            least.parse::<u32>().is_ok() && most.bytes().all(|byte| byte.is_ascii_digit())
        };
        if next == '{'
            && !rest[1..]
                .split_once('}')
                .is_some_and(|(inside, _)| counts(inside))
        {
            out.push('\\');
        }
        out.push_str(&rest[..len]);
        rest = &rest[len..];
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_that_only_re2_has_are_accepted() {
        for (source, text) in [
            (r#"{"level":"error""#, r#"{"level":"error"}"#),
            (r"\Qa+b\E{2}", "a+bb"),
            (r"fn \w+\(\) {$", "fn main() {"),
            (r"\p{Han}{2} {", "日本 {"),
        ] {
            assert!(compile_pattern(source).unwrap().is_match(text), "{source}");
        }
        assert!(compile_pattern("(").is_err() && compile_pattern("(?=x)").is_err());
    }
}
