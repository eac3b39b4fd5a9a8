use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use serde_json::json;

use super::*;

fn guard() -> Guard {
    let secrets = [
        Secret::path("home", Path::new("/srv/people/zoë/")),
        Secret::path("short home", Path::new("/root")),
        Secret::name("user", "mira"),
        Secret::name("host", "Kestrel\n"),
    ];
    Guard(secrets.into_iter().flatten().collect())
}

fn found(document: Value) -> Option<&'static str> {
    guard().find(&document).map(|(_, (secret, _))| secret.kind)
}

#[test]
fn a_disguise_hides_nothing() {
    for (document, kind) in [
        (json!("ls /srv/people/zoë/src"), "home"),
        (json!({"/root/.profile": 1}), "short home"),
        (json!("MIRA@box"), "user"),
        (json!("ssh kestrel.local"), "host"),
        (json!("kestrel2"), "host"),
        (json!(r#"{"a":"\/srv\/people\/zo\u00eb"}"#), "home"),
        (json!(r#""{\"a\":\"one\\nmira\"}""#), "user"),
        (json!(r"/srv/people/zo\303\253"), "home"),
        (json!("file://%2Fsrv%2fpeople%252Fzo%C3%AB"), "home"),
        (json!("&#x2F;root&sol;"), "short home"),
        (json!("\x1b[1mmi\x1b[0mra"), "user"),
        (json!("bWlyYQo="), "user"),
        (json!("token_a2VzdHJlbCBpcyB1cA"), "host"),
        (json!(" 6d 69 72 61 0a"), "user"),
        (json!("cd /srv/peo\nple/zoë"), "home"),
        (json!(["x", "ke", "st", "rel", "y"]), "host"),
        (json!({"a": "rel up", "b": "on ke", "c": "st"}), "host"),
        (json!([{"text": "mi", "type": "t"}, {"text": "ra"}]), "user"),
        (json!(["a2VzdH", "JlbAo="]), "host"),
        (json!(r#"{"rows": ["/ro", "ot"]}"#), "short home"),
    ] {
        assert_eq!(found(document.clone()), Some(kind), "{document}");
    }
}

#[test]
fn other_words_and_paths_are_no_leak() {
    for document in [
        json!("an admiral's miracle"),
        json!("/sandbox/project/root /rooted root"),
        json!("/srv/people/zoëy"),
        json!(["r", "a", "m", "i"]),
        json!({"a": "demi", "b": "ra"}),
    ] {
        assert_eq!(found(document.clone()), None, "{document}");
    }
    for name in ["root", "Ubuntu", "pi", "1000", ""] {
        assert!(Secret::name("user", name).is_none(), "{name}");
    }
    for path in ["/", "/tmp/", "", "relative"] {
        assert!(Secret::path("home", Path::new(path)).is_none(), "{path}");
    }
}

#[test]
fn the_refusal_has_the_place_and_the_disguise_but_not_the_secret() {
    let document = json!({"steps": [{"output": STANDARD.encode("%6Dira")}]});
    assert_eq!(
        guard().inspect(&document).unwrap_err().message,
        "user appears at /steps/0/output (base64, then percent-encoding); nothing was written"
    );
}

fn encoded(text: &str, encoding: u8) -> String {
    match encoding {
        0 => json!(text).to_string().replace('/', r"\/"),
        1 => utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
        2 => URL_SAFE_NO_PAD.encode(text),
        3 => crate::model::hex(text.as_bytes()),
        _ => {
            let line = STANDARD.encode(text).into_bytes();
            let lines = line.chunks(19).map(String::from_utf8_lossy);
            Vec::from_iter(lines).join("\n")
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn any_three_encodings_are_seen_through(
        before in "[ -~]{0,12}",
        encodings in prop::collection::vec(0..5_u8, 0..4),
    ) {
        let plain = format!("{before} /srv/people/zoë/x");
        let text = encodings.iter().fold(plain, |text, each| encoded(&text, *each));
        prop_assert_eq!(found(json!(text)), Some("home"));
    }

    #[test]
    fn noise_is_no_leak(text in r"(\PC|[\\%&#;\n]|\\u|\\x|[0-9a-f]{2}){0,60}") {
        prop_assert_eq!(found(json!([text, {"a": text, "b": text}])), None);
    }
}
