//! What a reply says of further pages, and where its items are.

use serde_json::Value;

use super::{Response, decode};
use crate::base::diagnostic::quoted;
use crate::base::json::{self, KeyPath};
use crate::call::request::Request;
use crate::plan::{Fields, Omit, Place, Shaping, Tool};

const TOTAL_HEADERS: [&str; 3] = ["x-total-count", "x-total", "total-count"];
const TOTAL_KEYS: [&str; 7] = [
    "total_count",
    "totalCount",
    "total_results",
    "totalResults",
    "totalHits",
    "estimatedTotalHits",
    "@odata.count",
];
/// A header may repeat any of these. In lower case, without `_`.
const NAMES_OF_A_TOTAL: [&str; 12] = [
    "total",
    "count",
    "totalcount",
    "totalresults",
    "totalhits",
    "totalitems",
    "totalentries",
    "totalelements",
    "totalrecords",
    "totalsize",
    "estimatedtotalhits",
    "@odata.count",
];
/// Alone, `total` could be an order's price.
const PAGING_KEYS: [&str; 4] = ["page", "offset", "per_page", "startAt"];

struct Link<'a> {
    target: &'a str,
    parameters: &'a str,
}

impl Link<'_> {
    fn has(&self, parameter: &str, word: &str) -> bool {
        let mut pairs = self
            .parameters
            .split(';')
            .filter_map(|pair| pair.split_once('='));
        pairs.any(|(name, value)| {
            let mut words = value.split(['"', ' ', ',']);
            name.trim().eq_ignore_ascii_case(parameter)
                && words.any(|written| written.eq_ignore_ascii_case(word))
        })
    }
}

struct ItemRange {
    /// How many items there are up to the end of this page.
    end: Option<usize>,
    total: usize,
}

impl Response {
    /// The target of `Link: <…>; rel="next"`.
    pub fn next_link(&self) -> Option<&str> {
        // Sentry always links to a next page, and says in this way that it is empty.
        self.link("next")
            .filter(|link| !link.has("results", "false"))
            .map(|link| link.target)
    }

    fn link(&self, relation: &str) -> Option<Link<'_>> {
        let headers = self
            .headers
            .get_all(http::header::LINK)
            .iter()
            .filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        headers
            .flat_map(|header| header.split('<').filter_map(|link| link.split_once('>')))
            .map(|(target, parameters)| Link { target, parameters })
            .find(|link| link.has("rel", relation))
    }

    /// Whether its range reaches the total, or it links to other pages and to no next one.
    pub fn is_last_page(&self) -> bool {
        let has_links = ["prev", "previous", "first", "last", "next"]
            .iter()
            .any(|relation| self.link(relation).is_some());
        let reaches_total = self
            .item_range()
            .is_some_and(|range| range.end == Some(range.total));
        self.next_link().is_none() && (has_links || reaches_total)
    }

    /// `Content-Range: items 0-24/319`, with any unit but bytes, or with none.
    fn item_range(&self) -> Option<ItemRange> {
        let (range, total) = self.header(http::header::CONTENT_RANGE)?.split_once('/')?;
        if range.to_ascii_lowercase().starts_with("bytes") {
            return None;
        }
        let last = range
            .rsplit_once('-')
            .and_then(|(_, last)| last.trim().parse::<usize>().ok());
        Some(ItemRange {
            end: last.and_then(|last| last.checked_add(1)),
            total: total.trim().parse().ok()?,
        })
    }

    /// How many items there are on all pages. `members` are those of its body.
    pub fn total(&self, members: &[(String, &str)]) -> Option<usize> {
        let is_paged = members.iter().any(|(key, _)| PAGING_KEYS.contains(&&**key));
        let in_body = members
            .iter()
            .filter(|(key, _)| TOTAL_KEYS.contains(&&**key) || (is_paged && key == "total"))
            .map(|(_, value)| *value);
        TOTAL_HEADERS
            .iter()
            .filter_map(|name| self.header(*name))
            .chain(in_body)
            .find_map(|text| text.trim().parse().ok())
            .or_else(|| Some(self.item_range()?.total))
    }
}

/// A page's array, as a slice of its text: the one at `path`, else the only one that there is.
pub fn items_in<'t>(text: &'t str, path: Option<&[String]>) -> Option<&'t str> {
    let member = |text: &'t str, wanted: &String| {
        json::raw_members(text)
            .into_iter()
            .find(|(key, _)| key == wanted)
            .map(|(_, value)| value)
    };
    let text = text.trim_ascii();
    match path {
        Some(path) => path.iter().try_fold(text, member),
        None if text.starts_with('[') => Some(text),
        None => only_array(&json::raw_members(text)),
    }
}

