//! A JSON reply, and assertions on it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Indexes like its JSON, and displays as its line with times and paths made constant.
pub struct Reply {
    pub json: Value,
    pub exit_status: i32,
    line: String,
    root: PathBuf,
}

impl Reply {
    #[track_caller]
    pub fn new(output: Output, root: PathBuf) -> Self {
        let line = String::from_utf8(output.stdout).unwrap();
        assert!(
            line.ends_with("}\n") && line.lines().count() == 1,
            "not one line of JSON: {line:?}"
        );
        let json = serde_json::from_str(&line).unwrap();
        super::schema::assert_published(&json);
        Self {
            json,
            exit_status: output.status.code().unwrap(),
            line,
            root,
        }
    }

    pub fn text(&self, member: &str) -> &str {
        self.json[member].as_str().unwrap_or_default()
    }

    pub fn status(&self) -> &str {
        self.text("status")
    }

    pub fn output(&self) -> &str {
        self.text("output")
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.json["next"].to_string().contains(text)
    }

    #[track_caller]
    pub fn expect(self, status: &str) -> Self {
        assert_eq!(self.status(), status, "{self}");
        self
    }

    #[track_caller]
    pub fn done(self, exit_code: i64, output: &str) -> Self {
        let got = (
            self.status(),
            self.json["exit_code"].as_i64(),
            self.output(),
        );
        assert_eq!(got, ("done", Some(exit_code), output), "{self}");
        self
    }

    #[track_caller]
    pub fn fails(self, code: &str) -> Self {
        assert_eq!(self.json["error"]["code"], code, "{self}");
        assert_ne!(self.exit_status, 0);
        self
    }
}

impl std::ops::Index<&str> for Reply {
    type Output = Value;

    fn index(&self, member: &str) -> &Value {
        &self.json[member]
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(normalised(&self.line, &self.root).trim_end())
    }
}

pub fn normalised(text: &str, root: &Path) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let rules = [
            (r#"(duration_ms":|duration=)\d+"#, "${1}0"),
            (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
            (r"\b[0-9a-f]{64}\b", "HASH"),
            (r"\b[0-9a-f]{8}-[0-9a-f]+\b", "CURSOR"),
            (r"\b\d+(B|KB)\b", "SIZE"),
            (r"pid \d+", "pid PID"),
            // What Linux finds by a blocked read, macOS finds by silence.
            (r#""evidence":\["quiet""#, r#""evidence":["blocked-read""#),
        ];
        rules
            .map(|(pattern, with)| (Regex::new(pattern).unwrap(), with))
            .into()
    });
    let text = text.replace(root.to_str().unwrap(), "ROOT");
    RULES.iter().fold(text, |text, (rule, with)| {
        rule.replace_all(&text, *with).into()
    })
}
