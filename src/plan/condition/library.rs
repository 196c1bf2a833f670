//! What is left to the `cel` crate beside parsing: conversions, and times.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr};
use cel::{Context, Env, ExecutionError, IdedExpr, Value};
use regex::Regex;

use super::tree::Function;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// The crate stops at the first unit that it does not know, and so reads `1h999d` as one hour.
static WHOLE_DURATION: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"^[-+]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(h|m|s|ms|us|ns))+)$"));

pub fn call(function: Function, arguments: Vec<Value>) -> Result<Value, ExecutionError> {
    if let ("duration", [Value::String(text)]) = (function.name, arguments.as_slice())
        && !WHOLE_DURATION.as_ref().is_ok_and(|all| all.is_match(text))
    {
        return Err(ExecutionError::function_error("duration", "not a duration"));
    }
    let node = |expr| IdedExpr { id: 0, expr };
    let mut context = Context::with_env(ENV.clone());
    let mut names = Vec::new();
    for (position, argument) in arguments.into_iter().enumerate() {
        let name = format!("argument{position}");
        context.add_variable_from_value(name.clone(), argument);
        names.push(node(Expr::Ident(name)));
    }
    let mut names = names.into_iter();
    let target = function.is_method.then(|| names.next()).flatten();
    let call = CallExpr {
        func_name: function.name.into(),
        target: target.map(Box::new),
        args: names.collect(),
    };
    Ok(match context.resolve(&node(Expr::Call(call)))? {
        // The crate takes a time's parts at its own offset, which the caller would choose.
        Value::Timestamp(time) => Value::Timestamp(time.to_utc().fixed_offset()),
        other => other,
    })
}