fn only_array<'t>(members: &[(String, &'t str)]) -> Option<&'t str> {
    let mut arrays = members
        .iter()
        .map(|(_, value)| *value)
        .filter(|value| value.starts_with('['));
    arrays.next().filter(|_| arrays.next().is_none())
}

/// Whether the members of a page's body tell of another page.
pub fn says_more(members: &[(String, &str)]) -> bool {
    members
        .iter()
        .any(|(key, value)| (key == "has_more" && *value == "true") || key == "@odata.nextLink")
}

/// Whether a filter keeps the total from the model, so that no notice may tell it either.
/// `text` is a page's body.
pub fn hides_total(shaping: &Shaping, text: &str) -> bool {
    // A header may repeat the total that these take out of the body.
    let mut omitted = shaping.omit.iter().flat_map(Omit::fields);
    omitted.any(|field| field.path.last().is_some_and(|key| is_total(key)))
        || shaping.drops_items()
        || (shaping.filters() && hides_total_under(shaping, &KeyPath::default(), text))
}

fn hides_total_under(shaping: &Shaping, path: &KeyPath, text: &str) -> bool {
    const MAX_DEPTH: usize = 8;
    json::raw_members(text).into_iter().any(|(key, value)| {
        let path = path.child(&key);
        if !is_total(&key) {
            return path.len() < MAX_DEPTH && hides_total_under(shaping, &path, value);
        }
        shaping.json_path.is_some()
            || !is_returned(shaping.returns.as_ref(), &path)
            || (shaping.omit.as_ref()).is_some_and(|omit| omit.takes_out(&path))
    })
}

fn is_returned(fields: Option<&Fields>, path: &[String]) -> bool {
    let Some(fields) = fields else { return true };
    path.split_first().is_some_and(|(key, rest)| {
        let inside = fields.get(key);
        inside.is_some_and(|inside| is_returned(inside.as_ref(), rest))
    })
}

fn is_total(key: &str) -> bool {
    NAMES_OF_A_TOTAL.contains(&key.replace('_', "").to_ascii_lowercase().as_str())
}

/// Tells the model that a reply is only a part of the whole.
pub fn notice(
    tool: &Tool,
    request: impl FnOnce() -> Option<Request>,
    response: &Response,
) -> Option<String> {
    // Most replies say nothing of pages, and are not taken apart to find that out.
    let may_count = response.body.trim_ascii_start().starts_with(b"{")
        && [&b"otal"[..], b"has_more", b"@odata"]
            .iter()
            .any(|word| memchr::memmem::find(&response.body, word).is_some());
    if !may_count && response.next_link().is_none() && response.total(&[]).is_none() {
        return None;
    }
    let text = decode::text(response);
    let members = json::raw_members(&text);
    let count = json::count_items(only_array(&members).unwrap_or(&text));
    let mut sentences = Vec::new();
    if let (Some(count), Some(total)) = (count, response.total(&members))
        && count < total
    {
        sentences.push(if hides_total(&tool.controls.shaping, &text) {
            "This page has only some of the items.".into()
        } else {
            format!("This page has {count} of {total} items.")
        });
    }
    if let Some(link) = response.next_link() {
        sentences.push("More pages follow.".into());
        if let Some(advice) = request().and_then(|request| how_to_go_on(tool, &request, link)) {
            sentences.push(advice);
        }
    } else if says_more(&members) {
        sentences.push("More pages follow.".into());
    } else if sentences.is_empty() {
        return None;
    } else if response.is_last_page() {
        sentences.push("It is the last page.".into());
    } else {
        sentences.push("The rest are on other pages.".into());
    }
    Some(sentences.join(" "))
}

/// The inputs whose values the next link changes.
fn how_to_go_on(tool: &Tool, request: &Request, link: &str) -> Option<String> {
    let next = url::Url::parse(request.url()).ok()?.join(link).ok()?;
    let changed = next
        .query_pairs()
        .filter(|(name, value)| request.query_value(name).as_deref() != Some(value));
    let steps: Vec<String> = changed
        .filter_map(|(name, value)| {
            let (_, input) = tool
                .request
                .inputs()
                .find(|(binding, _)| binding.place == Place::Query && binding.name == name)?;
            let value = if value.parse::<u64>().is_ok() {
                value.into_owned()
            } else {
                Value::from(value).to_string()
            };
            Some(format!(
                "{} set to {value}",
                quoted(&input.path.to_string())
            ))
        })
        .collect();
    (!steps.is_empty()).then(|| format!("For the next, call again with {}.", steps.join(" and ")))
}
