"""Send makes one call, and the page says truly how it ended."""

import pytest
from harness.cutter import cutting
from harness.process import eventually
from harness.workbench import ISSUES, NARROW, Bench, choose, field, send
from playwright.sync_api import Page, expect

CONFIRM = 'confirm "create_issue" message="Sure?"'


def test_a_double_click_or_a_held_key_sends_once(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("One")
    # The second click and the repeats come after the call has ended, when nothing else would stop them.
    send(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    field(page, "title").focus()
    page.keyboard.down("Control")
    for _ in range(10):
        page.keyboard.down("Enter")
        expect(page.locator("#result")).to_have_text('{"number":2}')
    expect(page.locator("#earlier details")).to_have_count(1)
    assert bench.lines() == ["POST /issues"] * 2


def test_each_tool_keeps_its_own_calls(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("slow")
    send(page, "Running")
    eventually(bench.lines, "the slow write")
    choose(page, "create_note")
    expect(page.locator("#result")).to_have_text("Nothing has been sent yet.")
    send(page)
    bench.upstream.released.set()
    expect(page.locator("#status")).to_contain_text("The call of create_issue: Success.")
    choose(page, "create_issue")
    expect(page.locator("#result")).to_have_text('{"number":1}')


def test_a_cancelled_call_has_an_unknown_outcome(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("slow")
    send(page, "Running")
    page.click("#cancel")
    expect(page.locator("#result")).to_contain_text("cancelled, and the outcome is unknown")
    expect(page.locator("#last-outcome")).to_be_focused()
    field(page, "title").fill("quick")
    send(page)
    expect(page.locator("#earlier summary")).to_contain_text("Outcome unknown")


def test_the_shortcut_never_reaches_the_tool_before(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("One")
    page.fill("#search", "note")
    page.keyboard.press("Control+Enter")
    held = []
    page.route("**/ui/tools/create_note", lambda route: held.append(route))
    with page.expect_request("**/ui/tools/create_note"):
        page.keyboard.press("Enter")
    field(page, "title").press("Control+Enter")
    page.click("#send")
    held[0].continue_()
    expect(page.locator("#tool-name")).to_have_text("create_note")
    send(page)
    assert bench.lines() == ["POST /notes"]


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_a_lost_answer_writes_once(bench: Bench, page: Page, is_confirmed: bool) -> None:
    server = bench.serve(bench.define(ISSUES, CONFIRM if is_confirmed else ""))
    with cutting(server.url, b"inputResponses" if is_confirmed else b"POST /mcp") as cutter:
        page.goto(cutter.url)
        field(page, "title").fill("One")
        page.click("#send")
        if is_confirmed:
            page.get_by_role("button", name="Accept and send").click()
        expect(page.locator("#result")).to_contain_text("the outcome is unknown")
    assert cutter.times_seen == 2, "the browser should have sent it again"
    assert bench.lines() == ["POST /issues"]


def test_send_works_with_seven_tabs_open(bench: Bench, page: Page) -> None:
    url = bench.serve(bench.define(ISSUES)).url
    for tab in [*(page.context.new_page() for _ in range(6)), page]:
        tab.goto(url)
        expect(tab.locator("#tool-name")).to_have_text("create_issue")
    send(page)
    assert bench.lines() == ["POST /issues"]


def test_a_small_screen_shows_the_call_and_its_result(bench: Bench, page: Page) -> None:
    page.set_viewport_size(NARROW)
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("slow")
    send(page, "Running")
    expect(page.locator("#send")).to_have_text("Sending…")
    expect(page.locator("#cancel")).to_be_in_viewport()
    bench.upstream.released.set()
    expect(page.get_by_text('{"number":1}')).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_declined_call_was_not_sent_whatever_its_connection_does(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES, CONFIRM)).url)
    send(page, "Needs your confirmation")
    page.route("**/mcp", lambda route: route.abort())
    page.get_by_role("button", name="Decline").click()
    expect(page.locator("#result")).to_have_text("You declined it, so nothing was sent.")
    expect(page.locator("#result-facts")).to_contain_text("Declined")
    assert bench.lines() == []


def test_a_late_question_leaves_the_keyboard_alone(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES, CONFIRM)).url)
    field(page, "title").fill("One")
    held = []
    page.route("**/mcp", lambda route: held.append(route), times=1)
    with page.expect_request("**/mcp"):
        page.keyboard.press("Control+Enter")
    page.keyboard.type(" and")
    held[0].continue_()
    expect(page.locator("#confirm-text")).to_contain_text('{"title":"One"}')
    page.keyboard.type(" two\n")
    expect(field(page, "title")).to_have_value("One and two\n")
    page.get_by_role("button", name="Needs your confirmation").press("Enter")
    for key in ["Tab", "Tab", "Space"]:
        page.keyboard.press(key)
    expect(page.locator("#result-facts")).to_contain_text("Success")
    assert [request.json() for request in bench.upstream.requests] == [{"title": "One"}]


def test_hanging_calls_in_other_tabs_are_counted(bench: Bench, page: Page) -> None:
    url = bench.serve(bench.define(ISSUES)).url
    for count, tab in enumerate([page.context.new_page() for _ in range(4)], 1):
        tab.goto(url)
        field(tab, "title").fill("slow")
        send(tab, "Running")
        eventually(lambda count=count: len(bench.lines()) == count, "the slow write")
    page.goto(url)
    send(page, "Not sent")
    expect(page.locator("#result")).to_contain_text("4 calls are running in this browser's tabs")
    bench.upstream.released.set()
    expect(tab.locator("#result-facts")).to_contain_text("Success")
    send(page)


def test_a_page_without_a_free_connection_says_so(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    # Only the page's regular question has a time limit, so its list of tools must have come.
    expect(page.locator("#verdict")).to_have_text("Allowed")
    page.evaluate("""() => {
        const call = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"title":"slow"}' };
        for (let count = 0; count < 6; count++) fetch('api/create_issue', call);
    }""")
    expect(page.locator("#status")).to_contain_text("hold all six connections")
