//! The one accept loop, for the server, for `login`, for `approvals --open` and for the demo's upstream.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::local_user::OtherUser;
use crate::runtime::workers::Workers;

/// How long a client may take to send a request's head, or stall in reading an answer.
pub const DEFAULT_CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);
const PLAIN_DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Accepts until `stop`, and then gives the open connections `drain_timeout` to end.
///
/// `admit` returns the task that serves a connection. While it waits, no other is accepted.
pub async fn run<Admission, Task>(
    listener: TcpListener,
    stop: &CancellationToken,
    drain_timeout: Duration,
    workers: &Workers,
    admit: impl Fn(TcpStream) -> Admission,
) where
    Admission: Future<Output = Task>,
    Task: Future<Output = ()> + Send + 'static,
{
    let connections = TaskTracker::new();
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let worker = workers.next();
        match accepted.and_then(|(stream, _)| move_to(worker, stream)) {
            Ok(stream) => {
                let _ = stream.set_nodelay(true);
                connections.spawn_on(admit(stream).await, worker);
            }
            Err(error) => {
                // Most likely out of descriptors, which passes as connections close.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
    drop(listener);
    connections.close();
    let _ = tokio::time::timeout(drain_timeout, connections.wait()).await;
}

/// A socket wakes the runtime that it is registered with.
fn move_to(worker: &Handle, stream: TcpStream) -> io::Result<TcpStream> {
    let stream = stream.into_std()?;
    let _inside = worker.enter();
    TcpStream::from_std(stream)
}

/// Answers one connection's requests. After `stop`, the request in hand is its last.
pub async fn serve_connection<Answer, B>(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    client_timeout: Duration,
    stop: &CancellationToken,
    answer: impl Fn(http::Request<Incoming>) -> Answer,
) where
    Answer: Future<Output = http::Response<B>>,
    B: Body<Error = Infallible> + 'static,
{
    let service = service_fn(|request| answer(request).map(Ok::<_, Infallible>));
    let mut builder = http1::Builder::new();
    // This also ends a connection that stays idle.
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(client_timeout);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // A token of its own, so that connections do not contend for the shared one's lock.
    let stop = stop.child_token();
    if stop
        .run_until_cancelled(connection.as_mut())
        .await
        .is_none()
    {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

pub type PlainResponse = http::Response<http_body_util::Full<Bytes>>;

/// For a small server on loopback, which needs no TLS and no limit on connections.
pub async fn serve_plain<Answer>(
    listener: TcpListener,
    stop: CancellationToken,
    answer: impl Fn(http::Request<Incoming>) -> Answer + Clone + Send + Sync + 'static,
) where
    Answer: Future<Output = PlainResponse> + Send + 'static,
{
    serve_if(listener, stop, |_| true, answer).await;
}

/// The same, but it hangs up on the machine's other users, who may have read its address on a command line.
pub async fn serve_for_own_user<Answer, B>(
    listener: TcpListener,
    stop: CancellationToken,
    answer: impl Fn(http::Request<Incoming>) -> Answer + Clone + Send + Sync + 'static,
) where
    Answer: Future<Output = http::Response<B>> + Send + 'static,
    B: Body<Data = Bytes, Error = Infallible> + Send + 'static,
{
    let is_own_user = |stream: &TcpStream| OtherUser::at_end_of(stream).is_none();
    serve_if(listener, stop, is_own_user, answer).await;
}

async fn serve_if<Answer, B>(
    listener: TcpListener,
    stop: CancellationToken,
    is_welcome: fn(&TcpStream) -> bool,
    answer: impl Fn(http::Request<Incoming>) -> Answer + Clone + Send + Sync + 'static,
) where
    Answer: Future<Output = http::Response<B>> + Send + 'static,
    B: Body<Data = Bytes, Error = Infallible> + Send + 'static,
{
    let admit = |stream| {
        let stop = stop.clone();
        let answer = answer.clone();
        std::future::ready(async move {
            if is_welcome(&stream) {
                serve_connection(stream, DEFAULT_CLIENT_TIMEOUT, &stop, answer).await;
            }
        })
    };
    run(
        listener,
        &stop,
        PLAIN_DRAIN_TIMEOUT,
        &Workers::here(),
        admit,
    )
    .await;
}
