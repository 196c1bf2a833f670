//! What each kind replaces, and what it leaves.

use super::Redactor;
use crate::base::diagnostic::Span;
use crate::plan::condition::ConditionPattern;
use crate::plan::{Redaction, Sensitive};

fn redacted(text: &str) -> String {
    let kinds = [
        Sensitive::Email,
        Sensitive::Card,
        Sensitive::Iban,
        Sensitive::Secret,
    ];
    redacted_by(kinds.map(Redaction::Kind), text)
}

fn redacted_by(rules: impl IntoIterator<Item = Redaction>, text: &str) -> String {
    let rules = Vec::from_iter(rules.into_iter().map(|rule| Span::default().around(rule)));
    let mut text = text.to_owned();
    Redactor(&rules).text(&mut text);
    text
}

/// Each line is a text, and after ` => ` what becomes of it.
fn assert_each(lines: &str) {
    for line in lines.trim().lines().map(str::trim) {
        let (text, expected) = line.split_once(" => ").unwrap_or((line, line));
        assert_eq!(redacted(text), expected);
    }
}

#[test]
fn addresses() {
    assert_each(
        "Mail <ann.o'neil+x@sub.mail.example>, or 'bo@mail.example'. => Mail <[email]>, or '[email]'.
         zoë@bücher.example. => [email].
         /users?mail=ann%40mail.example&page=2 => /users?mail=[email]&page=2
         a@b.example,c@d.example => [email],[email]
         logo@2x.png left-pad@1.3.0 @ann members@odata.count app@sha256:9f86 root@localhost
         git@code.example:acme/site.git",
    );
}

#[test]
fn cards() {
    assert_each(
        "4111111111111111, 5555-5555-5555-4444 and 3782 822463 10005 => [card], [card] and [card]
         No. 12 4111 1111 1111 1111 12/30 123 => No. 12 [card] 12/30 123
         Visa4111111111111111 and 4111\u{a0}1111\u{a0}1111\u{a0}1111 => Visa[card] and [card]
         4111111111111111 4242424242424242 => [card] [card]
         4111111111111112 1700000000004 636462502180261858 41111111111111111111111 0.4111111111111111
         9f4111111111111111ab 41111111-1111-1111-8abc-0123456789ab +4222222222222",
    );
}

#[test]
fn ibans() {
    assert_each(
        "DE89 3704 0044 0532 0130 00 and gb82west12345698765432. => [iban] and [iban].
         IBANNO9386011117947 => IBAN[iban]
         DE88370400440532013000 DE893704004405320130001 bb996089-b77c-4bf3-be35-b99b6d91f91c",
    );
}

#[test]
fn secrets() {
    let token = ["ghp", "_", &"a1".repeat(18)].concat();
    assert_eq!(
        redacted(&format!("GH_TOKEN={token};")),
        "GH_TOKEN=[secret];"
    );
    assert_each(
        "Bearer eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln, => Bearer [secret],
         postgres://app:p@ss#1@db:5432/shop => postgres://app:[secret]@db:5432/shop
         redis://:hünter2@cache => redis://:[secret]@cache
         https://host:8443/a@b task-management-for-everybody-in-the-whole-company",
    );
}

#[test]
fn a_private_key_also_in_part() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} EC PRIVATE KEY-----"));
    assert_eq!(
        redacted(&format!("a\n{begin}\nMHcC\n{end}\nb")),
        "a\n[secret]\nb"
    );
    assert_eq!(redacted(&format!("a\n{begin}\nMHcC")), "a\n[secret]");
    assert_eq!(redacted(&format!("Qw==\n{end}\nb")), "[secret]\nb");
}

#[test]
fn a_private_key_in_base64_however_it_is_wrapped() {
    let line = "MC4/".repeat(16);
    let pem = |kind: &str| format!("-----BEGIN {kind}-----\n{line}\n-----END {kind}-----\n");
    for before in ["", "\n", "#\n", r#"{"type":"account","key":""#] {
        for width in [60, 64, 76, 1000] {
            for alphabet in [data_encoding::BASE64, data_encoding::BASE64URL] {
                let wrapped = |file: String| {
                    let encoded = alphabet.encode(format!("{before}{file}").as_bytes());
                    let lines = encoded.as_bytes().chunks(width);
                    Vec::from_iter(lines.map(String::from_utf8_lossy)).join("\n")
                };
                let key = wrapped(pem("PRIVATE KEY"));
                assert_eq!(redacted(&format!("data: a/{key}.")), "data: [secret].");
                let in_json = |text: &str| serde_json::json!([text]).to_string();
                assert_eq!(redacted(&in_json(&key)), in_json("[secret]"));
                let certificate = wrapped(pem("CERTIFICATE"));
                assert_eq!(redacted(&certificate), certificate);
            }
        }
    }
}

#[test]
fn a_private_key_whose_mark_a_search_has_highlighted() {
    let line = "MC4/".repeat(16);
    for words in [
        "BEGIN <em>PRIVATE</em> KEY",
        "BEGIN \u{1b}[01;31m\u{1b}[KPRIVATE\u{1b}[m\u{1b}[K KEY",
        "BEGIN+PGP+PRIVATE+KEY+BLOCK",
    ] {
        let mark = format!("-----{words}-----");
        assert_eq!(redacted(&format!("{mark}\n{line}")), "[secret]");
        let lines = serde_json::json!([mark, line]).to_string();
        assert_eq!(redacted(&lines), r#"["[secret]","[secret]"]"#);
    }
}

#[test]
fn code_that_only_quotes_a_key_s_marks_stays() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("'-----{word} PRIVATE KEY-----'"));
    for code in [
        format!("if line.startswith({begin}):\n    read()"),
        format!("read()\nstop_at({end})"),
        format!("HEADER = {begin}\nWIDTH = 64\nFOOTER = {end}"),
    ] {
        assert_eq!(redacted(&code), code);
    }
    let line = "MC4/".repeat(10);
    assert_eq!(
        redacted(&format!("key = {begin} + '{line}' + {end}")),
        "key = '[secret]'"
    );
}

