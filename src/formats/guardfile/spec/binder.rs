//! What the steps of binding one grant to its operation share.

use serde_json::Value;

use crate::base::diagnostic::{Report, Spanned, quoted};
use crate::formats::openapi::{ApiOperation, Argument, Schemas};
use crate::plan::{Binding, Style};

pub struct Binder<'a, 'd> {
    pub operation: &'a ApiOperation,
    pub schemas: &'a mut Schemas<'d>,
    pub report: &'a Report,
    pub op: &'a Spanned<String>,
    pub has_template_body: bool,
}

pub struct Bound {
    pub binding: Binding,
    /// The schema of its input. A pin or a credential has none.
    pub schema: Option<Value>,
}

impl Binder<'_, '_> {
    /// How messages refer to the operation.
    pub fn title(&self) -> String {
        quoted(&self.op.value)
    }

    /// A slash reaches other paths, so it takes the grant's own word to let one through.
    pub fn style_of(&self, argument: &Argument) -> Style {
        match argument.style {
            Style::Segments => Style::default_in(argument.place),
            style => style,
        }
    }

    /// Where a placeholder stands among those of the operation's path.
    pub fn position_in_path(&self, name: &str) -> Option<usize> {
        self.operation
            .path
            .placeholders()
            .position(|placeholder| placeholder == name)
    }
}
