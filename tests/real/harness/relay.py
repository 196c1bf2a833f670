"""A proxy between tenon and a real server, so that a test can tell what was sent, and that nothing was."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from .process import PATIENCE


@dataclass
class Request:
    line: str
    headers: Message
    body: bytes
    reply: bytes = b""

    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


class Relay(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, target_port: int) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.target_port = target_port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []

    def take(self) -> list[Request]:
        """The requests that came since the last call."""
        taken, self.requests = self.requests, []
        return taken

    def sent(self) -> list[tuple[str, Any]]:
        """Like `take`, as pairs of request line and JSON body."""
        return [(request.line, request.json()) for request in self.take()]


class Forwarder(BaseHTTPRequestHandler):
    server: Relay

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(f"{self.command} {self.path}", self.headers, body)
        self.server.requests.append(request)
        with closing(HTTPConnection("127.0.0.1", self.server.target_port, timeout=PATIENCE)) as target:
            target.request(self.command, self.path, body or None, dict(self.headers))
            reply = target.getresponse()
            payload = request.reply = reply.read()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("connection", "transfer-encoding", "content-length"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward


@contextmanager
def relay_to(port: int) -> Iterator[Relay]:
    with Relay(port) as relay:
        Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