#[test]
fn a_private_key_that_comes_as_a_list_of_lines() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
    let (line, digest) = ("MC4/".repeat(16), "9f".repeat(32));
    let list = format!(r#"["a","{begin}\n","{line}\n","Qw==\n","{end}","b"]"#);
    let expected = r#"["a","[secret]","[secret]","[secret]","[secret]","b"]"#;
    assert_eq!(redacted(&list), expected);
    let in_string = |text: &str| serde_json::json!({ "content": text }).to_string();
    assert_eq!(redacted(&in_string(&list)), in_string(expected));
    assert_each(&format!(
        r#"[{{"t":"{begin}"}},{{"t":"+{line}","k":"add"}},{{"t":"+Qw=="}},{{"t":"Other"}}] => [{{"t":"[secret]"}},{{"t":"[secret]","k":"add"}},{{"t":"[secret]"}},{{"t":"Other"}}]
           [[1,"{begin}"],[2,"{line}"],[3,"Qw=="],[4,"{end}"],[5,"b"]] => [[1,"[secret]"],[2,"[secret]"],[3,"[secret]"],[4,"[secret]"],[5,"b"]]
           {{"line9":"{line}","line10":"Qw==","line11":"{end}"}} => {{"line9":"[secret]","line10":"[secret]","line11":"[secret]"}}
           [{{"t":"{begin}"}},{{"t":"https://git.example/blobs/{digest}"}},["{line}"]] => [{{"t":"[secret]"}},{{"t":"https://git.example/blobs/{digest}"}},["[secret]"]]
           [[3,"{end}"],[2,"{line}"],[1,"{begin}"]] => [[3,"[secret]"],[2,"[secret]"],[1,"[secret]"]]
           ["{begin}","MC4C","Two words","Adam","{line}"] => ["[secret]","[secret]","Two words","Adam","[secret]"]
           ["{line}","{end}","{line}"] => ["[secret]","[secret]","{line}"]"#
    ));
}

#[test]
fn json_stays_json_and_no_spelling_hides_a_value() {
    assert_each(
        r#"{"a":1.10,"\u0062":"ann\u0040mail.example"} => {"a":1.10,"\u0062":"[email]"}
           [4111111111111111,4.111111111111111e15,41111111111111110E-1,0.04111111111111111e17] => ["[card]","[card]","[card]","[card]"]
           [0.4111111111111111,1e400,-0,1e-99999999999999999999,true]
           {"a@b.example":{"c@d.example":1},"e@f.example":2} => {"[email]":{"[email]":1},"[email] 2":2}
           ["{\"to\":\"ann\\u0040mail.example\"}"] => ["{\"to\":\"[email]\"}"]
           Got {"text":"Hi\nann@mail.example \u003cbo\\u0040mail.example\u003e" => Got {"text":"Hi\n[email] \u003c[email]\u003e"
           \ud83d\ude00 \ud83d a\u0040b.example é\ => \ud83d\ude00 \ud83d [email] é\"#,
    );
    assert_eq!(
        redacted(&format!("a{}u0040b.example", "\\".repeat(512))),
        "[redacted]"
    );
}

#[test]
fn a_pattern_sees_each_value_alone() {
    let written = r"^\d{9}$";
    let rule = Redaction::Pattern {
        written: written.into(),
        pattern: ConditionPattern::new(written).unwrap(),
    };
    assert_eq!(
        redacted_by([rule], r#"["123456789",1.23456789e8,"a123456789"]"#),
        r#"["[redacted]","[redacted]","a123456789"]"#
    );
}

#[test]
fn colours_percent_escapes_and_utf16_hide_nothing() {
    let token = format!("ghp_{}", "a".repeat(36));
    let in_utf16 = String::from_iter(token.chars().flat_map(|one| [one, '\0']));
    for (text, expected) in [
        (format!("\x1b[32m{token}\x1b[0m"), "[secret]\x1b[0m"),
        ("\x1b[1m4111111111111111".into(), "[card]"),
        (format!("Bearer%20{token}"), "Bearer%20[secret]"),
        (
            format!(r#"{{"a":"next=a%3D{token}"}}"#),
            r#"{"a":"next=a%3D[secret]"}"#,
        ),
        (in_utf16, "[secret]\0"),
        (
            "pg://app:aB3/x+Y9z@db:5432/x".into(),
            "pg://app:[secret]@db:5432/x",
        ),
        (
            "http://host:8080/npm/@scope".into(),
            "http://host:8080/npm/@scope",
        ),
    ] {
        assert_eq!(redacted(&text), expected);
    }
}

#[test]
fn a_pattern_that_reads_ahead_gives_up_the_rest_of_a_text() {
    let by = |written: &str, text: &str| {
        let pattern = ConditionPattern::new(written).unwrap();
        let written = written.into();
        redacted_by([Redaction::Pattern { written, pattern }], text)
    };
    let text = "123 ".repeat(2000);
    let each = "[redacted] ".repeat(2000);
    assert_eq!(by(r"a\w+|\d+", &text), each);
    assert_eq!(by(r"\w+(\.\w+)*", &text), each);
    let cut_short = by(r"\d+-\d{4}|\d{3}", &text);
    assert!(cut_short.len() < each.len() && !cut_short.contains('1'));
}
