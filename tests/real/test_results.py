"""A long list from a real Gitea reaches the model small and complete, or says what is missing."""

from pathlib import Path

import pytest
from harness.clients import Client
from harness.gitea import Gitea
from harness.tenon import Tenon

COUNT = 75
FIELDS = 'returns "number" "title" "state" "html_url"'


@pytest.fixture(scope="module")
def repo(shared_gitea: Gitea) -> str:
    repo = shared_gitea.new_repository("acme", "pages")
    for number in range(1, COUNT + 1):
        shared_gitea.post(f"/repos/acme/{repo}/issues", title=f"Crash number {number}", body="Steps follow.")
    return repo


def listing(tenon: Tenon, nodes: str) -> Path:
    return tenon.grant(f'can list issue {{ path "/repos/acme/{{repo}}/issues"; {nodes} }}')


@pytest.mark.parametrize("by", ['"link"', '"page" param="page"'])
def test_one_call_brings_every_page_in_under_9_kb(repo: str, gitea: Gitea, tenon: Tenon, by: str) -> None:
    with Client().connect(tenon, listing(tenon, f"paginate {by} max-pages=5; {FIELDS}")) as session:
        result = session.call("list_issue", repo=repo)
    page = f"{gitea.relay.url}/acme/{repo}/issues"
    assert sorted(result.payload, key=lambda issue: issue["number"]) == [
        {"number": number, "title": f"Crash number {number}", "state": "open", "html_url": f"{page}/{number}"}
        for number in range(1, COUNT + 1)
    ]
    assert len("".join(result.blocks).encode()) < 9000
    assert result.notices == ""


def test_the_page_cap_is_reported(repo: str, gitea: Gitea, tenon: Tenon) -> None:
    with Client().connect(tenon, listing(tenon, f'paginate "link" max-pages=2; {FIELDS}')) as session:
        result = session.call("list_issue", repo=repo)
    assert len(result.payload) == 60
    assert "2 pages" in result.notices
    assert len(gitea.relay.take()) == 2


def test_a_first_page_says_that_there_is_more(repo: str, tenon: Tenon) -> None:
    with Client().connect(tenon, listing(tenon, FIELDS)) as session:
        result = session.call("list_issue", repo=repo)
    assert len(result.payload) == 30
    assert str(COUNT) in result.notices


def test_a_result_over_the_limit_loses_whole_issues(repo: str, gitea: Gitea, tenon: Tenon) -> None:
    with Client().connect(tenon, listing(tenon, 'paginate "link" max-pages=5; max-result "16KiB"')) as session:
        result = session.call("list_issue", repo=repo)
    shown = len(result.payload)
    assert 0 < shown < 30 and len(result.blocks[-1].encode()) <= 16 * 1024
    assert result.payload == gitea.get(f"/repos/acme/{repo}/issues")[:shown]
    assert f"{shown} of {COUNT}" in result.notices
