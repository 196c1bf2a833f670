//! A look-up's reply, and the signs by which APIs say that it is only a part of a list.

use http::StatusCode;
use serde_json::Value;

use super::UpstreamAnswer;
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
const FALSE_IF_MORE: [&str; 3] = ["last", "islast", "islastpage"];
const TOTALS: [&str; 6] = [
    "totalcount",
    "totalelements",
    "totalitems",
    "totalentries",
    "totalresults",
    "totalsize",
];
const PAGE_COUNTS: [&str; 3] = ["totalpages", "pagecount", "lastpage"];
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
const ABOUT_PAGES: [&str; 9] = [
    "resultinfo",
    "meta",
    "metadata",
    "responsemetadata",
    "links",
    "paging",
    "pagination",
    "pageinfo",
    "pages",
];
/// The objects that a whole reply may be wrapped in.
const WRAPPERS: [&str; 3] = ["data", "result", "response"];
const SET_HEADERS: [&str; 3] = ["x-next-page", "x-ms-continuation", "x-ms-continuationtoken"];
const TRUE_HEADERS: [&str; 2] = ["x-hasmore", "x-has-more"];

pub enum LookupFault {
    TooManyValues,
    NotJson,
    Partial,
}

impl UpstreamAnswer {
    /// For conditions and holes to read. It is not filtered, and must not reach the caller.
    pub fn parse_for_lookup(&self, allows_partial: bool) -> Result<Value, LookupFault> {
        let text = self.text().unwrap_or_default();
        if json::has_more_values_than(&text, json::MAX_VALUES) {
            return Err(LookupFault::TooManyValues);
        }
        let reply = json::parse_reply_marked(&text).map_err(|_| LookupFault::NotJson)?;
        if !allows_partial && is_partial(self, &text, &reply) {
            return Err(LookupFault::Partial);
        }
        Ok(reply)
    }
}

/// `text` is the body, and `reply` the same parsed.
fn is_partial(answer: &UpstreamAnswer, text: &str, reply: &Value) -> bool {
    let header = |name: &str| answer.header(name).unwrap_or_default().trim();
    let by_headers = answer.next_link().is_some()
        || SET_HEADERS.iter().any(|name| !header(name).is_empty())
        || TRUE_HEADERS.iter().any(|name| header(name) == "true");
    let total = answer.total(&json::raw_members(text));
    let is_short = item_count(reply)
        .zip(total)
        .is_some_and(|(count, total)| count < total);
    let mut levels = WRAPPERS
        .iter()
        .filter_map(|key| reply.get(key))
        .chain([reply]);
    // Without a list, a key such as `next` is a record's own.
    let by_body = levels.any(|level| {
        let list = level.as_object().zip(item_count(level));
        list.is_some_and(|(members, count)| says_more(members, count))
    });
    let is_range = answer.status() == Some(StatusCode::PARTIAL_CONTENT) && total.is_none();
    by_headers || is_short || by_body || is_range
}

/// Of the reply, or of the longest list directly in it or in HAL's `_embedded`.
fn item_count(reply: &Value) -> Option<usize> {
    let objects = [reply, &reply["_embedded"]].map(Value::as_object);
    let members = objects.into_iter().flatten().flat_map(Object::values);
    let lists = [reply].into_iter().chain(members);
    lists.filter_map(Value::as_array).map(Vec::len).max()
}

/// `count` is that of the items in the list.
fn says_more(members: &Object, count: usize) -> bool {
    let plain = |key: &str| key.to_ascii_lowercase().replace(['_', '-'], "");
    let number = |value: &Value| json::plain(value).parse::<usize>().ok();
    let is_page = |(key, _): &(&String, &Value)| matches!(&*plain(key), "page" | "currentpage");
    let page = members
        .iter()
        .find(is_page)
        .and_then(|(_, page)| number(page));
    let is_last = members.get("last").is_some_and(|last| last == true);
    members.iter().any(|(key, value)| {
        let key = plain(key);
        let key = key.as_str();
        if let Value::Object(inside) = value
            && ABOUT_PAGES.contains(&key)
        {
            return says_more(inside, count);
        }
        // In a record such as an order, `total` is a price.
        let is_total = TOTALS.contains(&key) || (key == "total" && !members.contains_key("id"));
        let is_set = !json::is_empty(value) && value != false && value != 0;
        (TRUE_IF_MORE.contains(&key) && value == true)
            || (FALSE_IF_MORE.contains(&key) && value == false)
            || (SET_IF_MORE.contains(&key) && is_set)
            || (is_total && number(value) > Some(count))
            || (PAGE_COUNTS.contains(&key) && !is_last && number(value) > page.or(Some(1)))
    })
}
