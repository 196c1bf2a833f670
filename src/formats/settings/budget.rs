//! `rate-limit`, for a definition or for one of its tools.

use std::time::Duration;

use url::Url;

use super::block::Block;
use super::source::check_not_from_caller;
use crate::base::help::Help;

use crate::base::diagnostic::{Report, Span, Spanned};
use crate::base::feature::VALKEY;
use crate::base::limits::parse_duration;
use crate::plan::{Budget, RateLimit, Sources};

/// The time of each request in a window is kept.
const MAX_REQUESTS: usize = 1_000_000;

/// The schemes that the Redis client takes.
const STORE_SCHEMES: [&str; 7] = [
    "redis",
    "rediss",
    "valkey",
    "valkeys",
    "redis+unix",
    "valkey+unix",
    "unix",
];

pub struct BudgetReader {
    /// What a bucket is named after, unless its limit names one.
    pub server: String,
    budget: Budget,
    store_span: Span,
    /// The tools that limits name, to be checked once all are known.
    named: Vec<Spanned<String>>,
}

impl BudgetReader {
    pub fn new(server: &str) -> Self {
        Self {
            server: server.into(),
            budget: Budget::default(),
            store_span: Span::default(),
            named: Vec::new(),
        }
    }

    /// The limits in `parent`, which is the tool of this name or else the definition.
    pub fn read<'a>(&mut self, parent: &mut impl Block<'a>, tool: Option<&str>) {
        for block in parent.blocks("rate-limit") {
            self.read_limit(block, tool);
        }
    }

    fn read_limit<'a>(&mut self, mut block: impl Block<'a>, tool: Option<&str>) {
        let rate = block.subject("rate");
        let per_caller = block.parsed_text("per", parse_per).is_some();
        let bucket = block.string("bucket");
        let mut tool = tool.map(String::from);
        if tool.is_none()
            && let Some(name) = block.text("tool")
        {
            tool = Some(name.value.clone());
            self.named.push(name);
        }
        if let Some(store) = block.store() {
            check_not_from_caller(&block, "store", &store);
            self.use_store(store, block.report());
        }
        let Some((count, window)) = block.parsed("rate-limit", rate, parse_rate) else {
            return;
        };
        let bucket = match (bucket, &tool) {
            (Some(bucket), _) => bucket,
            (None, Some(tool)) => format!("{}/{tool}", self.server),
            (None, None) => self.server.clone(),
        };
        self.budget.limits.push(RateLimit {
            count,
            window,
            bucket,
            per_caller,
            tool,
        });
    }

    fn use_store(&mut self, store: Spanned<Sources>, report: &Report) {
        if !VALKEY.is_built {
            report.error(
                store.span,
                format!("a `store` {}", VALKEY.problem()),
                VALKEY.help(),
            );
        } else if let Some(known) = &self.budget.store
            && *known != store.value
        {
            report.clash(
                self.store_span,
                store.span,
                "the rate limits name two stores",
                "name one; it holds all of the file's limits",
            );
        } else if let Some(url) = store.value.as_literal()
            && !is_store_url(url)
        {
            report.error(
                store.span,
                "the `store` is not a Redis URL",
                "write it like \"redis://127.0.0.1:6379\", or read it from `env`",
            );
        }
        self.store_span = store.span;
        self.budget.store = Some(store.value);
    }

    /// The budget, and the tools that its limits name from outside their grants.
    pub fn finish(self) -> (Budget, Vec<Spanned<String>>) {
        (self.budget, self.named)
    }
}

fn is_store_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| STORE_SCHEMES.contains(&url.scheme()))
}

fn parse_per(text: &str) -> Result<(), Help> {
    match text {
        "caller" => Ok(()),
        _ => Err(Help::new("write `caller`")),
    }
}

fn parse_rate(text: &str) -> Result<(usize, Duration), Help> {
    if let Some((count, window)) = text.split_once('/')
        && let Ok(count) = count.trim().parse()
        && (1..=MAX_REQUESTS).contains(&count)
        && let Some(window) = parse_window(window.trim())
    {
        return Ok((count, window));
    }
    Err(Help::new(format!(
        "write 1 to {MAX_REQUESTS} requests and a duration, such as \"1/1s\" or \"500/24h\""
    )))
}

/// A window needs its unit. A unit alone, as in `10/s`, is one of it.
pub(super) fn parse_window(text: &str) -> Option<Duration> {
    if !text.ends_with(char::is_alphabetic) {
        None
    } else if text.starts_with(char::is_alphabetic) {
        parse_duration(&format!("1{text}")).ok()
    } else {
        parse_duration(text).ok()
    }
}
