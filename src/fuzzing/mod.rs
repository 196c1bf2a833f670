//! What the targets in `fuzz/` run. Each takes any text, and panics if a promise is broken.
//!
//! None reads a value source, so no text can start a program or reach a host.

#![allow(
    clippy::expect_used,
    clippy::panic,
    reason = "a panic is how a fuzz target reports"
)]

mod masked;
mod request;
mod template;

use std::path::Path;

use serde_json::{Value, json};

pub use request::request;
pub use template::expression;

use crate::base::json_schema;
use crate::formats::import::{self, ImportOptions};
use crate::formats::load::{self, LoadError, Loaded};
use crate::formats::openapi::Document;

/// Compiles `text` as a guardfile.
pub fn guardfile(text: &str) {
    // `spec` and `inherit` are the nodes that open a file while compiling.
    if !text.contains("inherit")
        && text.matches("spec").count() == text.matches("spec \"shop.openapi.yaml\"").count()
    {
        exercise(load::compile(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/fuzzed.kdl"),
            text,
        ));
    }
}

/// Compiles `text` as a connector.
pub fn connector(text: &str) {
    exercise(load::compile("fuzzed.json".as_ref(), text));
}

/// Imports `text` in both formats. Whatever is written must load, with every tool that was counted.
pub fn import(text: &str) {
    let Ok(document) = Document::parse(text) else {
        return;
    };
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(folder.path().join("description"), text).expect("room for a file");
    for (name, spec_path) in [("api.json", None), ("api.kdl", Some("description"))] {
        let options = ImportOptions {
            is_selected: &|_| true,
            base_url: None,
            security: None,
            spec_path,
            spec_root: None,
        };
        let Some(imported) = import::import(&document, &options, |_, _| ())
            .ok()
            .filter(|it| it.count > 0)
        else {
            return;
        };
        let written = imported.text.replace("\n    /-can ", "\n    can ");
        let loaded = load::compile(&folder.path().join(name), &written);
        let loaded =
            loaded.unwrap_or_else(|error| panic!("{name} does not load:\n{error}\n{written}"));
        assert_eq!(loaded.plan.tools.len(), imported.count, "{written}");
        for schema in loaded
            .plan
            .tools
            .iter()
            .filter_map(|tool| tool.inputs.declared.as_ref())
        {
            assert_eq!(
                json_schema::compile(&schema.document).err(),
                None,
                "{written}"
            );
        }
        exercise(Ok(loaded));
    }
}

/// A failure must say why. A success must have tools that can be shown and given an input.
fn exercise(compiled: Result<Loaded, LoadError>) {
    let loaded = match compiled {
        Ok(loaded) => loaded,
        Err(error) => {
            return assert!(
                error.diagnostics().iter().any(|one| one.is_error()),
                "no error in: {error}"
            );
        }
    };
    for tool in &loaded.plan.tools {
        let schema = tool.schema();
        assert!(
            schema["type"] == "object" && schema["properties"].is_object(),
            "{schema:?}"
        );
        assert!(
            !tool.description().trim().is_empty(),
            "{} has no description",
            tool.name()
        );
        for value in [
            json!(null),
            json!("a"),
            json!(1),
            json!([{}]),
            json!({ "a": 1 }),
        ] {
            let input: Value = tool
                .inputs
                .names()
                .map(|name| (name, value.clone()))
                .collect();
            drop(masked::masked(tool, &input));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every input that once made a target fail is among the seeds.
    #[test]
    fn every_seed_passes() {
        let targets: [(_, fn(&str)); 5] = [
            ("guardfile", guardfile),
            ("connector", connector),
            ("expression", |text| {
                (0..4).for_each(|case| expression(case, text))
            }),
            ("import", import),
            ("request", |text| {
                (0..=u8::MAX).for_each(|case| request(case, text))
            }),
        ];
        for (name, target) in targets {
            for seed in Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("fuzz/seeds")
                .join(name)
                .read_dir()
                .unwrap()
            {
                let path = seed.unwrap().path();
                let text = std::fs::read_to_string(&path).unwrap();
                assert!(
                    std::panic::catch_unwind(|| target(&text)).is_ok(),
                    "{}",
                    path.display()
                );
            }
        }
    }
}
