//! Memory that a call needs once its request has left, when a plain refusal would mislead.

use super::footprint::Size;
use super::record::Record;
use super::{Use, offload};
use crate::call::outcome::{CallError, ErrorKind};
use crate::call::response::UpstreamAnswer;

/// Comes before any work on a reply: reserves the memory, and leaves the serving thread if it is large.
pub async fn reserve_for_reply(record: &Record, body: &[u8]) -> Result<(), CallError> {
    if body.len() > offload::MAX_LIGHT_BYTES {
        offload::move_off_thread().await;
    }
    reserve(record, Use::Reply, Size::of(body).as_reply()).await
}

/// The same for an answer that was put together from pages.
pub async fn reserve_for_answer(record: &Record, answer: &UpstreamAnswer) -> Result<(), CallError> {
    if answer.measure(<[u8]>::len) > offload::MAX_LIGHT_BYTES {
        offload::move_off_thread().await;
    }
    reserve(
        record,
        Use::Reply,
        answer.measure(|body| Size::of(body).as_reply()),
    )
    .await
}

pub async fn reserve(record: &Record, purpose: Use, bytes: usize) -> Result<(), CallError> {
    let share = &record.call.input.share;
    let Err(no_room) = share.hold(purpose, bytes, record.deadline()).await else {
        return Ok(());
    };
    let problem = format!("{no_room}, and had no room in time for the upstream's reply.");
    if record.is_write() {
        let message =
            format!("{problem} The request was sent. Check its outcome before sending it again.");
        return Err(CallError::new(ErrorKind::Timeout, message));
    }
    let mut error = CallError::from(no_room);
    error.reword(|_| format!("{problem} Retry later."));
    Err(error)
}
