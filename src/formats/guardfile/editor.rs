//! Changes a guardfile's text, and leaves the rest of it byte for byte.

use std::ops::Range;

use super::tree::Node;
use crate::base::characters::is_hidden;
use crate::base::diagnostic::Span;

pub struct Editor<'t> {
    text: &'t str,
    line_break: &'static str,
    /// The start of each node that is the first thing on its line, in order.
    line_leaders: Vec<usize>,
    comments: Vec<Edit>,
    edits: Vec<Edit>,
}

struct Edit {
    range: Range<usize>,
    text: String,
}

impl<'t> Editor<'t> {
    pub fn new(text: &'t str, document: &Node) -> Self {
        let mut editor = Self {
            text,
            line_break: if text.contains("\r\n") { "\r\n" } else { "\n" },
            line_leaders: Vec::new(),
            comments: Vec::new(),
            edits: Vec::new(),
        };
        editor.find_line_leaders(document);
        editor
    }

    fn find_line_leaders(&mut self, parent: &Node) {
        for node in parent.child_nodes() {
            if self.indent_at(node.start()).is_some() {
                self.line_leaders.push(node.start());
            }
            self.find_line_leaders(node);
        }
    }

    /// `None` if something else stands before `at` on its line.
    fn indent_at(&self, at: usize) -> Option<&'t str> {
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then(|| &self.text[before.len()..at])
    }

    /// Edits at one place come out in the order in which they were made.
    pub fn replace(&mut self, span: Span, text: String) {
        let range = span.start..span.end;
        self.edits.push(Edit { range, text });
    }

    pub fn insert(&mut self, at: usize, text: String) {
        self.replace(Span::new(at, at), text);
    }

    /// With the spaces before it.
    pub fn delete(&mut self, span: Span) {
        let start = self.text[..span.start].trim_end_matches([' ', '\t']).len();
        self.replace(Span { start, ..span }, String::new());
    }

    /// Puts `/-` before the node or entry that starts here.
    pub fn comment_out(&mut self, at: usize) {
        self.insert(at, "/-".into());
    }

    /// Adds a line above the nearest line that starts with a node, where a comment is sure to be one.
    pub fn comment_above(&mut self, at: usize, comment: &str) {
        let earlier = self.line_leaders.partition_point(|leader| *leader <= at);
        let leader = self.line_leaders[..earlier].last().copied().unwrap_or(0);
        let indent = self.indent_at(leader).unwrap_or_default();
        let comment = comment.replace(is_hidden, " ");
        self.comments.push(Edit {
            range: leader..leader,
            text: format!("// {comment}{}{indent}", self.line_break),
        });
    }

    /// After the last child: on lines of their own if it has one, and else beside it.
    pub fn add_children(&mut self, parent: &Node, children: &[String]) {
        if children.is_empty() {
            return;
        }
        let inline = children.join("; ");
        match (parent.child_nodes().last(), parent.block_start) {
            (Some(last), _) => match self.lines_after(last, children) {
                Some(edit) => self.edits.push(edit),
                None => self.insert(last.end, format!("; {inline}")),
            },
            (None, Some(start)) => self.insert(start, format!(" {inline};")),
            (None, None) => self.insert(parent.end, format!(" {{ {inline} }}")),
        }
    }

    /// Gives back false, and adds nothing, unless the last child has its lines to itself.
    pub fn add_lines(&mut self, parent: &Node, lines: &[String]) -> bool {
        let last = parent.child_nodes().last();
        let Some(edit) = last.and_then(|last| self.lines_after(last, lines)) else {
            return false;
        };
        self.edits.push(edit);
        true
    }

    fn lines_after(&self, node: &Node, lines: &[String]) -> Option<Edit> {
        let indent = self.indent_at(node.start())?;
        let rest = self.text[node.end..].lines().next()?;
        let trailing = rest.trim_start_matches([' ', '\t', ';']);
        if !trailing.is_empty() && !trailing.starts_with("//") {
            return None;
        }
        let mut text = String::new();
        for line in lines {
            text.extend([self.line_break, indent, line]);
        }
        let at = node.end + rest.len();
        Some(Edit {
            range: at..at,
            text,
        })
    }

    pub fn finish(self) -> String {
        let mut edits = self.comments;
        edits.extend(self.edits);
        edits.sort_by_key(|edit| edit.range.start);
        let mut result = String::with_capacity(self.text.len());
        let mut copied = 0;
        for edit in edits {
            result += &self.text[copied..edit.range.start.max(copied)];
            result += &edit.text;
            copied = copied.max(edit.range.end);
        }
        result + &self.text[copied..]
    }
}
