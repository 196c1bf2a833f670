//! Tells a client how far its call has come, if it asked to be told.

use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use tokio::sync::mpsc;

use crate::runtime::gateway::PROGRESS_QUEUE;
use crate::runtime::mcp::{ProgressReport, ProgressSender};

/// Well within the minute after which clients give up on a silent call.
const WAITING_INTERVAL: Duration = Duration::from_secs(5);
const WAITING: &str = "Waiting for a person's confirmation.";

/// Reports now and then that the call is alive, until a person has decided.
pub async fn while_asking<T>(
    progress: Option<&ProgressSender>,
    decision: impl Future<Output = T>,
) -> T {
    let Some(progress) = progress else {
        return decision.await;
    };
    let mut decision = std::pin::pin!(decision);
    let mut done = 0.0;
    loop {
        if let Ok(decided) = tokio::time::timeout(WAITING_INTERVAL, &mut decision).await {
            return decided;
        }
        done += 1.0;
        let _ = progress.try_send(ProgressReport {
            done,
            total: None,
            message: Some(WAITING.into()),
        });
    }
}

pub struct Reporter {
    client: Peer<RoleServer>,
    token: ProgressToken,
    reports: mpsc::Receiver<ProgressReport>,
    /// Progress must rise, so an upstream's own count goes on from where the waiting ended.
    offset: f64,
}

impl Reporter {
    pub fn asked_for(context: &RequestContext<RoleServer>) -> Option<(Self, ProgressSender)> {
        let token = context.meta.get_progress_token()?;
        let (sender, reports) = mpsc::channel(PROGRESS_QUEUE);
        let client = context.peer.clone();
        Some((
            Self {
                client,
                token,
                reports,
                offset: 0.0,
            },
            sender,
        ))
    }

    /// Every report reaches the client before the result of `work` does.
    pub async fn during<T>(mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let result = loop {
            tokio::select! {
                result = &mut work => break result,
                Some(report) = self.reports.recv() => self.tell(report).await,
            }
        };
        while let Ok(report) = self.reports.try_recv() {
            self.tell(report).await;
        }
        result
    }

    async fn tell(&mut self, mut report: ProgressReport) {
        if report.message.as_deref() == Some(WAITING) {
            self.offset = report.done + 1.0;
        } else {
            report.done += self.offset;
            report.total = report.total.map(|total| total + self.offset);
        }
        let mut notice = ProgressNotificationParam::new(self.token.clone(), report.done);
        notice.total = report.total;
        notice.message = report.message;
        let _ = self.client.notify_progress(notice).await;
    }
}
