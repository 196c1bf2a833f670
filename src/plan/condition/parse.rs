//! Text into a tree, within the stack that any thread has.

use cel::{Env, IdedExpr, ParseErrors};

use crate::base::diagnostic::quoted;
use crate::base::limits::MIB;

/// The evaluator recurses, on the caller's stack.
const MAX_DEPTH: u16 = 32;
/// Unoptimised, the parser takes over 100 KiB for each level.
const PARSER_STACK: usize = 16 * MIB;

pub enum ParseError {
    TooDeep,
    Syntax(String),
    NoThread,
}

/// A macro such as `all` stays a plain call.
pub fn parse(text: &str) -> Result<IdedExpr, ParseError> {
    let run = || {
        let env = Env::default().with_optional_support(false);
        let parser = env.parser().max_recursion_depth(MAX_DEPTH);
        parser.parse(text).map_err(|errors| explain(&errors, text))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(PARSER_STACK)
            .spawn_scoped(scope, run);
        thread
            .ok()
            .and_then(|thread| thread.join().ok())
            .unwrap_or(Err(ParseError::NoThread))
    })
}

impl ParseError {
    pub fn problem(&self) -> String {
        match self {
            Self::TooDeep => format!("nests deeper than the limit of {MAX_DEPTH} levels"),
            Self::Syntax(problem) => problem.clone(),
            Self::NoThread => "could not be parsed, because the parser's thread failed".into(),
        }
    }

    pub fn help(&self) -> &'static str {
        match self {
            Self::TooDeep => "split it into several",
            Self::Syntax(_) => "write CEL, such as `input.size <= 10 && input.kind == 'note'`",
            Self::NoThread => "check the process's limits on threads and memory",
        }
    }
}

fn explain(errors: &ParseErrors, text: &str) -> ParseError {
    if errors
        .errors
        .iter()
        .any(|error| error.msg.contains("ecursion limit"))
    {
        ParseError::TooDeep
    } else {
        ParseError::Syntax(syntax_problem(errors, text))
    }
}

fn syntax_problem(errors: &ParseErrors, text: &str) -> String {
    let Some(error) = errors.errors.first() else {
        return "is not valid CEL".into();
    };
    let (line, column) = error.pos;
    let skipped = |count: isize| usize::try_from(count - 1).unwrap_or_default();
    let rest: String = text
        .lines()
        .nth(skipped(line))
        .unwrap_or_default()
        .chars()
        .skip(skipped(column))
        .take(20)
        .collect();
    if rest.is_empty() {
        "is not valid CEL: it ends too early".into()
    } else {
        format!("is not valid CEL from {} on", quoted(&rest))
    }
}
