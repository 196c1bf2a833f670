//! Accepts connections, with or without TLS.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::body::{BodyTimeout, HttpRequest};
use super::routes::{HttpOptions, Routes};
use crate::runtime::workers::Workers;
use crate::server::local_user::OtherUser;
use crate::server::{Handler, accept};

/// How many connections past the limit are being told so at one time. More wait to be accepted.
const MAX_TURNED_AWAY: usize = 64;
const TURN_AWAY_TIMEOUT: Duration = Duration::from_secs(2);

/// What a connection holds until it closes.
struct Admission {
    is_past_limit: bool,
    _permit: Option<OwnedSemaphorePermit>,
}

pub struct HttpServer {
    listener: TcpListener,
    routes: Arc<Routes>,
}

impl HttpServer {
    pub async fn bind(
        address: SocketAddr,
        handler: Handler,
        options: HttpOptions,
    ) -> io::Result<Self> {
        let server = Self {
            listener: TcpListener::bind(address).await?,
            routes: Arc::new(Routes::new(handler, options)),
        };
        if let Some(url) = server.routes.options.inbox_url(&server.url()?) {
            let _ = server.routes.handler.gateway.inbox_url.set(url);
        }
        Ok(server)
    }

    pub fn url(&self) -> io::Result<String> {
        Ok(format!(
            "{}://{}",
            self.routes.options.scheme(),
            self.listener.local_addr()?
        ))
    }

    /// Returns once the server has been told to stop, and its requests have been answered.
    pub async fn run(self, workers: &Workers) {
        let Self { listener, routes } = self;
        let max_connections = routes.options.max_connections.min(Semaphore::MAX_PERMITS);
        let within_limit = Arc::new(Semaphore::new(max_connections));
        let past_limit = Arc::new(Semaphore::new(MAX_TURNED_AWAY));
        let stop = &routes.handler.lifecycle.stopping;
        let drain_timeout = routes.handler.gateway.options.limits.drain();
        let admit = |stream| {
            let routes = routes.clone();
            Admission::wait(&within_limit, &past_limit)
                .map(|admission| open(stream, routes, admission))
        };
        accept::run(listener, stop, drain_timeout, workers, admit).await;
    }
}

impl Admission {
    async fn wait(within_limit: &Arc<Semaphore>, past_limit: &Arc<Semaphore>) -> Self {
        let (is_past_limit, permit) = tokio::select! {
            biased;
            permit = within_limit.clone().acquire_owned() => (false, permit),
            permit = past_limit.clone().acquire_owned() => (true, permit),
        };
        Self {
            is_past_limit,
            _permit: permit.ok(),
        }
    }
}

/// Limits how long the client may stall, and does the TLS handshake.
async fn open(stream: TcpStream, routes: Arc<Routes>, admission: Admission) {
    let timeout = if admission.is_past_limit {
        TURN_AWAY_TIMEOUT
    } else {
        routes.options.client_timeout
    };
    let other_user = if routes.options.access.admits_only_own_user {
        OtherUser::at_end_of(&stream)
    } else {
        None
    };
    let mut stream = tokio_io_timeout::TimeoutWriter::new(stream);
    stream.set_timeout(Some(timeout));
    let stream = Box::pin(stream);
    let Some(tls) = &routes.options.tls else {
        return serve(stream, &routes, &admission, other_user).await;
    };
    // Boxed, so that a plain connection does not pay for its size.
    Box::pin(async {
        if let Ok(Ok(stream)) = tokio::time::timeout(timeout, tls.accept(stream)).await {
            serve(stream, &routes, &admission, other_user).await;
        }
    })
    .await;
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    routes: &Routes,
    admission: &Admission,
    other_user: Option<OtherUser>,
) {
    if admission.is_past_limit {
        let service = service_fn(|request| routes.turn_away(request).map(Ok::<_, Infallible>));
        let connection = http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        let _ = Box::pin(tokio::time::timeout(TURN_AWAY_TIMEOUT, connection)).await;
        return;
    }
    let timeout = routes.options.client_timeout;
    let answer = |mut request: HttpRequest| {
        request.extensions_mut().insert(BodyTimeout(timeout));
        if let Some(mark) = other_user {
            request.extensions_mut().insert(mark);
        }
        routes.answer(request)
    };
    accept::serve_connection(stream, timeout, &routes.handler.lifecycle.stopping, answer).await;
}
