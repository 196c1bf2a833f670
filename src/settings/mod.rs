//! The parts that a guardfile and a connector share, read once for both.
//!
//! Each format implements [`Block`]. A node such as `rate-limit` and its twin `rate_limit` are then
//! one function, and cannot drift apart.

mod budget;
mod controls;
mod extras;
mod oauth;
mod rule;
mod shaping;
mod value;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use http::Method;
use serde_json::{Number, Value};

pub use budget::BudgetReader;
pub use controls::{read_controls, read_retries};
pub use extras::read_extras;
pub use oauth::{read_oauth, read_tls};
pub use rule::{read_constraints, read_kind, read_style};
pub use value::{read_base_url, read_origin, read_pin, read_providers};

use crate::diagnostic::{Report, Span, Spanned, did_you_mean, either, quoted};
use crate::json;
use crate::plan::METHODS;

/// Parts of the formats' origins that are not about mapping a REST call.
const UNSUPPORTED: &[&str] =
    &["sql", "database", "graphql", "proxy", "action", "inherit", "extract", "icon", "app", "mcp-upstream"];

pub fn is_unsupported(name: &str) -> bool {
    UNSUPPORTED.contains(&name)
}

/// What every block of one file needs.
pub struct Context<'a> {
    pub report: &'a Report,
    /// Where relative paths start.
    pub folder: &'a Path,
    /// The operator's own limit on the files that it refers to.
    pub max_file: Option<usize>,
    providers: RefCell<HashMap<String, Spanned<Vec<String>>>>,
}

impl<'a> Context<'a> {
    pub fn new(report: &'a Report, folder: &'a Path, max_file: Option<usize>) -> Self {
        Self { report, folder, max_file, providers: RefCell::default() }
    }

    /// `noun` is "node", "property" or "key".
    pub fn unknown(&self, noun: &str, name: &Spanned<String>, parent: &str, known: &[String]) {
        let Spanned { value: name, span } = name;
        if is_unsupported(name) {
            let help = "remove it; tenon maps REST calls and nothing else";
            return self.report.error(*span, format!("the {noun} {} is not supported", quoted(name)), help);
        }
        let help = match name.as_str() {
            "default" => "there are no defaults: pin the value, or leave it to the upstream".into(),
            _ => did_you_mean(name, known.iter().map(String::as_str)),
        };
        self.report.error(*span, format!("unknown {noun} {} in {parent}", quoted(name)), help);
    }
}

