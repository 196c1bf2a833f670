"""Many connections that call without pause, and an upstream quick enough for them."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal

from .process import PATIENCE, eventually

CALL_NUMBERS = count()
RICHER_GRANTS = """
can create templated {
    path "/items/{id}"
    template { body { filter (text)"id = ${id:double}"; page { size 20 } } }
    require "input.id.startsWith('call-')" message="Name a call."
}
can create checked {
    path "/items/{id}"
    lookup "owner" "/owners/{id}"
    require "owner.path.endsWith(input.id)" message="It is another's."
}
can create counted {
    path "/items/{id}"
    quota "1000000000/1m"
}
can get remembered {
    path "/items/{id}"
    mark "read" when="reply.path.endsWith('7')"
    remember "keys" "reply.key"
    require "!marks.read || input.id in seen.keys || input.id.startsWith('call-')" message="Name a call."
}
can get filtered {
    path "/items/{id}"
    require "reply.path.endsWith(input.id)" message="It is another's."
    keep where="key != 'other'"
    redact "email" "card"
}
"""


def guardfile(upstream: "Echo", more_grants: str = "", beside_wrap: str = "") -> str:
    return f"""
    wrap load {{
        base-url "{upstream.url}"
        auth header-token {{ header "X-Key"; value caller-header "X-Caller-Key" }}
        can get item {{ path "/items/{{id}}" }}
        {more_grants}
    }}
    {beside_wrap}
    """


def guardfile_in_front_of(mcp_url: str) -> str:
    """For a server of `guardfile`, whose tools are in `front.tools.json`."""
    return f"""
    wrap front {{
        mcp {{ url "{mcp_url}" }}
        spec "front.tools.json"
        auth header-token {{ header "X-Caller-Key"; value caller-header "X-Caller-Key" }}
        can get proxied {{ op "get_item" }}
    }}
    """


async def read_message(reader: asyncio.StreamReader) -> tuple[str, bytes]:
    head = (await reader.readuntil(b"\r\n\r\n")).decode()
    length = re.search(r"(?i)content-length: (\d+)", head)
    return head, await reader.readexactly(int(length[1]) if length else 0)


class Echo:
    """Answers with the path, and with the credential backwards so that it is not masked."""

    url: str

    def __init__(self) -> None:
        self.paths: list[str] = []

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head, _ = await read_message(reader)
                path, key = head.split()[1], re.search(r"(?i)x-key: (\S+)", head)[1]
                if path.startswith("/items/"):
                    self.paths.append(path)
                body = json.dumps({"path": path, "key": key[::-1]})
                reply = (
                    f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
                )
                writer.write(reply.encode())
        writer.close()


@contextmanager
def start_echo() -> Iterator[Echo]:
    echo = Echo()
    with start_blocking_portal() as portal:
        server = portal.call(lambda: asyncio.start_server(echo.serve, "127.0.0.1", 0, backlog=1024))
        echo.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        with portal.wrap_async_context_manager(server):
            yield echo


class Load:
    """Counts calls by outcome: "ok", "wrong answer", "broken", or "refused". Half go to /mcp, all with id 1."""

    def __init__(self, url: str, tools: Sequence[str]) -> None:
        self.tools = tools
        self.address = urlsplit(url)
        self.outcomes: Counter[str] = Counter()
        self.last_refusal = ""
        self.stopping = False

    def wait_for(self, outcome: str, more: int) -> None:
        goal = self.outcomes[outcome] + more
        eventually(lambda: self.outcomes[outcome] >= goal, f"{more} more calls that are {outcome}")

    async def run(self, connections: int) -> None:
        await asyncio.gather(*map(self.keep_calling, range(connections)))

    async def keep_calling(self, caller: int) -> None:
        tool = self.tools[caller // 2 % len(self.tools)]
        try:
            reader, writer = await asyncio.open_connection(self.address.hostname, self.address.port)
            while not self.stopping:
                key, item = f"key-of-caller-{caller}", f"call-{next(CALL_NUMBERS)}"
                writer.write(self.request(tool, key, item, by_mcp=caller % 2 == 0))
                async with asyncio.timeout(PATIENCE):
                    _, body = await read_message(reader)
                self.outcomes[self.judge(json.loads(body), {"path": f"/items/{item}", "key": key[::-1]})] += 1
            writer.close()
        except (asyncio.IncompleteReadError, OSError):
            self.outcomes["broken"] += 1

    def request(self, tool: str, key: str, item: str, by_mcp: bool) -> bytes:
        call = {"name": tool, "arguments": {"id": item}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        path, body = ("/mcp", json.dumps(message)) if by_mcp else (f"/api/{tool}", json.dumps(call["arguments"]))
        return (
            f"POST {path} HTTP/1.1\r\nHost: {self.address.netloc}\r\nX-Caller-Key: {key}\r\n"
            "Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        ).encode()

    def judge(self, answer: Any, expected: dict[str, str]) -> str:
        result = answer.get("result", answer)
        if result.get("isError") or "content" not in result:
            self.last_refusal = json.dumps(result)
            return "refused"
        return "ok" if json.loads(result["content"][-1]["text"]) == expected else "wrong answer"


@contextmanager
def load_on(url: str, connections: int = 16, tools: Sequence[str] = ("get_item",)) -> Iterator[Load]:
    load = Load(url, tools)
    with start_blocking_portal() as portal:
        finished = portal.start_task_soon(load.run, connections)
        try:
            yield load
        finally:
            load.stopping = True
            finished.result()
