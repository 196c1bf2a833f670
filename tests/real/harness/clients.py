"""The official MCP clients, behind one blocking interface."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

import httpx2
import mcp
from anyio.from_thread import start_blocking_portal
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

from .process import PATIENCE
from .tenon import BINARY, Tenon

Json = dict[str, Any]

OLD, NEW = "2025-11-25", "2026-07-28"


@dataclass
class Result:
    is_error: bool
    blocks: list[str]
    # What the person was asked during the call.
    questions: list[str]

    @property
    def payload(self) -> Any:
        assert not self.is_error, self.blocks
        return json.loads(self.blocks[-1])

    @property
    def error(self) -> str:
        assert self.is_error, self.blocks
        return "\n".join(self.blocks)

    @property
    def notices(self) -> str:
        return "\n".join(self.blocks[:-1])


@dataclass
class Session:
    revision: str
    # Calls the tool that {"name", "arguments"} gives, or lists the tools when given None.
    send: Callable[[Json | None], Json]
    transcript: list[Json] = field(default_factory=list)

    def tools(self) -> dict[str, Json]:
        return {tool["name"]: tool for tool in self._ask(None)["tools"]}

    def call(self, tool: str, /, **arguments: Any) -> Result:
        answer = self._ask({"name": tool, "arguments": arguments})
        return Result(answer.get("isError", False), [block["text"] for block in answer["content"]], answer["questions"])

    def _ask(self, call: Json | None) -> Json:
        self.transcript.append(self.send(call))
        return self.transcript[-1]


@contextmanager
def python_session(target: Json, revision: str, log: TextIO, answers: Sequence[str] = ()) -> Iterator[Session]:
    if "url" in target:
        http = httpx2.AsyncClient(headers=target.get("headers"), auth=target.get("auth"), timeout=PATIENCE)
        server = streamable_http_client(target["url"], http_client=http)
    else:
        server = stdio_client(mcp.StdioServerParameters(**target), errlog=log)
    questions, actions = [], iter(answers)

    async def ask_the_person(_: Any, form: Any) -> ElicitResult:
        questions.append(form.message)
        action = next(actions)
        return ElicitResult(action=action, content={} if action == "accept" else None)

    client = mcp.Client(
        server,
        mode="auto" if revision == NEW else "legacy",
        read_timeout_seconds=PATIENCE,
        elicitation_callback=ask_the_person if answers else None,
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

        async def send(call: Json | None) -> Json:
            questions.clear()
            answer = await (client.call_tool(**call) if call else client.list_tools())
            return answer.model_dump(mode="json", by_alias=True, exclude_none=True) | {"questions": questions.copy()}

        yield Session(client.protocol_version, lambda call: portal.call(send, call))


@contextmanager
def typescript_session(target: Json, revision: str, log: TextIO, answers: Sequence[str]) -> Iterator[Session]:
    command = ["node", Path(__file__).with_name("client.cjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as node:

        def send(message: Json | None) -> Json:
            print(json.dumps(message), file=node.stdin, flush=True)
            line = node.stdout.readline()
            assert line, f"the client ended:\n{Path(log.name).read_text()}"
            return json.loads(line)

        yield Session(send({"target": target, "modern": revision == NEW, "answers": answers})["revision"], send)


LANGUAGES = {"python": python_session, "typescript": typescript_session}


@dataclass(frozen=True)
class Client:
    language: str = "python"
    transport: str = "stdio"
    revision: str = NEW
    # What the person says to each question in turn. With none, the client cannot ask.
    answers: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.language}-{self.transport}-{self.revision}"

    @contextmanager
    def connect(self, tenon: Tenon, *arguments: str | Path) -> Iterator[Session]:
        """A session with a new `tenon serve ARGUMENTS`."""
        if self.transport == "http":
            with tenon.serve_http(*arguments) as server, self.connect_to(tenon, server.mcp) as session:
                yield session
        else:
            serve = ["serve", *map(str, arguments)]
            target = {"command": BINARY, "args": serve, "env": tenon.full_env, "cwd": str(tenon.folder)}
            with self._open(tenon, target) as session:
                yield session

    def connect_to(self, tenon: Tenon, url: str, headers: Json | None = None) -> AbstractContextManager[Session]:
        return self._open(tenon, {"url": url, "headers": headers or {}})

    @contextmanager
    def _open(self, tenon: Tenon, target: Json) -> Iterator[Session]:
        with tenon.log.open("a") as log, LANGUAGES[self.language](target, self.revision, log, self.answers) as session:
            # A client falls back to an older revision without a word.
            assert session.revision == self.revision
            yield session


EVERY_CLIENT = [
    Client(language, transport, revision)
    for language in LANGUAGES
    for transport in ("stdio", "http")
    for revision in (OLD, NEW)
]
