//! What the list of tools costs a model.

use serde_json::json;

use crate::support::{Client, Sandbox};

#[test]
fn the_default_list_is_at_most_18_kb() {
    let s = Sandbox::new();
    for flags in [&[][..], &["--max-bytes", "20000"]] {
        let listed = Client::new(&s, flags).request("tools/list", json!({}));
        let size = listed.to_string().len();
        assert!(
            size <= 18_000,
            "{size} bytes: see commands/registry/wording.rs"
        );
    }
}
