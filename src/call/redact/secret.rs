//! Private keys, JWTs, passwords in URLs, and tokens with a well-known prefix.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use regex::bytes::Regex;

/// Each starts and ends beside ASCII, and matches no quote. Where one has a group, only that is secret.
const FORMS: [&str; 4] = [
    r"\beyJ[\w-]{5,}(?:\.[\w-]*){2,4}",
    r#"://[^\s/:"?#]*:([^\s/"]+)@"#,
    // A password with a slash. Digits before the first slash are a port.
    r#"://[^\s/:"?#\[]*:((?:\d*[^\s/"@\d][^\s/"@]*)?/[^\s"@]*)@"#,
    concat!(
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|gl(?:pat|dt|rt|ptt|oas|cbt)-[\w.-]{19,}\w",
        r"|xox[abeoprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[\w+/=]{20,}",
        r"|sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"|AIza[\w-]{35}|ya29\.[\w.-]{19,}\w|GOCSPX-[\w-]{20,}|npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}",
        r"|hf_[A-Za-z0-9]{30,}|SG\.[\w-]{16,32}\.[\w-]{30,}|shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}",
        r"|do[por]_v1_[a-f0-9]{64,}|hv[sb]\.[\w-]{24,}|gl(?:sa|c)_[\w+/=]{32,}|lin_api_\w{30,}",
        r"|dckr_pat_[\w-]{20,}|ATATT[\w=-]{40,}|sntry[su]_[\w+/=]{40,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}",
        r"|hooks\.slack\.com/services/[\w/]{20,})",
    ),
];
const KEY_MARK: &str = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,32}PRIVATE KEY(?: BLOCK)? ?-{4,5}";
/// `-----BEGIN `, as a kubeconfig or a Kubernetes Secret has it.
const PEM_IN_BASE64: &str = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}={0,2}";
/// So many characters of that hold its first line.
const FIRST_LINE_IN_BASE64: usize = 64;

struct Patterns {
    forms: Vec<Regex>,
    key_mark: Regex,
    pem_in_base64: Regex,
}

static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
    let in_ascii = |pattern: &str| Regex::new(&format!("(?-u){pattern}"));
    Ok(Patterns {
        forms: FORMS.into_iter().map(in_ascii).collect::<Result<_, _>>()?,
        key_mark: in_ascii(KEY_MARK)?,
        pem_in_base64: in_ascii(PEM_IN_BASE64)?,
    })
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    let text = text.as_bytes();
    let Ok(patterns) = &*PATTERNS else {
        return Vec::from_iter(Some(0..text.len()));
    };
    let mut found = private_keys(text, &patterns.key_mark);
    for form in &patterns.forms {
        let secrets = form
            .captures_iter(text)
            .filter_map(|all| all.get(1).or(all.get(0)));
        found.extend(secrets.map(|secret| secret.range()));
    }
    let encoded = patterns.pem_in_base64.find_iter(text).filter(|pem| {
        let start = BASE64.decode(&pem.as_bytes()[..FIRST_LINE_IN_BASE64]);
        start.is_ok_and(|start| patterns.key_mark.is_match(&start))
    });
    found.extend(encoded.map(|pem| pem.range()));
    found
}

pub fn find_private_keys(text: &str) -> Vec<Range<usize>> {
    match &*PATTERNS {
        Ok(patterns) => private_keys(text.as_bytes(), &patterns.key_mark),
        Err(_) => Vec::from_iter(Some(0..text.len())),
    }
}

/// The first or the last lines of a file have only one mark. All on its inner side is then taken for the key.
fn private_keys(text: &[u8], mark: &Regex) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut start = None;
    let mut after_last_key = 0;
    for mark in mark.captures_iter(text) {
        let range = mark.get_match().range();
        if &mark[1] == b"BEGIN" {
            start.get_or_insert(range.start);
        } else {
            keys.push(start.take().unwrap_or(after_last_key)..range.end);
            after_last_key = range.end;
        }
    }
    keys.extend(start.map(|start| start..text.len()));
    keys
}
