"""The workbench in headless Chromium and Firefox, in front of a real Gitea."""

import json

import pytest
from harness.firefox import firefox
from harness.gitea import Gitea
from harness.process import output_of
from harness.tenon import Tenon
from harness.workbench import field
from playwright.sync_api import Error, Page, expect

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


def fill_in(page: Page, repo: str, summary: str) -> None:
    for label, text in [("owner", "acme"), ("repo", repo), ("alert.summary", summary)]:
        field(page, label).fill(text)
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
        owner = field(page, "owner")
        expect(owner).to_have_value("rival")
        expect(owner).to_have_attribute("aria-invalid", "true")
        expect(page.locator("[data-input=owner] .problem")).to_contain_text("acme")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#result-facts")).to_contain_text("Not sent")
    assert gitea.relay.sent() == []


def test_the_copied_curl_command_sends_the_same_request(gitea: Gitea, tenon: Tenon, page: Page) -> None:
    with tenon.serve_http(tenon.grant(GRANTS), "--ui") as server:
        page.goto(server.url)
        fill_in(page, gitea.new_repository("acme"), "It's $HOME `again`")
        page.get_by_role("button", name="Copy as curl").click()
        expect(page.locator("#copied")).to_contain_text("Copied")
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
        for button, outcome in [("Decline", "Declined"), ("Accept and send", "Success")]:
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
        expect(page.locator("#editor")).to_be_focused()
        page.keyboard.press("Control+Enter")
        expect(page.locator("#result")).to_contain_text('"login":"bot"')
    assert gitea.relay.sent() == [("GET /api/v1/user", None)]


def test_the_main_path_works_in_firefox(gitea: Gitea, tenon: Tenon) -> None:
    repo = gitea.new_repository("acme")
    definition = tenon.grant(GRANTS, 'confirm "create_alert" message="Open it?"')
    with tenon.serve_http(definition, "--ui") as server, firefox(tenon.folder) as browser:
        browser.open(server.url)
        for name, text in [("owner", "acme"), ("repo", repo), ("alert.summary", '"1.10"')]:
            browser.type(f'[name="{name}"]', text)
        browser.click("#show-json")
        browser.click("#show-form")
        browser.type('[name="alert.summary"]', " again")
        browser.wait_for("#request", "again")
        browser.click("#copy-curl")
        browser.wait_for("#copied", "Copied")
        browser.click("#send")
        browser.wait_for("#confirm-text", "again")
        browser.click("#confirm .primary")
        browser.wait_for("#result-facts", "Success")
    assert [body["title"] for _, body in gitea.relay.sent()] == ['"1.10" again']
