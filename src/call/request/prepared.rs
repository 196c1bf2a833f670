//! A request with its inputs in their places, before the values from sources are added.

use std::borrow::Cow;

use bytes::Bytes;

use crate::plan::{Binding, Place, RequestTemplate};

pub struct Prepared<'t> {
    pub request: &'t RequestTemplate,
    /// Path, query, header and cookie values, in the order of the bindings.
    pub parts: Vec<Part<'t>>,
    pub body: Option<EncodedBody>,
    /// The holes that hold a stand-in, because their values are not known yet.
    pub unfilled: Vec<String>,
}

pub struct Part<'t> {
    pub binding: &'t Binding,
    /// Not yet encoded. It differs from the binding's name where an object is spread out.
    pub name: Cow<'t, str>,
    /// Encoded for its place. `None` for a value that is yet to be read from its source.
    pub text: Option<String>,
}

pub struct EncodedBody {
    pub content_type: String,
    pub bytes: Bytes,
}

impl Prepared<'_> {
    pub fn parts_in(&self, place: Place) -> impl Iterator<Item = &Part<'_>> {
        self.parts
            .iter()
            .filter(move |part| part.binding.place == place)
    }
}
