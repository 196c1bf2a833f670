//! Enforces a schema that the definition spells out.

use std::borrow::Cow;
use std::collections::HashSet;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Fault;
use serde_json::Value;

use super::check::{PAST_64_BITS, is_inexact_integer};
use super::problem::{Place, Refusal, show};
use crate::json;
use crate::outcome::ErrorKind;
use crate::plan::Tool;

fn any(value: &Value, test: fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any(item, test)),
        Value::Object(members) => members.values().any(|member| any(member, test)),
        scalar => test(scalar),
    }
}

/// Visits `value` and everything in it, with the JSON pointer of each.
fn each_mut(value: &mut Value, pointer: &str, visit: &mut impl FnMut(&mut Value, &str)) {
    visit(value, pointer);
    match value {
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| each_mut(item, &format!("{pointer}/{index}"), visit))
        }
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, member)| each_mut(member, &pointer_to(pointer, key), visit))
        }
        _ => {}
    }
}

fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Takes out each null member that the schema does not allow, since it counts as absent.
pub fn without_absent_nulls<'v>(tool: &Tool, input: &'v Value) -> Cow<'v, Value> {
    let validator = tool.declared.as_ref().and_then(|schema| schema.value.validator().ok());
    let Some(validator) = validator.filter(|_| any(input, Value::is_null)) else { return Cow::Borrowed(input) };
    let mut unwanted = HashSet::new();
    validator.iter_errors(input).for_each(|error| collect_unwanted(&error, &mut unwanted));
    let mut input = input.clone();
    each_mut(&mut input, "", &mut |value, pointer| {
        if let Value::Object(members) = value {
            members.retain(|key, member| !member.is_null() || !unwanted.contains(&pointer_to(pointer, key)));
        }
    });
    Cow::Owned(input)
}

fn collect_unwanted(error: &ValidationError<'_>, unwanted: &mut HashSet<String>) {
    let pointer = error.instance_path().as_str();
    match error.kind() {
        _ if error.instance().is_null() => drop(unwanted.insert(pointer.into())),
        Fault::AdditionalProperties { unexpected } | Fault::UnevaluatedProperties { unexpected } => {
            unwanted.extend(unexpected.iter().map(|key| pointer_to(pointer, key)));
        }
        Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
            let only_minds_nulls =
                |branch: &&Vec<ValidationError<'_>>| branch.iter().all(|error| error.instance().is_null());
            context
                .iter()
                .find(only_minds_nulls)
                .into_iter()
                .flatten()
                .for_each(|error| collect_unwanted(error, unwanted));
        }
        _ => {}
    }
}

pub fn check(tool: &Tool, input: &Value, refusal: &mut Refusal) {
    let validator = match tool.declared.as_ref().map(|schema| schema.value.validator()) {
        None => return,
        Some(Ok(validator)) => validator,
        Some(Err(cause)) => {
            return refusal.blame(
                ErrorKind::Setup,
                &Place::Named(""),
                format!("the tool's `input_schema` does not compile: {cause}"),
            );
        }
    };
    // A binding's own rule may have said the same already.
    let reported: HashSet<String> = refusal.problems.iter().map(|problem| problem.input.clone()).collect();
    let mut add = |name: String, message: &dyn Fn() -> String| {
        if !reported.contains(&name) {
            refusal.add_with(&Place::Named(&name), message);
        }
    };
    if !validator.is_valid(input) {
        for error in validator.iter_errors(input) {
            let name = caller_name(input, error.instance_path().as_str());
            let child = |key: &str| Place::Key(&Place::Named(&name), key).to_string();
            match error.kind() {
                Fault::Required { property } => add(child(&json::plain(property)), &|| "required, but missing".into()),
                Fault::AdditionalProperties { unexpected } | Fault::UnevaluatedProperties { unexpected } => {
                    unexpected.iter().for_each(|key| add(child(key), &|| "not a declared field; remove it".into()));
                }
                _ => add(name, &|| describe(&error)),
            }
        }
    }
    // JSON Schema calls 1e30 an integer. A fraction in its place shows where only an integer will do.
    if any(input, is_inexact_integer) {
        let (mut probe, mut replaced) = (input.clone(), HashSet::new());
        each_mut(&mut probe, "", &mut |value, pointer| {
            if is_inexact_integer(value) {
                *value = 0.5.into();
                replaced.insert(pointer.to_owned());
            }
        });
        for error in validator
            .iter_errors(&probe)
            .filter(|error| replaced.contains(error.instance_path().as_str()) && wants_integer(error))
        {
            add(caller_name(input, error.instance_path().as_str()), &|| PAST_64_BITS.into());
        }
    }
}

fn wants_integer(error: &ValidationError<'_>) -> bool {
    match error.kind() {
        Fault::Type { .. } => error.to_string().contains("integer"),
        Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
            context.iter().all(|branch| branch.iter().any(|error| matches!(error.kind(), Fault::Type { .. })))
        }
        _ => false,
    }
}

fn describe(error: &ValidationError<'_>) -> String {
    let own = error.masked_with(show(error.instance())).to_string();
    match error.kind() {
        Fault::Enum { options } => format!(
            "expected {}, got {}",
            crate::diagnostic::either(json::each(options).iter().map(Value::to_string)),
            show(error.instance())
        ),
        Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
            let reason = |error: &ValidationError<'_>| match error.instance_path().as_str().rsplit('/').next() {
                Some(key) if !matches!(error.kind(), Fault::Required { .. }) => {
                    format!("{key}: {}", error.masked_with(show(error.instance())))
                }
                _ => error.to_string(),
            };
            let reasons: Vec<String> = context.iter().filter_map(|branch| branch.first()).take(5).map(reason).collect();
            format!("fits none of the allowed forms ({})", reasons.join("; or "))
        }
        _ => own,
    }
}

/// `/rows/0/id` as `rows[0].id`.
fn caller_name(input: &Value, pointer: &str) -> String {
    let (mut name, mut value) = (String::new(), input);
    for step in pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")) {
        let parent = Place::Named(&name);
        (name, value) = match step.parse() {
            Ok(index) if value.is_array() => (Place::Item(&parent, index).to_string(), &value[index]),
            _ => (Place::Key(&parent, &step).to_string(), &value[&step]),
        };
    }
    name
}
