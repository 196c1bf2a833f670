//! Changes the white space of JSON text, and nothing else.

use std::borrow::Cow;

use super::{Token, tokens};

/// Takes out indentation, which a model would pay for by the token.
pub fn compact(text: &str) -> Cow<'_, str> {
    let text = text.trim_ascii();
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        return text.into();
    }
    tokens(text).map(|(_, range)| &text[range]).collect::<String>().into()
}

pub fn indented(text: &str) -> String {
    // Past this, indentation would grow with the square of the text.
    const DEEPEST: usize = 64;
    let (mut out, mut depth, mut previous) = (String::with_capacity(text.len() * 2), 0, Token::Colon);
    for (token, range) in tokens(text) {
        depth -= usize::from(token == Token::Close);
        if previous == Token::Comma || (previous == Token::Open) != (token == Token::Close) {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth.min(DEEPEST)));
        }
        out += &text[range];
        if token == Token::Colon {
            out.push(' ');
        }
        depth += usize::from(token == Token::Open);
        previous = token;
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_keeps_digits_and_strings() {
        let tight = r#"{"b":[0.10,{}],"a":"x, \"y\" ]"}"#;
        let loose = "{\n  \"b\": [\n    0.10,\n    {}\n  ],\n  \"a\": \"x, \\\"y\\\" ]\"\n}";
        assert_eq!(indented(tight), loose);
        assert_eq!(compact(loose), tight);
    }
}
