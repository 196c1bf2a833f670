"""The workbench in headless Chromium, in front of a real Gitea."""

import json
import shutil
from collections.abc import Iterator

import pytest
from harness.gitea import Gitea
from harness.process import PATIENCE, output_of
from harness.tenon import Tenon
from playwright.sync_api import Browser, Error, Page, expect, sync_playwright

MARKUP = "<img src=x onerror='window.ran=1'><script>window.ran=1</script><i>slanted</i>"
GRANTS = f"""
restrict owner matches "acme"
can create alert {{
    path "/repos/{{owner}}/{{repo}}/issues"
    describe "{MARKUP}"
    body {{ map "alert.summary" to="title" }}
    set body="From the workbench."
    returns "number" "title"
}}
"""
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Whatever the test did, no script may fail, and everything must have come from one server."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors, urls = context.new_page(), [], []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert errors == []
    assert [url for url in urls if not url.startswith(urls[0].split("#")[0])] == []


def fill_in(page: Page, repo: str, summary: str) -> None:
    for label, text in [("owner", "acme"), ("repo", repo), ("summary", summary)]:
        page.locator("#fields").get_by_label(label).fill(text)
    expect(page.locator("#request")).to_contain_text(summary)
    expect(page.locator("#verdict")).to_contain_text("Allowed")


def marked(page: Page, source: str) -> str:
    return " ".join(page.locator(f"#request mark[data-label={source}]").all_text_contents())


def test_a_tool_is_filled_in_previewed_and_sent(gitea: Gitea, tenon: Tenon, page: Page) -> None:
    repo = gitea.new_repository("acme")
    with tenon.serve_http(tenon.grant(GRANTS), "--ui") as server:
        page.goto(server.url)
        fill_in(page, repo, MARKUP)
        expect(page.locator("#request")).to_contain_text(f"/repos/acme/{repo}/issues")
        assert repo in marked(page, "caller") and MARKUP in marked(page, "caller")
        assert "From the workbench." in marked(page, "pinned") and marked(page, "credential")
        assert gitea.relay.sent() == []

        page.get_by_role("button", name="Send", exact=True).click()
        expect(page.locator("#result-facts")).to_contain_text("Success")
    assert json.loads(page.locator("#result").inner_text()) == {"number": 1, "title": MARKUP}
    body = {"title": MARKUP, "body": "From the workbench."}
    assert gitea.relay.sent() == [(f"POST /api/v1/repos/acme/{repo}/issues", body)]
    expect(page.locator("#tool-description")).to_have_text(MARKUP)
    assert page.locator("img, i, nav script, main script").count() == 0
    assert page.evaluate("window.ran") is None
    assert gitea.token not in page.content()


def test_the_policy_lets_no_script_write_markup(tenon: Tenon, page: Page) -> None:
    with tenon.serve_http(tenon.grant(GRANTS), "--ui") as server:
        page.goto(server.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("markup => document.body.innerHTML = markup", MARKUP)


def test_refusals_and_dropped_input_are_shown(gitea: Gitea, tenon: Tenon, page: Page) -> None:
    with tenon.serve_http(tenon.grant(GRANTS), "--ui") as server:
        page.goto(server.url)
        page.get_by_role("button", name="JSON").click()
        given = {"owner": "rival", "repo": "r", "alert": {"summary": "Full"}, "body": "Mine"}
        page.get_by_label("Input as JSON").fill(json.dumps(given))
        expect(page.locator("#dropped s")).to_have_text(['body: "Mine"'])

        page.get_by_role("button", name="Form").click()
        owner = page.locator("#fields").get_by_label("owner")
        expect(owner).to_have_value("rival")
        expect(owner).to_have_attribute("aria-invalid", "true")
        expect(page.locator("[data-input=owner] .problem")).to_contain_text("acme")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#result-facts")).to_contain_text("Error")
    assert gitea.relay.sent() == []


def test_the_copied_curl_command_sends_the_same_request(gitea: Gitea, tenon: Tenon, page: Page) -> None:
    with tenon.serve_http(tenon.grant(GRANTS), "--ui") as server:
        page.goto(server.url)
        fill_in(page, gitea.new_repository("acme"), "It's $HOME `again`")
        page.get_by_role("button", name="Copy as curl").click()
        expect(page.locator("#status")).to_contain_text("Copied")
        command = page.evaluate("navigator.clipboard.readText()")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#result-facts")).to_contain_text("Success")
    assert gitea.token not in command
    assert json.loads(output_of(["sh", "-c", command], env=gitea.env))["number"] == 2
    by_page, by_curl = gitea.relay.sent()
    assert by_curl == by_page


def test_tokens_confirmations_and_the_audit_log_apply(gitea: Gitea, tenon: Tenon, page: Page) -> None:
    tenon.env["ADA"] = "the-token-that-only-ada-has-and-nobody-else"
    definition = tenon.grant(GRANTS, 'confirm "create_alert" message="Open it?"')
    with tenon.serve_http(definition, "--ui", "--token", "ada=env:ADA", "--audit", "audit.jsonl") as server:
        assert page.goto(server.url).status == 401
        expect(page.locator("#access")).to_be_visible()
        assert "create_alert" not in page.content()
        page.get_by_label("Bearer token").fill(tenon.env["ADA"])
        page.keyboard.press("Enter")
        repo = gitea.new_repository("acme")
        for button, outcome in [("Decline", "Error"), ("Accept and send", "Success")]:
            fill_in(page, repo, button)
            page.keyboard.press("Control+Enter")
            expect(page.locator("#confirm-text")).to_contain_text(button)
            page.get_by_role("button", name=button).click()
            expect(page.locator("#result-facts")).to_contain_text(outcome)
    assert [body["title"] for _, body in gitea.relay.sent()] == ["Accept and send"]
    records = map(json.loads, (tenon.folder / "audit.jsonl").read_text().splitlines())
    assert [record["caller"] for record in records if record["event"] == "request"] == ["token:ada"]


def test_saving_the_file_updates_the_page(tenon: Tenon, page: Page) -> None:
    with tenon.serve_http(tenon.grant(GRANTS), "--ui") as server:
        page.goto(server.url)
        fill_in(page, "r", "Kept")
        tenon.grant(GRANTS.replace("describe", "descrive"))
        expect(page.locator("#diagnostic")).to_contain_text("descrive")
        assert page.locator("#diagnostic").is_visible() and page.locator("img, i").count() == 0
        tenon.grant(GRANTS.replace("From the workbench.", "Edited."))
        expect(page.locator("#request")).to_contain_text("Edited.")
        expect(page.locator("#request")).to_contain_text("Kept")
        expect(page.locator("#diagnostic")).to_be_hidden()


def test_one_of_1200_tools_is_found_and_sent_by_keyboard(gitea: Gitea, tenon: Tenon, page: Page) -> None:
    grants = [f'can get filler{number} {{ path "/filler" }}' for number in range(1199)]
    with tenon.serve_http(tenon.grant("\n".join([*grants, 'can get user { path "/user" }'])), "--ui") as server:
        page.goto(server.url)
        expect(page.locator("#tool-count")).to_contain_text("1200 tools")
        page.keyboard.type("/user\n")
        expect(page.locator("#tool-name")).to_have_text("get_user")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#result")).to_contain_text('"login":"bot"')
    assert gitea.relay.sent() == [("GET /api/v1/user", None)]
