//! `provider`: a command that a definition declares as a source of its own.

use super::block::Block;
use super::context::{BUILT_IN_SOURCES, Context, Provider};
use crate::base::diagnostic::quoted;

pub fn read_providers<'a>(parent: &mut impl Block<'a>) {
    for block in parent.blocks("provider") {
        read_provider(block);
    }
}

fn read_provider<'a, B: Block<'a>>(mut block: B) {
    let name = block.subject("name");
    let exec = block.hidden_list("exec");
    let (Some(name), Some(exec)) = (name, block.require("exec", exec)) else {
        return;
    };
    let words = block.as_texts("exec", exec.value);
    let command: Vec<String> = words.into_iter().map(|word| word.value).collect();
    if command.is_empty() {
        block.error(
            "has an `exec` with no program",
            "name the program, then its arguments",
        );
    }
    let shown = quoted(&name.value);
    let is_its_name = |source: &&str| *source == name.value || B::spell(source) == name.value;
    if BUILT_IN_SOURCES.iter().any(is_its_name) {
        block.error(
            &format!("is named {shown}, like a built-in source"),
            "choose another name",
        );
    }
    let folder = block.context().folder.into();
    let mut providers = block.context().providers.borrow_mut();
    if let Some(earlier) =
        providers.insert(name.value, name.span.around(Provider { command, folder }))
    {
        let message = format!("the provider {shown} is declared twice");
        block
            .report()
            .clash(earlier.span, name.span, message, "keep one");
    }
}

pub fn check_unused_providers(context: &Context<'_>) {
    for (name, provider) in context.providers.borrow().iter() {
        if !provider.span.is_inherited() && !context.used_providers.borrow().contains(name) {
            context.report.warn(
                provider.span,
                format!("no value reads from the provider {}", quoted(name)),
                "remove it",
            );
        }
    }
}
