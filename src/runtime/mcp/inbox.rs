//! Sorts what a server sends, before the SDK sees it.
//!
//! The SDK starts a task for each message. A flood of them would fill the memory, and an answer
//! could overtake the notice that the tools have changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions, GetMeta, JsonRpcMessage, ProgressToken, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use tokio::sync::mpsc;

use super::requests::{Recipient, Requests};

/// Of a server's own requests, such as pings. The rest get no reply.
const MAX_REQUESTS_PER_SECOND: usize = 256;

pub struct ProgressReport {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

/// Put among a request's extensions, it gets that request's progress. What finds it full is dropped.
pub type ProgressSender = mpsc::Sender<ProgressReport>;

/// What a connection tells its session.
#[derive(Default)]
pub struct Signals {
    /// The tools must be listed again before the next call.
    pub is_list_stale: AtomicBool,
    pub bytes_since_answer: AtomicUsize,
    pub requests: Requests,
}

pub struct Inbox<T> {
    transport: T,
    signals: Arc<Signals>,
    listeners: HashMap<ProgressToken, ProgressSender>,
    /// When the current second began, and the requests in it.
    second: Instant,
    requests: usize,
}

impl<T> Inbox<T> {
    pub fn new(transport: T, signals: Arc<Signals>) -> Self {
        Self {
            transport,
            signals,
            listeners: HashMap::new(),
            second: Instant::now(),
            requests: 0,
        }
    }

    /// Returns whether the SDK must see it too.
    fn take_note(&mut self, message: &ServerJsonRpcMessage) -> bool {
        match message {
            JsonRpcMessage::Notification(message) => self.notice(&message.notification),
            JsonRpcMessage::Request(_) => {
                if self.second.elapsed() >= Duration::from_secs(1) {
                    (self.second, self.requests) = (Instant::now(), 0);
                }
                self.requests += 1;
                self.requests <= MAX_REQUESTS_PER_SECOND
            }
            JsonRpcMessage::Response(answer) => self.note_answer(Some(&answer.id)),
            JsonRpcMessage::Error(answer) => self.note_answer(answer.id.as_ref()),
        }
    }

    fn note_answer(&self, id: Option<&RequestId>) -> bool {
        self.signals.bytes_since_answer.store(0, SeqCst);
        if let Some(id) = id {
            self.signals.requests.remove(id);
        }
        true
    }

    fn notice(&self, notification: &ServerNotification) -> bool {
        match notification {
            ServerNotification::SubscriptionsAcknowledgedNotification(_) => return true,
            ServerNotification::ToolListChangedNotification(_) => {
                self.signals.is_list_stale.store(true, SeqCst);
            }
            ServerNotification::ProgressNotification(notification) => {
                let params = &notification.params;
                if let Some(listener) = self.listeners.get(&params.progress_token) {
                    let _ = listener.try_send(ProgressReport {
                        done: params.progress,
                        total: params.total,
                        message: params.message.clone(),
                    });
                }
            }
            _ => {}
        }
        false
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Inbox<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(message) = &message {
            let recipient = message.request.extensions().get::<Recipient>();
            self.signals.requests.add(&message.id, recipient.cloned());
        }
        if let JsonRpcMessage::Request(message) = &message
            && let Some(listener) = message.request.extensions().get::<ProgressSender>()
            && let Some(token) = message.request.get_meta().get_progress_token()
        {
            self.listeners.retain(|_, known| !known.is_closed());
            self.listeners.insert(token, listener.clone());
        }
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = self.transport.receive().await?;
            if self.take_note(&message) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}
