//! Private keys, JWTs, passwords in URLs, and tokens with a well-known prefix.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::private_key;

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

static PATTERNS: LazyLock<Result<Vec<Regex>, regex::Error>> = LazyLock::new(|| {
    let in_ascii = |form| Regex::new(&format!("(?-u){form}"));
    FORMS.into_iter().map(in_ascii).collect()
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    let Ok(patterns) = &*PATTERNS else {
        return Vec::from_iter(Some(0..text.len()));
    };
    let mut found = private_key::find(text);
    for form in patterns {
        let secrets = form
            .captures_iter(text.as_bytes())
            .filter_map(|all| all.get(1).or(all.get(0)));
        found.extend(secrets.map(|secret| secret.range()));
    }
    found
}
