//! The frames as one HTML file.
//!
//! Recorded text appears in it only as JSON, which the script turns into text nodes. The page's
//! Content Security Policy also lets nothing load, and nothing but that script run.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::frames::ReplayFrame;
use crate::text::json_line;
use crate::transcript::format::Transcript;

const BODY: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn write(transcript: &Transcript, frames: &[ReplayFrame<'_>]) -> io::Result<String> {
    let recording = json!({
        "prompt": transcript.prompt,
        "server": transcript.server,
        "tmux": transcript.tmux_version,
        "live": transcript.live,
        "frames": frames,
    });
    let mut data = Vec::new();
    json_line(&mut data, &recording)?;
    // With `<` escaped, nothing in the data can close its element.
    let data = String::from_utf8_lossy(&data).replace('<', "\\u003c");
    // A browser hashes the text after it has turned CRLF into LF.
    let [style, script] = [STYLE, SCRIPT].map(|text| text.replace("\r\n", "\n"));
    let [style_hash, script_hash] = [&style, &script].map(|t| STANDARD.encode(Sha256::digest(t)));
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'">
<title>pairmux transcript</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
{BODY}<script type="application/json" id="recording">{data}</script>
<script>{script}</script>
</body>
</html>
"#
    ))
}
