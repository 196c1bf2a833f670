"""Fixtures for the workbench: a page in Chromium, and an upstream that notes requests and can hold its answers."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from .process import PATIENCE
from .relay import Request
from .tenon import Server, Tenon

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
ISSUES = """
can create issue { path "/issues"; body { field "title" type="string" } }
can create note { path "/notes"; body { field "title" type="string" } }
"""

NARROW = {"width": 380, "height": 640}

expect.set_options(timeout=PATIENCE * 1000)


class Upstream(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Answerer)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        # A request whose body says "slow" waits for this.
        self.released = Event()
        # By path: a status, a media type and a body.
        self.replies: dict[str, tuple[int, str, bytes]] = {}


class Answerer(BaseHTTPRequestHandler):
    server: Upstream

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(f"{self.command} {self.path}", self.headers, body))
        numbered = (200, "application/json", b'{"number":%d}' % len(self.server.requests))
        status, media_type, reply = self.server.replies.get(self.path, numbered)
        if b"slow" in body:
            self.server.released.wait(PATIENCE)
        with suppress(OSError):
            head = f"HTTP/1.0 {status} \r\ncontent-type: {media_type}\r\ncontent-length: {len(reply)}\r\n\r\n"
            self.wfile.write(head.encode() + reply)

    do_GET = do_POST = do_PUT = answer


@dataclass
class Bench:
    tenon: Tenon
    upstream: Upstream
    stack: ExitStack

    def define(self, grants: str, beside_wrap: str = "", auth: str = "auth none") -> Path:
        return self.tenon.write(
            "api.kdl", f'wrap api {{\nbase-url "{self.upstream.url}"\n{auth}\n{grants}\n}}\n{beside_wrap}\n'
        )

    def serve(self, file: str | Path, *options: str) -> Server:
        """By a relative path where there is one, as a user would."""
        is_near = Path(file).parent == self.tenon.folder
        return self.stack.enter_context(self.tenon.serve_http(Path(file).name if is_near else file, "--ui", *options))

    def lines(self) -> list[str]:
        return [request.line for request in self.upstream.requests]


@pytest.fixture
def bench(tmp_path: Path) -> Iterator[Bench]:
    with Upstream() as upstream, ExitStack() as stack:
        Thread(target=upstream.serve_forever, args=[0.02], daemon=True).start()
        yield Bench(Tenon(tmp_path, {}), upstream, stack)
        upstream.released.set()
        upstream.shutdown()


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Whatever the test did, no script may fail, and everything must have come from one server."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors, urls = context.new_page(), [], []
        context.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert errors == []
    assert len({urlsplit(url).netloc for url in urls}) <= 1


def field(page: Page, name: str) -> Locator:
    return page.locator(f'#fields [name="{name}"]')


def choose(page: Page, tool: str) -> None:
    page.locator(f'#tools a[title="{tool}"]').click()
    expect(page.locator("#tool-name")).to_have_text(tool)


def give_json(page: Page, text: str) -> None:
    page.click("#show-json")
    page.fill("#raw", text)


def send(page: Page, outcome: str = "Success") -> None:
    page.click("#send")
    expect(page.locator("#result-facts")).to_contain_text(outcome)


def give_headers(page: Page, lines: str) -> None:
    page.click("#edit-access")
    page.fill("#headers", lines)
    page.get_by_role("button", name="Use these").click()


def is_uncovered(element: Locator) -> bool:
    """Whether its middle is in the window, with nothing on top of it."""
    return element.evaluate("""it => {
        const box = it.getBoundingClientRect();
        return it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    }""")


def paste(page: Page, text: str) -> None:
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+V")
