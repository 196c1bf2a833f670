//! What a tool does besides mapping its input.

use super::Block;
use crate::plan::Controls;

pub fn read_controls<'a>(tool: &mut impl Block<'a>) -> Controls {
    Controls { exclusive: Vec::new(), follow_redirects: tool.flag("follow-redirects").unwrap_or_default() }
}
