"""The page through reloads, and changes of caller."""

import pytest
from harness.process import eventually
from harness.workbench import ISSUES, NARROW, Bench, choose, field, give_headers, is_uncovered, send
from playwright.sync_api import Page, expect

ADA, BOB = "the-token-that-only-ada-has-and-nobody-else", "the-token-that-only-bob-has-and-nobody-else"
HIDDEN = 'can create purge { path "/hidden-path"; scope "admin" }'


def serve_with_tokens(bench: Bench, grants: str) -> str:
    bench.tenon.write("ada", ADA)
    bench.tenon.write("bob", BOB)
    tokens = ["--token", "ada=file:ada", "--token", "bob=file:bob", "--token-scope", "ada=admin"]
    return bench.serve(bench.define(grants), *tokens).url


def enter(page: Page, token: str) -> None:
    page.get_by_label("Bearer token").fill(token)
    page.keyboard.press("Enter")


def test_the_open_tool_and_its_input_outlast_reloads(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("Kpt")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    grants = 'can get first { path "/first" }' + ISSUES.replace('type="string"', 'type="string"; field "more"', 1)
    bench.define(grants)
    expect(page.locator("#status")).to_contain_text("Added get_first. Changed create_issue.")
    page.keyboard.type("e")
    expect(field(page, "title")).to_have_value("Kept")
    page.reload()
    expect(field(page, "title")).to_have_value("Kept")

    bench.define(grants.replace("create issue", "create ticket"))
    expect(page.locator("#status")).to_contain_text("Added create_ticket. Removed create_issue.")
    expect(page.locator("#tool-name")).to_have_text("create_issue")
    expect(page.locator("#send")).to_be_disabled()
    page.get_by_role("button", name="Move the input to create_ticket").click()
    expect(page.locator("#tool-name")).to_have_text("create_ticket")
    expect(field(page, "title")).to_have_value("Kept")


def test_warnings_are_shown(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES + 'restrict id matches "a"; can get one { path "/{id}" }')).url)
    page.click("#warnings summary")
    expect(page.locator("#warnings-text")).to_contain_text("no pin scopes `create_issue`")


def test_a_diagnostic_quotes_no_hidden_tool_and_ends_with_the_token(bench: Bench, page: Page) -> None:
    page.goto(serve_with_tokens(bench, ISSUES + HIDDEN))
    enter(page, BOB)
    bench.define(ISSUES + HIDDEN.replace("scope", "scoop"))
    expect(page.locator("#diagnostic")).to_contain_text("log says why")
    assert "hidden-path" not in page.content()
    page.click("#edit-access")
    enter(page, ADA)
    expect(page.locator("#diagnostic")).to_contain_text("hidden-path")
    bench.tenon.write("ada", ADA[::-1])
    expect(page.locator("#access")).to_be_visible()
    assert "hidden-path" not in page.content() and "create_purge" not in page.content()


def test_nothing_of_the_last_caller_stays(bench: Bench, page: Page) -> None:
    page.goto(serve_with_tokens(bench, ISSUES + HIDDEN))
    enter(page, ADA)
    field(page, "title").fill("Private")
    send(page)
    page.click("#edit-access")
    enter(page, BOB)
    expect(page.locator("#tool-count")).to_have_text("2 tools")
    expect(field(page, "title")).to_have_value("")
    expect(page.locator("#result")).to_have_text("Nothing has been sent yet.")
    assert "Private" not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")


def test_the_dialog_names_a_bad_paste_and_can_be_left(bench: Bench, page: Page) -> None:
    page.goto(serve_with_tokens(bench, HIDDEN))
    enter(page, f"“{BOB}”")
    expect(page.locator("#access-reason")).to_contain_text("The token has a character")
    for lines, reason in [("X-One: 1\nX Two: 2", "Line 2"), ("Cookie: a=b", "cannot send")]:
        page.fill("#headers", lines)
        enter(page, BOB)
        expect(page.locator("#access-reason")).to_contain_text(reason)
    page.click("#leave-access")
    expect(page.locator("#empty")).to_contain_text("needs a token")
    page.click("#edit-access")
    enter(page, f"Bearer {BOB} ")
    expect(page.locator("#empty")).to_contain_text("may use no tool")


def test_a_new_token_does_not_send_the_refused_write(bench: Bench, page: Page) -> None:
    page.goto(serve_with_tokens(bench, ISSUES))
    enter(page, ADA)
    field(page, "title").fill("Waiting")
    # So that Send is the first to learn of the change.
    page.route("**/ui/state", lambda route: route.abort())
    expect(page.locator("#status")).to_contain_text("Not connected")
    bench.tenon.write("ada", ADA[::-1])
    send(page, "Not sent")
    page.unroute_all()
    expect(page.locator("#access")).to_be_visible()
    enter(page, ADA[::-1])
    expect(field(page, "title")).to_have_value("Waiting")
    expect(page.locator("#result-facts")).to_contain_text("Not sent")
    assert bench.lines() == []


def test_a_link_to_an_unknown_tool_opens_no_other(bench: Bench, page: Page) -> None:
    page.goto(f"{bench.serve(bench.define(ISSUES)).url}/#delete_issue")
    expect(page.locator("#empty")).to_contain_text("no tool delete_issue")
    expect(page.locator("#bench")).to_be_hidden()


def test_a_write_outlasts_a_change_of_token_and_its_outcome_is_told(bench: Bench, page: Page) -> None:
    page.goto(serve_with_tokens(bench, ISSUES))
    enter(page, ADA)
    field(page, "title").fill("slow and private")
    send(page, "Running")
    eventually(bench.lines, "the slow write")
    page.click("#edit-access")
    enter(page, BOB)
    expect(page.locator("#result")).to_contain_text("The last caller sent this call")
    bench.upstream.released.set()
    expect(page.locator("#result-facts")).to_contain_text("Success")
    assert "slow and private" not in page.content() and '{"number"' not in page.content()


def test_other_headers_end_the_results_and_the_open_question(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES, 'confirm "create_note" message="Sure?"')).url)
    give_headers(page, "X-User: ada")
    send(page)
    choose(page, "create_note")
    send(page, "Needs your confirmation")
    give_headers(page, "X-User: bob")
    for tool in ["create_note", "create_issue"]:
        choose(page, tool)
        expect(page.locator("#result")).to_have_text("Nothing has been sent yet.")
    assert bench.lines() == ["POST /issues"]


@pytest.mark.parametrize("is_loaded_again", [False, True])
def test_the_input_of_a_renamed_tool_can_follow_it_later(bench: Bench, page: Page, is_loaded_again: bool) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("Kept")
    bench.define(ISSUES.replace("create issue", "create ticket"))
    expect(page.locator("#gone")).to_be_visible()
    if is_loaded_again:
        page.reload()
        expect(page.locator("#empty")).to_contain_text("move its input")
    choose(page, "create_ticket")
    page.get_by_role("button", name="Use it here").click()
    expect(field(page, "title")).to_have_value("Kept")
    choose(page, "create_note")
    expect(page.locator("#stranded")).to_be_hidden()


def test_a_failed_reload_is_in_view_in_a_narrow_window(bench: Bench, page: Page) -> None:
    page.set_viewport_size(NARROW)
    page.goto(bench.serve(bench.define(ISSUES)).url)
    send(page)
    page.locator("#explanation").scroll_into_view_if_needed()
    expect(page.locator("header")).not_to_be_in_viewport()
    bench.define(ISSUES + "broken")
    expect(page.locator("#diagnostic h2")).to_be_in_viewport()
    assert is_uncovered(page.locator("#diagnostic h2"))
