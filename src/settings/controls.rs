//! What a tool does besides mapping its input.

use super::Block;
use crate::plan::Controls;

pub fn read_controls<'a>(tool: &mut impl Block<'a>) -> Controls {
    Controls {
        exclusive: Vec::new(),
        follow_redirects: tool.flag("follow-redirects").unwrap_or_default(),
        scopes: read_scopes(tool),
    }
}

fn read_scopes<'a>(tool: &mut impl Block<'a>) -> Vec<String> {
    let is_valid = |scope: &str| {
        !scope.is_empty() && scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
    };
    let check = |scope: &str| {
        if is_valid(scope) {
            Ok(scope.to_owned())
        } else {
            Err("write each scope as a string of its own, with no space".into())
        }
    };
    tool.texts("scope").into_iter().filter_map(|scope| tool.parsed("scope", Some(scope), check)).collect()
}
