"""What the page shows of a call before it is sent, and of each kind of result."""

import json
import os
import re
import struct
import sys
import zlib
from pathlib import Path

from harness.workbench import Bench, choose, field, give_headers, give_json, send
from playwright.sync_api import Page, expect

GUARDED = """
can list secret { path "/secrets"; mark "private" }
can create refund {
    path "/refunds"
    body { field "amount" type="integer" required=#true }
    quota "500/24h" cost="input.amount"
    confirm unless="!marks.private" by="finance" message="After a private read."
}
"""


def png(width: int, height: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    grey = (b"\0" + bytes(column % 256 for column in range(width))) * height
    head = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", zlib.compress(grey)) + chunk(b"IEND", b"")


def test_an_image_and_a_player_are_seen_and_fit_their_card(bench: Bench, page: Page) -> None:
    bench.upstream.replies = {"/picture": (200, "image/png", png(3000, 300)), "/sound": (200, "audio/wav", b"RIFF\xff")}
    page.goto(bench.serve(bench.define('can get file { path "/{name}" }')).url)
    for name, element in [("picture", "img"), ("sound", "audio")]:
        field(page, "name").fill(name)
        send(page)
        expect(page.locator(f"#result {element}")).to_be_visible()
    page.click("#earlier summary")
    image, card = page.locator("#earlier img").bounding_box(), page.locator("#earlier .card").bounding_box()
    assert card["width"] / 2 < image["width"] < card["width"] < page.viewport_size["width"]


def test_structured_content_is_shown_and_counted_and_a_link_has_its_name(bench: Bench, page: Page) -> None:
    tool = {"name": "act", "inputSchema": {"type": "object", "properties": {"how": {"type": "string"}}}}
    bench.tenon.write("m.tools.json", json.dumps({"tools": [tool]}))
    bench.tenon.env["PATH"] = os.environ["PATH"]
    server = f'mcp {{ command "{sys.executable}" "-P" "{Path(__file__).parent}/harness/moody.py" }}'
    file = bench.tenon.write("m.kdl", f'wrap m {{ {server}; spec "m.tools.json"; can do act {{ op "act" }} }}')
    page.goto(bench.serve(file).url)
    field(page, "how").fill("id")
    send(page)
    expect(page.locator("#result")).to_contain_text(re.compile(rf'Structured content\{{\s+"name": {2**53 + 1}'))
    expect(page.locator("#result-facts")).to_contain_text(re.compile(r" · [2-9]\d bytes"))
    field(page, "how").fill("blocks")
    page.click("#send")
    expect(page.locator("#result")).to_contain_text("Link · afile:///")


def test_a_write_that_may_have_happened_is_no_plain_error(bench: Bench, page: Page) -> None:
    said = b"No. Nothing was sent."
    bench.upstream.replies = {"/502": (502, "text/plain", b"No"), "/400": (400, "text/plain", said)}
    page.goto(bench.serve(bench.define('can create note { path "/{status}" }')).url)
    for status, outcome in [("502", "Outcome unknown"), ("400", "Error")]:
        field(page, "status").fill(status)
        send(page, outcome)


def test_an_untouched_form_is_not_red(bench: Bench, page: Page) -> None:
    page.goto(f"{bench.serve(bench.define(GUARDED)).url}/#create_refund")
    expect(page.locator("#verdict")).to_have_text("Incomplete")
    expect(page.locator("#problems .missing")).to_contain_text("amount")
    expect(page.locator("[aria-invalid=true], .problem:visible, .bad")).to_have_count(0)


def test_the_verdict_knows_what_the_caller_and_the_server_lack(bench: Bench, page: Page) -> None:
    grants = """
    can get header { path "/a"; pin { header "X-For" caller-header "X-User" } }
    can get claim { path "/b"; pin { query "user" claim "sub" } }
    can get variable { path "/c"; pin { query "key" env "UNSET" } }
    """
    page.goto(bench.serve(bench.define(grants)).url)
    for tool, cause in [("get_claim", "claim"), ("get_variable", "UNSET"), ("get_header", "x-user")]:
        choose(page, tool)
        expect(page.locator("#problems")).to_contain_text(cause, ignore_case=True)
        expect(page.locator("#verdict")).to_have_text("Would be refused")
        send(page, "Not sent")
    give_headers(page, "X-User: ada")
    expect(page.locator("#verdict")).to_have_text("Allowed")
    send(page)


def test_only_a_value_with_parts_of_both_is_mixed_and_the_word_is_explained(bench: Bench, page: Page) -> None:
    grant = """can create note {
        path "/notes"
        input { field "title" type="string" required=#true }
        template { body { own (input)"title"; inner { title (input)"title" }; both { title (input)"title"; n 1 } } }
    }"""
    page.goto(bench.serve(bench.define(grant)).url)
    give_json(page, '{"title":"t"}')
    expect(page.locator("#request mark.mixed")).to_have_text(['"both":{"title":"t","n":1}'])
    expect(page.locator("#request mark.caller")).to_have_count(2)
    expect(page.locator("#legend")).to_contain_text("mixed: the definition sets it, with the model's values inside")


def test_quotas_marks_and_questions_are_shown_as_they_stand(bench: Bench, page: Page) -> None:
    page.goto(f"{bench.serve(bench.define(GUARDED)).url}/#create_refund")
    field(page, "amount").fill("300")
    expect(page.locator("#quotas td")).to_have_text(["500/1day", "500 left", "This call costs 300."])
    expect(page.locator("#marks")).to_contain_text("None is set.")
    expect(page.locator("#verdict")).to_have_text("Allowed")
    send(page)
    expect(page.locator("#quotas")).to_contain_text("200 left")
    expect(page.locator("#verdict")).to_have_text("Would be refused")
    choose(page, "list_secret")
    send(page)
    expect(page.locator("#marks .badge")).to_have_text("private")
    choose(page, "create_refund")
    field(page, "amount").fill("100")
    why = ["someone with finance", "since !marks.private does not hold", "After a private read."]
    expect(page.locator("#questions td")).to_have_text(why)
    expect(page.locator("#verdict")).to_have_text("Allowed, once approved")
    send(page, "Waits for approval")
    [pending] = json.loads(bench.tenon.run("approvals", "--output", "json").stdout)["approvals"]
    expect(page.locator("#last-outcome")).to_contain_text(pending["id"])
    assert bench.lines() == ["POST /refunds", "GET /secrets"]
