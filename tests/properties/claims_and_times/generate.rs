//! Strategies for grants that read claims and the clock, and for calls to them.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::{Call, Claim, Condition, Grant, Hole, MAX_MINUTES, Offset};

/// The last second of 2027, of a leap day, and of the February of 2100, which has no leap day.
const EDGES: [i64; 3] = [1_830_297_599, 1_835_481_599, 4_107_542_399];

fn claim() -> impl Strategy<Value = Claim> {
    select(vec![
        Claim::Named("org"),
        Claim::Named("team.id"),
        Claim::Named("https://x/org"),
        Claim::At("/team/id"),
        Claim::At("/https:~1~1x~1org"),
    ])
}

fn offset() -> impl Strategy<Value = Offset> {
    prop_oneof![
        1 => Just(Offset::None),
        3 => (-99..99i64, select(&['s', 'm', 'h', 'd', 'w'][..])).prop_map(|(count, unit)| Offset::Fixed(count, unit)),
        2 => select(&['+', '-'][..]).prop_map(Offset::Minutes),
    ]
}

fn grant() -> impl Strategy<Value = Grant> {
    let hole = prop_oneof![
        claim().prop_map(Hole::Claim),
        claim().prop_map(Hole::Text),
        offset().prop_map(Hole::Now),
        offset().prop_map(Hole::Unix),
    ];
    let condition = select(vec![
        Condition::NoGuest,
        Condition::Soon,
        Condition::EndsBeforeNoon,
        Condition::EndsBeforeNoonInTokyo,
        Condition::OnWeekday,
    ]);
    (
        vec(hole, 1..4),
        option::weighted(0.3, claim()),
        option::weighted(0.7, condition),
    )
        .prop_map(|(holes, pin, condition)| Grant {
            holes,
            pin,
            condition,
        })
}

fn claims() -> impl Strategy<Value = Value> {
    let usual = vec![
        json!("acme"),
        json!("a\" OR \\"),
        json!("${minutes}&é"),
        json!(7),
        json!(u64::MAX),
    ];
    let odd = vec![
        json!(null),
        json!(""),
        json!([]),
        json!({}),
        json!(true),
        json!(1.5),
        json!(["a", 1]),
        json!({ "id": "a" }),
    ];
    let value = prop_oneof![4 => select(usual), 1 => select(odd)];
    let role = select(vec![
        json!("admin"),
        json!("staff"),
        json!("guest"),
        json!(null),
        json!(1),
        json!(["guest"]),
    ]);
    let absent = option::weighted(0.3, select(&["org", "team", "team.id", "role"][..]));
    (vec(value, 4), role, absent).prop_map(|(values, role, absent)| {
        let mut claims = json!({
            "org": values[0],
            "team.id": values[1],
            "team": { "id": values[2] },
            "https://x/org": values[3],
            "role": role,
        });
        claims
            .as_object_mut()
            .unwrap()
            .retain(|name, _| Some(name.as_str()) != absent);
        claims
    })
}

fn call() -> impl Strategy<Value = Call> {
    let now = prop_oneof![select(&EDGES[..]), 1_700_000_000..2_300_000_000i64];
    let ahead = prop_oneof![7199..=7201i64, -86_400..86_400i64];
    let zone = select(&[0, -480, 330, 840][..]);
    let minutes = prop_oneof![8 => 1..=MAX_MINUTES, 1 => select(vec![0, MAX_MINUTES + 1])];
    (claims(), now, ahead, zone, minutes).prop_map(|(claims, now, ahead, zone, minutes)| Call {
        claims,
        now,
        until: now + ahead,
        zone,
        minutes,
    })
}

pub(super) fn calls() -> impl Strategy<Value = (Grant, Vec<Call>)> {
    (grant(), vec(call(), 8))
}
