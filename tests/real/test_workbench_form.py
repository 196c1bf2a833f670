"""The form sends what was typed."""

import json
import random
from pathlib import Path
from typing import Any

import pytest
from harness.workbench import NARROW, Bench, choose, field, give_json, is_uncovered, paste, send
from playwright.sync_api import Page, expect

LARGE = 9007199254740993
PROPERTIES = {
    "title": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
    "text": {"type": ["string", "null"]},
    "price": {"type": "number"},
    "labels": {"type": "array", "items": {"type": "string"}},
    "id": {"type": "integer", "enum": [1, LARGE]},
    "owner": {"type": "object", "properties": {"name": {"type": "string"}}},
    "files": {"type": "object", "additionalProperties": {"properties": {"content": {"type": "string"}}}},
    **{f"more{number}": {"type": "integer"} for number in range(12)},
}
PIECES = ['"', "\\", "1.10", "null", "[", '["a", ', "{}", " ", "é", "😀", "a\nb", "\\n", "007", "true", '"Hello"']


def definition(bench: Bench, properties: dict[str, Any] = PROPERTIES) -> Path:
    body = {"content": {"application/json": {"schema": {"type": "object", "properties": properties}}}}
    names = ["update_all", "update", "create"]
    paths = {f"/{name}": {"post": {"operationId": name, "requestBody": body, "responses": {}}} for name in names}
    bench.tenon.write("spec.json", json.dumps({"openapi": "3.1.0", "info": {"title": "t"}, "paths": paths}))
    grants = 'can create issue-label { op "update_all" }\ncan create issue { op "create" }'
    return bench.define(f'spec "spec.json"\n{grants}')


@pytest.fixture
def form(bench: Bench, page: Page) -> Page:
    page.goto(bench.serve(definition(bench)).url)
    expect(field(page, "title")).to_be_visible()
    return page


def pick(page: Page, name: str, choice: str) -> None:
    page.get_by_label(f"Type of {name}", exact=True).select_option(choice)


def type_with_tabs(page: Page, first: str, *more: str) -> None:
    page.keyboard.type(first)
    for text in more:
        page.keyboard.press("Tab")
        page.keyboard.type(text)


def switch_views(page: Page) -> None:
    page.click("#show-json")
    page.click("#show-form")


def typed_input(page: Page) -> Any:
    """With each fraction as its digits."""
    return json.loads(page.input_value("#raw"), parse_float=lambda digits: ("number", digits))


def test_text_and_digits_survive_a_switch_of_views(bench: Bench, form: Page) -> None:
    typed = {"title": "Crash on start", "text": '"Hello"', "price": "1."}
    for name, text in typed.items():
        field(form, name).fill(text)
    switch_views(form)
    for name, text in typed.items():
        field(form, name).press("End")
        form.keyboard.type("10")
        expect(field(form, name)).to_have_value(f"{text}10")
    assert typed_input(form) == {"title": "Crash on start10", "text": '"Hello"10', "price": ("number", "1.10")}
    send(form)
    assert bench.upstream.requests[0].json() == {"title": "Crash on start10", "text": '"Hello"10', "price": 1.1}


def test_pasted_lines_stay_lines(bench: Bench, form: Page) -> None:
    field(form, "title").focus()
    paste(form, "one\ntwo\n")
    send(form)
    assert bench.upstream.requests[0].json() == {"title": "one\ntwo\n"}


def test_the_form_gives_null_empty_text_rows_and_alternatives(bench: Bench, form: Page) -> None:
    form.get_by_label("Type of text").select_option("null")
    form.get_by_label("Type of owner.name").select_option("string")
    form.get_by_label("Type of title").select_option("integer")
    field(form, "title").fill("7")
    field(form, "id").select_option(str(LARGE))
    for label in ["a", "b", '["c']:
        form.get_by_role("button", name="Add a row").click()
        form.keyboard.type(label)
    form.get_by_label("Remove labels[0]").click()
    wanted = {"text": None, "owner": {"name": ""}, "title": 7, "id": LARGE, "labels": ["b", '["c']}
    assert typed_input(form) == wanted
    send(form)
    assert bench.upstream.requests[0].json() == wanted


def test_undeclared_and_repeated_keys_are_shown_and_kept(form: Page) -> None:
    give_json(form, '{"title":"a","title":"b","extra":1.50,"text":"x\\r\\ny"}')
    form.click("#show-form")
    expect(form.locator("#fields .key")).to_have_count(2)
    expect(form.locator("#fields")).to_contain_text("repeated key")
    expect(field(form, "extra")).to_have_value("1.50")
    expect(field(form, "text")).not_to_be_editable()
    field(form, "price").fill("2")
    pairs = json.loads(form.input_value("#raw"), object_pairs_hook=list, parse_float=str)
    assert pairs == [("title", "a"), ("title", "b"), ("extra", "1.50"), ("text", "x\r\ny"), ("price", 2)]


