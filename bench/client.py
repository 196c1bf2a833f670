"""Just enough of an MCP client to open a session and list tools, on HTTP and on stdio."""

import json
from typing import Any
from urllib.request import Request, urlopen

from processes import Process

OLD, NEW = "2025-11-25", "2026-07-28"
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
CLIENT = {"name": "bench", "version": "1"}
INITIALIZE: dict[str, Any] = {
    "jsonrpc": "2.0",
    "id": "a",
    "method": "initialize",
    "params": {"protocolVersion": OLD, "capabilities": {}, "clientInfo": CLIENT},
}
INITIALIZED: dict[str, Any] = {"jsonrpc": "2.0", "method": "notifications/initialized"}
LIST: dict[str, Any] = {"jsonrpc": "2.0", "id": "b", "method": "tools/list", "params": {}}


def post(port: int, message: dict[str, Any], headers: dict[str, str]) -> tuple[str | None, bytes]:
    with urlopen(Request(f"http://127.0.0.1:{port}/mcp", json.dumps(message).encode(), headers)) as response:
        return response.headers["Mcp-Session-Id"], response.read()


def open_session(port: int) -> dict[str, str]:
    """The headers of every later request."""
    session, _ = post(port, INITIALIZE, HEADERS)
    headers = {**HEADERS, "MCP-Protocol-Version": OLD, **({"Mcp-Session-Id": session} if session else {})}
    post(port, INITIALIZED, headers)
    return headers


def without_session(tool: str) -> tuple[dict[str, str], dict[str, Any]]:
    """The headers and the `_meta` of a call on 2026-07-28."""
    meta = {"protocolVersion": NEW, "clientInfo": CLIENT, "clientCapabilities": {}}
    headers = {**HEADERS, "MCP-Protocol-Version": NEW, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    return headers, {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}


def call_template(params: dict[str, Any]) -> str:
    """With `%d` for the id, which must differ between calls in one session."""
    return f'{{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{json.dumps(params)}}}'


def list_on_http(port: int) -> bytes:
    return post(port, LIST, open_session(port))[1]


def list_on_stdio(process: Process) -> bytes:
    assert process.stdin and process.stdout
    answer = b""
    for messages in [[INITIALIZE], [INITIALIZED, LIST]]:
        process.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
        process.stdin.flush()
        answer = process.stdout.readline()
    return answer


def tool_names(answer: bytes) -> list[str]:
    """From JSON, or from the last event of a stream."""
    message = answer.rpartition(b"\ndata: ")[2].removeprefix(b"data: ").strip().splitlines()[0]
    return [tool["name"] for tool in json.loads(message)["result"]["tools"]]
