"""A real Meilisearch, behind the example that renames the query and pins the limit."""

from collections.abc import Iterator
from typing import Any

import pytest
from harness.clients import Client, Session
from harness.relay import Relay
from harness.servers import MEILI_KEY, start_meilisearch
from harness.tenon import EXAMPLES, Tenon

BOOKS = [{"id": n, "title": f"Joinery, volume {n}", "author": "Ada Mortise", "cost": n} for n in range(30)]
PINS = {"limit": 3, "attributesToRetrieve": ["title", "author"]}


@pytest.fixture(scope="module")
def meilisearch(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Relay]:
    with start_meilisearch(tmp_path_factory.mktemp("meilisearch"), "books", BOOKS) as server:
        # Asked directly, it gives more than the pin allows, by either parameter.
        for parameter in ("limit", "hitsPerPage"):
            assert len(server.post("/indexes/books/search", {"q": "joinery", parameter: 30})["hits"]) == 30
        yield server.relay


@pytest.fixture(scope="module")
def session(meilisearch: Relay, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Session]:
    tenon = Tenon(tmp_path_factory.mktemp("tenon"), {"MEILI_URL": meilisearch.url, "MEILI_KEY": MEILI_KEY})
    with Client().connect(tenon, EXAMPLES / "pinned-search.kdl") as session:
        yield session


def test_the_model_sees_only_the_renamed_input(session: Session) -> None:
    assert list(session.tools()["search_book"]["inputSchema"]["properties"]) == ["phrase"]


def test_the_phrase_decides_what_is_found(session: Session) -> None:
    found = session.call("search_book", phrase="volume 17").payload
    assert found["hits"][0] == {"title": "Joinery, volume 17", "author": "Ada Mortise"}
    assert session.call("search_book", phrase="zymurgy").payload["hits"] == []


@pytest.mark.parametrize(
    "attempt",
    [
        {"limit": 30},
        {"Limit": 30},
        {"hitsPerPage": 30},
        {"page": 1},
        {"q": ""},
        {"attributesToRetrieve": ["*"]},
        {"body": {"limit": 30}},
    ],
    ids=str,
)
def test_other_input_is_refused(session: Session, meilisearch: Relay, attempt: dict[str, Any]) -> None:
    meilisearch.take()
    assert next(iter(attempt)) in session.call("search_book", phrase="joinery", **attempt).error
    assert meilisearch.sent() == []


@pytest.mark.parametrize("phrase", ["joinery", "joinery&limit=30", ""])
def test_no_phrase_gets_more_hits(session: Session, meilisearch: Relay, phrase: str) -> None:
    meilisearch.take()
    found = session.call("search_book", phrase=phrase).payload
    assert [sorted(hit) for hit in found["hits"]] == [["author", "title"]] * 3
    assert meilisearch.sent() == [("POST /indexes/books/search", {"q": phrase} | PINS)]


def test_a_null_does_not_lift_the_limit(session: Session, meilisearch: Relay) -> None:
    meilisearch.take()
    found = session.call("search_book", phrase="joinery", limit=None).payload
    assert [sorted(hit) for hit in found["hits"]] == [["author", "title"]] * 3
    assert meilisearch.sent() == [("POST /indexes/books/search", {"q": "joinery"} | PINS)]


def test_json_in_a_phrase_is_searched_for_as_text(session: Session) -> None:
    phrase = 'joinery","limit":30,"q":"joinery'
    found = session.call("search_book", phrase=phrase).payload
    assert (found["query"], found["limit"]) == (phrase, 3)


def test_a_phrase_that_is_not_text_is_refused(session: Session, meilisearch: Relay) -> None:
    meilisearch.take()
    assert "phrase" in session.call("search_book", phrase={"q": "joinery", "limit": 30}).error
    assert meilisearch.sent() == []
