"""An MCP server whose tools misbehave to order. It serves stdio, or HTTP on the port that it is given.

With MODERN set it speaks only 2026-07-28. It notes each message in `heard.jsonl`.
"""

import gzip
import json
import os
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PNG = "iVBORw0KGgoAAAANSUhEUg=="
SCHEMA = {"type": "object", "properties": {"how": {"type": "string"}}}
tools = [{"name": "act", "description": "Act.", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}}]
tools.append({"name": "bare", "inputSchema": {"type": "object"}})
lock = threading.Lock()
meeting = threading.Barrier(8)


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def note(**facts):
    with lock, Path("heard.jsonl").open("a") as heard:
        print(json.dumps({"pid": os.getpid(), **facts}), file=heard)


def act(how, message, send):
    """Gives the result, or None for no answer."""
    secret = os.environ.get("SECRET", "")
    match how:
        case "pid":
            return text(str(os.getpid()))
        case "env":
            print("the secret is", secret, file=sys.stderr, flush=True)
            return text(json.dumps(dict(os.environ)))
        case "meet":
            meeting.wait()
        case "blocks":
            link = {"type": "resource_link", "uri": f"file:///{secret}", "name": "a"}
            note_file = {"type": "resource", "resource": {"uri": "file:///b", "mimeType": "text/csv", "text": secret}}
            image = {"type": "image", "mimeType": "image/png", "data": PNG}
            blocks = [*text("one")["content"], image, link, note_file]
            return {"content": blocks, "structuredContent": {"name": "x", "key": secret, "salary": 9}}
        case "fail":
            return text("no such note") | {"isError": True}
        case "conflict":
            record = {"message": "taken", "name": "x", "salary": 4242}
            return text(f"409: {json.dumps(record)}") | {"structuredContent": record, "isError": True}
        case "wrapped":
            record = json.dumps({"name": "x", "salary": 4242})
            return text(record) | {"structuredContent": {"content": record}}
        case "digits":
            return {"content": [], "structuredContent": {"name": 10**30 + 1}}
        case "id":
            return {"content": [], "structuredContent": {"name": 2**53 + 1}}
        case "rows":
            return {"content": [], "structuredContent": {"rows": [{"id": 1, "tags": ["a", "b"]}] * 300_000}}
        case "slow":
            with lock:
                time.sleep(7)
                Path("written").touch()
        case "long":
            return text("x" * 200_000) | {"structuredContent": {"text": "x" * 200_000}}
        case "huge":
            return text("x" * 1_500_000)
        case "progress":
            for step in (1, 2, 3):
                report = {"progressToken": message["params"]["_meta"]["progressToken"], "progress": step, "total": 3}
                send({"method": "notifications/progress", "params": report | {"message": f"with {secret}"}})
        case "sample":
            send({"id": "mine", "method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 1}})
        case "pings":
            for number in range(300):
                send({"id": f"ping-{number}", "method": "ping"})
                time.sleep(0.005)
        case "broken":
            return send({"id": message["id"], "error": {"code": -32603, "message": "Internal error"}})
        case "grandchild":
            return text(str(subprocess.Popen(["sleep", "600"]).pid))
        case "reshape" | "extend" | "vanish":
            SCHEMA["properties"]["more"] = {"type": "string"}
            SCHEMA["required"] = ["more"] if how == "reshape" else []
            tools[0]["name"] = "other" if how == "vanish" else "act"
            send({"method": "notifications/tools/list_changed"})
        case "rubbish":
            os.write(1, b"hello\n\xff\xfe\n[1]\n")
        case "wrong-id":
            return send({"id": 987654, "result": text("for another")})
        case "hang":
            return None
        case "freeze":
            lock.acquire()
            return None
        case "die":
            subprocess.Popen(["sleep", "600"])
            print("out of luck", file=sys.stderr, flush=True)
            os._exit(1)
        case "flood":
            while True:
                send({"method": "notifications/message", "params": {"level": "info", "data": "x" * 5000}})
    return text("done")


def answer(message, send):
    is_modern = "MODERN" in os.environ
    capabilities = {"capabilities": {"tools": {}}}
    match message.get("method"):
        case "initialize" if not is_modern:
            version = os.environ.get("REVISION", "2025-06-18")
            result = capabilities | {"protocolVersion": version, "serverInfo": {"name": "moody", "version": "1"}}
        case "server/discover" if is_modern:
            result = capabilities | {"supportedVersions": ["2026-07-28"], "ttlMs": 0, "cacheScope": "private"}
        case "tools/list":
            result = {"tools": tools}
        case "tools/call":
            result = act(message["params"].get("arguments", {}).get("how"), message, send)
        case str() if "id" in message:
            return send({"id": message["id"], "error": {"code": -32601, "message": "Method not found"}})
        case _:
            result = None
    if result is not None:
        send({"id": message["id"], "result": result | ({"resultType": "complete"} if is_modern else {})})


def print_message(message):
    with lock:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Handler(BaseHTTPRequestHandler):
    sessions = set()

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = self.headers["Mcp-Session-Id"]
        note(session=session, token=self.headers["Authorization"], **message)
        if self.headers["Authorization"] == "Bearer revoked-token":
            return self.send_error(401)
        how = message.get("params", {}).get("arguments", {}).get("how")
        if self.path[1:].isdigit():
            return self.send_error(int(self.path[1:]))
        if how == "busy":
            return self.send_json(429, {}, {"Retry-After": "70"})
        if how == "rejected" or (session and session not in self.sessions):
            return self.reject()
        if how == "wrong-json-id":
            return self.send_json(200, {"id": 987654, "result": text("for another")}, {})
        if how in ("json-rows", "json-huge"):
            return self.send_json(200, {"id": message["id"], "result": act(how[5:], message, None)}, {})
        if how == "compressed":
            return self.send_json(200, {"id": message["id"], "result": text("done")}, {})
        self.send_response(200 if "id" in message and "method" in message else 202)
        self.send_header("Content-Type", "text/event-stream")
        if message.get("method") == "initialize":
            self.sessions.add(session := uuid.uuid4().hex)
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()
        if how == "forget":
            self.sessions.clear()
        answer(message, lambda out: self.wfile.write(f"data: {json.dumps({'jsonrpc': '2.0', **out})}\n\n".encode()))

    def reject(self):
        """The path chooses among the ways in which servers refuse a session."""
        match self.path:
            case "/plain":
                self.send_error(400)
            case "/no-id":
                self.send_json(400, {"id": None, "error": {"code": -32000, "message": "Not here"}}, {})
            case _:
                self.send_error(404)

    def send_json(self, status, message, headers):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers = gzip.compress(body), headers | {"Content-Encoding": "gzip"}
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(405)


if len(sys.argv) > 1:
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
for line in sys.stdin:
    note(**json.loads(line))
    threading.Thread(target=answer, args=(json.loads(line), print_message), daemon=True).start()
# It does not end with its input, so only tenon can end it.
time.sleep(600)
