"""A real Gitea, behind the example that merges only what stays inside docs/."""

import time
from base64 import b64encode
from pathlib import Path

from harness.clients import Client
from harness.gitea import Gitea
from harness.tenon import EXAMPLES, Tenon

EXAMPLE = EXAMPLES / "docs-only-merge.kdl"
DOCS = [f"docs/{number:02}.md" for number in range(30)]


def new_pull(gitea: Gitea, paths: list[str]) -> tuple[dict[str, object], str]:
    """The arguments that name it, and its path in the API."""
    repo = gitea.new_repository("acme")
    root = f"/repos/acme/{repo}"
    text = b64encode(b"Text.\n").decode()
    gitea.post(f"{root}/contents/first.md", content=text)
    base = gitea.get(root)["default_branch"]
    files = [{"operation": "create", "path": path, "content": text} for path in paths]
    gitea.post(f"{root}/contents", branch=base, new_branch="change", files=files)
    index = gitea.post(f"{root}/pulls", base=base, head="change", title="Change")["number"]
    # Gitea checks for conflicts in the background, and merges nothing until it has.
    deadline = time.monotonic() + 60
    while not gitea.get(f"{root}/pulls/{index}")["mergeable"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return {"owner": "acme", "repo": repo, "index": index}, f"{root}/pulls/{index}"


def test_source_code_on_the_second_page_is_seen(gitea: Gitea, tenon: Tenon) -> None:
    pull, path = new_pull(gitea, [*DOCS, "src/main.rs"])
    assert [file["filename"] for file in gitea.get(f"{path}/files")] == DOCS
    with Client().connect(tenon, EXAMPLE) as session:
        assert "outside docs/" in session.call("create_merge", **pull).error
    assert not gitea.get(path)["merged"]


def test_two_pages_of_docs_are_merged(gitea: Gitea, tenon: Tenon) -> None:
    pull, path = new_pull(gitea, [*DOCS, "docs/last.md"])
    with Client().connect(tenon, EXAMPLE) as session:
        assert not session.call("create_merge", **pull).is_error
    assert gitea.get(path)["merged"]


def test_a_look_up_without_paginate_refuses_a_part(gitea: Gitea, tenon: Tenon, tmp_path: Path) -> None:
    one_page = tmp_path / "one-page.kdl"
    one_page.write_text(EXAMPLE.read_text().replace('{ paginate "link" max-pages=5 }', ""))
    pull, path = new_pull(gitea, [*DOCS, "src/main.rs"])
    with Client().connect(tenon, one_page) as session:
        assert "only a part of a list" in session.call("create_merge", **pull).error
    assert not gitea.get(path)["merged"]
