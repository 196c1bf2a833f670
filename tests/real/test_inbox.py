"""The page on which approvers decide, on a phone's screen."""

import re
from dataclasses import dataclass

import pytest
from harness.firefox import firefox
from harness.process import eventually
from harness.tenon import HTTP, Server
from harness.workbench import NARROW, Bench
from playwright.sync_api import Page, expect

TOKENS = {name: f"the-token-that-only-{name}-has-and-nobody-else" for name in ("agent", "ann", "bea")}
GRANT = 'can create note { path "/notes"; body "title"; confirm by="oncall" message="Post it?" }'
MARKUP = "<img src=x onerror=alert(1)>" + "x" * 200


def bearer(name: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {TOKENS[name]}"}


@dataclass
class Office:
    bench: Bench
    server: Server

    def call(self, title: str) -> str:
        return self.server.call("create_note", bearer("agent"), title=title).text

    def ask(self, title: str) -> str:
        """The link that the chat gets."""
        self.call(title)
        return re.findall(r"http\S+", self.bench.upstream.requests[-1].json()["text"])[0]

    def decide(self, link: str, decision: str) -> None:
        HTTP.post(link.replace("inbox#id=", ""), json={"decision": decision}, headers=bearer("bea")).raise_for_status()


def open_office(bench: Bench, ttl: str) -> Office:
    bench.tenon.env |= {name.upper(): token for name, token in TOKENS.items()} | {"CHAT": f"{bench.upstream.url}/chat"}
    file = bench.define(GRANT, f'approvals ttl="{ttl}" {{ notify {{ value env "CHAT" }} }}')
    options = [f"--token={name}=env:{name.upper()}" for name in TOKENS]
    options += ["--token-scope=ann=oncall", "--token-scope=bea=oncall"]
    return Office(bench, bench.stack.enter_context(bench.tenon.serve_http(file, *options)))


@pytest.fixture
def office(bench: Bench, page: Page) -> Office:
    page.set_viewport_size(NARROW)
    return open_office(bench, "2h")


def sign_in(page: Page, link: str, token: str = TOKENS["ann"]) -> None:
    page.goto(link)
    page.get_by_label("Your token").fill(token)
    page.keyboard.press("Enter")


def test_the_chat_links_to_the_exact_request_and_it_is_approved_there(office: Office, page: Page) -> None:
    for title in ["one", "two"]:
        office.ask(title)
    sign_in(page, office.ask(MARKUP))
    card = page.locator("article:focus")
    expect(card.get_by_role("heading")).to_have_text("Post it?")
    expect(card.get_by_role("heading")).to_be_in_viewport()
    expect(card).to_contain_text("token:agent asks to call create_note on api.")
    expect(card.locator(".request")).to_contain_text(f'{{"title":"{MARKUP}"}}')
    expect(card.locator(".time-left")).to_contain_text(re.compile("1 h 59 min left|2 h 0 min left"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth") and page.locator("img").count() == 0
    card.get_by_role("button", name="Approve").click()
    expect(card).to_contain_text("You have approved it.")
    assert "number" in office.call(MARKUP)
    assert office.bench.lines().count("POST /notes") == 1


def test_a_denial_gives_its_reason_and_moves_no_other_button(office: Office, page: Page) -> None:
    sign_in(page, office.ask("one"))
    office.ask("two")
    first, second = page.locator("article").first, page.locator("article").nth(1)
    place = "it => it.getBoundingClientRect().y + scrollY"
    before = second.evaluate(place)
    first.get_by_label("Reason").fill("Not on a Friday.")
    first.get_by_role("button", name="Deny").click()
    expect(first).to_contain_text("You have denied it.")
    assert second.evaluate(place) == before
    assert "Not on a Friday." in office.call("one")


@pytest.mark.parametrize("is_noticed_in_time", [True, False])
def test_it_says_who_has_decided_first(office: Office, page: Page, is_noticed_in_time: bool) -> None:
    link = office.ask("one")
    sign_in(page, link)
    expect(page.locator("article")).to_be_visible()
    if not is_noticed_in_time:
        page.route("**/approvals", lambda route: route.abort())
        expect(page.locator("#status")).to_contain_text("Not connected")
    office.decide(link, "deny")
    if not is_noticed_in_time:
        page.get_by_role("button", name="Approve").click()
    expect(page.locator("article")).to_contain_text("Somebody else has decided first. It was denied by token:bea.")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.unroute_all()
    page.reload()
    expect(page.locator("#linked")).to_contain_text("It was denied by token:bea.")


def test_one_that_expires_says_so(bench: Bench, page: Page) -> None:
    office = open_office(bench, "5s")
    sign_in(page, f"{office.server.url}/approvals/inbox")
    expect(page.locator("#empty")).to_have_text("Nothing waits for your approval.")
    office.ask("one")
    expect(page.locator("article")).to_contain_text("It has expired.")


def test_a_wrong_token_and_the_caller_s_own_see_nothing(office: Office, page: Page) -> None:
    link = office.ask("private")
    sign_in(page, link, "wrong")
    expect(page.locator("#sign-in-reason")).to_contain_text("not known")
    page.get_by_label("Your token").fill(TOKENS["agent"])
    page.keyboard.press("Enter")
    expect(page.locator("#linked")).to_contain_text("cannot decide their own")
    assert "private" not in page.content()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Your token")).to_be_visible()
    assert TOKENS["agent"] not in page.evaluate("JSON.stringify(sessionStorage)")


def open_locally(bench: Bench) -> str:
    process = bench.stack.enter_context(bench.tenon.start("approvals", "--open"))
    return eventually(lambda: re.search(r"http\S+#token=\S+", process.output()), "the inbox")[0]


def test_open_serves_it_under_a_token_of_its_own(bench: Bench, page: Page) -> None:
    link = open_locally(bench)
    page.goto(link)
    expect(page.locator("#empty")).to_have_text("Nothing waits for your approval.")
    assert "token" not in page.url
    call = ["call", bench.define(GRANT), "create_note", '{"title":"one"}']
    assert bench.tenon.run(*call).returncode == 2
    page.reload()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("article")).to_contain_text("You have approved it.")
    assert bench.tenon.run(*call).returncode == 0
    for headers in [{}, bearer("ann")]:
        assert HTTP.get(link.partition("/inbox")[0], headers=headers).status_code == 401


@pytest.mark.parametrize("is_local", [False, True])
def test_no_other_site_frames_it_or_posts_to_it(office: Office, page: Page, is_local: bool) -> None:
    link = office.ask("one")
    approval_id, token = link.partition("#id=")[2], TOKENS["ann"]
    if is_local:
        link, _, token = open_locally(office.bench).partition("#token=")
    url = f"{link.partition('/inbox')[0]}/{approval_id}"
    office.bench.upstream.replies["/site"] = (200, "text/html", f'<iframe src="{link}"></iframe>'.encode())
    site = page.context.new_page()
    site.goto(f"{office.bench.upstream.url}/site")
    assert site.frames[1].url.startswith("chrome-error:")
    headers = {"Authorization": f"Bearer {token}"}
    for foreign in [{"Origin": office.bench.upstream.url}, {"Origin": "null"}, {"Host": "rebound.example"}]:
        assert HTTP.post(url, json={"decision": "approve"}, headers=headers | foreign).status_code == 403
    assert HTTP.get(url, headers=headers).json() == {"id": approval_id, "decision": None, "decider": None}


def test_the_path_works_in_firefox(office: Office) -> None:
    with firefox(office.bench.tenon.folder) as browser:
        browser.open(office.ask("one"))
        browser.wait_for("#sign-in", "Your token")
        browser.type("#token", TOKENS["ann"])
        browser.click("#sign-in button")
        browser.wait_for("article .request", '{"title":"one"}')
        browser.click("article .primary")
        browser.wait_for("article", "You have approved it.")
        office.ask("two")
        browser.type("article input", "Too late.")
        browser.click("article .deny")
        browser.wait_for("article + article", "You have denied it.")
    assert "number" in office.call("one") and "Too late." in office.call("two")
