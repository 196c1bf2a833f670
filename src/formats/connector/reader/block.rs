//! A JSON object as a [`Block`].

use indexmap::IndexSet;
use serde_json::Value;

use super::Reader;
use super::syntax::report_inexact;
use crate::base::diagnostic::{Span, Spanned, quoted};
use crate::formats::settings::{Block, Context};
use crate::plan::{Sources, Template};

impl<'a> Block<'a> for Reader<'a> {
    fn context(&self) -> &'a Context<'a> {
        self.context
    }

    fn span(&self) -> Span {
        self.span
    }

    fn title(&self) -> String {
        match self.key.value.as_str() {
            "" => "the connector".into(),
            "operations" => "the operation".into(),
            key => quoted(key),
        }
    }

    fn spell(key: &str) -> String {
        key.replace('-', "_")
    }

    fn has(&self, key: &str) -> bool {
        self.members
            .iter()
            .any(|member| member.has_key(key) && member.text != "null")
    }

    fn hidden(&mut self, key: &'static str) -> Option<Spanned<Value>> {
        let (name, text) = self.take_raw(key)?;
        // None of a schema's numbers is sent, and programs write limits such as 18446744073709552000.
        if key != "input-schema" && report_inexact(self.file, text, &name.value, self.report()) {
            return None;
        }
        self.parse_rounding(text)
    }

    fn unnamed(&mut self) -> Option<Spanned<Value>> {
        let text = self.text.take_if(|text| *text != "true")?;
        self.parse_value(text)
    }

    fn hidden_list(&mut self, key: &'static str) -> Option<Spanned<Vec<Spanned<Value>>>> {
        let list = self.take(key)?;
        let span = list.span;
        let items = list.into_items().into_iter().filter_map(Self::into_value);
        Some(span.around(items.collect()))
    }

    fn blocks(&mut self, key: &'static str) -> Vec<Self> {
        let mut blocks = self.take(key).map(Self::into_items).unwrap_or_default();
        // `false` stands for a block that is not there.
        blocks.retain_mut(|block| block.text.take_if(|text| *text == "false").is_none());
        blocks
    }

    fn source(&mut self, key: &'static str) -> Option<Spanned<Sources>> {
        self.take(key)?.as_sources()
    }

    fn store(&mut self) -> Option<Spanned<Sources>> {
        let mut store = self.block("store")?;
        let url = store.source("redis");
        store.require("redis", url)
    }

    fn templates(&mut self, key: &'static str) -> Vec<(Spanned<String>, Template)> {
        let members = self.members(key).into_iter();
        members
            .map(|(name, value)| (name, value.into_template()))
            .collect()
    }

    fn abandon(mut self) {
        self.text = None;
        self.members.clear();
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if self.text.is_some_and(|text| text != "true") {
            self.error("must be an object", "write it as {…}");
        }
        for member in self.members.iter().filter(|member| !member.taken) {
            let known: IndexSet<String> = self.asked.iter().map(|key| Self::spell(key)).collect();
            self.context
                .report_unknown("key", &member.key, &self.title(), &Vec::from_iter(known));
        }
    }
}