/// A KDL node or a JSON object, read by key. Keys are given in kebab case.
///
/// A block reports whatever was not read when it is dropped, so no setting is silently ignored.
/// Therefore read every key before giving up on one.
pub trait Block<'a>: Sized {
    fn context(&self) -> &'a Context<'a>;
    fn span(&self) -> Span;
    /// How messages refer to this block.
    fn title(&self) -> String;
    /// A key as this format writes it.
    fn spell(key: &str) -> String;
    fn has(&self, key: &str) -> bool;
    /// A single value, which excerpts may not show.
    fn hidden(&mut self, key: &'static str) -> Option<Spanned<Value>>;
    /// The value that stands without a key: `cache "5m"`, or `"cache": "5m"`.
    fn unnamed(&mut self) -> Option<Spanned<Value>>;
    /// Any number of values, which excerpts may not show.
    fn hidden_list(&mut self, key: &'static str) -> Option<Spanned<Vec<Spanned<Value>>>>;
    fn blocks(&mut self, key: &'static str) -> Vec<Self>;
    fn source(&mut self, key: &'static str) -> Option<Spanned<crate::plan::ValueSource>>;
    /// The URL in `store redis SOURCE`, or in `"store": {"redis": SOURCE}`.
    fn store(&mut self) -> Option<Spanned<crate::plan::ValueSource>>;
    /// Gives up on a block that has been reported, so that its contents are not reported too.
    fn abandon(self);

    fn report(&self) -> &'a Report {
        self.context().report
    }

    fn error(&self, problem: &str, help: impl Into<String>) {
        self.report().error(self.span(), format!("{} {problem}", self.title()), help);
    }

    fn block(&mut self, key: &'static str) -> Option<Self> {
        let mut blocks = self.blocks(key).into_iter();
        let first = blocks.next()?;
        for again in blocks {
            self.report().clash(first.span(), again.span(), format!("{} is written twice", first.title()), "keep one");
            again.abandon();
        }
        Some(first)
    }

    /// Reports `key` as missing if it is, and not merely wrong.
    fn require<T>(&self, key: &str, value: Option<T>) -> Option<T> {
        if value.is_none() && !self.has(key) {
            let key = quoted(&Self::spell(key));
            self.error(&format!("has no {key}"), format!("add {key}"));
        }
        value
    }

    fn typed<T>(
        &self,
        key: &str,
        found: Spanned<Value>,
        wanted: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<Spanned<T>> {
        let converted = convert(&found.value);
        if converted.is_none() {
            let message =
                format!("{} must be {wanted}, not {}", quoted(&Self::spell(key)), json::kind_of(&found.value));
            self.report().error(found.span, message, format!("write {wanted}"));
        }
        converted.map(|value| found.span.around(value))
    }

    fn scalar<T>(
        &mut self,
        key: &'static str,
        wanted: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<Spanned<T>> {
        let found = self.hidden(key)?;
        self.report().allow_quoting(found.span);
        self.typed(key, found, wanted, convert)
    }

    fn text(&mut self, key: &'static str) -> Option<Spanned<String>> {
        self.scalar(key, "a string", to_text)
    }

    fn string(&mut self, key: &'static str) -> Option<String> {
        self.text(key).map(|text| text.value)
    }

    fn required_text(&mut self, key: &'static str) -> Option<Spanned<String>> {
        let text = self.text(key);
        self.require(key, text)
    }

    /// The text that the block is about, written with or without its key.
    fn subject(&mut self, key: &'static str) -> Option<Spanned<String>> {
        match self.unnamed() {
            Some(found) => self.shown_text(key, found),
            None => self.required_text(key),
        }
    }

    fn optional_subject(&mut self, key: &'static str) -> Option<Spanned<String>> {
        match self.unnamed() {
            Some(found) => self.shown_text(key, found),
            None => self.text(key),
        }
    }

    fn shown_text(&self, key: &str, found: Spanned<Value>) -> Option<Spanned<String>> {
        self.report().allow_quoting(found.span);
        self.typed(key, found, "a string", to_text)
    }

    fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.scalar(key, "true or false", Value::as_bool).map(|flag| flag.value)
    }

    fn number(&mut self, key: &'static str) -> Option<Number> {
        self.scalar(key, "a number", |value| value.as_number().cloned()).map(|number| number.value)
    }

    fn count(&mut self, key: &'static str) -> Option<Spanned<usize>> {
        self.scalar(key, "a whole number, zero or more", |value| value.as_u64()?.try_into().ok())
    }

    fn list(&mut self, key: &'static str) -> Option<Spanned<Vec<Spanned<Value>>>> {
        self.hidden_list(key).inspect(|list| list.value.iter().for_each(|item| self.report().allow_quoting(item.span)))
    }

    /// One or more strings. A key that lists none is a slip, and would guard nothing.
    fn texts(&mut self, key: &'static str) -> Vec<Spanned<String>> {
        let Some(list) = self.list(key) else { return Vec::new() };
        if list.value.is_empty() {
            self.report().error(
                list.span,
                format!("{} lists nothing", quoted(&Self::spell(key))),
                "list one or more, or remove it",
            );
        }
        list.value.into_iter().filter_map(|item| self.typed(key, item, "a string", to_text)).collect()
    }

    /// Runs a parser whose error says what to write instead.
    fn parsed<T>(
        &self,
        key: &str,
        text: Option<Spanned<String>>,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let text = text?;
        let message = || format!("{} is not a valid {}", quoted(&text.value), quoted(&Self::spell(key)));
        parse(&text.value).map_err(|help| self.report().error(text.span, message(), help)).ok()
    }
}

pub fn to_text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub fn read_method<'a>(block: &mut impl Block<'a>) -> Option<Method> {
    let text = block.text("method");
    block.parsed("method", text, parse_method)
}

pub fn parse_method(text: &str) -> Result<Method, String> {
    let known = METHODS.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(text.trim()));
    known.ok_or_else(|| format!("write {}", either(METHODS.iter().map(Method::as_str))))
}

pub fn read_media_type<'a>(block: &mut impl Block<'a>) -> Option<crate::plan::Body> {
    let text = block.text("content-type");
    block.parsed("content-type", text, |text| {
        crate::plan::Body::of_type(text).ok_or("write a media type, such as `application/json`".into())
    })
}