def test_a_refusal_far_down_the_form_is_in_view(form: Page) -> None:
    field(form, "more11").fill("many")
    field(form, "title").fill("Top")
    expect(field(form, "more11")).not_to_be_in_viewport()
    expect(form.locator("#problems")).to_be_in_viewport()
    form.locator("#problems").get_by_role("button", name="more11").click()
    expect(field(form, "more11")).to_be_focused()


def test_an_exact_name_opens_that_tool_at_its_top(form: Page) -> None:
    field(form, "more11").fill("1")
    form.fill("#search", "create_issue")
    form.keyboard.press("Enter")
    expect(form.locator("#tool-name")).to_have_text("create_issue")
    expect(form.locator("#tool-name")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("given", "steps"),
    [
        ("false", [("boolean", False), ("null", None), ("string", "false")]),
        ("hello", [("boolean", True), ("object", {}), ("array", ["hello"]), ("string", "hello")]),
        ("12", [("number", 12), ("array", ["12"]), ("string", "12")]),
        (["a", "b"], [("string", ""), ("array", ["a", "b"])]),
        ({"name": "x"}, [("array", [{"name": "x"}]), ("string", ""), ("object", {"name": "x"})]),
    ],
)
def test_the_type_menu_carries_a_value_over_and_brings_it_back(form: Page, given: Any, steps: list[Any]) -> None:
    give_json(form, json.dumps({"text": given}))
    form.click("#show-form")
    for choice, value in steps:
        pick(form, "text", choice)
        assert typed_input(form) == {"text": value}
    pick(form, "text", "")
    assert typed_input(form) == {}
    pick(form, "text", choice)
    assert typed_input(form) == {"text": given}


def test_another_alternative_sets_the_keys_of_the_last_one_aside(bench: Bench, page: Page) -> None:
    ways = [{"type": "object", "properties": {key: {"type": "string"}}} for key in ["card", "iban"]]
    page.goto(bench.serve(definition(bench, {"pay": {"oneOf": ways}})).url)
    field(page, "pay.card").fill("42")
    for choice, value in [("2. iban", {}), ("1. card", {"card": "42"})]:
        pick(page, "pay", choice)
        assert typed_input(page) == {"pay": value}


def test_a_number_that_goes_as_text_says_so(form: Page) -> None:
    pick(form, "title", "integer")
    note = form.locator("[data-input=title]").get_by_text("it goes as text")
    field(form, "title").fill("1")
    expect(note).to_be_hidden()
    form.keyboard.type(",5")
    expect(note).to_be_visible()


def test_tab_goes_from_box_to_box(form: Page) -> None:
    field(form, "title").focus()
    type_with_tabs(form, "one", "number", "3")
    assert typed_input(form) == {"title": "one", "text": "number", "price": 3}


def test_a_half_typed_number_stays_a_number_through_an_edit_as_json(form: Page) -> None:
    field(form, "more0").fill("30m")
    give_json(form, form.input_value("#raw").replace("{", '{"title": "t",'))
    form.click("#show-form")
    for key in ["End", "Backspace", "Enter"]:
        field(form, "more0").press(key)
    expect(field(form, "more0")).to_have_value("30")
    assert typed_input(form) == {"title": "t", "more0": 30}


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, NARROW], ids=["wide", "narrow"])
def test_the_bar_of_refusals_covers_no_stop_of_tab(form: Page, size: Any) -> None:
    form.set_viewport_size(size)
    give_json(form, json.dumps({f"more{number}": "many" for number in range(12)}))
    form.click("#show-form")
    expect(form.locator("#problems li")).to_have_count(12)
    field(form, "title").focus()
    for _ in range(19):
        form.keyboard.press("Tab")
        assert is_uncovered(form.locator("#fields :focus"))
    expect(field(form, "more11")).to_be_focused()


def test_the_focus_stays_in_a_list_whose_rows_come_and_go(form: Page) -> None:
    for label in ["a", "b"]:
        form.get_by_role("button", name="Add a row").press("Enter")
        form.keyboard.type(label)
    field(form, "labels[0]").focus()
    for left, focused in [(["b"], field(form, "labels[0]")), ([], form.get_by_role("button", name="Add a row"))]:
        for key in ["Alt+ArrowUp", "Tab", "Enter"]:
            form.keyboard.press(key)
        assert typed_input(form) == {"labels": left}
        expect(focused).to_be_focused()


