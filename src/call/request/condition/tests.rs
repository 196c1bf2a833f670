//! The evaluator, on expressions that need no variable.

use super::evaluate::Evaluator;
use super::value::Value;
use crate::base::diagnostic::{Report, Span};
use crate::plan::Condition;

/// `None` for an error.
fn run(text: &str) -> Option<bool> {
    let report = Report::default();
    let condition = Condition::new(Span::default().around(text.into()), "?".into(), &report);
    assert_eq!(report.count(), 0, "{text}: {report:?}");
    let condition = condition.unwrap();
    Evaluator::new(&|_| Value::Null).test(&condition.tree).ok()
}

fn run_in_library(text: &str) -> Option<bool> {
    let env = std::sync::Arc::new(cel::Env::stdlib());
    let program = env.compile(text).unwrap();
    match program.execute(&cel::Context::with_env(env)) {
        Ok(cel::Value::Bool(holds)) => Some(holds),
        _ => None,
    }
}

#[test]
fn it_agrees_with_the_library_where_that_is_safe() {
    let expressions = r"
        7 / 2 == 3 && -7 % 2 == -1 && 7.0 / 2.0 == 3.5 && 2u * 3u == 6u && -(1 + 1) < 0
        1 == 1.0 && 1u < 2 && 1.5 > 1 && 9007199254740993 > 9007199254740992
        9223372036854775807 + 1 > 0
        0u - 1u > 0u
        1 / 0 == 1 || true
        1 / 0 == 1 && false
        1 / 0 == 1 || false
        true && 1 % 0 == 1
        1 ? true : false
        'a' + 'b' == 'ab' && 'a' < 'b' && false < true && b'a' + b'b' == b'ab'
        size('abc') == 3 && [1, 2].size() == 2 && size({'a': 1}) == 1 && size(b'ab') == 2
        size('é') == 1
        'abc'.contains('b') && 'abc'.startsWith('a') && !'abc'.endsWith('a')
        'abc'.matches('(?i)B') && matches('abc', '^a')
        ['a'].contains('a')
        'a' in 'abc'
        [1, 2] + [3] == [1, 2, 3] && [1] != [1, 2] && [[1]][0][0] == 1
        [1][1] == 1
        [1][-1] == 1
        {'a': 1, 'b': [2]} == {'b': [2], 'a': 1} && {'a': 1} != {'b': 1} && {1: 2}[1] == 2
        {'a': 1}.b == 1
        size({'a': 1, 'a': 2}) == 1
        has({'a': null}.a) && !has({'a': 1}.b) && 'a' in {'a': 1} && 2 in [1, 2] && !(2 in [])
        has([1].a)
        null == null && null != 1 && 'a' != null && !(null in [1]) && 'a' in [1, 'a']
        null < 1
        [1, 2].all(x, x > 0) && [1, 2].exists(x, x > 1) && ![1, 2].exists_one(x, x > 0)
        [].all(x, false) && ![].exists(x, true) && {'a': 1}.all(k, k == 'a')
        [0, 1].exists(x, 1 / x == 1)
        [0, 1].all(x, 1 / x == 2)
        [0, 1].all(x, 1 / x == 1)
        [0, 1].exists_one(x, 1 / x == 1)
        [1, 2].map(x, x * 2) == [2, 4] && [1, 2].filter(x, x > 1) == [2] && [1, 2].map(x, x > 1, -x) == [-2]
        [1, 2].all(x, [3].all(x, x == 3) && [3].all(y, y > x))
        'ab'.all(x, true)
        int('5') == 5 && int(1.9) == 1 && double(1) == 1.0 && string(5) == '5' && uint(5) == 5u && dyn(1) == 1
        int('x') == 0
        type(1) == int && type('a') == string && type([]) == list && type({}) == map && type(null) == null_type
        type(1.0) != int && type(type(1)) == type && type(b'') == bytes && type(true) == bool
        timestamp('2030-01-01T00:00:00Z') + duration('1h') == timestamp('2030-01-01T02:00:00+01:00')
        timestamp(60) - timestamp(0) == duration('1m') && duration('90m').getHours() == 1
        timestamp('2030-01-01T00:00:00Z').getHours('Asia/Tokyo') == 9
        timestamp('2030-01-01T00:00:00Z') > 5
    ";
    for text in expressions.trim().lines() {
        assert_eq!(run(text), run_in_library(text), "{text}");
    }
}

#[test]
fn unlike_types_and_odd_numbers_are_errors() {
    for text in [
        "'1' != 1",
        "!(1 == true)",
        "!('1' in [1, 'a'])",
        "!('1' in {1: 2})",
        "[1] != ['1']",
        "{'a': 1} != {'a': '1'}",
        "['a'] != 'a'",
        "!(double('NaN') > 5.0)",
        "1.0 / 0.0 > 5.0",
        "duration('1h' + '9d') == duration('1h')",
    ] {
        assert_eq!(run(text), None, "{text}");
    }
}

#[test]
fn numbers_mix_times_are_in_utc_and_classes_are_ascii() {
    for text in [
        "19.0 / 10 > 1.1 && 1 + 0.5 == 1.5 && 2u * 3 == 6 && 5.0 % 2 == 1",
        "9007199254740993 > 9007199254740992.0 && 0.5 > 0 && -0.5 < 0",
        "timestamp('2030-03-04T22:00:00-10:00').getDate() == 5",
        r"!'２'.matches(r'\d') && !'é'.matches(r'[\w-]') && 'é'.matches(r'^\W$') && '２'.matches(r'[^\d]')",
        r"'édrop'.matches(r'\bdrop\b') && r'\d'.matches(r'^\\d$')",
        "!!true && --1 == 1",
    ] {
        assert_eq!(run(text), Some(true), "{text}");
    }
}

#[test]
fn what_an_expression_builds_counts_as_steps() {
    let doubled = format!(
        "['aaaaaaaa']{}.size() == 1 || true",
        ".map(x, x + x)".repeat(28)
    );
    assert_eq!(run(&doubled), None);
}
