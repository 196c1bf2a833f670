//! The signs by which APIs say that a reply is only a part of a list.

use http::StatusCode;
use serde_json::Value;

use super::Response;
use crate::base::json::{self, Object};

/// These keys are compared in lower case, and without `_` and `-`.
const TRUE_IF_MORE: [&str; 9] = [
    "hasmore",
    "hasnext",
    "hasnextpage",
    "more",
    "moreitemsincollection",
    "truncated",
    "istruncated",
    "incompleteresults",
    "incompletesearch",
];
const FALSE_IF_MORE: [&str; 2] = ["islast", "islastpage"];
const SET_IF_MORE: [&str; 15] = [
    "next",
    "nextpage",
    "nextpagetoken",
    "nextpageurl",
    "nextpageuri",
    "nexttoken",
    "nextcursor",
    "nextlink",
    "nextmarker",
    "nexturl",
    "nextrecordsurl",
    "@odata.nextlink",
    "continue",
    "continuationtoken",
    "lastevaluatedkey",
];
/// The objects beside a list that tell of its pages.
const ABOUT_PAGES: [&str; 8] = [
    "meta",
    "metadata",
    "responsemetadata",
    "links",
    "paging",
    "pagination",
    "pageinfo",
    "pages",
];
const SET_HEADERS: [&str; 3] = ["x-next-page", "x-ms-continuation", "x-ms-continuationtoken"];
const TRUE_HEADERS: [&str; 2] = ["x-hasmore", "x-has-more"];

/// `text` is the body, and `reply` the same parsed.
pub fn is_partial(response: &Response, text: &str, reply: &Value) -> bool {
    let header = |name: &str| response.header(name).unwrap_or_default().trim();
    let by_headers = response.next_link().is_some()
        || SET_HEADERS.iter().any(|name| !header(name).is_empty())
        || TRUE_HEADERS.iter().any(|name| header(name) == "true");
    let total = response.total(&json::raw_members(text));
    // Without a list, a key such as `next` is a record's own.
    let by_body = match (item_count(reply), total) {
        (Some(count), Some(total)) if count < total => true,
        (Some(_), _) => reply.as_object().is_some_and(says_more),
        (None, _) => false,
    };
    by_headers || by_body || (response.status == StatusCode::PARTIAL_CONTENT && total.is_none())
}

/// Of the reply, or of the longest list directly in it or in HAL's `_embedded`.
fn item_count(reply: &Value) -> Option<usize> {
    let objects = [reply, &reply["_embedded"]].map(Value::as_object);
    let members = objects.into_iter().flatten().flat_map(Object::values);
    let lists = [reply].into_iter().chain(members);
    lists.filter_map(Value::as_array).map(Vec::len).max()
}

fn says_more(members: &Object) -> bool {
    members.iter().any(|(key, value)| {
        let key = key.to_ascii_lowercase().replace(['_', '-'], "");
        let key = key.as_str();
        let is_set = !json::is_empty(value) && value != false && value != 0;
        (TRUE_IF_MORE.contains(&key) && value == true)
            || (FALSE_IF_MORE.contains(&key) && value == false)
            || (SET_IF_MORE.contains(&key) && is_set)
            || (ABOUT_PAGES.contains(&key) && value.as_object().is_some_and(says_more))
    })
}
