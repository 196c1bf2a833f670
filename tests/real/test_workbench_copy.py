"""What the page copies is run, from another folder. And what it shows of a tool's guards."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness.process import PATIENCE, free_port
from harness.tenon import BINARY, EXAMPLES
from harness.workbench import ISSUES, Bench, choose, field, give_headers, give_json, send
from playwright.sync_api import Page, expect

SECRET = "a&b=c+d/%é#"
GUARDED = """
restrict team matches "support"
can create ticket {
    path "/{team}/tickets"
    input { field "title" type="string" required=#true }
    template { body { ticket { title (input)"title"; queue "triage"; due (now)"+2h" } } }
    require "input.title != 'no'" message="Choose another title."
    require "input.title != 'never'" message="Choose another title."
}
"""


def copied(page: Page, form: str) -> str:
    page.get_by_role("button", name=f"Copy as {form}").click()
    expect(page.locator("#copied")).to_contain_text("Copied.")
    return page.evaluate("navigator.clipboard.readText()")


def expect_no_copy(page: Page, form: str, reason: str) -> None:
    page.get_by_role("button", name=f"Copy as {form}").click()
    expect(page.locator("#copied")).to_contain_text(re.compile(f"Not copied.*{reason}"))


def run_elsewhere(bench: Bench, script: str, **env: str) -> subprocess.CompletedProcess[str]:
    folder = bench.tenon.folder / "elsewhere"
    folder.mkdir(exist_ok=True)
    (folder / "script").write_text(script)
    env |= {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}", "HOME": str(folder)}
    return subprocess.run(["sh", "script"], cwd=folder, env=env, capture_output=True, text=True, timeout=PATIENCE)


def assert_passes(bench: Bench, test: str) -> None:
    file = bench.tenon.write("copied.test.kdl", test)
    done = run_elsewhere(bench, f"mv '{file}' . && tenon test copied.test.kdl")
    assert "1 passed, 0 failed" in done.stdout, test + done.stdout + done.stderr


@pytest.mark.parametrize("title", ["It's $HOME `a` \\n", "long " * 60_000], ids=["awkward", "long"])
def test_copied_commands_send_the_same_request(bench: Bench, page: Page, title: str) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill(title)
    for form in ["curl", "tenon call"]:
        done = run_elsewhere(bench, copied(page, form))
        assert done.returncode == 0, done.stderr
    assert [request.json() for request in bench.upstream.requests] == [{"title": title}] * 2


def test_a_copy_is_never_of_older_input(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    field(page, "title").fill("Old")
    expect(page.locator("#request")).to_contain_text("Old")
    page.route("**/ui/preview/*", lambda route: None, times=1)
    field(page, "title").fill("New")
    assert "New" in copied(page, "curl")


@pytest.mark.parametrize(
    ("auth", "variable", "secret"),
    [
        ('auth basic { username "ann"; value env "KEY" }', "KEY", SECRET),
        ('auth query-param { param "key" { value env "KEY" } }', "KEY", SECRET),
        ('auth bearer { value file "key" }', "TOKEN", "a+b/c="),
        ('auth none; pin { cookie "session" env "KEY"; cookie "z" literal "1" }', "KEY", "a+b/c=%20"),
    ],
    ids=["basic", "query", "file", "cookie"],
)
def test_curl_sends_secrets_as_a_call_does(bench: Bench, page: Page, auth: str, variable: str, secret: str) -> None:
    bench.tenon.env["KEY"] = secret
    bench.tenon.write("key", secret)
    page.goto(bench.serve(bench.define(ISSUES, auth=auth)).url)
    send(page)
    command = copied(page, "curl")
    expect(page.locator("#copied")).to_contain_text("made up" if variable == "TOKEN" else "as for the server")
    assert secret not in command
    unset = run_elsewhere(bench, command)
    assert unset.returncode != 0 and variable in unset.stderr
    assert run_elsewhere(bench, command, **{variable: secret}).returncode == 0
    by_page, by_curl = [(r.line, r.headers["authorization"], r.headers["cookie"]) for r in bench.upstream.requests]
    assert by_curl == by_page


def test_the_demo_names_no_file(bench: Bench, page: Page) -> None:
    bench.tenon.write("tracker.kdl", bench.define(ISSUES).read_text())
    port = free_port()
    with bench.tenon.start("demo", "--http", f"127.0.0.1:{port}") as demo:
        url = f"http://127.0.0.1:{port}"
        demo.wait_for_url(url)
        page.goto(url)
        for form in ["tenon call", "test"]:
            expect_no_copy(page, form, "built in")


@pytest.mark.parametrize(("team", "title"), [("support", '"#\\ é\n'), ("support", "no"), ("sales", "Hi")])
def test_a_copied_test_passes(bench: Bench, page: Page, team: str, title: str) -> None:
    page.goto(bench.serve(bench.define(GUARDED)).url)
    give_json(page, json.dumps({"team": team, "title": title}))
    test = copied(page, "test")
    assert ("refused" in test) == (team == "sales" or title == "no")
    assert_passes(bench, test)


def test_a_copied_test_with_accents_in_its_headers_passes(bench: Bench, page: Page) -> None:
    grant = """
    pin { header "X-For" caller-header "X-User" secret=#false }
    can get note { path "/notes"; input { field "name" type="string" }; template { header "X-Name" (input)"name" } }
    """
    page.goto(bench.serve(bench.define(grant)).url)
    give_headers(page, "X-User: Zoë")
    field(page, "name").fill("José")
    test = copied(page, "test")
    assert "José" in test and "Zoë" in test
    assert_passes(bench, test)


def test_leaves_and_verdicts_are_shown(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(GUARDED)).url)
    expect(page.locator("#conditions .badge")).to_have_text(["not reached"] * 2)
    give_json(page, '{"team":"support","title":"never"}')
    expect(page.locator("#conditions .badge")).to_have_text(["holds", "fails"])
    for leaf, source in [("ticket.title", "caller"), ("ticket.queue", "pin")]:
        expect(page.locator("#leaves tr", has_text=leaf).locator("mark")).to_have_text(source)


def test_explain_shows_its_flags(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(bench.define(ISSUES)).url)
    page.click("#explanation summary")
    expect(page.locator("#explain .flag").first).to_contain_text("scoped by no restrict")


def test_look_ups_are_shown(bench: Bench, page: Page) -> None:
    grant = 'can delete note { path "/notes/{id}"; lookup "old" "/notes/{id}"; require "old.mine" message="Yours." }'
    page.goto(bench.serve(bench.define(grant)).url)
    field(page, "id").fill("7")
    expect(page.locator("#lookups")).to_contain_text(f"GET {bench.upstream.url}/notes/7")
    expect(page.locator("#conditions .badge")).to_have_text("needs a look-up")
    expect_no_copy(page, "test", "look-up old")
    assert bench.lines() == []


def test_an_mcp_target_is_shown_and_has_no_curl(bench: Bench, page: Page) -> None:
    page.goto(bench.serve(EXAMPLES / "notes-folder.kdl").url)
    choose(page, "read_note")
    field(page, "path").fill("notes/a.md")
    expect(page.locator("#request .target")).to_have_text("tools/call read_text_file on a child process")
    expect_no_copy(page, "curl", "MCP server")
    assert_passes(bench, copied(page, "test"))


def test_a_signed_query_has_no_curl(bench: Bench, page: Page) -> None:
    bench.tenon.env |= {"S3_URL": bench.upstream.url, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": SECRET}
    page.goto(bench.serve(EXAMPLES / "bucket-prefix.kdl").url)
    expect_no_copy(page, "curl", "sign a query")
    assert_passes(bench, copied(page, "test"))
