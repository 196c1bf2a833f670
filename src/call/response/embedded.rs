//! Finds the JSON objects inside a text, such as a file's content or the message of an error.

use serde_json::value::RawValue;

pub enum Piece<'t> {
    Prose(&'t str),
    Object(&'t str),
    /// All the rest, from where an object starts that does not parse.
    Broken(&'t str),
}

pub fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let start = start_of_object(rest).unwrap_or(rest.len());
        if start > 0 {
            let prose;
            (prose, rest) = rest.split_at(start);
            return Some(Piece::Prose(prose));
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        let Some(Ok(object)) = values.next() else {
            return Some(Piece::Broken(std::mem::take(&mut rest)));
        };
        rest = &rest[values.byte_offset()..];
        Some(Piece::Object(object.get()))
    })
}

fn start_of_object(text: &str) -> Option<usize> {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    braces.find(|at| starts_with_object(&text[*at..]))
}

/// A brace, and then the quote of a first key. In a text that was encoded twice, that is escaped.
pub fn starts_with_object(text: &str) -> bool {
    let inside = text
        .strip_prefix('{')
        .unwrap_or_default()
        .trim_ascii_start();
    inside.starts_with('"') || inside.starts_with("\\\"") || inside.starts_with("\\n")
}
