use proptest::prelude::*;
use regex::Regex;

use super::*;
use crate::model::Size;
use crate::text::{Echo, Excerpt, Grep, Limits, Matcher, Renderer, Sink, WithoutEcho};

fn size(text: &str) -> Size {
    text.parse().unwrap()
}

fn render_into<S: Sink>(sink: S, size: Size, bytes: &[u8]) -> S {
    let mut renderer = Renderer::new(size, sink);
    renderer.feed(bytes);
    renderer.finish()
}

/// The text on a screen of 10 by 4, with `\n` turned into CR LF as a tty does.
fn shown(printed: &str) -> String {
    let bytes = printed.replace('\n', "\r\n");
    render_into(String::new(), size("10x4"), bytes.as_bytes())
}

#[test]
fn text_is_what_a_person_would_have_read() {
    for (printed, text) in [
        ("a\r\nb\r", "a\nb\n"),
        ("abcdef\rxy", "xycdef\n"),
        ("abc\x08\x08X", "aXc\n"),
        ("keep\r\x1b[?25h\nnext", "keep\nnext\n"),
        ("\x1b[1mb\x1b(B\x1b[m c", "b c\n"),
        ("long text\r\x1b[Kok", "ok\n"),
        ("a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2\n"),
        ("a 1\nb 1\n\x1b[2A\x1b[Jdone\n", "done\n"),
        ("\x1bktitle\x1b\\a\x1b]0;t\x07b\x1bPq\x1b\\c", "abc\n"),
        ("ac\x1b[D\x1b[@b", "abc\n"),
        ("abxc\x1b[2D\x1b[P", "abc\n"),
        ("-\x1b[4b", "-----\n"),
        ("日本\rx", "x 本\n"),
        ("e\u{301}\u{200d}x", "e\u{301}\u{200d}x\n"),
    ] {
        assert_eq!(shown(printed), text, "{printed:?}");
    }
}

#[test]
fn wrapped_rows_are_one_line() {
    let long = "0123456789".repeat(9);
    assert_eq!(shown(&format!("{long}\nx")), format!("{long}\nx\n"));
    assert_eq!(shown("123456789日本"), "123456789日本\n");
    assert_eq!(shown("0123456789abc\rX"), "0123456789Xbc\n");
    assert_eq!(shown("0123456789\x1b[Kabc"), "0123456789abc\n");
}

#[test]
fn tabs_survive_at_any_column() {
    for len in 0..25 {
        let line = format!("{}\t\ty\t", "x".repeat(len));
        assert_eq!(shown(&line), format!("{line}\n"));
    }
    assert_eq!(shown("a\tb\r123"), "123     b\n");
}

#[test]
fn clearing_and_addressing_lose_no_history() {
    assert_eq!(shown("old\n\x1b[H\x1b[2J\x1b[3Jnew"), "old\nnew\n");
    assert_eq!(shown("old\n\x1b[1;1Hnew"), "old\nnew\n");
    assert_eq!(
        shown("1\n2\n3\n4\n5\n\x1b[H\x1b[Jnew"),
        "1\n2\n3\n4\n5\nnew\n"
    );
}

#[test]
fn a_status_line_under_a_scrolling_region_leaves_no_trace() {
    let status = |text| format!("\x1b7\x1b[4;0f{text}\x1b8");
    let (early, late) = (status("1%"), status("99%"));
    let printed = format!("\x1b7\x1b[0;3r\x1b8{early}a\n{late}b\n\x1b7\x1b[0;4r\x1b8\x1b[J");
    assert_eq!(shown(&printed), "a\nb\n");
}

#[test]
fn a_full_screen_program_shows_only_while_it_runs() {
    assert_eq!(shown("a\n\x1b[?1049h\x1b[Hvim       ~  "), "a\nvim\n~\n");
    assert_eq!(shown("a\n\x1b[?1049h\x1b[Hvim\x1b[?1049lb"), "a\nb\n");
}

#[test]
fn an_unterminated_sequence_hides_at_most_its_line() {
    assert_eq!(shown("\x1b]0;title\nseen"), "\nseen\n");
    assert!(shown(&format!("\x1bP{}seen", "x".repeat(5000))).ends_with("seen\n"));
}

#[test]
fn a_bare_line_feed_after_text_makes_no_staircase() {
    assert_eq!(
        render_into(String::new(), size("10x4"), b"a\nb\n"),
        "a\nb\n"
    );
}

#[test]
fn invalid_utf8_is_replaced() {
    let text = render_into(String::new(), size("10x4"), b"a\xffb\xe2\x82c");
    assert_eq!(text, "a\u{fffd}b\u{fffd}c\n");
}

#[test]
fn grep_numbers_matches_and_context() {
    let grep = Grep::new(Regex::new("x").unwrap(), 1, String::new());
    let found = render_into(grep, size("10x4"), b"a\nx\nb\nc\nd\nx\nx\n").out;
    assert_eq!(found, "1-a\n2:x\n3-b\n--\n5-d\n6:x\n7:x\n");
}

