//! What a call must come to, worked out from the description alone, with a calendar of its own.

use serde_json::Value;

use super::{Call, Claim, Condition, Grant, Hole, MAX_MINUTES, Offset};
use crate::model::{each, text};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

pub(super) struct Sent {
    pub org: Option<String>,
    pub body: Value,
}

/// The error is a rule that the call breaks.
pub(super) type Verdict = Result<Sent, &'static str>;

pub(super) fn judge(grant: &Grant, call: &Call) -> Verdict {
    if call.minutes < 1 {
        return Err("minimum");
    } else if call.minutes > MAX_MINUTES {
        return Err("maximum");
    }
    let body: Option<Value> = grant.holes.iter().map(|hole| fill(*hole, call)).collect();
    let body = body.ok_or("caller")?;
    if !grant
        .condition
        .is_none_or(|condition| holds(condition, call))
    {
        return Err("require");
    }
    let org = match grant.pin.map(|claim| find(claim, call)) {
        None => None,
        Some(Some(value)) if value.is_string() || value.is_u64() => Some(text(value)),
        Some(_) => return Err("caller"),
    };
    Ok(Sent { org, body })
}

/// An empty claim counts as missing.
fn find(claim: Claim, call: &Call) -> Option<&Value> {
    let value = match claim {
        Claim::Named(name) => call.claims.get(name),
        Claim::At(pointer) => call.claims.pointer(pointer),
    };
    value.filter(|value| !["null", "\"\"", "[]", "{}"].contains(&value.to_string().as_str()))
}

fn fill(hole: Hole, call: &Call) -> Option<Value> {
    match hole {
        Hole::Claim(claim) => find(claim, call).cloned(),
        Hole::Text(claim) => {
            let value = find(claim, call).filter(|value| !value.is_object())?;
            let as_json = |item| Value::from(text(item)).to_string();
            let items = Vec::from_iter(each(value).iter().map(as_json));
            Some(format!("org = {}", items.join(", ")).into())
        }
        Hole::Now(offset) => Some(rfc_3339(call.now + seconds(offset, call), 0).into()),
        Hole::Unix(offset) => Some((call.now + seconds(offset, call)).into()),
    }
}

fn seconds(offset: Offset, call: &Call) -> i64 {
    match offset {
        Offset::None => 0,
        Offset::Fixed(count, 's') => count,
        Offset::Fixed(count, 'm') => count * 60,
        Offset::Fixed(count, 'h') => count * HOUR,
        Offset::Fixed(count, 'd') => count * DAY,
        Offset::Fixed(count, _) => count * 7 * DAY,
        Offset::Minutes('+') => call.minutes * 60,
        Offset::Minutes(_) => -call.minutes * 60,
    }
}

fn holds(condition: Condition, call: &Call) -> bool {
    match condition {
        // A missing claim is an error, and so is one of another type. Null compares with anything.
        Condition::NoGuest => match call.claims.get("role") {
            Some(Value::String(role)) => role != "guest",
            other => other == Some(&Value::Null),
        },
        Condition::Soon => call.until <= call.now + 2 * HOUR,
        Condition::EndsBeforeNoon => call.until % DAY < 12 * HOUR,
        Condition::EndsBeforeNoonInTokyo => (call.until + 9 * HOUR) % DAY < 12 * HOUR,
        // 1970 began on a Thursday, which is day 4.
        Condition::OnWeekday => (1..=5).contains(&((call.now / DAY + 4) % 7)),
    }
}

/// `zone` is in minutes ahead of UTC.
pub(super) fn rfc_3339(time: i64, zone: i64) -> String {
    let local = time + zone * 60;
    let (mut year, mut month, mut day) = (1970, 1, local / DAY + 1);
    while day > days_in(year, month) {
        day -= days_in(year, month);
        (year, month) = if month == 12 {
            (year + 1, 1)
        } else {
            (year, month + 1)
        };
    }
    let (hour, minute, second) = (local % DAY / HOUR, local % HOUR / 60, local % 60);
    let zone = match zone {
        0 => "Z".into(),
        _ => format!("{:+03}:{:02}", zone / 60, zone.abs() % 60),
    };
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{zone}")
}

fn days_in(year: i64, month: i64) -> i64 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
