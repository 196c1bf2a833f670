//! The items of the pages so far, as one JSON array.

use std::ops::Range;

use crate::base::json;
use crate::call::response::{self, Response, pages};

/// The items of one page.
pub struct Page<'a> {
    pub response: &'a Response,
    pub text: &'a str,
    /// Where its array stands in `text`.
    array: Range<usize>,
    /// What stands between the array's brackets.
    pub items: &'a str,
    pub count: usize,
}

impl<'a> Page<'a> {
    /// `None` unless the text has one array of items. `items_key` may name it.
    pub fn read(
        response: &'a Response,
        text: &'a str,
        items_key: Option<&[String]>,
    ) -> Option<Self> {
        let array = match pages::items_in(text, items_key) {
            Some(array) => array,
            None if text == "[]" => text,
            None => return None,
        };
        let count = if array == "null" {
            0
        } else {
            json::count_items(array)?
        };
        let items = if count == 0 {
            ""
        } else {
            array[1..array.len() - 1].trim_ascii()
        };
        Some(Self {
            response,
            text,
            array: json::range_in(text, array),
            items,
            count,
        })
    }
}

#[derive(Default)]
pub struct JoinedPages {
    pub pages: usize,
    pub count: usize,
    /// How many items the upstream says that there are.
    pub total: Option<usize>,
    /// A filter keeps the total from the model.
    pub hides_total: bool,
    /// A filter drops some of the items, so their number would tell of those too.
    pub hides_count: bool,
    pub has_uncacheable_page: bool,
    /// Of the first page with bytes that could not be decoded.
    pub damage_notice: Option<String>,
    /// Every item, joined by commas.
    items: String,
    /// Where the last page's items start in `items`.
    last_start: usize,
    wrapper: Option<Wrapper>,
}

/// The last page without its items.
struct Wrapper {
    head: Response,
    before: String,
    after: String,
}

impl JoinedPages {
    pub fn bytes(&self) -> usize {
        self.items.len()
    }

    pub fn is_repeated_by(&self, page: &Page<'_>) -> bool {
        !page.items.is_empty() && self.items[self.last_start..] == *page.items
    }

    pub fn has_every_item(&self) -> bool {
        self.total.is_some_and(|total| total <= self.count)
    }

    pub fn add(&mut self, page: &Page<'_>) {
        if self.count > 0 && page.count > 0 {
            self.items.push(',');
        }
        self.last_start = self.items.len();
        self.items += page.items;
        self.pages += 1;
        self.has_uncacheable_page |= !page.response.may_be_cached();
        if self.damage_notice.is_none() {
            self.damage_notice = response::damage_notice(page.text, page.response);
        }
        self.count += page.count;
        self.total = page
            .response
            .total(&json::raw_members(page.text))
            .or(self.total);
        if self.wrapper.is_none() || !page.response.body.is_empty() {
            self.wrapper = Some(Wrapper {
                head: Response {
                    body: Default::default(),
                    ..page.response.clone()
                },
                before: page.text[..page.array.start].into(),
                after: page.text[page.array.end..].into(),
            });
        }
    }

    /// Takes out the last page, with every item in its array. `None` if no page has come.
    pub fn take_response(&mut self) -> Option<Response> {
        let Wrapper {
            mut head,
            before,
            after,
        } = self.wrapper.take()?;
        let items = std::mem::take(&mut self.items);
        head.body = format!("{before}[{items}]{after}").into();
        let json = http::HeaderValue::from_static("application/json");
        head.headers.insert(http::header::CONTENT_TYPE, json);
        Some(head)
    }

    pub fn lacks_items(&self) -> bool {
        self.total.is_some_and(|total| total > self.count)
    }

    /// Such as "4 items", or "4 of 5 items". `None` if a filter hides how many were read.
    pub fn describe_count(&self) -> Option<String> {
        if self.hides_count {
            return None;
        }
        Some(match self.total {
            Some(total) if total > self.count && !self.hides_total => {
                format!("{} of {total} items", self.count)
            }
            _ => format!("{} items", self.count),
        })
    }
}