def test_a_repeated_key_leaves_the_other_refusals_at_their_fields(form: Page) -> None:
    give_json(form, '{"price":"x","title":"a","title":"b"}')
    form.click("#show-form")
    expect(form.locator("[data-input=price] .problem")).to_contain_text("number")
    expect(form.locator("[data-input=title] .problem")).to_have_text(["", "is given twice"])
    expect(form.locator("#verdict")).to_have_text("Would be refused")


def test_the_keys_of_a_map_get_a_form(form: Page) -> None:
    form.get_by_role("group", name="files").get_by_role("button", name="Add a key").click()
    type_with_tabs(form, "a.txt", "Hello")
    expect(field(form, "files.a.txt.content")).to_have_value("Hello")
    expect(form.locator("#fields label").get_by_text("not in the schema")).to_have_count(0)
    assert typed_input(form) == {"files": {"a.txt": {"content": "Hello"}}}


def test_a_word_on_bad_json_goes_with_it(form: Page) -> None:
    give_json(form, "[")
    form.click("#show-form")
    expect(form.get_by_text("The form needs a JSON object")).to_be_visible()
    form.fill("#raw", "{}")
    expect(form.get_by_text("The form needs a JSON object")).to_have_count(0)


def test_a_name_is_found_with_any_punctuation(form: Page) -> None:
    form.fill("#search", "create/issue")
    expect(form.locator("#tools b")).to_have_text(["create_issue", "create_issue-label"])


@pytest.mark.parametrize("seed", [1, 2])
def test_a_walk_by_keyboard_alone_through_boxes_and_menus_loses_no_value(form: Page, seed: int) -> None:
    dice = random.Random(seed)
    names = ["title", "text"]
    typed = {name: name for name in names}
    form.keyboard.type("/create_issue\n")
    expect(form.locator("#editor")).to_be_focused()
    while not field(form, "title").and_(form.locator(":focus")).count():
        form.keyboard.press("Tab")
    type_with_tabs(form, *names)
    at = 1
    for _ in range(40):
        step = dice.choice(["type", "move", "menu"])
        if step == "type":
            piece = dice.choice(PIECES)
            form.keyboard.press("Control+End")
            form.keyboard.type(piece)
            typed[names[at]] += piece
        elif step == "move":
            form.keyboard.press("Shift+Tab" if at else "Tab")
            at = 1 - at
        else:
            # Each key picks another type. The second entry of the menu is the string.
            detour = dice.choices(["ArrowDown", "ArrowDown", "ArrowUp", "End"], k=5)
            for key in ["Alt+ArrowUp", *detour, "Home", "ArrowDown", "Tab"]:
                form.keyboard.press(key)
        expect(field(form, names[at])).to_be_focused()
        assert is_uncovered(field(form, names[at])) and typed_input(form) == typed


@pytest.mark.parametrize("seed", [1, 2])
def test_a_walk_of_typing_pasting_and_switching_changes_no_value(bench: Bench, form: Page, seed: int) -> None:
    dice = random.Random(seed)
    typed = {"title": "", "text": "", "owner.name": "", "price": "1.0"}
    field(form, "price").fill("1.0")
    for _ in range(50):
        name = dice.choice(list(typed))
        piece = dice.choice("0019" if name == "price" else PIECES)
        step = dice.choice(["type", "type", "paste", "clear", "views", "rewrite", "tools", "reload", "menu"])
        if step in ("type", "paste"):
            field(form, name).press("Control+End")
            form.keyboard.type(piece) if step == "type" else paste(form, piece)
            typed[name] += piece
        elif step == "clear" and name != "price":
            field(form, name).clear()
            typed[name] = ""
        elif step == "rewrite":
            give_json(form, form.input_value("#raw") + " ")
            form.click("#show-form")
        elif step == "menu" and typed[name]:
            own = form.get_by_label(f"Type of {name}", exact=True).input_value()
            for choice in [*dice.sample(["", "boolean", "array", "object", "null"], 3), own]:
                pick(form, name, choice)
        elif step == "tools":
            choose(form, "create_issue")
            choose(form, "create_issue-label")
        elif step == "reload":
            form.reload()
        else:
            switch_views(form)
        assert {name: field(form, name).input_value() for name in typed} == typed
        given = typed_input(form)
        given["owner.name"] = given.pop("owner", {}).get("name", "")
        assert {name: given.get(name, "") for name in typed} == typed | {"price": ("number", typed["price"])}
    give_json(form, form.input_value("#raw").replace(typed["price"], "1.5"))
    send(form)
    assert bench.upstream.requests[0].json() == json.loads(form.input_value("#raw"))