#[test]
fn only_the_echo_is_dropped() {
    let reply = |prompt, typed, printed: &str| {
        let sink = WithoutEcho::new(Echo::new(prompt, typed), String::new());
        render_into(sink, size("40x4"), printed.as_bytes()).out
    };
    assert_eq!(reply(">>> ", "5\r", "5\n5\n>>> "), "5\n>>> \n");
    assert_eq!(reply(">>> ", "5\r", "\r>>> 5\n5\n"), "5\n");
    assert_eq!(reply("", "hi\r", "got hi\n"), "got hi\n");
    assert_eq!(reply("> ", "a\rb\r", "a\n1\n> b\n2\n"), "1\n2\n");
}

#[test]
fn a_match_is_found_before_its_line_is_overwritten_and_not_in_the_echo() {
    let matcher = |echo| Matcher::new(Regex::new("up").unwrap(), size("20x4"), echo);
    let found = matcher(Echo::default()).feed(b"a\r\nb\r\nc\r\nup\r\x1b[Kgone");
    assert_eq!(found, Some((12, "b\nc\nup".into())));
    let mut matcher = matcher(Echo::new("", "up please\r"));
    assert_eq!(matcher.feed(b"up pl"), None);
    assert_eq!(matcher.feed(b"ease\r\n"), None);
    assert!(matcher.feed(b"up\r\n").is_some());
}

#[test]
fn a_huge_line_keeps_both_ends_within_the_budget() {
    let limits = Limits::ends(50, 200, 1000);
    let printed = format!("start\r\n{}\r\nend\r\n", "é".repeat(1_000_000));
    let cut = render_into(Excerpt::new(limits), Size::default(), printed.as_bytes()).finish();
    assert!(cut.text.starts_with("start\néé") && cut.text.ends_with("éé\nend"));
    assert!(cut.text.contains("é\n…\né") && (990..=1000).contains(&cut.text.len()));
    assert!(cut.omitted_bytes > 1_999_000);
}

/// Bytes in which escape sequences, whole and broken, are common.
fn output() -> impl Strategy<Value = Vec<u8>> {
    let csi = "\x1b\\[\\??([0-9]{0,2}|1049)(;[0-9]{1,5})?[@ABCDEFGHJKLMPSTXbdhlmrsu]";
    let piece = prop_oneof![
        "[a-z \t\r\n\x08日é\u{301}]{0,12}".prop_map(String::into_bytes),
        prop::string::string_regex(csi)
            .unwrap()
            .prop_map(String::into_bytes),
        "\x1b[\\]78DEMPck\\\\]".prop_map(String::into_bytes),
        prop::collection::vec(any::<u8>(), 0..4),
    ];
    prop::collection::vec(piece, 0..80).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn chunking_changes_nothing(bytes in output(), chunk in 1..20usize) {
        let mut renderer = Renderer::new(size("7x3"), String::new());
        bytes.chunks(chunk).for_each(|piece| renderer.feed(piece));
        let text = renderer.finish();
        prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        prop_assert_eq!(text, render_into(String::new(), size("7x3"), &bytes));
    }

    #[test]
    fn the_screen_never_outgrows_its_size(bytes in output()) {
        let mut renderer = Renderer::new(size("7x3"), String::new());
        for _ in 0..20 {
            renderer.feed(&bytes);
        }
        let grid = &renderer.screen.grid;
        prop_assert_eq!(grid.height(), 3);
        prop_assert!(renderer.unfinished() <= MAX_SEQUENCE as u64);
        for row in 0..3 {
            let mut text = String::new();
            grid.append_text(row..row + 1, &mut text);
            let is_cell = |c: &char| unicode_width::UnicodeWidthChar::width(*c) > Some(0);
            prop_assert!(text.chars().filter(is_cell).count() <= 7, "{:?}", text);
        }
    }

    #[test]
    fn plain_lines_come_back_exactly(lines in prop::collection::vec("[a-z 日\t]{0,30}x", 0..20)) {
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        prop_assert_eq!(shown(&text), text);
    }

    #[test]
    fn an_excerpt_is_the_ends_of_its_text(
        lines in prop::collection::vec("[a-zé]{1,9}", 0..30),
        (head, tail, bytes) in (0..8usize, 0..8usize, 1..200usize),
    ) {
        let whole = lines.join("\n");
        let cut = Excerpt::of(&whole, Limits { head: Some(head), tail, bytes });
        prop_assert!(cut.text.len() <= bytes);
        match cut.text.split_once('…') {
            Some((front, back)) => {
                prop_assert!(whole.starts_with(front.strip_suffix('\n').unwrap_or(front)));
                prop_assert!(whole.ends_with(back.strip_prefix('\n').unwrap_or(back)));
                prop_assert!(cut.omitted_lines + cut.omitted_bytes > 0);
            }
            None => prop_assert!(cut.text == whole || cut.omitted_bytes == whole.len() as u64),
        }
    }
}
